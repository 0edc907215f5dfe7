"""Differential evolution, from evosax."""

from typing import Any, Literal

import equinox as eqx
import jax
import jax.numpy as jnp

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index
from lpn_strategies.evosax_algorithms import evosax_algorithm
from lpn_strategies.units import for_each_dimension

Members = Any  # evosax's state.


class DifferentialEvolution(lpn.Stepwise[Members]):
    """Adds the difference of two members to a third, and keeps a child that beats its parent.

    Use it on a rugged score, with a large budget. See Storn and Price (1997), "Differential
    Evolution: A Simple and Efficient Heuristic for Global Optimization over Continuous Spaces".

    Attributes:
        spread: the first generation's standard deviation around the start, or one for each
            dimension.
        weight: what the difference is multiplied by.
        crossover: the chance that a dimension changes at all; always, from 1 up.
        population: latents in a generation.
        base: the member that is added to: the `best`, or a `random` one.
    """

    spread: lpn.Hyperparameter = lpn.hyperparameter(0.5, length=True)
    weight: lpn.Hyperparameter = lpn.hyperparameter(0.7)
    crossover: lpn.Hyperparameter = lpn.hyperparameter(0.7)
    population: int = eqx.field(static=True, default=16)
    base: Literal["best", "random"] = eqx.field(static=True, default="best")

    def __check_init__(self) -> None:
        lpn.require(self.population >= 4, f"population must be 4 or more, not {self.population}")
        lpn.require(self.base in ("best", "random"), "base must be best or random")

    @property
    def evaluations_per_step(self) -> int:
        return self.population

    @property
    def anytime(self) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Members]:
        algorithm, params = self._algorithm(state.z.size)
        # The first generation replaces these, except for the start if that is better.
        members = jnp.tile(state.z.astype(float), (self.population, 1))
        costs = jnp.full(self.population, jnp.inf).at[0].set(-objective.best_score(state))
        return state, algorithm.init(budget.key, members, costs, params)

    def step(
        self, objective: Objective, state: State, memory: Members, budget: Budget, index: Index
    ) -> tuple[State, Members]:
        algorithm, params = self._algorithm(state.z.size)
        key = jax.random.fold_in(budget.key, index)
        spread = for_each_dimension("spread", self.spread, state.z)
        latents = jax.lax.cond(
            index == 0,
            lambda: memory.population + spread * jax.random.normal(key, memory.population.shape),
            lambda: algorithm.ask(key, memory, params)[0],
        )
        # Members beyond a bound would inflate the differences, and those on it would stick there.
        within, parents = objective.clipped(latents), objective.clipped(memory.population)
        latents = jnp.where(within == latents, latents, (within + parents) / 2)
        state, scores = objective.score(state, latents)
        return state, algorithm.tell(key, latents, -scores.astype(float), memory, params)[0]

    def _algorithm(self, size: int) -> tuple[Any, Any]:
        algorithm, params = evosax_algorithm("DifferentialEvolution", self.population, size)
        return algorithm, params.replace(
            elitism=self.base == "best",
            crossover_rate=self.crossover,
            differential_weight=jnp.asarray(self.weight, float),
        )
