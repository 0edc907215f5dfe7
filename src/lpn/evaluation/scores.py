"""Scoring answers and submissions. Each measure is a mean over tasks of a mean over queries."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

from lpn._support.errors import InputError
from lpn.core.checks import answers_by_id, domain_of
from lpn.core.domain import Domain
from lpn.core.kinds import get_domain
from lpn.core.reading import Verdict
from lpn.core.tasks import Answer, Task
from lpn.evaluation.intervals import wilson_interval
from lpn.evaluation.tables import ShownAsTable, TextTable, data_frame, interval_text

if TYPE_CHECKING:
    from pandas import DataFrame

REWARD_MEASURES = ("cost", "cost_before_search", "gap", "gap_before_search")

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
        cost: for a task with a reward, that of the first attempt.
        cost_before_search: that of the starting latent's output.
        gap: by what share `cost` exceeds the cost of the task's solution, if it has one. An attempt
            with no gap counts as right.
        gap_before_search: likewise.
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
    cost: float | None = None
    cost_before_search: float | None = None
    gap: float | None = None
    gap_before_search: float | None = None

    def to_json(self) -> dict[str, Any]:
        """The row as a flat dict."""
        return dict(vars(self))


@dataclass(frozen=True, repr=False)
class Scores(ShownAsTable):
    """How a set of tasks was answered. With no rows, every measure is None.

    Attributes:
        rows: one for each task that has solutions, or a cost.
        missing_tasks: the ids of those that had no answer.
        unknown_tasks: the ids of answers that had no task.
    """

    rows: tuple[TaskScore, ...]
    missing_tasks: tuple[str, ...] = ()
    unknown_tasks: tuple[str, ...] = ()

    @property
    def top1(self) -> float | None:
        """The share of queries whose first attempt is exactly right."""
        return _mean([row.top1 for row in self._judged])

    @property
    def top2(self) -> float | None:
        """The share for which either attempt is."""
        return _mean([row.top2 for row in self._judged])

    @property
    def solved(self) -> float | None:
        """The share of tasks whose every first attempt is right."""
        return _mean([float(row.top1 == 1) for row in self._judged])

    @property
    def top1_before_search(self) -> float | None:
        """`top1` of the starting latents."""
        return self._mean_of("top1_before_search")

    @property
    def shape_accuracy(self) -> float | None:
        """The share of first attempts with the right shape."""
        return _mean([row.shape_accuracy for row in self._judged])

    @property
    def cell_accuracy(self) -> float | None:
        """The share of right cells in first attempts; none is right in a wrong shape."""
        return _mean([row.cell_accuracy for row in self._judged])

    @property
    def mean_error(self) -> float | None:
        """The domain's error, such as a squared error, over the tasks that have one."""
        return self._mean_of("mean_error")

    @property
    def top1_interval(self) -> tuple[float, float] | None:
        """A 95% Wilson interval, over tasks."""
        return None if self.top1 is None else wilson_interval(self.top1, len(self._judged))

    @property
    def top2_interval(self) -> tuple[float, float] | None:
        """A 95% Wilson interval, over tasks."""
        return None if self.top2 is None else wilson_interval(self.top2, len(self._judged))

    @property
    def cost(self) -> float | None:
        """The mean cost of the first attempts, over the tasks that have one."""
        return self._mean_of("cost")

    @property
    def gap(self) -> float | None:
        """Their mean gap to the solutions, as a fraction, likewise."""
        return self._mean_of("gap")

    @property
    def _judged(self) -> list[TaskScore]:
        """Without a solution, a task with a reward is neither right nor wrong."""
        return [row for row in self.rows if row.cost is None or row.gap is not None]

    def _mean_of(self, name: str) -> float | None:
        return _mean([value for row in self.rows if (value := getattr(row, name)) is not None])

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
            **{name: self._mean_of(name) for name in REWARD_MEASURES},
            "missing_tasks": self.missing_tasks,
            "missing_queries": sum(row.missing_queries for row in self.rows),
            "missing_attempts": sum(row.missing_attempts for row in self.rows),
            "unknown_tasks": self.unknown_tasks,
            "rows": [row.to_json() for row in self.rows],
        }

    def to_frame(self) -> "DataFrame":
        """The rows as a pandas DataFrame. It needs pandas, which lpn does not install."""
        return data_frame([row.to_json() for row in self.rows])

    def _table(self) -> TextTable:
        if self.cost is not None:
            return self._table_of_costs()
        table = TextTable(f"{len(self.rows)} tasks", "% (95% interval)")
        shares = {"Before search": self.top1_before_search, "Top-1": self.top1, "Top-2": self.top2}
        for name, share in shares.items():
            if share is not None:
                table.add_row(name, interval_text(share, *wilson_interval(share, len(self.rows))))
        return table

    def _table_of_costs(self) -> TextTable:
        measures, columns = self.to_json(), {"Before search": "_before_search", "Answer": ""}
        if measures["cost_before_search"] is None:
            del columns["Before search"]
        table = TextTable(f"{len(self.rows)} task(s)", *columns)
        count = sum(row.gap is not None for row in self.rows)
        some = f", of {count} with a solution" if count < len(self.rows) else ""
        for label, name, form in (
            ("Mean cost", "cost", "{:.6g}"),
            (f"Mean gap{some}", "gap", "{:.3%}"),
            ("As good as the solution", "top1", "{:.1%}"),
        ):
            if None not in (values := [measures[name + each] for each in columns.values()]):
                table.add_row(label, *map(form.format, values))
        return table


