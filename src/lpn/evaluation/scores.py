"""Scoring answers and submissions. Each measure is a mean over tasks of a mean over queries."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import NormalDist, fmean
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Shaped

from lpn._support.errors import InputError
from lpn.core.checks import answers_by_id, domain_of
from lpn.core.domain import Domain
from lpn.core.kinds import get_domain
from lpn.core.reading import Verdict
from lpn.core.tasks import Answer, Task
from lpn.evaluation.tables import ShownAsTable, TextTable, data_frame, interval_text

if TYPE_CHECKING:
    from pandas import DataFrame

CONFIDENCE = 0.95

# A task's attempts at each of its queries, the likelier first. None is an attempt not made.
Attempts = Sequence[Sequence[object]]


@dataclass(frozen=True)
class TaskScore:
    """How one task was answered. Accuracies are fractions, as `Scores` describes them.

    Attributes:
        task_id: its id.
        queries: how many it has.
        top1: the share of them whose first attempt is right.
        top2: the share for which either attempt is.
        shape_accuracy: the share of first attempts with the right shape.
        cell_accuracy: the share of right elements in first attempts.
        missing_queries: how many have no attempt at all.
        missing_attempts: how many of the others have only one.
        extra_queries: how many entries there were beyond its queries.
        top1_before_search: `top1` of the starting latent.
        error: why it was not run.
        mean_error: the domain's error of first attempts, such as a squared error, if all have one.
    """

    task_id: str
    queries: int
    top1: float
    top2: float
    shape_accuracy: float
    cell_accuracy: float
    missing_queries: int
    missing_attempts: int
    extra_queries: int
    top1_before_search: float | None = None
    error: str | None = None
    mean_error: float | None = None


@dataclass(frozen=True, repr=False)
class Scores(ShownAsTable):
    """How a set of tasks was answered. With no rows, every measure is None.

    Attributes:
        rows: one for each task that has solutions.
        missing_tasks: the ids of those that had no answer.
        unknown_tasks: the ids of answers that had no task.
    """

    rows: tuple[TaskScore, ...]
    missing_tasks: tuple[str, ...] = ()
    unknown_tasks: tuple[str, ...] = ()

    @property
    def top1(self) -> float | None:
        """The share of queries whose first attempt is exactly right."""
        return _mean([row.top1 for row in self.rows])

    @property
    def top2(self) -> float | None:
        """The share for which either attempt is."""
        return _mean([row.top2 for row in self.rows])

    @property
    def solved(self) -> float | None:
        """The share of tasks whose every first attempt is right."""
        return _mean([float(row.top1 == 1) for row in self.rows])

    @property
    def top1_before_search(self) -> float | None:
        """`top1` of the starting latents."""
        known = [row.top1_before_search for row in self.rows]
        return _mean([value for value in known if value is not None])

    @property
    def shape_accuracy(self) -> float | None:
        """The share of first attempts with the right shape."""
        return _mean([row.shape_accuracy for row in self.rows])

    @property
    def cell_accuracy(self) -> float | None:
        """The share of right cells in first attempts; none is right in a wrong shape."""
        return _mean([row.cell_accuracy for row in self.rows])

    @property
    def mean_error(self) -> float | None:
        """The domain's error, such as a squared error, over the tasks that have one."""
        return _mean([row.mean_error for row in self.rows if row.mean_error is not None])

    @property
    def top1_interval(self) -> tuple[float, float] | None:
        """A 95% Wilson interval, over tasks."""
        return None if self.top1 is None else wilson_interval(self.top1, len(self.rows))

    @property
    def top2_interval(self) -> tuple[float, float] | None:
        """A 95% Wilson interval, over tasks."""
        return None if self.top2 is None else wilson_interval(self.top2, len(self.rows))

    def to_json(self) -> dict[str, Any]:
        """Every measure and row, as plain data."""
        return {
            "tasks": len(self.rows),
            "top1": self.top1,
            "top2": self.top2,
            "solved": self.solved,
            "top1_interval": self.top1_interval,
            "top2_interval": self.top2_interval,
            "top1_before_search": self.top1_before_search,
            "shape_accuracy": self.shape_accuracy,
            "cell_accuracy": self.cell_accuracy,
            "mean_error": self.mean_error,
            "missing_tasks": self.missing_tasks,
            "missing_queries": sum(row.missing_queries for row in self.rows),
            "missing_attempts": sum(row.missing_attempts for row in self.rows),
            "unknown_tasks": self.unknown_tasks,
            "rows": [asdict(row) for row in self.rows],
        }

    def to_frame(self) -> "DataFrame":
        """The rows as a pandas DataFrame. It needs pandas, which lpn does not install."""
        return data_frame([asdict(row) for row in self.rows])

    def _table(self) -> TextTable:
        table = TextTable(f"{len(self.rows)} tasks", "% (95% interval)")
        shares = {"Before search": self.top1_before_search, "Top-1": self.top1, "Top-2": self.top2}
        for name, share in shares.items():
            if share is not None:
                table.add_row(name, interval_text(share, *wilson_interval(share, len(self.rows))))
        return table


