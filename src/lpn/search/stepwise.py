"""Strategies that leave their loop to the library, which can then pause it or end it early."""

import abc
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from equinox.internal import unvmap_any
from jaxtyping import Array, Bool, Int

from lpn.search.objective import Objective
from lpn.search.problem import Budget
from lpn.search.state import Count, State, with_diagnostics
from lpn.search.strategy import Strategy, diagnostic_names, parts_of

# A place in a budget, in evaluations. A plain int is known while the search is traced.
Position = int | Count
Flag = Bool[Array, ""]


class Pausable(Strategy):
    """A strategy in three phases, between which all that it knows is in a pytree, its memory."""

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Any]:
        return state, None

    @abc.abstractmethod
    def _advance(
        self,
        objective: Objective,
        state: State,
        memory: Any,
        budget: Budget,
        begin: Position,
        end: Position,
    ) -> tuple[State, Any, Flag]:
        """Takes the steps that fall from `begin` up to `end`, and says if it has stopped early."""

    def finish(self, objective: Objective, state: State, memory: Any, budget: Budget) -> State:
        return state

    @property
    def pausable(self) -> bool:
        return _is_in_phases(self) and all(part.pausable for part in parts_of(self))

    def run(self, objective: Objective, state: State, budget: Budget) -> State:
        # The caller may know nothing of this strategy's diagnostics, and be inside a loop.
        expected = list(state.diagnostics)
        state = with_diagnostics(state, diagnostic_names(self))
        state, memory = self.start(unless_stopped(objective, state), state, budget)
        state, memory, _ = self._advance(objective, state, memory, budget, 0, budget.evaluations)
        state = self.finish(objective, state, memory, budget)
        return replace(state, diagnostics={name: state.diagnostics[name] for name in expected})


class Stepwise(Pausable):
    """A strategy written as one step, which the library repeats. Subclass it and write `step`.

    In return it can be paused and stopped early, and keeps no history. What it must remember from
    step to step is its memory: `start` returns the first, and `finish` is given the last.
    """

    @property
    def evaluations_per_step(self) -> int:
        """What one step spends. In the last, latents past the budget score -inf and are not run."""
        return 1

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Any]:
        """Returns the state and the first memory, a pytree of arrays. It spends no evaluation.

        Args:
            objective: what to maximise.
            state: the record so far; `state.z` is where to start.
            budget: this strategy's whole budget.
        """
        return state, None

    @abc.abstractmethod
    def step(
        self, objective: Objective, state: State, memory: Any, budget: Budget, index: Int[Array, ""]
    ) -> tuple[State, Any]:
        """Returns the state and the memory after one step.

        Args:
            objective: what to maximise.
            state: the record so far.
            memory: what `start` or the last step returned.
            budget: this strategy's whole budget.
            index: the step's number, from 0. Its key is `jax.random.fold_in(budget.key, index)`.
        """

    def finish(self, objective: Objective, state: State, memory: Any, budget: Budget) -> State:
        """Returns the final state, as from `objective.propose`. It spends no evaluation.

        Args:
            objective: what was maximised.
            state: the record so far.
            memory: what the last step returned.
            budget: this strategy's whole budget.
        """
        return state

    def _advance(
        self,
        objective: Objective,
        state: State,
        memory: Any,
        budget: Budget,
        begin: Position,
        end: Position,
    ) -> tuple[State, Any, Flag]:
        stride, memory = self.evaluations_per_step, firmly_typed(memory)
        total = budget.evaluations if objective.limit is None else objective.limit

        def step(carry: tuple) -> tuple:
            index, state, memory = carry
            ceiling = state.evaluations + total - index * stride if stride > 1 else None
            current = replace(unless_stopped(objective, state), ceiling=ceiling)
            state, changed = self.step(current, state, memory, budget, index)
            return index + 1, state, jax.tree.map(_as_precise_as, memory, changed)

        if covers(budget, begin, end) and not objective._may_stop:
            # Unlike a while loop, a scan can be differentiated.
            carry, steps = (jnp.asarray(0), state, memory), -(-budget.evaluations // stride)
            (_, state, memory), _ = jax.lax.scan(lambda c, _: (step(c), None), carry, length=steps)
            return state, memory, jnp.asarray(False)

        def going_on(carry: tuple) -> Flag:
            # One condition for a whole batch: with one a task, vmap would copy the state each step.
            index, state, _ = carry
            due = index * stride < jnp.minimum(end, total)
            return due & unvmap_any(~objective._has_stopped(state))

        first = -(-jnp.maximum(begin, 0).astype(int) // stride)
        _, state, memory = jax.lax.while_loop(going_on, step, (first, state, memory))
        return state, memory, objective._has_stopped(state)


class _InOnePiece(Pausable):
    """Any other strategy, as a part of a pausable one: it does all its work at the end."""

    strategy: Strategy

    def _advance(
        self,
        objective: Objective,
        state: State,
        memory: Any,
        budget: Budget,
        begin: Position,
        end: Position,
    ) -> tuple[State, Any, Flag]:
        return state, memory, jnp.asarray(False)

    def finish(self, objective: Objective, state: State, memory: Any, budget: Budget) -> State:
        return self.strategy.run(unless_stopped(objective, state), state, budget)


def in_phases(strategy: Strategy) -> Pausable:
    if isinstance(strategy, Pausable) and _is_in_phases(strategy):
        return strategy
    return _InOnePiece(strategy)


def covers(budget: Budget, begin: Position, end: Position) -> bool:
    """Whether this piece is known to be the whole budget."""
    known = isinstance(begin, int) and isinstance(end, int)
    return known and bool(begin <= 0 and end >= budget.evaluations)


def unless_stopped(objective: Objective, state: State) -> Objective:
    """An objective that records nothing more for a task that has stopped."""
    if not objective._may_stop:
        return objective
    return replace(objective, live=objective.live & ~objective._has_stopped(state))


def firmly_typed(tree: Any) -> Any:
    """Without weak types, which a loop may change, and so make the next piece compile again."""

    def firm(leaf: Any) -> Any:
        leaf = jnp.asarray(leaf)
        return (
            jax.lax.convert_element_type(leaf, leaf.dtype) if jax.typeof(leaf).weak_type else leaf
        )

    return jax.tree.map(firm, tree)


def _is_in_phases(strategy: Pausable) -> bool:
    """Not so where a subclass of a built-in strategy has its own `run`."""
    return type(strategy).run is Pausable.run


def _as_precise_as(old: Any, new: Any) -> Any:
    """In 64-bit mode, a constant or a random draw would otherwise widen a float32 memory."""
    floats = all(jnp.issubdtype(jnp.result_type(each), jnp.floating) for each in (old, new))
    return jnp.asarray(new, jnp.result_type(old)) if floats else new
