"""Strategies made of strategies. They share one budget, and never overspend it."""

import itertools
from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from lpn.search.objective import Objective, State
from lpn.search.problem import Budget
from lpn.search.strategy import Hyperparameter, Strategy, hyperparameter, require


class Chain(Strategy):
    """Runs strategies in turn, each from the best latent so far, on its share of the budget."""

    stages: tuple[Strategy, ...] = eqx.field(converter=tuple)
    shares: tuple[float, ...] = eqx.field(static=True, default=(), converter=tuple)

    def __check_init__(self) -> None:
        require(bool(self.stages), "a chain needs at least one stage")
        require(len(self.shares) in (0, len(self.stages)), "shares needs one number for each stage")
        require(all(share > 0 for share in self.shares), "shares must be positive")

    @property
    def differentiable(self) -> bool:
        return all(stage.differentiable for stage in self.stages)

    def run(self, objective: Objective, state: State, budget: Budget) -> State:
        reached = list(itertools.accumulate(self.shares or [1] * len(self.stages), initial=0))
        ends = [round(budget.evaluations * share / reached[-1]) for share in reached]
        parts = budget.split(*(end - start for start, end in itertools.pairwise(ends)))
        for stage, part in zip(self.stages, parts, strict=True):
            if part.evaluations:
                state = stage.run(objective, state, part)
        return state


class Restarts(Strategy):
    """Runs a strategy `count` times on equal shares of the budget, and keeps the best result.

    Each later run starts at `keep * start + spread * noise`; the defaults make that the prior.
    """

    strategy: Strategy
    count: int = eqx.field(static=True, default=4)
    spread: Hyperparameter = hyperparameter(1.0)
    keep: Hyperparameter = hyperparameter(0.0, zero_allowed=True)

    def __check_init__(self) -> None:
        require(self.count >= 1, f"count must be 1 or more, not {self.count}")

    def run(self, objective: Objective, state: State, budget: Budget) -> State:
        # A later run needs one evaluation for its start, and at least one to move.
        count = max(1, min(self.count, budget.evaluations // 2))
        share, start = budget.evaluations // count, state.z
        first, later = budget.split(budget.evaluations - share * (count - 1), share * (count - 1))

        def restart(best: State, key: PRNGKeyArray) -> tuple[State, None]:
            start_key, run_key = jax.random.split(key)
            z = self.keep * start + self.spread * jax.random.normal(start_key, start.shape)
            state, _ = objective.score(best, z)
            state = objective.select(state, state.evaluations)
            state = self.strategy.run(objective, state, Budget(share - 1, run_key))
            improved = objective.best_score(state) > objective.best_score(best)
            z = jnp.where(improved, state.z, best.z)
            pair_scores = jnp.where(improved, state.pair_scores, best.pair_scores)
            return replace(state, z=z, pair_scores=pair_scores), None

        state = self.strategy.run(objective, state, first)
        if count == 1:
            return state
        return jax.lax.scan(restart, state, jax.random.split(later.key, count - 1))[0]
