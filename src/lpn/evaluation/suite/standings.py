"""Ranking strategies by their accuracy on each task, with a paired bootstrap."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypedDict

import numpy as np
from jaxtyping import Float

from lpn.evaluation.intervals import CONFIDENCE, wilson_interval
from lpn.evaluation.tables import TextTable, interval_text

_RESAMPLES = 2000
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
    rows: list[Standing] = []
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


def ranking_table(ranking: Sequence[Standing], marked: Collection[str] = ()) -> TextTable:
    table = TextTable("Rank", "Strategy", "Accuracy %", labels=2)
    for row in ranking:
        is_marked = row["strategy"] in marked
        table.add_row(
            f"{row['rank']} ({row['rank_low']}, {row['rank_high']})",
            row["strategy"] + " <" * is_marked,
            interval_text(row["accuracy"], row["accuracy_low"], row["accuracy_high"]),
            style="bold" * is_marked,
        )
    return table


def unranked_text(strategies: Sequence[str]) -> str:
    return f"Not ranked, for lack of some problem: {', '.join(strategies)}."


def _resampled_means(
    table: Float[np.ndarray, "strategies tasks"], rng: np.random.Generator
) -> Float[np.ndarray, "strategies resamples"]:
    tasks = table.shape[1]
    return table @ rng.multinomial(tasks, np.full(tasks, 1 / tasks), _RESAMPLES).T / tasks
