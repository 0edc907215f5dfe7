"""What a search returns."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from lpn.search.objective import State
from lpn.search.problem import Latent, Score


class Result(eqx.Module):
    """The outcome of one search. Scores are plain sums over the spec, without any penalty.

    Scores and counts have shape `()`.

    Attributes:
        z: `(latent,)`, the chosen latent, which never scores below z0.
        score: its score; -inf if no latent had a finite one.
        initial_score: the score of z0.
        evaluations: new latents scored.
        gradients: gradients taken.
        revisits: how many of those were at a latent scored before, and so were no evaluation.
        non_finite: latents, z0 included, whose score was NaN or infinite.
        candidates: `(up to 3, latent)`: `z`, then fallbacks for a second attempt, the best first.
        trace: `(budget + 1,)`, the best score after 0, 1, ... evaluations. It ends above `score`
            only where a strategy chose to answer with another latent than the best-scoring one.
    """

    z: Latent
    score: Score
    initial_score: Score
    evaluations: Int[Array, ""]
    gradients: Int[Array, ""]
    revisits: Int[Array, ""]
    non_finite: Int[Array, ""]
    candidates: Float[Array, "candidates latent"]
    trace: Float[Array, " rows"]


def conclude(state: State) -> Result:
    scores = state.history_pair_scores.sum(-1)
    score = state.pair_scores.sum()
    z = jnp.where(score >= scores[0], state.z, state.history[0])
    return Result(
        z=z,
        score=jnp.maximum(score, scores[0]),
        initial_score=scores[0],
        evaluations=state.evaluations,
        gradients=state.gradients,
        revisits=state.revisits,
        non_finite=state.non_finite,
        candidates=jnp.concatenate([z[None], _fallbacks(state.history, scores)]),
        trace=jax.lax.cummax(scores),
    )


def _fallbacks(
    history: Float[Array, "rows latent"], scores: Float[Array, " rows"]
) -> Float[Array, "fallbacks latent"]:
    """The best latent of the search's first half, and of its first eighth.

    The runners-up by score would be no use: they lie next to the winner and decode as it does.
    """
    ends = sorted({(len(scores) - 1) // share + 1 for share in (2, 8)}, reverse=True)
    if len(scores) == 1:
        return history[:0]
    return jnp.stack([history[scores[:end].argmax()] for end in ends])
