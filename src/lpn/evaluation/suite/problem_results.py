"""The records of one problem, and the tables that are made of them."""

import functools
import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import TypedDict

import msgspec
import numpy as np

from lpn.evaluation.intervals import wilson_interval
from lpn.evaluation.runs import Run, stacked_column
from lpn.evaluation.suite.records import FOUND, LossCurve, ProblemFacts, Record
from lpn.evaluation.suite.standings import ByTask
from lpn.evaluation.suite.targets import TARGETS, expected_running_times

_TITLES = {"top1": "accuracy", "query_error": "error"}  # What the tables call these columns.


class SummaryRow(TypedDict):
    problem: str
    strategy: str
    budget: int
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    untuned_accuracy: float | None
    error: float | None
    score: float | None
    evaluations: float
    cost: float | None
    flops: float
    seconds: float
    seeds: int


class RunningTimeRow(TypedDict):
    problem: str
    strategy: str
    target: float
    ert: float | None
    successes: int
    runs: int


@dataclass(frozen=True)
class ProblemResults:
    """`records` has those of each seed, by the name of their strategy."""

    name: str
    records: dict[str, list[Record]]

    @property
    def facts(self) -> ProblemFacts:
        return next(iter(self.records.values()))[0].problem

    def accuracies(self, names: Collection[str], *, tuned: bool = True) -> ByTask:
        """Those strategies', averaged over seeds and budgets."""
        return {
            name: stacked_column(runs, "top1").mean(0)
            for name in self.records
            if name in names and (runs := self._runs(name, tuned=tuned))
        }

    @functools.cached_property
    def no_search(self) -> SummaryRow:
        starts = {each.seed: each.start for seeds in self.records.values() for each in seeds}
        return self._summary("no search", list(starts.values()), [])

    @functools.cached_property
    def by_budget(self) -> dict[str, list[SummaryRow]]:
        """For each strategy that was run."""
        return {
            name: [
                self._summary(name, self._runs(name, budget), self._runs(name, budget, tuned=False))
                for budget in self.facts.budgets
            ]
            for name, seeds in self.records.items()
            if seeds[0].ran
        }

    def rows(self) -> list[SummaryRow]:
        return [self.no_search, *(row for own in self.by_budget.values() for row in own)]

    def curves(self, strategy: str) -> list[LossCurve]:
        return [curve for record in self.records[strategy] for curve in record.curves]

    @functools.cached_property
    def running_times(self) -> dict[str, list[RunningTimeRow]]:
        """For each strategy that was run."""
        return {name: self._running_times(name) for name in self.by_budget}

    def task_rows(self) -> list[dict[str, object]]:
        return [
            {"problem": self.name, "strategy": name} | row
            for name, seeds in self.records.items()
            for record in seeds
            for row in _task_rows(record)
        ]

    def _runs(self, strategy: str, budget: int | None = None, *, tuned: bool = True) -> list[Run]:
        """Those of every seed, at one budget or at all."""
        seeds = (each.tuned if tuned else each.untuned for each in self.records[strategy])
        return [run for runs in seeds for run in runs if budget in (None, run.budget)]

    def _running_times(self, strategy: str) -> list[RunningTimeRow]:
        curves = self.curves(strategy)
        return [
            RunningTimeRow(
                problem=self.name,
                strategy=strategy,
                target=target,
                ert=_finite(ert),
                successes=successes,
                runs=len(curves),
            )
            for target, (ert, successes) in zip(
                TARGETS, expected_running_times(curves), strict=True
            )
        ]

    def _summary(self, strategy: str, seeds: list[Run], untuned: list[Run]) -> SummaryRow:
        def mean(column: str, runs: list[Run] = seeds) -> float:
            return float(stacked_column(runs, column).mean())

        low, high = wilson_interval(mean("top1"), len(self.facts.test_tasks))
        scores = np.nan_to_num(stacked_column(seeds, "score"), nan=-math.inf)
        return SummaryRow(
            problem=self.name,
            strategy=strategy,
            budget=seeds[0].budget,
            accuracy=mean("top1"),
            accuracy_low=low,
            accuracy_high=high,
            untuned_accuracy=mean("top1", untuned) if untuned else None,
            error=_finite(mean("query_error")),
            score=_finite(float(np.median(scores))),
            evaluations=mean("evaluations"),
            cost=_finite(mean("spent")),
            flops=mean("flops"),
            seconds=float(np.mean([run.seconds for run in seeds])),
            seeds=len(seeds),
        )


def _task_rows(record: Record) -> list[dict[str, object]]:
    problem = record.problem
    setting = {
        "model": problem.model,
        "weights": problem.weights_digest,
        "init": problem.init,
        "options": json.dumps(record.options),
        **msgspec.structs.asdict(record.environment),
    }
    untuned = {run.budget: run.top1 for run in (record.start, *record.untuned)}
    return [
        {"seed": run.seed, "budget": run.budget, "task": task}
        | {_TITLES.get(name, name): run.columns[name][place] for name in FOUND}
        | {"untuned_accuracy": untuned[run.budget][place] if run.budget in untuned else None}
        | {"seconds": run.seconds, "not_run": run.not_run.get(task)}
        | setting
        for run in (record.start, *record.tuned)
        for place, task in enumerate(problem.test_tasks)
    ]


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
