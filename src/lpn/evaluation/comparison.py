"""The results of a comparison, and their statistics."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lpn._support.files import write_atomically
from lpn.core.files.writing import write_csv
from lpn.evaluation.scores import bootstrap_interval, wilson_interval

_MEANS = ("top2", "top1_before_search", "score", "evaluations", "gradients", "flops", "seconds")


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """One strategy at one budget and seed. Accuracies are by task; the rest are means over tasks.

    Attributes:
        strategy: its label.
        options: those of a sweep, as text.
        budget: the most evaluations for a task.
        seed: of the starts and the searches.
        top1: the share of queries whose first attempt is right.
        top2: the share for which either attempt is.
        top1_before_search: `top1` of the starting latents.
        trace: the best score after 0, 1, 2, ... evaluations.
        score: that of the latent found.
        evaluations: how many were spent.
        gradients: how many were taken.
        flops: of the decoder's matrix products in the search.
        seconds: without compiling.
        not_run: the reasons, by task id.
        mean_error: the domain's error of first attempts, if it has one.
        wrapper: the one that the model put around the strategy, if any.
    """

    strategy: str
    options: str
    budget: int
    seed: int
    top1: list[float]
    top2: list[float]
    top1_before_search: list[float]
    trace: list[float]
    score: float
    evaluations: float
    gradients: float
    flops: float
    seconds: float
    not_run: dict[str, str]
    mean_error: float | None = None
    wrapper: str | None = None


@dataclass(frozen=True)
class Comparison:
    """What `lpn.compare` measured.

    Attributes:
        task_ids: in the order of each Run's accuracies.
        runs: one for each strategy, options, budget and seed.
    """

    task_ids: tuple[str, ...]
    runs: tuple[Run, ...]

    def rows(self, *, best_only: bool = False) -> list[dict[str, Any]]:
        """A row for each strategy, options and budget, averaged over seeds.

        `best` marks a strategy's best options at that budget, chosen on these same tasks, and
        `best_only` leaves the others out.
        `difference` is in top-1, from the first strategy at its best. Intervals are 95% bootstrap
        intervals over tasks, and the difference's is paired.
        """
        groups = defaultdict(list)
        for run in self.runs:
            groups[run.strategy, run.options, run.budget].append(run)
        top1 = {key: np.mean([run.top1 for run in runs], 0) for key, runs in groups.items()}

        def best(strategy: str, budget: int) -> tuple:
            rivals = [key for key in groups if (key[0], key[2]) == (strategy, budget)]
            return max(rivals, key=lambda k: (top1[k].mean(), sum(r.score for r in groups[k])))

        rows = []
        for key, runs in groups.items():
            strategy, options, budget = key
            if (is_best := key == best(strategy, budget)) or not best_only:
                difference = top1[key] - top1[best(self.runs[0].strategy, budget)]
                row = {"strategy": strategy, "options": options, "budget": budget, "best": is_best}
                row |= _with_interval("top1", top1[key]) | _with_interval("difference", difference)
                means = {name: float(np.mean([getattr(r, name) for r in runs])) for name in _MEANS}
                row |= means | {"seeds": len(runs)}
                if any(run.mean_error is not None for run in self.runs):
                    errors = [run.mean_error for run in runs if run.mean_error is not None]
                    row["mean_error"] = float(np.mean(errors)) if errors else None
                if any(run.wrapper for run in self.runs):
                    row["wrapper"] = runs[0].wrapper
                rows.append(row)
        return rows

    def to_json(self) -> dict[str, Any]:
        """The rows and the runs as plain data, with null for scores that are not finite."""
        whole = {"version": 1, "tasks": self.task_ids, "rows": self.rows(), "runs": self.runs}
        return json.loads(msgspec.json.encode(whole))

    def save(self, folder: str | Path) -> None:
        """Writes comparison.csv, comparison.json and comparison.png in `folder`."""
        from lpn.evaluation.plots.comparison import plot_comparison

        folder = Path(folder)
        write_csv(folder / "comparison.csv", self.rows())
        write_atomically(folder / "comparison.json", json.dumps(self.to_json()))
        plot_comparison(self.rows(best_only=True), self.runs, folder / "comparison.png")


def _with_interval(name: str, by_task: np.ndarray) -> dict[str, float]:
    low, high = bootstrap_interval(by_task)
    if name == "top1" and low == high:  # Resampling sees no spread where every task agrees.
        low, high = wilson_interval(low, len(by_task))
    return {name: float(by_task.mean()), f"{name}_low": low, f"{name}_high": high}
