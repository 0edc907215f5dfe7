"""One search for each task of a problem, with nothing of the model's own around it."""

import math
import time
from collections.abc import Hashable, Sequence
from dataclasses import fields
from functools import partial

import equinox as eqx
import jax

from lpn._support.errors import InputError
from lpn._support.flops import largest_array
from lpn.core.encoder import latent_shapes
from lpn.core.tasks import Task
from lpn.evaluation.evaluate import Evaluation, columns_of, scored
from lpn.evaluation.runs import Run
from lpn.evaluation.suite.problem import SuiteProblem
from lpn.search import Budget, Counts, Layout, Strategy
from lpn.search.registry import get_strategy
from lpn.solving.chunks import Chunker
from lpn.solving.compiled import search_task
from lpn.solving.cost import SearchCost
from lpn.solving.rounds import first_reading
from lpn.solving.runner import Runner
from lpn.solving.voting import vote

_LARGE_LATENT = 2000
_MOST_BYTES = 2**30
_STORED = "top1", "top2", "flops", *(field.name for field in fields(Counts))

Programs = dict[Hashable, Chunker]  # What has been compiled for one problem.


class Split:
    """A problem's tuning or test tasks, as arrays."""

    def __init__(self, problem: SuiteProblem, tasks: Sequence[Task]) -> None:
        self.problem, self.tasks, self.domain = problem, tasks, problem.model.domain
        self.readings, self.cost = [], SearchCost(problem.model)
        self._starts: dict[int, Evaluation] = {}
        self._start_programs: Programs = {}
        for task in tasks:
            try:
                self.readings.append(first_reading(task, self.domain))
            except ValueError as error:
                raise InputError(f"{problem.name}: task {task.id}: {error}") from None

    def start(self, seed: int) -> Evaluation:
        """The result of no search."""
        if seed not in self._starts:
            strategy = get_strategy("mutation")  # It takes no step, and suits any decoder.
            self._starts[seed] = self.search(strategy, 0, seed, self._start_programs)
        return self._starts[seed]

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
    ) -> Evaluation:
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
        return scored(self.tasks, answers, self.domain, seconds, compiling)

    def as_run(self, found: Evaluation, label: str, budget: int, seed: int) -> Run:
        """It adds the `query_error` or else the gap, all `derivatives`, and the budget `spent`."""
        rows, price = found.rows, self.problem.gradient_cost
        flops = map(self.cost.of_reading, self.readings, found.answers)
        every = columns_of(rows, {row.task_id: n for row, n in zip(rows, flops, strict=True)})
        errors = (row.mean_error if row.gap is None else row.gap for row in rows)
        columns = {name: every[name] for name in _STORED} | {
            "score": [_rounded(row.score) for row in rows],
            "query_error": list(map(_rounded, errors)),
            "derivatives": [_derivatives(row.counts) for row in rows],
            "spent": [round(_spent(row.counts, price), 3) for row in rows],
        }
        seconds = float(f"{found.seconds / len(rows):.4g}")
        return Run(strategy=label, budget=budget, seed=seed, columns=columns, seconds=seconds)


def structure_of(strategy: Strategy) -> Hashable:
    """What its compiled program depends on, which leaves out its hyperparameters."""
    leaves, structure = jax.tree.flatten(eqx.filter(strategy, eqx.is_array, inverse=True))
    return structure, *leaves


def _derivatives(counts: Counts[int]) -> int:
    """In gradients. A product with the Hessian is a derivative of one."""
    return counts.gradients + counts.jacobian_products + 2 * counts.hessian_products


def _spent(counts: Counts[int], gradient_cost: float | None) -> float:
    """The start is free, with its gradient."""
    if gradient_cost is None:
        return float(counts.evaluations)
    passes = counts.evaluations + max(counts.revisits - 1, 0)
    return float(passes + gradient_cost * max(_derivatives(counts) - 1, 0))


def _rounded(value: float | None) -> float | None:
    """To five digits, which keeps records small."""
    return float(f"{value:.5g}") if value is not None and math.isfinite(value) else None
