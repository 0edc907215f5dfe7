"""What a search returns."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PyTree

from lpn.search.problem import Count, Latent, PairScores, Score
from lpn.search.state import Counts, Proposals, State, counts_of


class Result(Counts[Count]):
    """The outcome of one search. Scores are plain sums over the spec, without any penalty.

    Scores and counts have shape `()`.

    Attributes:
        z: the chosen latent, in the shape of z0. It never scores below z0.
        score: its score; -inf if no latent had a finite one.
        initial_score: the score of z0.
        evaluations: new latents scored; fewer than the budget where the search stopped early.
        gradients: gradients taken.
        revisits: passes through the decoder at a latent scored before, which are no evaluation.
        non_finite: latents, z0 included, whose score was NaN or infinite.
        candidates: latents along a first axis: `z`, and then, the best first, those that the
            strategy proposed or else up to two fallbacks for a second attempt.
        trace: `(budget + 1,)`, the best score after 0, 1, ... evaluations. It ends above `score`
            only where a strategy chose to answer with another latent than the best-scoring one.
        pair_scores: `(pairs,)`, the score of `z` on each demonstration; 0 at padding.
        weights: `(candidates,)`, each candidate's share of a vote, which sum to 1; None unless the
            strategy proposed latents.
        hessian_products: Hessian-vector products taken.
        jacobian_products: products with the residuals' Jacobian, or with its transpose.
        diagnostics: what the strategy noted, by name: `(budget + 1,)` each, by evaluation, and NaN
            where it noted nothing.
    """

    z: PyTree
    score: Score
    initial_score: Score
    candidates: PyTree
    trace: Float[Array, " rows"]
    pair_scores: PairScores | None = None
    weights: Float[Array, " candidates"] | None = None
    diagnostics: dict[str, Float[Array, " rows"]] = eqx.field(default_factory=dict)


def with_fields(result: Result, **changed: object) -> Result:
    """Like `dataclasses.replace`, for a Result that may be in NumPy."""
    return eqx.tree_at(
        lambda each: [getattr(each, name) for name in changed],
        result,
        list(changed.values()),
        is_leaf=lambda leaf: leaf is None,
    )


def conclude(state: State) -> Result:
    scores = state.history_pair_scores.sum(-1)
    score = state.pair_scores.sum()
    z = jnp.where(score >= scores[0], state.z, state.z0)
    if state.proposals is None:
        candidates, weights = jnp.stack([z, *(each.best.z for each in state.fallbacks)]), None
    else:
        candidates, weights = _weighted_candidates(z, state.proposals)
    return Result(
        z=state.layout.unflatten(z),
        score=jnp.maximum(score, scores[0]),
        initial_score=scores[0],
        candidates=state.layout.unflatten(candidates),
        trace=jax.lax.cummax(scores),
        pair_scores=jnp.where(score >= scores[0], state.pair_scores, state.history_pair_scores[0]),
        weights=weights,
        diagnostics=state.diagnostics,
        **counts_of(state),
    )


def _weighted_candidates(z: Latent, proposals: Proposals) -> Proposals:
    """`z` comes first, and has a weight only if no proposal is finite and has one."""
    finite, weights = jnp.isfinite(proposals.latents).all(-1), proposals.weights
    weights = jnp.where(finite & jnp.isfinite(weights) & (weights > 0), weights, 0).astype(z.dtype)
    order = jnp.argsort(-weights)
    weights = jnp.append(~weights.any(), weights[order])
    latents = jnp.where(finite[:, None], proposals.latents, z)[order]
    return Proposals(jnp.concatenate([z[None], latents]), weights / weights.sum())
