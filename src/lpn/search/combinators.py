"""Strategies made of strategies. They share one budget, and never overspend it."""

import itertools
from dataclasses import replace
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import PyTree

from lpn.search.objective import Objective
from lpn.search.pausable import Pausable, Piece, Progress, in_phases, unless_stopped
from lpn.search.problem import Budget, Count, Latent
from lpn.search.sequencing import InRounds, InStages, Part, Stages
from lpn.search.state import Choice, State, choice_of
from lpn.search.strategy import Hyperparameter, Strategy, hyperparameter, require, require_strategy


class Chain(InStages):
    """Runs strategies in turn, each from the best latent so far, on its share of the budget.

    Use it to explore with one strategy and then refine with another.

    Attributes:
        stages: the strategies, in order.
        shares: each stage's part of the budget, in any unit; by default equal.
    """

    stages: tuple[Strategy, ...] = eqx.field(converter=tuple)
    shares: tuple[float, ...] = eqx.field(static=True, default=(), converter=tuple)

    def __check_init__(self) -> None:
        for stage in self.stages:
            require_strategy(stage, "stages")
        require(bool(self.stages), "a chain needs at least one stage")
        require(len(self.shares) in (0, len(self.stages)), "shares needs one number for each stage")
        require(all(share > 0 for share in self.shares), "shares must be positive")

    @property
    def differentiable(self) -> bool:
        return all(stage.differentiable for stage in self.stages)

    def needs_history(self, first: bool) -> bool:
        return any(stage.needs_history(first and not n) for n, stage in enumerate(self.stages))

    def _stages(self, z0: Latent, budget: Budget) -> list[Part]:
        reached = list(itertools.accumulate(self.shares or [1] * len(self.stages), initial=0))
        ends = [round(budget.evaluations * share / reached[-1]) for share in reached]
        budgets = budget.split(*(end - start for start, end in itertools.pairwise(ends)))
        parts = map(Part, map(in_phases, self.stages), budgets)
        return [part for part in parts if part.budget.evaluations]


class Restarts(InStages):
    """Runs a strategy `count` times on equal shares of the budget, and keeps the best result.

    Use it where a strategy settles in a local optimum well before its budget is spent. Each later
    run starts at `keep * start + spread * noise`, both measured from the prior's mean. The noise is
    a draw from the prior, so the defaults make that the prior.

    Attributes:
        strategy: what to run.
        count: how many runs; fewer where the budget could not give each two evaluations.
        spread: how widely a later run's start varies, as a share of how the prior does.
        keep: how much of the first start a later one keeps.
    """

    strategy: Strategy
    count: int = eqx.field(static=True, default=4)
    spread: Hyperparameter = hyperparameter(1.0)
    keep: Hyperparameter = hyperparameter(0.0, zero_allowed=True)

    def __check_init__(self) -> None:
        require(self.count >= 1, f"count must be 1 or more, not {self.count}")

    def needs_history(self, first: bool) -> bool:
        return self.strategy.needs_history(first and self.count == 1)

    def _stages(self, z0: Latent, budget: Budget) -> list[Part]:
        # A later run needs one evaluation for its start, and at least one to move.
        count = max(1, min(self.count, budget.evaluations // 2))
        share, strategy = budget.evaluations // count, in_phases(self.strategy)
        first, later = budget.split(budget.evaluations - share * (count - 1), share * (count - 1))
        restarts = _Repeated(_Restart(strategy, z0, self.keep, self.spread), share)
        return [Part(strategy, first), Part(restarts, later)][:count]

    def finish(self, objective: Objective, state: State, memory: Stages, budget: Budget) -> State:
        """Finishes the last run. What that proposes is dropped, since it need not be the best."""
        return replace(super().finish(objective, state, memory, budget), proposals=state.proposals)


class _Repeated(InRounds):
    """Runs a strategy for `length` evaluations at a time, each time with another key."""

    strategy: Pausable
    length: int = eqx.field(static=True)

    def _lengths(self, objective: Objective, budget: Budget) -> tuple[int, int]:
        return self.length, budget.evaluations

    def _round(self, objective: Objective, budget: Budget, number: Count) -> Part:
        keys = jax.random.split(budget.key, budget.evaluations // self.length)
        return Part(self.strategy, Budget(self.length, keys[number]))


class _Run(NamedTuple):
    best_before: Choice
    inner: PyTree


class _Restart(Pausable[_Run]):
    """One run from a new start, which is its first evaluation. It keeps the better answer."""

    strategy: Pausable
    z0: Latent
    keep: Hyperparameter
    spread: Hyperparameter

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Run]:
        (draw, rest), best = self._split(budget), choice_of(state)
        objective = unless_stopped(objective, state)
        mean, drawn = objective.prior.moments().mean, objective.prior.sample(draw.key)
        z = mean + self.keep * (self.z0 - mean) + self.spread * (drawn - mean)
        state, _ = objective.score(state, z)
        scores = state.history_pair_scores[state.evaluations]
        state = objective._adopt(state, Choice(objective._confined(state, z), scores, False))
        state, inner = self.strategy.start(objective, state, rest)
        return state, _Run(best, inner)

    def _advance(
        self, objective: Objective, state: State, memory: _Run, budget: Budget, piece: Piece
    ) -> Progress[_Run]:
        _, rest = self._split(budget)
        inner = self.strategy._advance(objective, state, memory.inner, rest, piece.counted_from(1))
        # A run that stops early does not end the later ones.
        return Progress(inner.state, memory._replace(inner=inner.memory), jnp.asarray(False))

    def finish(self, objective: Objective, state: State, memory: _Run, budget: Budget) -> State:
        (_, rest), best = self._split(budget), memory.best_before
        state = self.strategy.finish(objective, state, memory.inner, rest)
        improved = objective.best_score(state) > objective.recorded_score(best.z, best.pair_scores)
        return objective._adopt(state, optax.tree.where(improved, choice_of(state), best))

    def _split(self, budget: Budget) -> tuple[Budget, ...]:
        """For the new start, and for the run from it."""
        return budget.split(1, budget.evaluations - 1)
