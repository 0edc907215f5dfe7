"""Strategies that change what another strategy maximises, or which latent it answers with."""

from dataclasses import replace
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import PyTree

from lpn.search.incumbents import Incumbent, Observer, Scored
from lpn.search.objective import Objective
from lpn.search.pausable import Pausable, Piece, Progress, in_phases
from lpn.search.problem import Budget, Flag, Latent, PairScores, Score
from lpn.search.state import Choice, Proposals, State, choice_of
from lpn.search.strategy import Strategy


class _Memory(NamedTuple):
    z0: Latent
    incumbent: Incumbent
    inner: PyTree


class Wrapper(Pausable[_Memory]):
    """Runs the strategy in its field `strategy`. Subclass it and write `adapt`, `rank` or both.

    It can be paused whenever that strategy can.

    Attributes:
        strategy: the inner strategy, as a field or a property of your subclass.
    """

    strategy: eqx.AbstractVar[Strategy]

    def inner(self, objective: Objective) -> Strategy:
        """What runs on this `objective`: by default `strategy`, whose properties it must share."""
        return self.strategy

    def adapt(self, objective: Objective, z: Latent) -> Objective:
        """The objective that the inner strategy sees.

        Args:
            objective: the one that this wrapper was given.
            z: the latent that the inner strategy starts from.
        """
        return objective

    def rank(self, objective: Objective, z: Latent, pair_scores: PairScores) -> Score:
        """How much it wants a scored latent as the answer, which is the first of the highest rank.

        If every rank is -inf, as by default, the inner strategy's answer stands. So does one that
        the inner strategy chose by a rule of its own, if this wrapper `defers`.

        Args:
            objective: the one that this wrapper was given.
            z: a latent that has been scored.
            pair_scores: `(pairs,)`, its score on each demonstration.
        """
        return jnp.asarray(-jnp.inf)

    @property
    def defers(self) -> bool:
        """Whether an inner strategy's own choice, such as `earliest`'s, goes before `rank`."""
        return False

    @property
    def stops(self) -> bool:
        """Whether the first latent of a finite rank ends the inner strategy's search."""
        return False

    @property
    def anytime(self) -> bool:
        """Whether the inner strategy is."""
        return self.strategy.anytime

    def needs_history(self, first: bool) -> bool:
        """Unless it comes `first`, a latent scored before it began can be its answer too."""
        return (self._ranks and not first) or self.strategy.needs_history(first)

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        """Starts the inner strategy. A subclass leaves it as it is."""
        memory = _Memory(state.z, self._incumbent_so_far(objective, state), None)
        if self.defers:  # To the inner strategy's choice, and not to an earlier stage's.
            state = objective._adopt(state, Choice(state.z, state.pair_scores, False))
        adapted, state = self._enter(objective, state, memory)
        state, inner = in_phases(self.inner(objective)).start(adapted, state, budget)
        state, incumbent = _leave(state)
        return state, _Memory(memory.z0, incumbent, inner)

    def _advance(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, piece: Piece
    ) -> Progress[_Memory]:
        adapted, state = self._enter(objective, state, memory)
        phases = in_phases(self.inner(objective))
        inner = phases._advance(adapted, state, memory.inner, budget, piece)
        stopped = inner.finished | adapted._has_stopped(inner.state)
        state, incumbent = _leave(inner.state)
        return Progress(state, _Memory(memory.z0, incumbent, inner.memory), stopped)

    def finish(self, objective: Objective, state: State, memory: _Memory, budget: Budget) -> State:
        """Finishes the inner strategy, and chooses the answer. A subclass leaves it as it is."""
        adapted, state = self._enter(objective, state, memory)
        state = in_phases(self.inner(objective)).finish(adapted, state, memory.inner, budget)
        state, incumbent = _leave(state)
        overrules = (incumbent.rank > -jnp.inf) & ~(state.chosen & self.defers)
        own = Choice(incumbent.z, incumbent.pair_scores, True)
        state = objective._adopt(state, optax.tree.where(overrules, own, choice_of(state)))
        if state.proposals is None:
            return state
        # A vote among the inner strategy's proposals would undo this choice.
        no_vote = Proposals(state.z, jnp.zeros_like(state.proposals.weights))
        return replace(state, proposals=optax.tree.where(overrules, no_vote, state.proposals))

    @property
    def _ranks(self) -> bool:
        return type(self).rank is not Wrapper.rank

    def _incumbent_so_far(self, objective: Objective, state: State) -> Incumbent:
        latents, scores = state.z[None], state.pair_scores[None]
        if self._ranks and state.history is not None:
            latents, scores = state.history, state.history_pair_scores
        ranks = jax.vmap(_Ranking(self, objective).rank)(latents, scores)
        best = ranks.argmax()
        return Incumbent(latents[best], scores[best], ranks[best])

    def _enter(
        self, objective: Objective, state: State, memory: _Memory
    ) -> tuple[Objective, State]:
        """What the inner strategy is given, through which it keeps the incumbent up to date."""
        observers = *objective.observers, _Ranking(self, objective)
        adapted = replace(self.adapt(objective, memory.z0), observers=observers)
        return adapted, replace(state, observed=(*state.observed, memory.incumbent))


def _leave(state: State) -> tuple[State, Incumbent]:
    return replace(state, observed=state.observed[:-1]), state.observed[-1]


class _Ranking(Observer):
    wrapper: Wrapper
    objective: Objective

    def rank(self, z: Latent, pair_scores: PairScores) -> Score:
        """A latent that failed, or lies outside the objective's bounds, is never the answer."""
        rank = self.wrapper.rank(self.objective, z, pair_scores).astype(z.dtype)
        return jnp.where(self.objective.recorded_score(z, pair_scores) > -jnp.inf, rank, -jnp.inf)

    def update(self, observed: Incumbent, scored: Scored) -> Incumbent:
        return observed.updated(scored, jax.vmap(self.rank)(scored.latents, scored.pair_scores))

    def has_stopped(self, observed: Incumbent) -> Flag | bool:
        return observed.rank > -jnp.inf if self.wrapper.stops else False
