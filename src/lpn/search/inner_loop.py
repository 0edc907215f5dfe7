"""Any strategy as the inner loop of training."""

import equinox as eqx
import jax
from jaxtyping import PyTree

from lpn._support.errors import InputError
from lpn.search.problem import Budget, Decoder, Spec
from lpn.search.strategy import Strategy, require_strategy


def refine(
    strategy: Strategy,
    decoder: Decoder,
    z0: PyTree,
    spec: Spec,
    budget: Budget,
    *,
    through_search: bool = False,
) -> PyTree:
    """The latent that the search finds, with a gradient that reaches z0.

    Args:
        strategy: how to search.
        decoder: scores a latent on a pair.
        z0: where the search starts: a vector, or any other pytree of floats.
        spec: the task's demonstrations.
        budget: how many latents it may score, and its randomness.
        through_search: whether the gradient goes through the search itself: the paper's Grad N**.
            Otherwise the search is a constant step away from z0, so that any strategy trains.
    """
    require_strategy(strategy)
    if through_search:
        require_differentiable(strategy)
        return strategy.search(decoder, z0, spec, budget).z
    arrays, rest = eqx.partition((decoder, z0, spec), eqx.is_array)
    decoder, detached, spec = eqx.combine(jax.lax.stop_gradient(arrays), rest)
    best = strategy.search(decoder, detached, spec, budget).z
    best = jax.lax.stop_gradient(best)
    return jax.tree.map(lambda best, z0, detached: best + (z0 - detached), best, z0, detached)


def require_differentiable(strategy: Strategy) -> None:
    if not strategy.differentiable:
        raise InputError(
            f"through_search needs a differentiable strategy, and {type(strategy).__name__} is not"
        )
