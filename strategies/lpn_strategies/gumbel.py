"""Search for a discrete program, through a relaxation."""

from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, PairScores, Population, Score

Rows = Float[Array, "*rows codes"]
Latents = Float[Array, "*some latent"]

# The logit of a code that a rounded program does not use. In float32 its share is lost beside 1.
_RULED_OUT = -30.0
_TINY = 1e-20


class Gumbel(lpn.Wrapper):
    """Climbs through annealed Gumbel-softmax draws from several starts, and rounds the best.

    Use it where the latent is an array of logits, such as `(slots, codes)`, or a pytree of them,
    and the decoder takes a softmax along the last axis. Each step scores one rounded program, and
    the answer is the best of those. See Macfarlane, Bonnet, van Hoof and Lelis (2026),
    "Gradient-Based Program Synthesis with Neurally Interpreted Languages". In place of their Adam,
    it steps along the gradient in the probabilities, so that an unlikely code can still rise.

    Attributes:
        starts: how many climb at once. A step spends an evaluation on each, and one more. At first
            one is the best latent so far; otherwise they begin at the prior's mean.
        round_length: the steps after which they begin again.
        learning_rate: the root mean square of a step, in each row.
        decay: the share of the way back to the prior's mean that each step goes.
        noise: the scale of the Gumbel noise on the logits as a round begins.
        final_noise: the scale that it falls to, geometrically, as a round ends.
    """

    starts: int = eqx.field(static=True, default=4)
    round_length: int = eqx.field(static=True, default=32)
    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(1.0)
    decay: lpn.Hyperparameter = lpn.hyperparameter(0.1, zero_allowed=True)
    noise: lpn.Hyperparameter = lpn.hyperparameter(1.5)
    final_noise: lpn.Hyperparameter = lpn.hyperparameter(0.3)

    def __check_init__(self) -> None:
        lpn.require(self.starts >= 1, f"starts must be 1 or more, not {self.starts}")
        lpn.require(self.round_length >= 1, "round_length must be 1 or more")

    @property
    def strategy(self) -> lpn.Strategy:  # pyright: ignore[reportIncompatibleVariableOverride]
        """The climbs, among whose latents it chooses."""
        return _Climbs(self)

    def rank(self, objective: Objective, z: Latent, pair_scores: PairScores) -> Score:
        # A blend of programs can score better than any one of them, and is no answer.
        is_program = (z == _by_rows(_rounded, objective, z)).all()
        return jnp.where(is_program, objective.recorded_score(z, pair_scores), -jnp.inf)


class _Memory(NamedTuple):
    logits: Population
    leader: Latent  # The logits of the start whose last draw scored best.
    centre: Latent


class _Climbs(lpn.Stepwise[_Memory]):
    options: Gumbel

    @property
    def evaluations_per_step(self) -> int:
        return self.options.starts + 1

    @property
    def anytime(self) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        lpn.require(
            all(len(shape) >= 2 for shape in objective.layout.shapes),
            "gumbel needs a latent of logits with a row for each choice, such as (slots, codes), "
            f"and this one has shape {objective.layout}",
        )
        centre = objective.prior.moments().mean.astype(state.z.dtype)
        logits = jnp.tile(centre, (self.options.starts, 1)).at[0].set(state.z)
        return state, _Memory(logits, state.z, centre)

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Index
    ) -> tuple[State, _Memory]:
        options, (logits, leader, centre) = self.options, memory
        # This comes first, so that the smallest budget has a program to answer with.
        state, _ = objective.score(state, _by_rows(_rounded, objective, leader))

        step_in_round = index % options.round_length
        logits = jnp.where((step_in_round == 0) & (index > 0), centre, logits)
        cooling = (options.final_noise / options.noise) ** (step_in_round / options.round_length)
        noise = jax.random.gumbel(jax.random.fold_in(budget.key, index), logits.shape, logits.dtype)
        draws = logits + options.noise * cooling * noise
        state, scores, grads = objective.score_and_grad(state, draws)

        slopes = grads / (_by_rows(jax.nn.softmax, objective, draws) + _TINY)
        uphill = _by_rows(_of_unit_size, objective, slopes)
        logits += options.learning_rate * uphill + options.decay * (centre - logits)
        return state, _Memory(logits, logits[scores.argmax()], centre)


def _by_rows(function: Callable[[Rows], Rows], objective: Objective, latents: Latents) -> Latents:
    layout = objective.layout
    return jnp.asarray(layout.flatten(jax.tree.map(function, layout.unflatten(latents))))


def _rounded(logits: Rows) -> Rows:
    return _RULED_OUT * (
        1 - jax.nn.one_hot(logits.argmax(-1), logits.shape[-1], dtype=logits.dtype)
    )


def _of_unit_size(rows: Rows) -> Rows:
    return rows / (jnp.sqrt((rows**2).mean(-1, keepdims=True)) + _TINY)
