"""The records of one problem, and the tables that are made of them."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypedDict

import msgspec
import numpy as np

from lpn.evaluation.intervals import wilson_interval
from lpn.evaluation.suite.records import BY_TASK, LossCurve, Measured, ProblemFacts, Record
from lpn.evaluation.suite.standings import ByTask
from lpn.evaluation.suite.targets import TARGETS, expected_running_times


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
    """`runs` has the records of each seed, by the name of their strategy."""

    name: str
    runs: dict[str, list[Record]]

    @property
    def facts(self) -> ProblemFacts:
        return next(iter(self.runs.values()))[0].problem

    def accuracies(self, names: Collection[str], *, tuned: bool = True) -> ByTask:
        """Those strategies', averaged over seeds and budgets."""
        budgets = self.facts.budgets
        return {
            name: np.mean([r.at(b, tuned=tuned).accuracy for r in records for b in budgets], 0)
            for name, records in self.runs.items()
            if name in names and (tuned or all(record.untuned for record in records))
        }

    def refusals(self, strategy: str) -> dict[str, list[int]]:
        """The budgets at which it counts as no search, by the reason."""
        record, found = self.runs[strategy][0], {}
        for budget in self.facts.budgets:
            if reason := record.not_run or record.at(budget).refused:
                found.setdefault(reason, []).append(budget)
        return found

    def no_search(self) -> SummaryRow:
        starts = {r.seed: r.measured[0] for records in self.runs.values() for r in records}
        return self._summary("no search", list(starts.values()), [])

    def by_budget(self, strategy: str) -> list[SummaryRow]:
        """Empty if the strategy was not run."""
        records = self.runs[strategy]
        budgets = [] if records[0].not_run else self.facts.budgets
        return [
            self._summary(
                strategy,
                [each.at(budget) for each in records],
                [each.at(budget, tuned=False) for each in records if each.untuned],
            )
            for budget in budgets
        ]

    def curves(self, strategy: str) -> list[LossCurve]:
        return [curve for record in self.runs[strategy] for curve in record.curves]

    def running_times(self, strategy: str) -> list[RunningTimeRow]:
        if self.runs[strategy][0].not_run:
            return []
        curves = self.curves(strategy)
        times = expected_running_times(curves)
        return [
            RunningTimeRow(
                problem=self.name,
                strategy=strategy,
                target=target,
                ert=_finite(ert),
                successes=successes,
                runs=len(curves),
            )
            for target, (ert, successes) in zip(TARGETS, times, strict=True)
        ]

    def task_rows(self, strategy: str) -> list[dict[str, object]]:
        return [
            {"problem": self.name, "strategy": strategy} | row
            for record in self.runs[strategy]
            for row in _task_rows(record)
        ]

    def _summary(self, strategy: str, seeds: list[Measured], untuned: list[Measured]) -> SummaryRow:
        def values(name: str) -> np.ndarray:
            return np.array([getattr(each, name) for each in seeds], float)

        accuracy = float(values("accuracy").mean())
        low, high = wilson_interval(accuracy, len(seeds[0].accuracy))
        return SummaryRow(
            problem=self.name,
            strategy=strategy,
            budget=seeds[0].budget,
            accuracy=accuracy,
            accuracy_low=low,
            accuracy_high=high,
            untuned_accuracy=float(np.mean([e.accuracy for e in untuned])) if untuned else None,
            error=_finite(values("error").mean()),
            score=_finite(float(np.median(np.nan_to_num(values("score"), nan=-math.inf)))),
            evaluations=float(values("evaluations").mean()),
            cost=_finite(values("cost").mean()),
            flops=float(values("flops").mean()),
            seconds=float(values("seconds").mean()),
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
    return [
        {"seed": record.seed, "budget": measured.budget, "task": task}
        | {name: getattr(measured, name)[place] for name in BY_TASK}
        | {"untuned_accuracy": untuned and untuned.accuracy[place], "seconds": measured.seconds}
        | {"not_run": record.not_run or measured.refused}
        | setting
        for measured, untuned in zip_longest(record.measured, record.untuned)
        for place, task in enumerate(problem.test_tasks)
    ]


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
