"""Runs the decoder on a task's pairs: all at once, or in turn and without the padding."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from equinox.internal import unvmap_any
from jaxtyping import Array, Bool, PyTree

from lpn._support.devices import backend
from lpn.search.problem import Decoder, Latent, PairScores

# From a weight for each pair to the gradient of the scores' weighted sum.
Pullback = Callable[[PairScores], tuple[Latent]]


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


def map_where(function: Callable[[PyTree], PyTree], wanted: Array, rows: PyTree) -> PyTree:
    """Maps `function` over the `rows` in turn. It skips those not `wanted`, and leaves zeros."""
    # Jitted, so that asking for its shapes does not trace the decoder a second time.
    run = jax.jit(function)

    def skip(row: PyTree) -> PyTree:
        return jax.tree.map(jnp.zeros_like, run.eval_shape(row))

    # One condition for a whole batch: with one a task, vmap would run both branches.
    return jax.lax.map(lambda at: jax.lax.cond(unvmap_any(at[0]), run, skip, at[1]), (wanted, rows))
