"""What is brought up to date at each evaluation, so that no history need be kept."""

import abc
from typing import NamedTuple

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree

from lpn.search.problem import Count, Flag, Latent, PairScores, Score


class Scored(NamedTuple):
    """The latents of one call to the objective, with their rows in the history."""

    latents: Float[Array, "new latent"]
    pair_scores: Float[Array, "new pairs"]
    rows: Int[Array, " new"]
    spent: Bool[Array, " new"]
    in_budget: Bool[Array, " new"]


class Incumbent(NamedTuple):
    """The first latent of the highest rank so far."""

    z: Latent
    pair_scores: PairScores
    rank: Score

    def updated(self, scored: Scored, ranks: Float[Array, " new"]) -> "Incumbent":
        # Evaluations past the budget are counted, but cannot win.
        ranks = jnp.where(scored.in_budget, ranks, -jnp.inf)
        best = ranks.argmax() if len(ranks) > 1 else 0
        wins = ranks[best] > self.rank
        return Incumbent(
            jnp.where(wins, scored.latents[best], self.z),
            jnp.where(wins, scored.pair_scores[best], self.pair_scores),
            jnp.where(wins, ranks[best], self.rank),
        )


class Fallback(NamedTuple):
    """The best latent up to one evaluation, for a second attempt.

    The runners-up by score would be no use: they lie next to the winner and decode as it does.
    """

    best: Incumbent
    last_row: Count

    def updated(self, scored: Scored) -> "Fallback":
        ranks = jnp.where(scored.rows <= self.last_row, scored.pair_scores.sum(-1), -jnp.inf)
        return self._replace(best=self.best.updated(scored, ranks))


class Observer(eqx.Module):
    """Shows an outer strategy each evaluation that an inner one makes, and lets it stop them."""

    @abc.abstractmethod
    def update(self, observed: PyTree, scored: Scored) -> PyTree: ...

    @abc.abstractmethod
    def has_stopped(self, observed: PyTree) -> Flag | bool:
        """A plain False says that it never will."""
