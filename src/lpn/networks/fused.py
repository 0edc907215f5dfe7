"""cuDNN's attention kernel, made to work under any `vmap` and under a second gradient.

JAX's own batching rule wants a mask for every head and, in some versions, every argument mapped.
Its kernel has one derivative, and training through a search takes two.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.custom_batching import custom_vmap
from jaxtyping import Array, Bool, Float, PyTree

Batched = Float[Array, "batch _tokens heads size"]
Mask = Bool[Array, "batch 1 queries keys"]

_LARGEST_HEAD = 128  # Hopper takes 256, and earlier chips do not.
_ALIGNMENT = 8


def accepts(queries: Float[Array, "heads queries size"]) -> bool:
    """Whether the kernel takes these, and has anything to gain: a lone query has not."""
    _, count, size = queries.shape
    fits = size % _ALIGNMENT == 0 and size <= _LARGEST_HEAD
    return queries.dtype == jnp.bfloat16 and fits and count > 1


def fused_attend(
    queries: Float[Array, "heads queries size"],
    keys: Float[Array, "heads keys size"],
    values: Float[Array, "heads keys size"],
    mask: Bool[Array, "#queries keys"],
) -> Float[Array, "heads queries size"]:
    """With a mask, the kernel refuses odd token counts, so this pads them."""

    def padded(x: Array) -> Array:
        return jnp.pad(x.swapaxes(0, 1), ((0, -x.shape[1] % _ALIGNMENT), (0, 0), (0, 0)))[None]

    count = queries.shape[1]
    mask = jnp.broadcast_to(mask, (count, keys.shape[1]))
    # An added query sees what the last one does: a row with nothing to see could make a NaN.
    mask = jnp.pad(mask, ((0, -count % _ALIGNMENT), (0, 0)), mode="edge")
    mask = jnp.pad(mask, ((0, 0), (0, -keys.shape[1] % _ALIGNMENT)))
    attended = _attend(padded(queries), padded(keys), padded(values), mask[None, None])
    return attended[0, :count].swapaxes(0, 1)


def _kernel(queries: Batched, keys: Batched, values: Batched, mask: Mask) -> Batched:
    return jax.nn.dot_product_attention(queries, keys, values, mask=mask, implementation="cudnn")


def _unfused(queries: Batched, keys: Batched, values: Batched, mask: Mask) -> Batched:
    return jax.nn.dot_product_attention(queries, keys, values, mask=mask, implementation="xla")


def _pull_back(
    attention: Callable[..., Array], mask: Mask, cotangent: Array, *inputs: Array
) -> tuple[Array, ...]:
    return jax.vjp(lambda *each: attention(*each, mask), *inputs)[1](cotangent)


def _folding(function: Callable[..., PyTree]) -> Callable[..., PyTree]:
    """`function`, with each axis of a `vmap` folded into its arguments' first."""
    folding = custom_vmap(function)

    @folding.def_vmap
    def _(size: int, mapped: list[bool], *arguments: Array) -> tuple[PyTree, PyTree]:
        whole = (
            x if has_axis else jnp.broadcast_to(x, (size, *x.shape))
            for x, has_axis in zip(arguments, mapped, strict=True)
        )
        results = folding(*(x.reshape(-1, *x.shape[2:]) for x in whole))
        unfolded = jax.tree.map(lambda x: x.reshape(size, -1, *x.shape[1:]), results)
        return unfolded, jax.tree.map(lambda _: True, results)

    return folding


@jax.custom_vjp
def _attend(queries: Array, keys: Array, values: Array, mask: Array) -> Array:
    return _folding(_kernel)(queries, keys, values, mask)


@jax.custom_vjp
def _gradients(
    mask: Array, cotangent: Array, queries: Array, keys: Array, values: Array
) -> tuple[Array, ...]:
    backward = _folding(lambda *each: _pull_back(_kernel, *each))
    return backward(mask, cotangent, queries, keys, values)


def _second_derivative(saved: tuple, cotangents: tuple[Array, ...]) -> tuple:
    mask, *rest = saved
    return None, *jax.vjp(lambda *each: _pull_back(_unfused, mask, *each), *rest)[1](cotangents)


_attend.defvjp(
    lambda *each: (_attend(*each), each),
    lambda saved, cotangent: (*_gradients(saved[3], cotangent, *saved[:3]), None),
)
_gradients.defvjp(lambda *each: (_gradients(*each), each), _second_derivative)
