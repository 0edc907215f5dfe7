"""Bayesian optimization in a trust region."""

from functools import partial
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, PRNGKeyArray

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, Population
from lpn_strategies.gaussian_process import Observations, negative_log_likelihood, posterior_draws
from lpn_strategies.lapack import one_task_at_a_time
from lpn_strategies.units import for_each_dimension

_REMEMBERED, _CANDIDATES, _PERTURBED = 64, 96, 20
_SUCCESSES_TO_GROW, _LONGEST, _SHORTEST = 3, 2.0, 0.01
_ADAM = optax.adam(0.15)


class _Memory(NamedTuple):
    seen: Observations  # The latest first.
    log_lengths: Latent  # Of the kernel, in units of the region's diameter.
    moments: optax.OptState
    size: Float[Array, ""]  # Of the region, as a share of the first.
    streak: Index  # Successes in a row or, below 0, failures.


class TuRBO(lpn.Stepwise[_Memory]):
    """Thompson sampling from a Gaussian process, in a box around the best latent so far.

    Use it where an evaluation is costly, and the latent small. The box doubles after successes,
    halves after failures, and is reset once it is tiny. See Eriksson et al. (2019), "Scalable
    Global Optimization via Local Bayesian Optimization". This form is lighter than theirs: it
    remembers 64 latents, chooses among 96, and takes one step a batch to fit its length scales.
    Above 64 dimensions they share one.

    Attributes:
        radius: half of the box's first width, or one for each dimension.
        batch: latents in a step.
    """

    radius: lpn.Hyperparameter = lpn.hyperparameter(0.8, length=True)
    batch: int = eqx.field(static=True, default=8)

    def __check_init__(self) -> None:
        lpn.require(1 <= self.batch <= _REMEMBERED, f"batch must be from 1 to {_REMEMBERED}")

    @property
    def evaluations_per_step(self) -> int:
        return self.batch

    @property
    def anytime(self) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        z = state.z
        scores = jnp.full(_REMEMBERED, -jnp.inf, z.dtype).at[0].set(objective.best_score(state))
        seen, zeros = Observations(jnp.tile(z, (_REMEMBERED, 1)), scores), jnp.zeros_like(z)
        return state, _Memory(seen, zeros, _ADAM.init(zeros), jnp.ones((), z.dtype), jnp.asarray(0))

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Index
    ) -> tuple[State, _Memory]:
        key, before = jax.random.fold_in(budget.key, index), objective.best_score(state)
        radius = for_each_dimension("radius", self.radius, state.z) * memory.size
        # In units of the box, so that nothing depends on the latent's scale.
        local = memory.seen._replace(latents=(memory.seen.latents - state.z) / radius)
        choose = one_task_at_a_time(partial(_choose, count=self.batch))
        with jax.default_matmul_precision("highest"):
            moves, log_lengths, moments = choose(local, memory.log_lengths, memory.moments, key)
        latents = state.z + radius * moves.astype(state.z.dtype)
        state, scores = objective.score(state, latents)
        seen = jax.tree.map(
            lambda new, old: jnp.concatenate([new, old])[:_REMEMBERED],
            Observations(latents, scores),
            memory.seen,
        )
        improved = scores.max() > before + 1e-3 * jnp.abs(jnp.nan_to_num(before))
        size, streak = self._resized(memory, improved)
        return state, _Memory(seen, log_lengths, moments, size, streak)

    def _resized(self, memory: _Memory, improved: Array) -> tuple[Float[Array, ""], Index]:
        last, patience = memory.streak, -(-max(4, memory.log_lengths.size) // self.batch)
        streak = jnp.where(improved, jnp.maximum(last, 0) + 1, jnp.minimum(last, 0) - 1)
        factor = jnp.select([streak == _SUCCESSES_TO_GROW, streak == -patience], [2, 0.5], 1)
        size = jnp.minimum(memory.size * factor, _LONGEST)
        return jnp.where(size < _SHORTEST, 1, size), jnp.where(factor == 1, streak, 0)


def _choose(
    seen: Observations, log_lengths: Latent, moments: optax.OptState, key: PRNGKeyArray, count: int
) -> tuple[Population, Latent, optax.OptState]:
    """Distinct points of the box, after one more step of fitting the length scales."""
    size, (point_key, draw_key) = log_lengths.size, jax.random.split(key)
    diameter = 2 * min(size, _PERTURBED) ** 0.5
    grad = jax.grad(lambda logs: negative_log_likelihood(diameter * jnp.exp(logs), seen))
    slopes = jnp.nan_to_num(grad(log_lengths))
    if size > _REMEMBERED:  # Too few latents to fit a length each, so all share one.
        slopes = jnp.full_like(slopes, slopes.sum())
    update, moments = _ADAM.update(slopes, moments)
    log_lengths = jnp.clip(log_lengths + jnp.asarray(update), -3, 1)
    # Each candidate moves in some 20 dimensions, and further where the score changes slowly.
    uniform = jax.random.uniform(point_key, (_CANDIDATES, size), minval=-1)
    uniform *= max(size / _PERTURBED, 1)
    points = jnp.where(jnp.abs(uniform) <= 1, uniform, 0) * jnp.exp(
        log_lengths - log_lengths.mean()
    )
    draws = posterior_draws(diameter * jnp.exp(log_lengths), seen, points, count, draw_key)

    def take(free: Array, draw: Array) -> tuple[Array, Index]:
        best = jnp.where(free, jnp.nan_to_num(draw), -jnp.inf).argmax()
        return free.at[best].set(False), best

    return points[jax.lax.scan(take, jnp.ones(_CANDIDATES, bool), draws)[1]], log_lengths, moments
