"""Runs the decoder on a task's pairs: all at once, or in turn and without the padding."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from equinox.internal import unvmap_any
from jaxtyping import Array, Bool, PyTree

from lpn._support.devices import backend
from lpn.search.distributions import Mask
from lpn.search.problem import Decoder, Latent, PairScores, Spec


class ConditionedSpec(Spec):
    """A Spec with each pair's `decoder.condition`, which searches that share pairs compute once."""

    context: PyTree

    def __init__(self, decoder: Decoder, spec: Spec) -> None:
        super().__init__(spec.inputs, spec.outputs, spec.mask, spec.posterior)
        self.context = over_pairs(decoder, decoder.condition, spec.mask, spec.inputs, spec.outputs)


def takes_pairs_in_turn(decoder: Decoder) -> bool:
    """An accelerator needs all the pairs at once to be kept busy."""
    return decoder.has_costly_pairs and backend() == "cpu"


def over_pairs(
    decoder: Decoder, function: Callable[..., PyTree], mask: Bool[Array, " pairs"], *pairs: PyTree
) -> PyTree:
    """Like `jax.vmap(function)(*pairs)`, but it skips the padding where that saves time.

    Args:
        decoder: says whether pairs are costly.
        function: of one pair.
        mask: False at padding, where the result may be zeros.
        pairs: its arguments, each with a row for each pair.
    """
    if not takes_pairs_in_turn(decoder):
        return jax.vmap(function)(*pairs)
    return map_where(lambda pair: function(*pair), mask, pairs)


def scores_and_grad(
    score: Callable[[PyTree, Latent], Array], pairs: PyTree, z: Latent, mask: Mask, counted: Mask
) -> tuple[PairScores, Latent]:
    """Each pair's score in turn, and the sum of the `counted` ones' gradients.

    The gradient of the whole loop would store every pair's activations, the padding's too.
    """

    def add(total: Latent, pair: PyTree, counts: Array) -> tuple[Latent, Array]:
        value, grad = jax.value_and_grad(score, argnums=1)(pair, z)
        return total + jnp.where(counts, grad, 0), value.astype(z.dtype)

    def skip(total: Latent, *_: PyTree) -> tuple[Latent, Array]:
        return total, jnp.zeros((), z.dtype)

    def step(total: Latent, at: tuple) -> tuple[Latent, Array]:
        return jax.lax.cond(unvmap_any(at[0]), add, skip, total, *at[1:])

    grad, scores = jax.lax.scan(step, jnp.zeros_like(z), (mask, pairs, mask & counted))
    return scores, grad


def map_where(function: Callable[[PyTree], PyTree], wanted: Array, rows: PyTree) -> PyTree:
    """Maps `function` over the `rows` in turn. It skips those not `wanted`, and leaves zeros."""
    # Jitted, so that asking for its shapes does not trace the decoder a second time.
    run = jax.jit(function)

    def skip(row: PyTree) -> PyTree:
        return jax.tree.map(jnp.zeros_like, run.eval_shape(row))

    # One condition for a whole batch: with one a task, vmap would run both branches.
    return jax.lax.map(lambda at: jax.lax.cond(unvmap_any(at[0]), run, skip, at[1]), (wanted, rows))