def score_submission(
    submission: Mapping[str, Attempts],
    solutions: Mapping[str, Sequence[object]],
    domain: Domain | None = None,
) -> Scores:
    """Every task of `solutions` counts, and whatever the submission lacks is wrong."""
    ids, domain = sorted(solutions), get_domain(domain)
    return Scores(
        rows=tuple(
            _score_task(name, submission.get(name, ()), solutions[name], domain) for name in ids
        ),
        missing_tasks=tuple(name for name in ids if name not in submission),
        unknown_tasks=tuple(sorted(submission.keys() - solutions.keys())),
    )


def score_answers(
    tasks: Sequence[Task], answers: Sequence[Answer], *, domain: Domain | str | None = None
) -> Scores:
    """Compares answers with the tasks' solutions.

    Args:
        tasks: only those with solutions count. One that has no answer, or was not run, is wrong.
        answers: they find their tasks by id.
        domain: the kind of data, or its name; by default, that of the answers.
    """
    by_id = answers_by_id(tasks, answers)
    domain = domain_of(answers, domain)
    rows = tuple(
        score_answer(task, by_id.get(task.id, Answer(task.id)), domain)
        for task in tasks
        if task.solutions is not None
    )
    return Scores(rows, tuple(row.task_id for row in rows if row.task_id not in by_id))


def score_answer(task: Task, answer: Answer, domain: Domain) -> TaskScore:
    assert task.solutions is not None
    counted = answer if answer.error is None else Answer(task.id)
    before = _score_task(task.id, [[y] for y in counted.before_search], task.solutions, domain)
    after = _score_task(task.id, counted.attempts, task.solutions, domain)
    return replace(after, top1_before_search=before.top1, error=answer.error)


def wilson_interval(mean: float, count: int) -> tuple[float, float]:
    """A 95% interval for a mean of scores from 0 to 1, which keeps a width at 0% and 100%."""
    weight = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / count
    centre = (mean + weight / 2) / (1 + weight)
    radius = math.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
    return 0.0 if mean == 0 else centre - radius, 1.0 if mean == 1 else centre + radius


def bootstrap_interval(
    values: Sequence[float] | Shaped[np.ndarray, " _values"],
    *,
    resamples: int = 2000,
    seed: int = 0,
) -> tuple[float, float]:
    """A 95% percentile interval for the mean of any values, such as paired differences."""
    from scipy.stats import bootstrap  # Slow to import, and `lpn score` does without.

    sample = np.asarray(values, np.float64)
    if not sample.size:
        raise InputError("an interval needs at least one value")
    if sample.size == 1:
        return sample.item(), sample.item()
    low, high = bootstrap(
        (sample,),
        np.mean,
        n_resamples=resamples,
        batch=100,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=seed,
    ).confidence_interval
    return float(low), float(high)


def _score_task(
    task_id: str, attempts: Attempts, solutions: Sequence[object], domain: Domain
) -> TaskScore:
    top1 = top2 = missing_queries = missing_attempts = 0
    shares, errors = [], []
    for index, solution in enumerate(solutions):
        both = (*(attempts[index] if index < len(attempts) else ()), None, None)[:2]
        first, second = (Verdict(False) if y is None else domain.judge(y, solution) for y in both)
        top1 += bool(first.right)
        top2 += bool(first.right or second.right)
        if first.right or first.share is not None:
            shares.append(1.0 if first.share is None else first.share)
        if first.error is not None and math.isfinite(first.error):
            errors.append(first.error)
        missing = sum(y is None for y in both)
        missing_queries += missing == 2
        missing_attempts += missing == 1
    queries = len(solutions)
    return TaskScore(
        task_id,
        queries,
        top1=top1 / queries,
        top2=top2 / queries,
        shape_accuracy=len(shares) / queries,
        cell_accuracy=sum(shares) / queries,
        missing_queries=missing_queries,
        missing_attempts=missing_attempts,
        extra_queries=max(0, len(attempts) - queries),
        mean_error=fmean(errors) if len(errors) == queries else None,
    )


def _mean(values: list[float]) -> float | None:
    return fmean(values) if values else None
