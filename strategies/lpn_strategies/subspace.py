"""Search a large latent a few directions at a time."""

import typing
from typing import Literal

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

import lpn
from lpn_strategies.annotations import Index, Latent
from lpn_strategies.mixture import mixture_moments

Directions = Literal["steepest", "rising", "blocks", "uncertain", "random"]
Indices = Int[Array, "directions width"]
Weights = Float[Array, "directions width"]


class Subspace(lpn.SubspaceSearch):
    """Runs a strategy in a few directions of the latent, which each round chooses again.

    Use it where the latent is too large for the strategy, as thousands of dimensions are for
    CMA-ES. See Wang et al. (2013), "Bayesian Optimization in High Dimensions via Random
    Embeddings", for random directions, and Nutini et al. (2015), "Coordinate Descent Converges
    Faster with the Gauss-Southwell Rule Than Random Selection", for the steepest.

    Attributes:
        strategy: what to run. It sees a latent of `size` numbers, and starts each round at 0.
        directions: `steepest`, the dimensions with the largest gradient of either sign; `rising`,
            those with the largest positive one, which suits logits; `blocks`, the gradient cut
            into consecutive parts; `uncertain`, the dimensions where the encoder's posterior is
            widest, and in each later round the next widest; or `random`, all dimensions dealt into
            groups, with random signs. The first three cost one gradient a round, and where the
            score has none they are `random`.
        size: how many directions; fewer where the latent has fewer dimensions.
        round_length: evaluations in a round.
        scale: the most that a step of 1 in one direction moves any dimension.
    """

    strategy: lpn.Strategy
    directions: Directions = eqx.field(static=True, default="steepest")
    size: int = eqx.field(static=True, default=32)
    round_length: int = eqx.field(static=True, default=96)
    scale: lpn.Hyperparameter = lpn.hyperparameter(1.0)

    def __check_init__(self) -> None:
        known = typing.get_args(Directions)
        lpn.require(self.directions in known, f"directions must be one of {', '.join(known)}")
        lpn.require(self.size >= 1, f"size must be 1 or more, not {self.size}")

    def choose_directions(
        self, objective: lpn.Objective, state: lpn.State, key: PRNGKeyArray, index: Index
    ) -> tuple[lpn.State, Indices, Weights]:
        """A round's `directions`, from the arguments of `lpn.SubspaceSearch.choose_directions`."""
        size = min(self.size, state.z.size)
        if self.directions == "uncertain":
            indices, weights = _axes(_least_certain(objective.spec, size, index))
        elif self.directions == "random" or not objective.has_gradient:
            indices, weights = _random(key, state.z.size, size)
        else:
            state, grad = objective.grad_at_best(state)
            if self.directions == "blocks":
                indices, weights = _blocks(grad, size)
            else:
                slopes = grad if self.directions == "rising" else jnp.abs(grad)
                indices, weights = _axes(jax.lax.top_k(slopes, size)[1])
        return state, indices, self.scale * weights


def _axes(dimensions: Int[Array, " directions"]) -> tuple[Indices, Weights]:
    return dimensions[:, None], jnp.ones((len(dimensions), 1))


def _least_certain(spec: lpn.Spec, size: int, index: Index) -> Int[Array, " directions"]:
    order = jnp.argsort(-mixture_moments(spec, "a subspace of uncertain directions").variance)
    # The posterior never changes, so the same choice would repeat the last round.
    return order[(index * size + jnp.arange(size)) % len(order)]


def _random(key: PRNGKeyArray, latent_size: int, size: int) -> tuple[Indices, Weights]:
    order_key, sign_key = jax.random.split(key)
    places, real = _cut(latent_size, size)
    signs = jax.random.rademacher(sign_key, places.shape, float)
    return jax.random.permutation(order_key, latent_size)[places], real * signs


def _blocks(grad: Latent, size: int) -> tuple[Indices, Weights]:
    places, real = _cut(grad.size, size)
    parts = real * grad[places]
    steepest = jnp.abs(parts).max(1, keepdims=True)
    return places, parts / jnp.where(steepest > 0, steepest, 1)


def _cut(length: int, count: int) -> tuple[Indices, Weights]:
    """Consecutive parts of a range, as equal as can be, and a weight of 0 at their padding."""
    parts, (least, longer) = jnp.arange(count)[:, None], divmod(length, count)
    within = jnp.arange(least + (longer > 0))
    real = within < least + (parts < longer)
    return parts * least + jnp.minimum(parts, longer) + within * real, real.astype(float)
