"""The default strategy."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

import lpn
from lpn_strategies.annotations import Index, Latent, PairScores, Score
from lpn_strategies.selection import rank_by_explaining

_ADAM = optax.scale_by_adam(b1=0.6, b2=0.9)
_REACH = 2.0  # On a bowl whose top is at 0, the top is twice as far as the slope says.


class Auto(lpn.Wrapper):
    """Short rounds of annealed Adam, each from near the best latent so far. Start here.

    Each step is also pulled towards the prior, and is cut short where the score is nearly 0, after
    Polyak (1969), "Minimization of Unsmooth Functionals". A round ends with tiny steps. A larger
    budget only adds to the same path.

    Attributes:
        learning_rate: the longest step of a round, in each dimension.
        to_prior: the strength of the pull towards 0.
        keep: how much of the best latent a new round starts from.
        noise: the standard deviation of what is added to that.
        tolerance: if set, the answer is the first latent that scores this close to 0 on every
            demonstration, rather than the best.
        round_length: evaluations in a round.
        rescale: whether steps and noise grow or shrink between rounds, where the best latent is
            far from the prior's size. By default they do only with neither a `tolerance` nor
            `Decoder.explains`, when the score is all there is to go by.
    """

    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.7)
    to_prior: lpn.Hyperparameter = lpn.hyperparameter(0.2, zero_allowed=True)
    keep: lpn.Hyperparameter = lpn.hyperparameter(0.5, zero_allowed=True)
    noise: lpn.Hyperparameter = lpn.hyperparameter(0.3, zero_allowed=True)
    tolerance: lpn.Hyperparameter | None = lpn.hyperparameter(None, zero_allowed=True)
    round_length: int = eqx.field(static=True, default=32)
    rescale: bool | None = eqx.field(static=True, default=None)

    def __check_init__(self) -> None:
        lpn.require(self.round_length >= 1, "round_length must be 1 or more")

    @property
    def strategy(self) -> lpn.Strategy:  # pyright: ignore[reportIncompatibleVariableOverride]
        """The rounds, among whose latents it chooses."""
        return _Rounds(self)

    def rank(self, objective: lpn.Objective, z: Latent, pair_scores: PairScores) -> Score:
        if self.tolerance is None:
            return jnp.asarray(-jnp.inf)
        return rank_by_explaining(objective, pair_scores, self.tolerance)


class _Rounds(lpn.Stepwise):
    options: Auto

    @property
    def anytime(self) -> bool:
        return True

    def start(
        self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget
    ) -> tuple[lpn.State, Any]:
        state, grad = objective.grad_at_best(state)
        score = objective.best_score(state)
        return state, (state.z, score, grad, _ADAM.init(state.z), jnp.ones_like(grad), grad)

    def step(
        self,
        objective: lpn.Objective,
        state: lpn.State,
        memory: Any,
        budget: lpn.Budget,
        index: Index,
    ) -> tuple[lpn.State, Any]:
        options, (z, score, grad, moments, unit, first_grad) = self.options, memory
        place, slope = index % options.round_length, jnp.linalg.norm(grad)
        heat = 1 - place.astype(z.dtype) / options.round_length
        uphill, moments = _ADAM.update(grad / (slope + 1e-20), moments)
        uphill, rescales = unit * jnp.asarray(uphill), self._rescales(objective)
        rate = jnp.minimum(options.learning_rate * heat, _longest_step(score, grad, uphill))
        z += rate * (uphill - options.to_prior * heat * z)

        def new_round() -> tuple[Latent, Latent]:
            new = (
                _next_units(unit, state.z, optax.tree.get(moments, "nu"), grad, first_grad)
                if rescales
                else unit
            )
            noise = jax.random.normal(jax.random.fold_in(budget.key, index), z.shape, z.dtype)
            return (options.keep * state.z + options.noise * new * noise).astype(z.dtype), new

        z, unit = jax.lax.cond((place == 0) & (index > 0), new_round, lambda: (z, unit))
        state, score, grad = objective.score_and_grad(state, z)
        return state, (z, score, grad, moments, unit, first_grad)

    def _rescales(self, objective: lpn.Objective) -> bool:
        if self.options.rescale is not None:
            return self.options.rescale
        return self.options.tolerance is None and not objective.offers("explains")


def _longest_step(score: Score, grad: Latent, direction: Latent) -> Score:
    """A good start is not thrown away. A score of 0 or more says nothing of how far the top is."""
    gain = (jnp.abs(grad) * jnp.abs(direction)).sum()
    return jnp.where(score < 0, -_REACH * score / (gain + 1e-30), jnp.inf)


def _next_units(
    units: Latent, best: Latent, squares: Latent, grad: Latent, first_grad: Latent
) -> Latent:
    """The lengths that steps are measured in. They stay while the best latent is about as long.

    `squares` are the recent gradients' mean squares.
    """
    size, longest = jnp.sqrt(jnp.mean((best / units) ** 2)), jnp.abs(best / units).argmax()
    # A score that flattens out, as a classifier's does, would otherwise be chased for ever.
    too_short = (size > 2) & (jnp.abs(grad[longest]) > 0.02 * jnp.abs(first_grad[longest]))
    scaled = units * jnp.where(too_short | (size < 1 / 8), jnp.maximum(2 * size, 1 / 16), 1)
    # A dimension that is both small and steep would drown the others, so it gets its own length.
    steepness = jnp.sqrt(squares) * scaled
    drowns = (jnp.abs(best) < scaled / 8) & (steepness > 8 * steepness[longest])
    return jnp.where(drowns, jnp.maximum(2 * jnp.abs(best), units / 16), scaled)
