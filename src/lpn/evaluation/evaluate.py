"""`lpn.evaluate`: solves tasks and scores them. Every other measurement reads its rows."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lpn._support.errors import InputError
from lpn._support.journal import Journal
from lpn.core.checks import require_distinct, require_list
from lpn.core.domain import Domain
from lpn.core.model import Model
from lpn.core.tasks import Answer, Task
from lpn.evaluation.runs import Column
from lpn.evaluation.scores import Scores, TaskScore, score_answer
from lpn.search.state import Counts, counts_of
from lpn.search.strategy import Strategy
from lpn.solving.solve import Solver, starts_at_encoder, with_defaults


@dataclass(frozen=True, kw_only=True)
class TaskRecord(TaskScore):
    """A TaskScore, with what the search found and spent. It is the row of every measurement.

    Attributes:
        score: that of the latent found; None if the task was not run.
        initial_score: that of the starting latent.
        counts: the evaluations, gradients and other things that were spent, as in a Result.
    """

    score: float | None
    initial_score: float | None
    counts: Counts[int]

    @property
    def evaluations(self) -> int:
        """How many were spent."""
        return self.counts.evaluations

    @property
    def gradients(self) -> int:
        """How many were taken."""
        return self.counts.gradients

    def to_json(self) -> dict[str, Any]:
        """The row as a flat dict, with an entry for each of its `counts`."""
        row = super().to_json()
        return row | counts_of(row.pop("counts"))


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Scores):
    """What `lpn.evaluate` measured. It has all the measures of Scores.

    Attributes:
        rows: a record for each task that has solutions, or a cost.
        answers: one for each task, in order.
        seconds: for all tasks together, without compiling.
        compile_seconds: what compiling took.
    """

    rows: tuple[TaskRecord, ...]
    answers: tuple[Answer, ...]
    seconds: float
    compile_seconds: float

    @property
    def mean_score(self) -> float:
        """That of the latents found, over the tasks that were run; NaN if none was."""
        scores = [answer.score for answer in self.answers if answer.score is not None]
        return float(np.mean(scores)) if scores else math.nan

    @property
    def not_run(self) -> dict[str, str]:
        """The tasks that could not be run: the reasons, by task id."""
        return {answer.task_id: answer.error for answer in self.answers if answer.error}


def evaluate(
    model: Model,
    tasks: Sequence[Task],
    strategy: Strategy | None = None,
    budget: int | None = None,
    *,
    init: str = "encoder",
    seed: int = 0,
    views: int | None = None,
    journal: str | Path | None = None,
    resume: bool = False,
) -> Evaluation:
    """Solves the tasks as `lpn.solve` does, and compares each answer with its solutions.

    Args:
        model: as from `lpn.load`.
        tasks: of its domain. One that cannot be run counts as wrong.
        strategy: by default `model.strategy("auto")`.
        budget: evaluations for each view of each task; by default as in `lpn.solve`.
        init: where the searches start, "encoder" or "prior".
        seed: of the starts and the searches.
        views: how many variants of each task to search and vote over, likewise.
        journal: a file to save each answer in, and to take finished answers from.
        resume: also take those that code of your own took part in, which are otherwise redone.
    """
    strategy, evaluations, views = with_defaults(
        model, strategy, budget, views, from_encoder=starts_at_encoder(init)
    )
    require_list("tasks", tasks, Task)
    require_distinct("tasks", (task.id for task in tasks))
    solver = Solver(model, strategy, evaluations, init, seed, views)
    return evaluate_with(solver, tasks, Journal(journal, resume=resume))


def evaluate_with(
    solver: Solver, tasks: Sequence[Task], journal: Journal | None = None
) -> Evaluation:
    """`evaluate`, with a solver that may have compiled its programs already."""
    began, compiled = time.perf_counter(), solver.runner.compile_seconds
    answers = solver.solve(tasks, journal)
    compiling = solver.runner.compile_seconds - compiled
    return scored(tasks, answers, solver.domain, time.perf_counter() - began, compiling)


def scored(
    tasks: Sequence[Task],
    answers: Sequence[Answer],
    domain: Domain,
    wall_seconds: float,
    compile_seconds: float,
) -> Evaluation:
    rows = (
        TaskRecord(
            **vars(row),
            score=answer.score,
            initial_score=answer.initial_score,
            counts=answer.counts,
        )
        for task, answer in zip(tasks, answers, strict=True)
        if (row := score_answer(task, answer, domain))
    )
    return Evaluation(
        rows=tuple(rows),
        answers=tuple(answers),
        seconds=wall_seconds - compile_seconds,
        compile_seconds=compile_seconds,
    )


def columns_of(rows: Sequence[TaskRecord], flops: Mapping[str, int]) -> dict[str, Column]:
    """For a Run, given each task's `flops` by its id. A task that was not run has no counts."""
    plain = []
    for row in rows:
        numbers = row.to_json() | {"flops": flops[row.task_id]}
        del numbers["task_id"], numbers["error"]
        if row.error:
            numbers |= dict.fromkeys([*counts_of(row.counts), "flops"])
        plain.append(numbers)
    return {name: [numbers[name] for numbers in plain] for name in plain[0]}


def require_solved_tasks(job: str, tasks: Sequence[Task], domain: Domain) -> None:
    require_list("tasks", tasks, Task)
    require_distinct("tasks", (task.id for task in tasks))
    if not tasks:
        raise InputError(f"{job} needs at least one task")
    unsolved = [task.id for task in tasks if task.solutions is None]
    if unsolved and domain.needs_solutions:
        raise InputError(f"{job} needs solutions, and task {unsolved[0]} has none")


def require_any_run(evaluation: Evaluation) -> Evaluation:
    if len(evaluation.not_run) == len(evaluation.answers):
        first = evaluation.answers[0]
        raise InputError(f"no task could be run; for {first.task_id}, {first.error}")
    return evaluation
