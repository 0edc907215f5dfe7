"""The results of a comparison, and their statistics."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import msgspec
import numpy as np
from jaxtyping import Float

from lpn._support.files import write_atomically
from lpn.core.files.writing import write_csv
from lpn.evaluation.intervals import bootstrap_interval, interval_of, wilson_interval
from lpn.evaluation.runs import MEASURE_TITLES, ComparisonRow, Run
from lpn.evaluation.tables import ShownAsTable, TextTable, data_frame, interval_text

if TYPE_CHECKING:
    from pandas import DataFrame

_MEANS = ("top2", "top1_before_search", "score", "evaluations", "gradients", "flops", "seconds")
_IN_JSON = (*_MEANS, "top1", "mean_error", "values", "values_before_search")  # Of each Run.


class _Setting(NamedTuple):
    strategy: str
    options: str
    budget: int


@dataclass(frozen=True, repr=False)
class Comparison(ShownAsTable):
    """What `lpn.compare` measured.

    Attributes:
        task_ids: in the order of each Run's rows.
        runs: one for each strategy, options, budget and seed.
    """

    task_ids: tuple[str, ...]
    runs: tuple[Run, ...]

    def rows(self, *, best_only: bool = False) -> list[ComparisonRow]:
        """A row for each strategy, options and budget, averaged over seeds.

        `best` marks a strategy's best options at that budget, chosen on these same tasks, and
        `best_only` leaves the others out.
        `difference` is in top-1, from the first strategy at its best. Intervals are 95% bootstrap
        intervals over tasks, and the difference's is paired.

        Tasks with a reward have a `measure`, their gap or cost, whose mean is `value`. It stands
        in for top-1 in `best` and `difference`, and lower is better.
        """
        groups: dict[_Setting, list[Run]] = defaultdict(list)
        for run in self.runs:
            groups[_Setting(run.strategy, run.options, run.budget)].append(run)
        top1 = {key: np.mean([run.top1 for run in runs], 0) for key, runs in groups.items()}

        measure = self.runs[0].measure
        values = {key: np.mean([run.values for run in runs], 0) for key, runs in groups.items()}
        compared, sign = (values, -1) if measure else (top1, 1)

        def merit(key: _Setting) -> tuple[float, float]:
            return sign * compared[key].mean(), sum(run.score for run in groups[key])

        def best(strategy: str, budget: int) -> _Setting:
            rivals = [key for key in groups if (key.strategy, key.budget) == (strategy, budget)]
            return max(rivals, key=merit)

        rows = []
        for key, runs in groups.items():
            if (is_best := key == best(key.strategy, key.budget)) or not best_only:
                difference = compared[key] - compared[best(self.runs[0].strategy, key.budget)]
                row = key._asdict() | {"best": is_best}
                row |= _with_interval("top1", top1[key]) | _with_interval("difference", difference)
                if measure:
                    before = float(np.mean([run.values_before_search for run in runs]))
                    row |= {"measure": measure, "value_before_search": before}
                    row |= _with_interval("value", values[key])
                means = {name: float(np.mean([getattr(r, name) for r in runs])) for name in _MEANS}
                row |= means | {"seeds": len(runs)}
                if any(run.mean_error is not None for run in self.runs):
                    errors = [run.mean_error for run in runs if run.mean_error is not None]
                    row["mean_error"] = float(np.mean(errors)) if errors else None
                if any(run.wrapper for run in self.runs):
                    row["wrapper"] = runs[0].wrapper
                rows.append(cast(ComparisonRow, row))
        return rows

    def to_frame(self) -> "DataFrame":
        """All of `rows` as a pandas DataFrame. It needs pandas, which lpn does not install."""
        return data_frame(self.rows())

    def to_json(self) -> dict[str, Any]:
        """The rows and the runs as plain data, with null for scores that are not finite."""
        runs = [
            msgspec.structs.asdict(run) | {name: getattr(run, name) for name in _IN_JSON}
            for run in self.runs
        ]
        whole = {"version": 1, "tasks": self.task_ids, "rows": self.rows(), "runs": runs}
        return json.loads(msgspec.json.encode(whole))

    def save(self, folder: str | Path) -> None:
        """Writes comparison.csv, comparison.json and comparison.png in `folder`."""
        from lpn.evaluation.anytime_plot import plot_comparison

        folder = Path(folder)
        write_csv(folder / "comparison.csv", self.rows())
        write_atomically(folder / "comparison.json", json.dumps(self.to_json()))
        plot_comparison(self.rows(best_only=True), self.runs, folder / "comparison.png")

    def _table(self) -> TextTable:
        return comparison_table(self.rows(best_only=True))


def comparison_table(rows: list[ComparisonRow]) -> TextTable:
    errors = ["Error"] * any("mean_error" in row for row in rows)
    measure = rows[0].get("measure", "top1")
    lead, title = "top1" if measure == "top1" else "value", MEASURE_TITLES[measure]
    table = TextTable("Strategy", "Budget", title, "Difference", *errors, "Score", "GFLOP", "ms")
    for row in sorted(rows, key=lambda row: row["budget"]):
        is_baseline = row["strategy"] == rows[0]["strategy"]
        if is_baseline and table.rows:
            table.add_row()
        name, error = f"{row['strategy']} {row['options']}".strip(), row.get("mean_error")
        table.add_row(
            f"{name} as {wrapper}" if (wrapper := row.get("wrapper")) else name,
            str(row["budget"]),
            _interval(row, lead, ""),
            "" if is_baseline else _interval(row, "difference", "+"),
            *("-" if error is None else f"{error:.3g}" for _ in errors),
            f"{row['score']:.3f}",
            f"{row['flops'] / 1e9:.3g}",
            f"{1000 * row['seconds']:.0f}",
        )
    return table


def _interval(row: ComparisonRow, name: str, sign: str) -> str:
    figures = interval_of(row, name)
    if "measure" not in row:
        return interval_text(*figures, sign)
    scale, form = (100, ".2f") if row["measure"] == "gap" else (1, ".4g")
    return "{} ({}, {})".format(*(f"{scale * each:{sign}{form}}" for each in figures))


def _with_interval(name: str, by_task: Float[np.ndarray, " tasks"]) -> dict[str, float]:
    low, high = bootstrap_interval(by_task)
    if name == "top1" and low == high:  # Resampling sees no spread where every task agrees.
        low, high = wilson_interval(low, len(by_task))
    return {name: float(by_task.mean()), f"{name}_low": low, f"{name}_high": high}
