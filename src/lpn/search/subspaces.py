"""Strategies that run another in a few directions of the latent at a time."""

import abc
from dataclasses import replace
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray, PyTree

from lpn.search.embedding import Embedded, Embedding, embedded
from lpn.search.layout import Layout
from lpn.search.objective import Objective
from lpn.search.pausable import Pausable, Piece, Position, Progress, in_phases
from lpn.search.problem import Budget, Count
from lpn.search.sequencing import InRounds, Part
from lpn.search.state import Choice, State, choice_of, first_state, with_diagnostics
from lpn.search.strategy import Strategy, diagnostic_names, keeps_history, require

# An evaluation reaches the outer State as it is recorded. These counts are carried in and out.
_DERIVATIVE_COUNTS = "gradients", "revisits", "hessian_products", "jacobian_products"


class SubspaceSearch(InRounds):
    """Runs a strategy in rounds, each in a subspace. Subclass it and write `choose_directions`.

    In each round the inner strategy starts afresh, at 0, on a latent with one number for each
    direction. That 0 stands for the answer so far. All that it spends is counted, and it can be
    paused whenever the inner strategy can.

    Attributes:
        strategy: the inner strategy, as a field or a property of your subclass.
        round_length: evaluations in a round, likewise. Unless the inner strategy is pausable and
            `anytime`, the rounds are shortened to one length, and what is left over is not spent.
    """

    strategy: eqx.AbstractVar[Strategy]
    round_length: eqx.AbstractVar[int]

    def __check_init__(self) -> None:
        require(self.round_length >= 1, f"round_length must be 1 or more, not {self.round_length}")

    @abc.abstractmethod
    def choose_directions(
        self, objective: Objective, state: State, key: PRNGKeyArray, index: Count
    ) -> tuple[State, Int[Array, "directions width"], Float[Array, "directions width"]]:
        """Returns the state, `indices` and `weights` for a round. It spends no evaluation.

        A step of 1 in direction i adds `weights[i]` to the latent's dimensions `indices[i]`.

        Args:
            objective: what to maximise, over whole latents.
            state: the record so far; the subspace will pass through `state.z`.
            key: this round's randomness.
            index: the round's number, from 0.
        """

    @property
    def anytime(self) -> bool:
        """Whether the inner strategy is, and can be cut short in the last round."""
        return self.strategy.anytime and self.strategy.pausable

    def _lengths(self, objective: Objective, budget: Budget) -> tuple[int, Position]:
        if self.anytime:
            total = budget.evaluations if objective.limit is None else objective.limit
            return min(self.round_length, budget.evaluations), total
        # A last round of another length would be a second program to compile.
        rounds = -(-budget.evaluations // self.round_length)
        return budget.evaluations // rounds, budget.evaluations // rounds * rounds

    def _round(self, objective: Objective, budget: Budget, number: Count) -> Part:
        length, total = self._lengths(objective, budget)
        limit = jnp.minimum(length, total - number * length) if self.anytime else None
        one_round = _InSubspace(self, number, jax.random.fold_in(budget.key, 2 * number + 1), limit)
        return Part(one_round, Budget(length, jax.random.fold_in(budget.key, 2 * number)))


class _Memory(NamedTuple):
    """A subspace, with the inner strategy's State and memory there."""

    embedding: Embedding
    state: State
    inner: PyTree


class _InSubspace(Pausable[_Memory]):
    """One round of a SubspaceSearch."""

    rounds: SubspaceSearch
    number: Count
    key: PRNGKeyArray
    limit: Count | None

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        strategy, choose = self.rounds.strategy, self.rounds.choose_directions
        state, indices, weights = choose(objective, state, self.key, self.number)
        embedding = Embedding(state.z, indices, weights.astype(state.z.dtype))
        # From a start outside the bounds, 0 stands for another latent, which has no score yet.
        scores = jnp.where(objective.best_score(state) > -jnp.inf, state.pair_scores, -jnp.inf)
        origin = jnp.zeros(len(indices), state.z.dtype)
        history = keeps_history(strategy)
        own = first_state(origin, Layout.of(origin), scores, budget.evaluations, history)
        own = _enter(state, with_diagnostics(own, diagnostic_names(strategy)))
        own, inner = self._strategy.start(self._embedded(objective, embedding), own, budget)
        state, own = _leave(own)
        return state, _Memory(embedding, own, inner)

    def _advance(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, piece: Piece
    ) -> Progress[_Memory]:
        within, own = self._embedded(objective, memory.embedding), _enter(state, memory.state)
        inner = self._strategy._advance(within, own, memory.inner, budget, piece)
        state, own = _leave(inner.state)
        return Progress(state, _Memory(memory.embedding, own, inner.memory), inner.finished)

    def finish(self, objective: Objective, state: State, memory: _Memory, budget: Budget) -> State:
        """The inner strategy's answer, which need not be its best latent, becomes the answer."""
        within, own = self._embedded(objective, memory.embedding), _enter(state, memory.state)
        state, own = _leave(self._strategy.finish(within, own, memory.inner, budget))
        answer = Choice(within.lifting.lift(own.z), own.pair_scores, own.chosen)
        finite = jnp.isfinite(own.pair_scores).all()
        state = objective._adopt(state, optax.tree.where(finite, answer, choice_of(state)))
        if own.proposals is None:
            return state
        latents = jax.vmap(within.lifting.lift)(own.proposals.latents)
        return objective.propose(state, latents, own.proposals.weights * objective.live)

    @property
    def _strategy(self) -> Pausable:
        return in_phases(self.rounds.strategy)

    def _embedded(self, objective: Objective, embedding: Embedding) -> Embedded:
        return replace(embedded(objective, embedding), limit=self.limit)


def _enter(outer: State, inner: State) -> State:
    return replace(inner, observed=(outer,), **_derivative_counts(outer))


def _leave(inner: State) -> tuple[State, State]:
    (outer,) = inner.observed
    return replace(outer, **_derivative_counts(inner)), replace(inner, observed=())


def _derivative_counts(state: State) -> dict[str, Count]:
    return {name: getattr(state, name) for name in _DERIVATIVE_COUNTS}
