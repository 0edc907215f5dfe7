"""Multi-start gradient ascent with successive halving."""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Int

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, Score


class _Climber(NamedTuple):
    next_z: Latent
    moments: optax.OptState
    best: Score


class _Memory(NamedTuple):
    order: Int[Array, " starts"]  # The survivors come first.
    climbers: _Climber  # With a row for each start.


class Halving(lpn.Stepwise[_Memory]):
    """Climbs from several starts, and drops the worse half after each equal share of the budget.

    Use it where a few steps show which start is promising. See Jamieson and Talwalkar (2016),
    "Non-stochastic Best Arm Identification and Hyperparameter Optimization".

    Attributes:
        starts: how many; fewer where the budget could not give each a few steps. The first is the
            best latent so far.
        spread: the standard deviation of the others around it.
        learning_rate: of Adam, with which each climbs.
    """

    starts: int = eqx.field(static=True, default=4)
    spread: lpn.Hyperparameter = lpn.hyperparameter(1.0)
    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.2)

    def __check_init__(self) -> None:
        lpn.require(self.starts >= 1, f"starts must be 1 or more, not {self.starts}")

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        count, z = self._count(budget), state.z
        latents = z + self.spread * jax.random.normal(budget.key, (count, z.size), z.dtype)
        unscored = jnp.full(count, -jnp.inf, z.dtype)
        climbers = _Climber(latents, jax.vmap(self._adam.init)(latents), unscored)
        # The first start has been scored, so its first evaluation is already a step away.
        state, grad = objective.grad_at_best(state)
        first = self._climb(_Climber(z, self._adam.init(z), objective.best_score(state)), grad)
        return state, _Memory(jnp.arange(count), _with_row(climbers, 0, first))

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Index
    ) -> tuple[State, _Memory]:
        order, climbers = memory.order, memory.climbers
        begins, counts = map(jnp.array, self._rungs(budget))
        current = (index >= begins).sum() - 1
        survived = jnp.arange(len(order)) < counts[jnp.maximum(current - 1, 0)]
        ranked = order[jnp.argsort(jnp.where(survived, -climbers.best[order], jnp.inf))]
        order = jnp.where((index == begins[current]) & (current > 0), ranked, order)
        row = order[(index - begins[current]) % counts[current]]
        climber = jax.tree.map(lambda each: each[row], climbers)
        state, score, grad = objective.score_and_grad(state, climber.next_z)
        climbed = self._climb(climber._replace(best=jnp.maximum(climber.best, score)), grad)
        return state, _Memory(order, _with_row(climbers, row, climbed))

    @property
    def _adam(self) -> optax.GradientTransformation:
        return optax.adam(self.learning_rate, b2=0.9)

    def _climb(self, climber: _Climber, grad: Latent) -> _Climber:
        move, moments = self._adam.update(-grad, climber.moments)
        return _Climber(climber.next_z + jnp.asarray(move), moments, climber.best)

    def _count(self, budget: Budget) -> int:
        return max(1, min(self.starts, budget.evaluations // 8))

    def _rungs(self, budget: Budget) -> tuple[list[int], list[int]]:
        """The evaluation at which each rung begins, and how many climbers take turns in it."""
        first, begins = self._count(budget), [0]
        counts = [first >> rung for rung in range(first.bit_length())]
        for rung, count in enumerate(counts[:-1]):
            share = (budget.evaluations - begins[-1]) // (len(counts) - rung)
            begins.append(begins[-1] + max(1, share // count) * count)
        return begins, counts


def _with_row(rows: _Climber, place: Index | int, row: _Climber) -> _Climber:
    return jax.tree.map(lambda each, new: each.at[place].set(new.astype(each.dtype)), rows, row)
