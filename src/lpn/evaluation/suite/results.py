"""`lpn.SuiteResults`."""

import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lpn._support.errors import unknown_name
from lpn._support.files import require_path
from lpn.core.files.writing import write_csv
from lpn.evaluation.suite.iohprofiler import write_iohprofiler
from lpn.evaluation.suite.problem_results import ProblemResults, RunningTimeRow, SummaryRow
from lpn.evaluation.suite.records import Key, Record
from lpn.evaluation.suite.standings import Standing
from lpn.evaluation.suite.tracks import Track, gradient_free_strategies, track_of, tracks_of
from lpn.evaluation.tables import ShownAsTable, TextTable, data_frame

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class SuiteResults(ShownAsTable):
    """What `lpn.run_suite` measured and found. Each table is a list of dicts, as pandas takes it.

    Where two strategies or problems differ and share a name, it is followed by "@" and a hash.
    A problem from another version of the suite says so in its name, and is ranked by itself.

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
        """The strategies that no track has, since they lack results on some problem."""
        ranked = {row["strategy"] for track in self.tracks for row in track.tuned}
        return sorted(set().union(*self.runs.values()) - ranked)

    @functools.cached_property
    def tracks(self) -> list[Track]:
        """The rankings: all strategies, the gradient-free, and both again on held-out problems."""
        return tracks_of([self._by_problem[name] for name in self.problems])

    def ranking(
        self, problem: str | None = None, *, tuned: bool = True, gradient_free: bool = False
    ) -> list[Standing]:
        """Strategies by their accuracy, averaged over budgets, seeds and problems, best first.

        The accuracy and the rank have 95% intervals. `clearly_behind` says that the paired
        interval of the gap to the first is above 0. A strategy that lacks a problem is left out.

        Args:
            problem: a name, to rank on that problem alone. By default it is the first of the
                `tracks`, so held-out problems count only if there are no others.
            tuned: whether with the options that tuning chose, or with those given.
            gradient_free: whether to rank only the strategies that take no derivative.
        """
        if problem is None:
            track = next((t for t in self.tracks if t.gradient_free == gradient_free), None)
        elif problem in self.runs:
            only = gradient_free_strategies(self._by_problem.values()) if gradient_free else None
            track = track_of([self._by_problem[problem]], only)
        else:
            raise unknown_name("problem", problem, self.runs)
        if track is None:
            return []
        return track.tuned if tuned else track.untuned

    def rows(self) -> list[SummaryRow]:
        """Means for each problem, strategy and budget, with Wilson's interval for the accuracy.

        All but `untuned_accuracy` are after tuning. "no search" has a budget of 0. `score` is a
        median, and costs are for one task.
        """
        return [row.copy() for problem in self._by_problem.values() for row in problem.rows()]

    def running_times(self) -> list[RunningTimeRow]:
        """For each problem, strategy and target: the expected evaluations to reach it, as `ert`.

        A target is a distance below the best possible score. `ert` is None if no run reached it.
        """
        problems = self._by_problem.values()
        return [
            row.copy() for each in problems for own in each.running_times.values() for row in own
        ]

    def task_rows(self) -> list[dict[str, object]]:
        """A row for each problem, strategy, seed, budget and task, with all that it depended on."""
        return [row for problem in self._by_problem.values() for row in problem.task_rows()]

    def to_frame(self) -> "DataFrame":
        """`rows` as a pandas DataFrame. It needs pandas, which lpn does not install."""
        return data_frame(self.rows())

    def to_json(self) -> dict[str, Any]:
        """The rankings and `rows` as plain data."""
        return {
            "version": 1,
            "problems": self.problems,
            "ranking": self.ranking(),
            "tracks": list(map(asdict, self.tracks)),
            "ranking_by_problem": {problem: self.ranking(problem) for problem in self.runs},
            "rows": self.rows(),
        }

    def save(self, folder: str | Path) -> None:
        """Writes the tables as CSV, report.md with its figures, and iohprofiler/ in `folder`."""
        from lpn.evaluation.suite.report import write_report

        folder = require_path(folder, "folder")
        write_csv(folder / "tasks.csv", self.task_rows())
        write_csv(folder / "summary.csv", self.rows())
        write_csv(folder / "running-times.csv", self.running_times())
        write_iohprofiler(self.runs, folder / "iohprofiler")
        write_report(folder, self._by_problem.values(), self.tracks, self.unranked)

    @functools.cached_property
    def _problem_labels(self) -> dict[Key, str]:
        return _labels([*self.ranked, *(record.problem.key for record in self.records)])

    @functools.cached_property
    def _by_problem(self) -> dict[str, ProblemResults]:
        return {name: ProblemResults(name, records) for name, records in self.runs.items()}

    def _table(self) -> TextTable:
        return self.tracks[0].table() if self.tracks else TextTable("Strategy")


def _labels(keys: Iterable[Key]) -> dict[Key, str]:
    distinct = dict.fromkeys(keys)
    counts = Counter(key.name for key in distinct)
    return {
        key: f"{key.name} @{key.digest[:6]}" if counts[key.name] > 1 and key.digest else key.name
        for key in distinct
    }
