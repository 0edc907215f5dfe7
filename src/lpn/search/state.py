"""The record of a search in progress."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any, Generic, NamedTuple, TypeVar

import equinox as eqx
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, Float, PyTree

from lpn.search.incumbents import Fallback, Incumbent
from lpn.search.layout import Layout
from lpn.search.problem import Count, Flag, Latent, PairScores

Number = TypeVar("Number")


def _zero() -> Any:
    return jnp.zeros((), int)


class Counts(eqx.Module, Generic[Number]):
    """What a search has spent. A State and a Result have these as arrays, and a Result lists them.

    Counts can be added with `+`.
    """

    evaluations: Number = eqx.field(default_factory=_zero, kw_only=True)
    gradients: Number = eqx.field(default_factory=_zero, kw_only=True)
    revisits: Number = eqx.field(default_factory=_zero, kw_only=True)
    non_finite: Number = eqx.field(default_factory=_zero, kw_only=True)
    hessian_products: Number = eqx.field(default_factory=_zero, kw_only=True)
    jacobian_products: Number = eqx.field(default_factory=_zero, kw_only=True)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: n + getattr(other, name) for name, n in counts_of(self).items()})


def counts_of(counts: object) -> dict[str, Any]:
    return {field.name: getattr(counts, field.name) for field in fields(Counts)}


class Choice(NamedTuple):
    """A latent as the answer so far. The fields are the State's."""

    z: Latent
    pair_scores: PairScores
    chosen: Flag | bool


class Proposals(NamedTuple):
    latents: Float[Array, "some latent"]
    weights: Float[Array, " some"]


class State(Counts[Count]):
    """A search in progress. Strategies read it and pass it on; only the Objective changes it.

    The counts and `diagnostics` are a Result's. The fields that are not listed here are private.

    Attributes:
        z: `(latent,)`, the best latent so far.
        pair_scores: `(pairs,)`, its score on each demonstration.
        chosen: whether a strategy put `z` there by a rule of its own, rather than by its score.
        history: `(budget + 1, latent)`. Row i is evaluation i, and row 0 is z0. Under `jit` it
            takes memory only if it is read. A `Stepwise` strategy has None, unless it
            `needs_history`.
        history_pair_scores: `(budget + 1, pairs)`; -inf where an evaluation has not happened yet,
            or was not finite.
    """

    z: Latent
    pair_scores: PairScores
    chosen: Flag
    z0: Latent
    history: Float[Array, "rows latent"] | None
    history_pair_scores: Float[Array, "rows pairs"]
    layout: Layout
    diagnostics: dict[str, Float[Array, " rows"]] = eqx.field(default_factory=dict)
    fallbacks: tuple[Fallback, ...] = ()
    proposals: Proposals | None = None
    # The state of each of the objective's observers. Its owner lends it for the length of a call.
    observed: tuple[PyTree, ...] = ()


def first_state(
    z0: Latent, layout: Layout, pair_scores: PairScores, evaluations: int, history: bool
) -> State:
    finite = jnp.isfinite(pair_scores).all() & jnp.isfinite(z0).all()
    scores = jnp.where(finite, pair_scores, -jnp.inf)
    unscored = jnp.full((evaluations + 1, len(scores)), -jnp.inf, scores.dtype)
    return State(
        z=z0,
        pair_scores=scores,
        chosen=jnp.asarray(False),
        z0=z0,
        layout=layout,
        history=jnp.tile(z0, (evaluations + 1, 1)) if history else None,
        history_pair_scores=unscored.at[0].set(scores),
        non_finite=(~finite).astype(int),
    )


def choice_of(state: State) -> Choice:
    return Choice(state.z, state.pair_scores, state.chosen)


def add_counts(state: State, **amounts: ArrayLike) -> State:
    return replace(state, **{name: getattr(state, name) + n for name, n in amounts.items()})


def with_fallbacks(state: State, evaluations: int | Count) -> State:
    """Keeps the best of the first half of so many evaluations, and of the first eighth."""
    start = Incumbent(state.z, state.pair_scores, state.pair_scores.sum())
    # A budget of 1 has one distinct fallback, and a budget of 0 has none.
    shares = (2, 8)[: len(state.history_pair_scores) - 1]
    fallbacks = (Fallback(start, jnp.asarray(evaluations // share, int)) for share in shares)
    return replace(state, fallbacks=tuple(fallbacks))


def with_diagnostics(state: State, names: Iterable[str]) -> State:
    """Allocates them before any loop, inside which a State cannot gain a field."""
    rows = len(state.history_pair_scores)
    blank = {name: jnp.full(rows, jnp.nan, state.z.dtype) for name in names}
    return replace(state, diagnostics=blank | state.diagnostics)