def score_submission(
    submission: Mapping[str, Attempts],
    solutions: Mapping[str, Sequence[object]],
    domain: Domain | None = None,
) -> Scores:
    """Every task of `solutions` counts, and whatever the submission lacks is wrong."""
    ids, domain = sorted(solutions), get_domain(domain)
    # A file of solutions has no queries.
    tasks = [Task(name, (), (None,) * len(solutions[name]), (*solutions[name],)) for name in ids]
    return Scores(
        rows=tuple(_score_task(task, submission.get(task.id, ()), domain) for task in tasks),
        missing_tasks=tuple(name for name in ids if name not in submission),
        unknown_tasks=tuple(sorted(submission.keys() - solutions.keys())),
    )


def score_by_cost(
    submission: Mapping[str, Attempts], tasks: Sequence[Task], domain: Domain
) -> Scores:
    """A mean cost has no place for a missing answer, so that is an error."""
    answers = []
    for task in tasks:
        queries = submission.get(task.id)
        made = [y for y in queries[0] if y is not None] if queries else []
        if not made:
            raise InputError(f"the submission has no attempt at task '{task.id}'")
        answers.append(Answer(task.id, ((made[0], made[-1]),)))
    unknown = sorted(submission.keys() - {task.id for task in tasks})
    return replace(score_answers(tasks, answers, domain=domain), unknown_tasks=tuple(unknown))


def score_answers(
    tasks: Sequence[Task], answers: Sequence[Answer], *, domain: Domain | str | None = None
) -> Scores:
    """Compares answers with the tasks' solutions.

    Args:
        tasks: only those with solutions or a cost count. One that has no answer, or was not run,
            is wrong.
        answers: they find their tasks by id.
        domain: the kind of data, or its name; by default, that of the answers.
    """
    by_id = answers_by_id(tasks, answers)
    domain = domain_of(answers, domain)
    scored = (score_answer(task, by_id.get(task.id, Answer(task.id)), domain) for task in tasks)
    rows = tuple(filter(None, scored))
    return Scores(rows, tuple(row.task_id for row in rows if row.task_id not in by_id))


def score_answer(task: Task, answer: Answer, domain: Domain) -> TaskScore | None:
    """None if there is nothing to measure it by."""
    counted = answer if answer.error is None else Answer(task.id)
    if task.solutions is None and (domain.needs_solutions or not counted.attempts):
        return None
    before = _score_task(task, [[y] for y in counted.before_search], domain)
    return replace(
        _score_task(task, counted.attempts, domain),
        top1_before_search=before.top1 if task.solutions else None,
        cost_before_search=before.cost,
        gap_before_search=before.gap,
        error=answer.error,
    )


def _score_task(task: Task, attempts: Attempts, domain: Domain) -> TaskScore:
    def verdict(query: int, output: object) -> Verdict:
        found = None if output is None else domain.assess(task, query, output)
        return found or Verdict(False)

    top1 = top2 = missing_queries = missing_attempts = 0
    queries, shares, errors, firsts = len(task.solutions or task.queries), [], [], []
    for index in range(queries):
        both = (*(attempts[index] if index < len(attempts) else ()), None, None)[:2]
        first, second = (verdict(index, y) for y in both)
        firsts.append(first)
        top1 += bool(first.right)
        top2 += bool(first.right or second.right)
        if first.right or first.share is not None:
            shares.append(1.0 if first.share is None else first.share)
        if first.error is not None and math.isfinite(first.error):
            errors.append(first.error)
        missing = sum(y is None for y in both)
        missing_queries += missing == 2
        missing_attempts += missing == 1
    return TaskScore(
        task.id,
        queries,
        top1=top1 / queries,
        top2=top2 / queries,
        shape_accuracy=len(shares) / queries,
        cell_accuracy=sum(shares) / queries,
        missing_queries=missing_queries,
        missing_attempts=missing_attempts,
        extra_queries=max(0, len(attempts) - queries),
        mean_error=fmean(errors) if len(errors) == queries else None,
        cost=_mean([each.cost for each in firsts if each.cost is not None]),
        gap=_mean([each.gap for each in firsts if each.gap is not None]),
    )


def _mean(values: list[float]) -> float | None:
    return fmean(values) if values else None
