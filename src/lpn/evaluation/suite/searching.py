"""One search for each task of a problem, with nothing of the model's own around it."""

import math
import time
from collections.abc import Hashable, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

import equinox as eqx
import jax

from lpn._support.errors import InputError
from lpn._support.flops import largest_array
from lpn.core.encoder import latent_shapes
from lpn.core.tasks import Answer, Task
from lpn.evaluation.evaluate import scored
from lpn.evaluation.suite.problem import SuiteProblem
from lpn.evaluation.suite.records import LossCurve, Measured
from lpn.evaluation.suite.targets import loss_curve
from lpn.search import Budget, Layout, Strategy
from lpn.solving.chunks import Chunker
from lpn.solving.compiled import search_task
from lpn.solving.cost import SearchCost
from lpn.solving.rounds import first_reading
from lpn.solving.runner import Runner
from lpn.solving.voting import vote

_LARGE_LATENT = 2000
_MOST_BYTES = 2**30

Programs = dict[Hashable, Chunker]  # What has been compiled for one problem.


class Searched(NamedTuple):
    measured: Measured
    curves: list[LossCurve]


class Split:
    """A problem's tuning or test tasks, as arrays."""

    def __init__(self, problem: SuiteProblem, tasks: Sequence[Task]) -> None:
        self.problem, self.tasks, self.domain = problem, tasks, problem.model.domain
        self.readings, self.cost = [], SearchCost(problem.model)
        for task in tasks:
            try:
                self.readings.append(first_reading(task, self.domain))
            except ValueError as error:
                raise InputError(f"{problem.name}: task {task.id}: {error}") from None

    @property
    def latent_size(self) -> int:
        first = self.readings[0]
        pair = jax.tree.map(lambda leaf: leaf[0], (first.inputs, first.outputs))
        return Layout.of(latent_shapes(self.problem.model.encoder, *pair)).size

    def require_memory(self, runner: Runner) -> None:
        """Refuses, from shapes alone, a search such as one with a covariance of gigabytes."""
        if self.latent_size < _LARGE_LATENT:
            return
        task = runner.search_input(self.readings[0], None)
        if (size := largest_array(partial(search_task, runner.search), task)) > _MOST_BYTES:
            raise InputError(f"it needs an array of {size / 2**30:.0f} GiB for each task")

    def search(
        self, strategy: Strategy, evaluations: int, seed: int, programs: Programs
    ) -> Searched:
        problem, allowed = self.problem, Budget(evaluations, jax.random.key(seed))
        runner = Runner(problem.model, strategy, allowed, problem.init, problem.budgets[-1])
        key = structure_of(strategy), runner.search.evaluations
        if key not in programs:
            self.require_memory(runner)
            programs[key] = Chunker(problem.model, serial=True)
        runner.chunker = programs[key]
        began, compiled = time.perf_counter(), runner.compile_seconds
        outcomes = dict(runner.run(self.readings, [None] * len(self.readings)))
        seconds, compiling = time.perf_counter() - began, runner.compile_seconds - compiled
        answers = [vote([outcomes[place]], task.id) for place, task in enumerate(self.tasks)]
        found = scored(self.tasks, answers, self.domain, seconds, compiling)
        measured = Measured(
            budget=evaluations,
            accuracy=[row.top1 for row in found.rows],
            error=[_rounded(row.mean_error if row.gap is None else row.gap) for row in found.rows],
            score=[_rounded(row.score) for row in found.rows],
            evaluations=[row.evaluations for row in found.rows],
            flops=list(map(self.cost.of_reading, self.readings, answers)),
            seconds=float(f"{found.seconds / len(answers):.4g}"),
            derivatives=fmean(map(_derivatives, answers)),
            cost=round(fmean(_cost(answer, problem.gradient_cost) for answer in answers), 3),
        )
        traces = (answer.trace[: answer.evaluations + 1] for answer in answers)
        return Searched(measured, [loss_curve(problem.best_score - trace) for trace in traces])


def structure_of(strategy: Strategy) -> Hashable:
    """What its compiled program depends on, which leaves out its hyperparameters."""
    leaves, structure = jax.tree.flatten(eqx.filter(strategy, eqx.is_array, inverse=True))
    return structure, *leaves


def _derivatives(answer: Answer) -> int:
    """In gradients. A product with the Hessian is a derivative of one."""
    return answer.gradients + answer.jacobian_products + 2 * answer.hessian_products


def _cost(answer: Answer, gradient_cost: float | None) -> float:
    """The start is free, with its gradient."""
    if gradient_cost is None:
        return float(answer.evaluations)
    passes = answer.evaluations + max(answer.revisits - 1, 0)
    return passes + gradient_cost * max(_derivatives(answer) - 1, 0)


def _rounded(value: float | None) -> float | None:
    """To five digits, which keeps records small."""
    return float(f"{value:.5g}") if value is not None and math.isfinite(value) else None
