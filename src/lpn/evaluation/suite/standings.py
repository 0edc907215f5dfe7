"""Ranking strategies by their accuracy on each task, with a paired bootstrap."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

import numpy as np
from jaxtyping import Float

from lpn.evaluation.intervals import CONFIDENCE, RESAMPLES, wilson_interval

_TAILS = (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2

ByTask = Mapping[str, Float[np.ndarray, " _tasks"]]


class Standing(TypedDict):
    strategy: str
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    rank: int
    rank_low: int
    rank_high: int
    clearly_behind: bool


def standings(problems: Sequence[ByTask]) -> list[Standing]:
    """The strategies that every problem has, best first. Each problem weighs the same.

    Tasks are resampled within each problem, and alike for all strategies. A rank counts only the
    strategies that are clearly better, so those that cannot be told apart share one.
    """
    names = [name for name in problems[0] if all(name in each for each in problems)]
    if not names:
        return []
    tables = [np.stack([each[name] for name in names]) for each in problems]
    tasks = sum(table.shape[1] for table in tables)
    rng = np.random.default_rng(0)
    means = np.mean([table.mean(1) for table in tables], 0).round(12)
    resampled = np.mean([_resampled_means(table, rng) for table in tables], 0).round(12)
    ranks = 1 + (resampled[:, None] < resampled).sum(1)
    # At [i, j], whether the interval of j's lead over i lies above 0.
    clearly_behind = np.quantile(resampled - resampled[:, None], _TAILS[0], -1) > 0
    rows: list[Standing] = []
    rank = 1
    for place in np.argsort(-means, kind="stable"):
        low, high = np.quantile(resampled[place], _TAILS)
        if low == high:  # Resampling sees no spread where every task agrees.
            low, high = wilson_interval(float(low), tasks)
        rank = max(rank, 1 + int(clearly_behind[place].sum()))
        rank_low, rank_high = np.quantile(ranks[place], _TAILS, method="nearest")
        rows.append(
            {
                "strategy": names[place],
                "accuracy": float(means[place]),
                "accuracy_low": float(low),
                "accuracy_high": float(high),
                "rank": rank,
                "rank_low": min(int(rank_low), rank),
                "rank_high": max(int(rank_high), rank),
                "clearly_behind": bool(clearly_behind[place, means.argmax()]),
            }
        )
    return rows


def rank_text(row: Standing) -> str:
    return f"{row['rank']} ({row['rank_low']}, {row['rank_high']})"


def _resampled_means(
    table: Float[np.ndarray, "strategies tasks"], rng: np.random.Generator
) -> Float[np.ndarray, "strategies resamples"]:
    tasks = table.shape[1]
    return table @ rng.multinomial(tasks, np.full(tasks, 1 / tasks), RESAMPLES).T / tasks
