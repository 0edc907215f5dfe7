"""Strategies that leave their loop to the library, which can then pause it or end it early."""

import abc
from dataclasses import replace
from typing import cast

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array

from lpn.search.objective import Objective
from lpn.search.pausable import (
    Memory,
    Pausable,
    Piece,
    Progress,
    repeat,
    strongly_typed,
    unless_stopped,
)
from lpn.search.problem import Budget, Count, Latent
from lpn.search.state import State


class Stepwise(Pausable[Memory]):
    """A strategy written as one step, which the library repeats. Subclass it and write `step`.

    In return it can be paused and stopped early, and keeps no history. What it must remember from
    step to step is its memory: `start` returns the first, and `finish` is given the last. To
    have its type checked, subclass `Stepwise[YourMemory]`.
    """

    @property
    def evaluations_per_step(self) -> int:
        """What one step spends. In the last, latents past the budget score -inf and are not run."""
        return 1

    def evaluations_per_step_of(self, z: Latent, budget: Budget) -> int:
        """Override this instead, where that depends on the size of `z` or on the `budget`."""
        return self.evaluations_per_step

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Memory]:
        """Returns the state and the first memory, a pytree of arrays. It spends no evaluation.

        Args:
            objective: what to maximise.
            state: the record so far; `state.z` is where to start.
            budget: this strategy's whole budget.
        """
        return state, cast(Memory, None)

    @abc.abstractmethod
    def step(
        self, objective: Objective, state: State, memory: Memory, budget: Budget, index: Count, /
    ) -> tuple[State, Memory]:
        """Returns the state and the memory after one step.

        Args:
            objective: what to maximise.
            state: the record so far.
            memory: what `start` or the last step returned.
            budget: this strategy's whole budget.
            index: the step's number, from 0. Its key is `jax.random.fold_in(budget.key, index)`.
        """

    def finish(self, objective: Objective, state: State, memory: Memory, budget: Budget) -> State:
        """Returns the final state, as from `objective.propose`. It spends no evaluation.

        Args:
            objective: what was maximised.
            state: the record so far.
            memory: what the last step returned.
            budget: this strategy's whole budget.
        """
        return state

    def _advance(
        self, objective: Objective, state: State, memory: Memory, budget: Budget, piece: Piece
    ) -> Progress[Memory]:
        stride = self.evaluations_per_step_of(state.z, budget)
        total = budget.evaluations if objective.limit is None else objective.limit

        def step(index: Count, progress: Progress[Memory]) -> Progress[Memory]:
            state = progress.state
            ceiling = state.evaluations + total - index * stride if stride > 1 else None
            current = replace(unless_stopped(objective, state), ceiling=ceiling)
            state, memory = self.step(current, state, progress.memory, budget, index)
            memory = jax.tree.map(_as_precise_as, progress.memory, memory)
            return Progress(state, memory, jnp.asarray(objective._has_stopped(state)))

        stopped = objective._has_stopped(state)
        if stopped is False and all(isinstance(each, int) for each in (*piece, total)):
            begin, end = max(piece.begin, 0), min(piece.end, total)
        else:
            begin, end = jnp.maximum(piece.begin, 0), jnp.minimum(piece.end, total)
        progress = Progress(state, strongly_typed(memory), jnp.asarray(stopped))
        return repeat(step, progress, -(-begin // stride), -(-end // stride))


def _as_precise_as(old: Array, new: ArrayLike) -> ArrayLike:
    """In 64-bit mode, a constant or a random draw would otherwise widen a float32 memory."""
    floats = all(jnp.issubdtype(jnp.result_type(each), jnp.floating) for each in (old, new))
    return jnp.asarray(new, old.dtype) if floats else new
