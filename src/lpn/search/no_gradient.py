"""Refuses a gradient that does not exist, which JAX would give as zeros, NaN or a long error."""

from collections.abc import Callable
from typing import Any, TypeVar

import equinox as eqx
import jax
from jax.custom_derivatives import SymbolicZero
from jaxtyping import Array, PyTree

from lpn._support.errors import InputError
from lpn.search.arguments import is_traced

T = TypeVar("T")


def call_without_gradient(function: Callable[..., T], arguments: tuple, why: str) -> T:
    """`function(*arguments)`. A gradient that goes back through it raises, and says `why`."""
    traced, known = eqx.partition(arguments, is_traced)
    result = function(*eqx.combine(jax.lax.stop_gradient(traced), known))
    floats = list(filter(eqx.is_inexact_array, jax.tree.leaves(traced)))
    return _tied((result, floats), why) if floats else result


@eqx.filter_custom_vjp
def _tied(both: tuple[T, list[Array]], why: str) -> T:
    """The first of `both`, as if it depended on the second."""
    return both[0]


@_tied.def_fwd
def _tied_forward(perturbed: PyTree, both: tuple[T, list[Array]], why: str) -> tuple[T, None]:
    return both[0], None


@_tied.def_bwd
def _tied_backward(saved: None, grads: PyTree, perturbed: PyTree, both: tuple, why: str) -> PyTree:
    if jax.tree.leaves(grads):
        raise InputError(why)
    return jax.tree.map(lambda _: None, both)


@jax.custom_jvp
def varying_with(z: Array, scores: Array) -> Array:
    """The `scores`. Differentiating them raises if no gradient at all leads back to `z`."""
    return scores


def _varying_jvp(primals: tuple, tangents: tuple) -> tuple[Array, Any]:
    if isinstance(tangents[1], SymbolicZero):
        raise InputError(
            "this strategy needs a gradient, and the decoder's log_prob has none in z: use cmaes, "
            "which auto does too if the decoder's has_gradient is False"
        )
    return primals[1], tangents[1]


varying_with.defjvp(_varying_jvp, symbolic_zeros=True)
