"""Ranking strategies by their accuracy on each task, with a paired bootstrap."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from lpn.evaluation.scores import CONFIDENCE, wilson_interval

_RESAMPLES = 2000
_TAILS = (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2

ByTask = Mapping[str, Float[np.ndarray, " _tasks"]]


def standings(problems: Sequence[ByTask]) -> list[dict[str, Any]]:
    """The strategies that every problem has, best first. Each problem weighs the same.

    Tasks are resampled within each problem, and alike for all strategies.
    """
    names = [name for name in problems[0] if all(name in each for each in problems)]
    if not names:
        return []
    tables = [np.stack([each[name] for name in names]) for each in problems]
    rng, tasks = np.random.default_rng(0), sum(table.shape[1] for table in tables)
    means = np.mean([table.mean(1) for table in tables], 0).round(12)
    resampled = np.mean([_resampled_means(table, rng) for table in tables], 0).round(12)
    ranks = 1 + (resampled[:, None] < resampled).sum(1)
    rows = []
    for place in np.argsort(-means, kind="stable"):
        low, high = np.quantile(resampled[place], _TAILS)
        if low == high:  # Resampling sees no spread where every task agrees.
            low, high = wilson_interval(float(low), tasks)
        behind = resampled[means.argmax()] - resampled[place]
        rank_low, rank_high = np.quantile(ranks[place], _TAILS, method="nearest")
        rows.append(
            {
                "strategy": names[place],
                "accuracy": float(means[place]),
                "accuracy_low": float(low),
                "accuracy_high": float(high),
                "rank": 1 + int((means > means[place]).sum()),
                "rank_low": int(rank_low),
                "rank_high": int(rank_high),
                "clearly_behind": bool(np.quantile(behind, _TAILS[0]) > 0),
            }
        )
    return rows


def _resampled_means(
    table: Float[np.ndarray, "strategies tasks"], rng: np.random.Generator
) -> Float[np.ndarray, "strategies resamples"]:
    tasks = table.shape[1]
    return table @ rng.multinomial(tasks, np.full(tasks, 1 / tasks), _RESAMPLES).T / tasks
