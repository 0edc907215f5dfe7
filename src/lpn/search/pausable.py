"""Strategies that can run a piece of their budget at a time, and the one loop that runs them."""

import abc
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
from equinox.internal import unvmap_any
from jaxtyping import Array, PyTree

from lpn.search.objective import Objective
from lpn.search.problem import Budget, Count, Flag
from lpn.search.state import State, with_diagnostics
from lpn.search.strategy import Strategy, diagnostic_names, parts_of

# A strategy's own state: a pytree of arrays, whose structure and shapes never change.
Memory = TypeVar("Memory")
# A place in a budget, in evaluations. A plain int is known at compile time.
Position = int | Count


class Piece(NamedTuple):
    """The evaluations of a budget from `begin` up to `end`. It may reach past either end."""

    begin: Position
    end: Position

    def counted_from(self, offset: Position) -> "Piece":
        return Piece(self.begin - offset, self.end - offset)

    def contains(self, evaluation: int) -> Flag | bool:
        return (self.begin <= evaluation) & (evaluation < self.end)


class Progress(eqx.Module, Generic[Memory]):
    """A paused search: a pytree of arrays, whose structure and shapes never change.

    Attributes:
        state: the record so far.
        memory: the strategy's own.
        finished: whether the search has spent its budget or stopped early. Advancing it further
            changes nothing in its Result.
    """

    state: State
    memory: Memory
    finished: Flag


class Pausable(Strategy, Generic[Memory]):
    """A strategy in three phases, between which all that it knows is in its memory."""

    @abc.abstractmethod
    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Memory]: ...

    @abc.abstractmethod
    def _advance(
        self, objective: Objective, state: State, memory: Memory, budget: Budget, piece: Piece
    ) -> Progress[Memory]:
        """Takes the steps that begin in the piece. It has `finished` only if it stopped early."""

    @abc.abstractmethod
    def finish(
        self, objective: Objective, state: State, memory: Memory, budget: Budget
    ) -> State: ...

    @property
    def pausable(self) -> bool:
        return in_phases(self) is self and all(part.pausable for part in parts_of(self))

    def run(self, objective: Objective, state: State, budget: Budget) -> State:
        # The caller may know nothing of this strategy's diagnostics, and be inside a loop.
        expected = list(state.diagnostics)
        state = with_diagnostics(state, diagnostic_names(self))
        state, memory = self.start(unless_stopped(objective, state), state, budget)
        progress = self._advance(objective, state, memory, budget, Piece(0, budget.evaluations))
        state = self.finish(objective, progress.state, progress.memory, budget)
        return replace(state, diagnostics={name: state.diagnostics[name] for name in expected})


class _InOnePiece(Pausable[None]):
    """Gives the phases to a strategy with a `run` of its own, which does its work in the last."""

    strategy: Strategy

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, None]:
        return state, None

    def _advance(
        self, objective: Objective, state: State, memory: None, budget: Budget, piece: Piece
    ) -> Progress[None]:
        return Progress(state, None, jnp.asarray(False))

    def finish(self, objective: Objective, state: State, memory: None, budget: Budget) -> State:
        return self.strategy.run(unless_stopped(objective, state), state, budget)


def in_phases(strategy: Strategy) -> Pausable:
    if isinstance(strategy, Pausable) and type(strategy).run is Pausable.run:
        return strategy
    return _InOnePiece(strategy)


def repeat(
    step: Callable[[Count, Progress], Progress], progress: Progress, first: Position, end: Position
) -> Progress:
    """Takes the steps from number `first` up to `end`, until the whole batch has finished.

    Between plain ints it takes every step, in a scan, which unlike a while loop has a gradient.
    """

    def next_step(carry: tuple[Count, Progress]) -> tuple[Count, Progress]:
        index, progress = carry
        return index + 1, step(index, progress)

    def going_on(carry: tuple[Count, Progress]) -> Flag:
        index, progress = carry
        # One condition for a whole batch: with one a task, vmap would copy the state each step.
        return (index < end) & unvmap_any(~progress.finished)

    if isinstance(first, int) and isinstance(end, int):
        carry, steps = (jnp.asarray(first), progress), max(end - first, 0)
        (_, progress), _ = jax.lax.scan(lambda c, _: (next_step(c), None), carry, length=steps)
        return progress
    return jax.lax.while_loop(going_on, next_step, (jnp.asarray(first, int), progress))[1]


def unless_stopped(objective: Objective, state: State) -> Objective:
    """An objective that records nothing more for a task that has stopped."""
    stopped = objective._has_stopped(state)
    return objective if stopped is False else objective._only_if(jnp.logical_not(stopped))


def strongly_typed(tree: PyTree) -> PyTree:
    """Without weak types, which a loop may change, and so make the next piece compile again."""

    def strong(leaf: Array) -> Array:
        weak = jax.typeof(leaf).weak_type
        return jax.lax.convert_element_type(leaf, leaf.dtype) if weak else leaf

    return jax.tree.map(strong, jax.tree.map(jnp.asarray, tree))
