"""`lpn.SuiteResults`."""

import functools
import json
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lpn._support.errors import unknown_name
from lpn._support.files import require_path
from lpn.core.files.writing import write_csv
from lpn.evaluation.scores import wilson_interval
from lpn.evaluation.suite.records import Key, Measured, Record
from lpn.evaluation.suite.standings import ByTask, standings
from lpn.evaluation.suite.targets import TARGETS, expected_running_time

NO_SEARCH = "no search"
Row = dict[str, Any]


@dataclass(frozen=True)
class SuiteResults:
    """What `lpn.run_suite` measured and found. Each table is a list of dicts, as pandas takes it.

    Where two strategies or problems differ and share a name, it is followed by "@" and a hash.

    Attributes:
        records: one for each problem, strategy and seed.
        ranked: the names and hashes of the problems that `ranking` covers.
    """

    records: tuple[Record, ...]
    ranked: tuple[Key, ...]

    @functools.cached_property
    def runs(self) -> dict[str, dict[str, list[Record]]]:
        """The records of each seed, by the names of their problem and then their strategy."""
        strategies = _labels(record.strategy_key for record in self.records)
        runs = {label: {} for label in self._problem_labels.values()}
        for record in sorted(self.records, key=lambda each: (each.strategy_key, each.seed)):
            by_strategy = runs[self._problem_labels[record.problem.key]]
            by_strategy.setdefault(strategies[record.strategy_key], []).append(record)
        return runs

    @property
    def problems(self) -> list[str]:
        """The names of the ranked problems."""
        return [self._problem_labels[key] for key in self.ranked]

    @property
    def unranked(self) -> list[str]:
        """The strategies that `ranking` leaves out, since they lack results on some problem."""
        by_problem = [set(self.runs[problem]) for problem in self.problems]
        return sorted(set().union(*self.runs.values()) - set.intersection(*by_problem))

    def ranking(self, problem: str | None = None) -> list[Row]:
        """Strategies by their accuracy, averaged over budgets, seeds and problems, best first.

        The accuracy and the rank have 95% intervals. `clearly_behind` says that the paired
        interval of the gap to the first is above 0. A strategy that lacks a problem is left out.

        Args:
            problem: a name, to rank on that problem alone.
        """
        if problem is not None and problem not in self.runs:
            raise unknown_name("problem", problem, self.runs)
        return standings(list(map(self._by_task, self.problems if problem is None else [problem])))

    def rows(self) -> list[Row]:
        """Means for each problem, strategy and budget, with Wilson's interval for the accuracy.

        "no search" has a budget of 0. `score` is a median, and costs are for one task.
        """
        rows = []
        for problem, by_strategy in self.runs.items():
            starts = {r.seed: r.measured[0] for records in by_strategy.values() for r in records}
            groups = [(NO_SEARCH, list(starts.values()))]
            for strategy, records in by_strategy.items():
                budgets = [] if records[0].not_run else records[0].problem.budgets
                groups += [(strategy, [each.at(budget) for each in records]) for budget in budgets]
            rows += [{"problem": problem, "strategy": s} | _summary(seeds) for s, seeds in groups]
        return rows

    def running_times(self) -> list[Row]:
        """For each problem, strategy and target: the expected evaluations to reach it, as `ert`.

        A target is a distance below the best possible score. `ert` is None if no run reached it.
        """
        rows = []
        for problem, by_strategy in self.runs.items():
            for strategy, records in by_strategy.items():
                runs = [run for record in records for run in record.progress]
                for target in [] if records[0].not_run else TARGETS:
                    ert, successes = expected_running_time(runs, target)
                    row = {"problem": problem, "strategy": strategy, "target": target}
                    rows.append(
                        row | {"ert": _finite(ert), "successes": successes, "runs": len(runs)}
                    )
        return rows

    def task_rows(self) -> list[Row]:
        """A row for each problem, strategy, seed, budget and task, with all that it depended on."""
        return [
            {"problem": problem, "strategy": strategy} | row
            for problem, by_strategy in self.runs.items()
            for strategy, records in by_strategy.items()
            for record in records
            for row in _task_rows(record)
        ]

    def to_json(self) -> dict[str, Any]:
        """The rankings and `rows` as plain data."""
        by_problem = {problem: self.ranking(problem) for problem in self.runs}
        whole = {"version": 1, "problems": self.problems, "ranking": self.ranking()}
        return whole | {"ranking_by_problem": by_problem, "rows": self.rows()}

    def save(self, folder: str | Path) -> None:
        """Writes the tables as CSV, report.md with its figures, and iohprofiler/ in `folder`."""
        from lpn.evaluation.suite.iohprofiler import write_iohprofiler
        from lpn.evaluation.suite.report import write_report

        folder = require_path(folder, "folder")
        write_csv(folder / "tasks.csv", self.task_rows())
        write_csv(folder / "summary.csv", self.rows())
        write_csv(folder / "running-times.csv", self.running_times())
        write_iohprofiler(self.runs, folder / "iohprofiler")
        write_report(self, folder)

    @functools.cached_property
    def _problem_labels(self) -> dict[Key, str]:
        return _labels([*self.ranked, *(record.problem.key for record in self.records)])

    def _by_task(self, problem: str) -> ByTask:
        return {
            strategy: np.mean([r.at(b).accuracy for r in records for b in r.problem.budgets], 0)
            for strategy, records in self.runs[problem].items()
        }


def _labels(keys: Iterable[Key]) -> dict[Key, str]:
    distinct = dict.fromkeys(keys)
    counts = Counter(name for name, _ in distinct)
    return {
        (name, digest): f"{name} @{digest[:6]}" if counts[name] > 1 and digest else name
        for name, digest in distinct
    }


def _summary(seeds: list[Measured]) -> Row:
    def values(name: str) -> np.ndarray:
        return np.array([getattr(each, name) for each in seeds], float)

    accuracy = float(values("accuracy").mean())
    low, high = wilson_interval(accuracy, len(seeds[0].accuracy))
    return {
        "budget": seeds[0].budget,
        "accuracy": accuracy,
        "accuracy_low": low,
        "accuracy_high": high,
        "error": _finite(values("error").mean()),
        "score": _finite(np.median(np.nan_to_num(values("score"), nan=-math.inf))),
        **{cost: float(values(cost).mean()) for cost in ("evaluations", "flops", "seconds")},
        "seeds": len(seeds),
    }


def _task_rows(record: Record) -> list[Row]:
    problem, columns = record.problem, ("accuracy", "error", "score", "evaluations", "flops")
    setting = {
        "model": problem.model,
        "weights": problem.weights_digest,
        "init": problem.init,
        "options": json.dumps(record.options),
        "not_run": record.not_run,
        **msgspec.structs.asdict(record.environment),
    }
    return [
        {"seed": record.seed, "budget": measured.budget, "task": task}
        | {name: getattr(measured, name)[place] for name in columns}
        | {"seconds": measured.seconds}
        | setting
        for measured in record.measured
        for place, task in enumerate(problem.test_tasks)
    ]


def _finite(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None
