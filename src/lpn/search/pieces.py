"""A search that the caller runs a piece at a time."""

from dataclasses import replace

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import PyTree

from lpn.search.objective import Objective, objective_of
from lpn.search.pausable import Pausable, Piece, Position, Progress, in_phases, strongly_typed
from lpn.search.problem import Budget, Decoder, Spec
from lpn.search.result import Result, conclude
from lpn.search.state import State, with_fallbacks
from lpn.search.strategy import Strategy, begin_search, require, require_strategy


class Search(eqx.Module):
    """`strategy.search` in three calls, with the same Result. Each is pure, and for one task.

    A strategy that is not `pausable` gives the same Result too, but does its work in one piece.

    Attributes:
        strategy: how to search.
        decoder: scores a latent on a pair.
        spec: the task's demonstrations.
        budget: of the whole search.
        limit: a smaller budget, as an array, so that one compiled program serves every budget up
            to `budget`. The strategy must be `pausable` and `anytime`. The Result is that of the
            smaller budget, with a longer trace and diagnostics.
    """

    strategy: Strategy
    decoder: Decoder
    spec: Spec
    budget: Budget
    limit: Position | None = None

    def __check_init__(self) -> None:
        require_strategy(self.strategy)
        require(
            self.limit is None or (self.strategy.pausable and self.strategy.anytime),
            f"limit needs a pausable, anytime strategy, and {type(self.strategy).__name__} is not",
        )

    def start(self, z0: PyTree) -> Progress:
        """Scores `z0`, and spends nothing of the budget."""
        objective, state = begin_search(self.strategy, self.decoder, z0, self.spec, self.budget)
        state, memory = with_fallbacks(state, self._total), None
        if self.budget.evaluations:
            state, memory = self._phases.start(self._limited(objective), state, self.budget)
        return strongly_typed(Progress(state, memory, jnp.equal(self._total, 0)))

    def advance(self, progress: Progress, begin: Position, end: Position) -> Progress:
        """Spends the part of the budget from evaluation `begin` up to evaluation `end`.

        `begin` is 0 at first, and then the last call's `end`, which may lie past the budget. A
        generation that starts in a piece ends in it. Under `vmap`, pass the same two numbers for
        every task, unbatched; as arrays, they do not recompile.
        """
        if not self.budget.evaluations:
            return progress
        objective, piece = self._objective(progress.state), Piece(begin, end)
        progress = self._phases._advance(
            objective, progress.state, progress.memory, self.budget, piece
        )
        return strongly_typed(replace(progress, finished=progress.finished | (end >= self._total)))

    def result(self, progress: Progress) -> Result:
        """The Result of a `progress` that has finished."""
        state = progress.state
        if self.budget.evaluations:
            state = self._phases.finish(self._objective(state), state, progress.memory, self.budget)
        return conclude(state)

    @property
    def _phases(self) -> Pausable:
        return in_phases(self.strategy)

    @property
    def _total(self) -> Position:
        evaluations = self.budget.evaluations
        return evaluations if self.limit is None else jnp.clip(self.limit, 0, evaluations)

    def _objective(self, state: State) -> Objective:
        return self._limited(objective_of(self.decoder, self.spec, state.layout, state.z.dtype))

    def _limited(self, objective: Objective) -> Objective:
        if self.limit is None:
            return objective
        return replace(objective, limit=self._total, live=self._total > 0)
