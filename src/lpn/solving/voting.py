"""From the searches of each reading of a task to one Answer."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, repeat

import jax
import numpy as np
from jaxtyping import Array, ArrayLike

from lpn.core.files.summary import value_bytes
from lpn.core.rounds import Outcome
from lpn.core.tasks import Answer, Output
from lpn.search.state import counts_of

# A fallback counts this much of the one above it: enough to fill an attempt or break a tie.
_FALLBACK_WEIGHT = 0.01


def vote(outcomes: Sequence[Outcome], task_id: str = "") -> Answer:
    """The usual Answer, in which each reading's outputs count by `trust_in` its search.

    Args:
        outcomes: those of a task's readings. The first gives the Answer's latent.
        task_id: for the Answer. Solving fills it in.
    """
    results = [outcome.result for outcome in outcomes]
    spent = counts_of(sum(results[1:], results[0]))
    trust = trust_in(outcomes)
    initial_trust = _trust([each.result.initial_score / each.mask.sum() for each in outcomes])
    attempts, before = [], []
    for outputs in zip(*(outcome.outputs for outcome in outcomes), strict=True):
        ranked = rank(
            (value, weight * _FALLBACK_WEIGHT**place)
            for output, result, weight in zip(outputs, results, trust, strict=True)
            for place, value in enumerate(_preferred(output.ranked, result.weights))
        )
        attempts.append((ranked[0], ranked[:2][-1]))
        before.append(rank(zip((each.before for each in outputs), initial_trust, strict=True))[0])
    return Answer(
        task_id,
        tuple(attempts),
        tuple(before),
        score=float(np.mean([result.score for result in results])),
        initial_score=float(np.mean([result.initial_score for result in results])),
        trace=np.mean([result.trace for result in results], 0),
        latent=jax.tree.map(np.array, results[0].z),
        pair_scores=None
        if results[0].pair_scores is None
        else np.asarray(results[0].pair_scores)[outcomes[0].mask],
        diagnostics={name: np.array(values) for name, values in results[0].diagnostics.items()},
        **jax.tree.map(int, spent),
    )


def rank(votes: Iterable[tuple[Output, float]]) -> list[Output]:
    """The distinct outputs, by their total weight. Of equals, the first to be voted for wins."""
    values, totals = {}, defaultdict(float)
    for value, weight in votes:
        values[key := value_bytes(value)] = value
        totals[key] += weight
    return [values[key] for key in sorted(totals, key=lambda key: -totals[key])]


def _preferred(values: list[Output], weights: Array | np.ndarray | None) -> list[Output]:
    """One reading's distinct outputs, in order unless its strategy gave the first ones weights."""
    given = [] if weights is None else weights
    return rank(zip(values, chain(map(float, given), repeat(0.0)), strict=False))


def trust_in(outcomes: Sequence[Outcome]) -> list[float]:
    """A weight for each of the `outcomes`, by how well its latent explains the demonstrations."""
    return _trust([outcome.score_per_pair for outcome in outcomes])


def _trust(scores_per_pair: Sequence[ArrayLike]) -> list[float]:
    scores = np.maximum(np.array(scores_per_pair, float), -1e30)
    return np.exp(scores - scores.max()).tolist()
