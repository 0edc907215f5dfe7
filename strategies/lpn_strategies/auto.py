"""The default strategy."""

from typing import ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, PairScores, Score
from lpn_strategies.cmaes import CMAES
from lpn_strategies.selection import rank_by_explaining
from lpn_strategies.units import Steps, steps_of

_ADAM = optax.scale_by_adam(b1=0.6, b2=0.9)
_LEARNING_RATE = 0.7
_REACH = 2.0  # On a bowl whose top is at 0, the top is twice as far as the slope says.


class Auto(lpn.Wrapper):
    """Short rounds of annealed Adam, each from near the best latent so far. Start here.

    Each step is also pulled towards the prior, and is cut short where the score is nearly 0, after
    Polyak (1969), "Minimization of Unsmooth Functionals". A round ends with tiny steps. A larger
    budget only adds to the same path. Where the score has no gradient, it runs cmaes instead,
    with a population of 8 and `learning_rate` as the step size. Its other options, except for
    `tolerance`, then do nothing.

    Attributes:
        learning_rate: the longest step of a round in any dimension, or one for each.
        to_prior: the strength of the pull towards the prior's mean.
        keep: how much of the best latent a new round starts from.
        noise: the standard deviation of what is added to that.
        tolerance: if set, the answer is the first latent that scores this close to 0 on every
            demonstration, rather than the best.
        round_length: evaluations in a round.
        rescale: whether steps and noise grow or shrink between rounds, where the best latent is
            far from the prior's size. By default they do only with neither a `tolerance` nor
            `Decoder.explains`, when the score is all there is to go by.
    """

    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(_LEARNING_RATE, length=True)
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
        return Rounds(self)

    def inner(self, objective: Objective) -> lpn.Strategy:
        return self.strategy if objective.has_gradient else _Blind(8, self.learning_rate)

    def rank(self, objective: Objective, z: Latent, pair_scores: PairScores) -> Score:
        if self.tolerance is None:
            return jnp.asarray(-jnp.inf)
        return rank_by_explaining(objective, pair_scores, self.tolerance)


class _Blind(CMAES):
    """Like `auto`, it notes nothing."""

    diagnostic_names: ClassVar[tuple[str, ...]] = ()


class _Memory(NamedTuple):
    z: Latent
    score: Score
    grad: Latent
    moments: optax.OptState
    units: Latent
    first_grad: Latent


class Rounds(lpn.Stepwise[_Memory]):
    """`auto`'s steps. The switches are for measuring what each part of them is worth."""

    options: Auto
    anneals: bool = eqx.field(static=True, default=True)
    polyak: bool = eqx.field(static=True, default=True)
    restarts: bool = eqx.field(static=True, default=True)

    @property
    def anytime(self) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        state, grad = objective.grad_at_best(state)
        score, moments = objective.best_score(state), _ADAM.init(state.z)
        units = self._first_steps(state.z).units
        return state, _Memory(state.z, score, grad, moments, units, first_grad=grad)

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Index
    ) -> tuple[State, _Memory]:
        options, z, grad, units = self.options, memory.z, memory.grad, memory.units
        step_in_round = index % options.round_length
        annealing = 1 - step_in_round.astype(z.dtype) / options.round_length if self.anneals else 1
        learning_rate, first_units = self._first_steps(z)
        slopes = grad * first_units
        uphill, moments = _ADAM.update(slopes / (jnp.linalg.norm(slopes) + 1e-20), memory.moments)
        uphill = units * jnp.asarray(uphill)
        longest = _polyak_step(memory.score, grad, uphill) if self.polyak else jnp.inf
        rate = jnp.minimum(learning_rate.astype(z.dtype) * annealing, longest)
        centre = objective.prior.moments().mean.astype(z.dtype)
        z += rate * (uphill - options.to_prior * annealing * (z - centre))

        def new_round() -> tuple[Latent, Latent]:
            new, squares = units, optax.tree.get(moments, "nu") / first_units**2
            best = state.z - centre
            if self._rescales(objective):
                new = _next_units(units, best, squares, grad, memory.first_grad)
            noise = jax.random.normal(jax.random.fold_in(budget.key, index), z.shape, z.dtype)
            return (centre + options.keep * best + options.noise * new * noise).astype(z.dtype), new

        if self.restarts:
            begins = (step_in_round == 0) & (index > 0)
            z, units = jax.lax.cond(begins, new_round, lambda: (z, units))
        state, score, grad = objective.score_and_grad(state, z)
        return state, _Memory(z, score, grad, moments, units, memory.first_grad)

    def _first_steps(self, z: Latent) -> Steps:
        return steps_of("learning_rate", self.options.learning_rate, z, _LEARNING_RATE)

    def _rescales(self, objective: Objective) -> bool:
        if self.options.rescale is not None:
            return self.options.rescale
        return self.options.tolerance is None and not objective.offers("explains")


def _polyak_step(score: Score, grad: Latent, direction: Latent) -> Score:
    """The step that would reach a score of 0, as a limit. A score of 0 or more sets none."""
    gain = (jnp.abs(grad) * jnp.abs(direction)).sum()
    return jnp.where(score < 0, -_REACH * score / (gain + 1e-30), jnp.inf)


def _next_units(
    units: Latent, best: Latent, squares: Latent, grad: Latent, first_grad: Latent
) -> Latent:
    """The step length in each dimension. It changes only if the best latent is far from that size.

    `squares` are the recent gradients' mean squares.
    """
    size, longest = jnp.sqrt(jnp.mean((best / units) ** 2)), jnp.abs(best / units).argmax()
    # A score that flattens out, as a classifier's does, would otherwise grow them for ever.
    too_short = (size > 2) & (jnp.abs(grad[longest]) > 0.02 * jnp.abs(first_grad[longest]))
    scaled = units * jnp.where(too_short | (size < 1 / 8), jnp.maximum(2 * size, 1 / 16), 1)
    # A dimension that is both small and steep would dominate the rest, so it gets its own length.
    steepness = jnp.sqrt(squares) * scaled
    dominates = (jnp.abs(best) < scaled / 8) & (steepness > 8 * steepness[longest])
    return jnp.where(dominates, jnp.maximum(2 * jnp.abs(best), units / 16), scaled)
