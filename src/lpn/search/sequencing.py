"""The two ways to run strategies one after another: a list of stages, and a loop of rounds."""

import abc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jaxtyping import PyTree

from lpn.search.objective import Objective
from lpn.search.pausable import (
    Pausable,
    Piece,
    Position,
    Progress,
    repeat,
    strongly_typed,
    unless_stopped,
)
from lpn.search.problem import Budget, Count, Flag, Latent
from lpn.search.state import State

T = TypeVar("T")


class Part(NamedTuple):
    """A strategy, with its share of a larger budget."""

    strategy: Pausable
    budget: Budget

    def blank_memory(self, objective: Objective, state: State) -> PyTree:
        """Zeros in the shape of its memory, to carry until it starts."""
        shapes = jax.eval_shape(lambda: self.strategy.start(objective, state, self.budget)[1])
        return jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes)

    def hand_over(self, objective: Objective, state: State, memory: PyTree) -> State:
        """Finishes it, without its proposals, which are stale once another part has run."""
        finished = self.strategy.finish(objective, state, memory, self.budget)
        return replace(finished, proposals=state.proposals)


class Stages(NamedTuple):
    z0: Latent
    memories: tuple[PyTree, ...]


class InStages(Pausable[Stages]):
    """Runs different strategies in turn. Each is compiled."""

    @abc.abstractmethod
    def _stages(self, z0: Latent, budget: Budget) -> list[Part]:
        """In order, each with one evaluation or more. The first will start from `z0`."""

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Stages]:
        """Only allocates the memory: each stage starts when its turn comes."""
        blanks = (stage.blank_memory(objective, state) for stage in self._stages(state.z, budget))
        return state, Stages(state.z, tuple(blanks))

    def _advance(
        self, objective: Objective, state: State, memory: Stages, budget: Budget, piece: Piece
    ) -> Progress[Stages]:
        def start(stage: Part, carry: tuple[State, PyTree]) -> tuple[State, PyTree]:
            state, _ = carry
            return stage.strategy.start(unless_stopped(objective, state), state, stage.budget)

        stages, memories, stopped = self._stages(memory.z0, budget), [], jnp.asarray(False)
        for stage, own in zip(stages, memory.memories, strict=True):
            state, own = _when(piece.contains(0), partial(start, stage), (state, own))
            progress = stage.strategy._advance(objective, state, own, stage.budget, piece)
            state, stopped = progress.state, progress.finished & (piece.end > 0)
            if stage is not stages[-1]:
                hand_over = partial(stage.hand_over, objective, memory=progress.memory)
                state = _when(piece.contains(stage.budget.evaluations - 1), hand_over, state)
            memories.append(progress.memory)
            piece = piece.counted_from(stage.budget.evaluations)
        return Progress(state, Stages(memory.z0, tuple(memories)), stopped)

    def finish(self, objective: Objective, state: State, memory: Stages, budget: Budget) -> State:
        """Finishes the last stage."""
        last = self._stages(memory.z0, budget)[-1]
        return last.strategy.finish(objective, state, memory.memories[-1], last.budget)


class Round(NamedTuple):
    """The round in progress."""

    number: Count
    memory: PyTree
    begun: Flag
    stopped: Flag


class InRounds(Pausable[Round]):
    """Runs one strategy again and again, in a loop, so that it is compiled once.

    A round that stops early is the last.
    """

    @abc.abstractmethod
    def _lengths(self, objective: Objective, budget: Budget) -> tuple[int, Position]:
        """The evaluations of one round, and of all."""

    @abc.abstractmethod
    def _round(self, objective: Objective, budget: Budget, number: Count) -> Part: ...

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Round]:
        """Only allocates the memory. A subclass leaves it as it is."""
        number, no = jnp.zeros((), int), jnp.asarray(False)
        blank = self._round(objective, budget, number).blank_memory(objective, state)
        return state, Round(number, blank, begun=no, stopped=no)

    def _advance(
        self, objective: Objective, state: State, memory: Round, budget: Budget, piece: Piece
    ) -> Progress[Round]:
        length, total = self._lengths(objective, budget)

        def paused(state: State, current: Round) -> Progress[Round]:
            return Progress(state, current, current.stopped | objective._has_stopped(state))

        def one_round(number: Count, progress: Progress[Round]) -> Progress[Round]:
            before, active = progress.memory, objective._only_if(~progress.finished)
            part, within = self._round(active, budget, number), piece.counted_from(number * length)

            def start(carry: tuple[State, PyTree]) -> tuple[State, PyTree]:
                (state, own), last = carry, self._round(active, budget, before.number)
                state = _when(number > 0, partial(last.hand_over, active, memory=own), state)
                return strongly_typed(part.strategy.start(active, state, part.budget))

            state, own = _when(within.contains(0), start, (progress.state, before.memory))
            inner = part.strategy._advance(active, state, own, part.budget, within)
            now = strongly_typed(Round(number, inner.memory, jnp.asarray(True), inner.finished))
            # A task that has stopped keeps its last round, while others of its batch go on.
            return paused(inner.state, jax.lax.cond(progress.finished, lambda: before, lambda: now))

        first = jnp.maximum(piece.begin, 0) // length
        end = jnp.where(piece.begin < total, -(-jnp.minimum(piece.end, total) // length), 0)
        return repeat(one_round, paused(state, memory), first, end)

    def finish(self, objective: Objective, state: State, memory: Round, budget: Budget) -> State:
        """Finishes the last round. A subclass leaves it as it is."""
        last = self._round(objective, budget, memory.number)
        objective = objective._only_if(memory.begun)
        return last.strategy.finish(objective, state, memory.memory, last.budget)


def _when(condition: Flag | bool, change: Callable[[T], T], value: T) -> T:
    if isinstance(condition, bool):
        return change(value) if condition else value
    return jax.lax.cond(condition, change, lambda value: value, value)
