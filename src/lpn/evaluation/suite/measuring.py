"""Tuning and testing strategies on one problem."""

import functools
import importlib.metadata
import warnings
from collections.abc import Callable, Hashable
from statistics import fmean

import jax
import msgspec

from lpn._support.devices import backend, describe_hardware, describe_processor
from lpn._support.errors import InputError
from lpn.evaluation.evaluate import Evaluation
from lpn.evaluation.hyperparameters import every_option, tunable_options, with_values
from lpn.evaluation.runs import Run, stacked_column
from lpn.evaluation.suite.problem import VERSION, SuiteProblem
from lpn.evaluation.suite.records import Environment, ProblemFacts, Record
from lpn.evaluation.suite.searching import Programs, Split, structure_of
from lpn.evaluation.suite.strategies import LabelledStrategy
from lpn.evaluation.suite.targets import loss_curve
from lpn.evaluation.tuner import Options, Trial, best_trial, run_trials
from lpn.search import Strategy
from lpn.training.setup import source_commit

_TUNING_SEED = 0
_COSTING_TASKS = 4


class PreparedProblem:
    """A problem's tasks as arrays, which all strategies share."""

    def __init__(self, problem: SuiteProblem) -> None:
        self.problem = problem
        self.tuning = Split(problem, problem.tuning_tasks)
        self.test = Split(problem, problem.test_tasks)
        self.costing = Split(problem, problem.tuning_tasks[:_COSTING_TASKS])
        # Strategies of one class share what was compiled. Only the last is kept, to save memory.
        self.programs_of: Callable[[type], Programs] = functools.lru_cache(1)(lambda _: {})

    @functools.cached_property
    def facts(self) -> ProblemFacts:
        problem = self.problem
        return ProblemFacts(
            name=problem.name,
            digest=problem.digest,
            number=problem.number,
            description=problem.description,
            model=problem.model_name,
            weights_digest=problem.weights_digest,
            latent_size=self.test.latent_size,
            init=problem.init,
            budgets=list(problem.budgets),
            tuning_tasks=len(problem.tuning_tasks),
            test_tasks=[task.id for task in problem.test_tasks],
            gradient_cost=problem.gradient_cost,
            has_gradient=problem.model.decoder.has_gradient,
            held_out=problem.held_out,
        )


class Recorder:
    """Of one strategy on one problem. It tunes once, and then tests with any seed."""

    def __init__(self, prepared: PreparedProblem, given: LabelledStrategy) -> None:
        self.prepared, self.given, self.problem = prepared, given, prepared.problem
        self._programs = prepared.programs_of(type(given.strategy))
        self._costs: dict[Hashable, float] = {}

    def record(self, seed: int) -> Record:
        strategy, test, trials = self.given.strategy, self.prepared.test, []
        start = test.start(seed)
        try:
            with warnings.catch_warnings():
                # The suite runs every strategy, whether or not it suits the problem.
                warnings.filterwarnings("ignore", "draws from the prior rarely")
                untuned, last = self._at_each_budget(test, strategy, seed)
                tuned, trials = untuned, self._trials
                if trials and best_trial(trials) is not trials[0]:
                    strategy = with_values(strategy, best_trial(trials).options)
                    tuned, last = self._at_each_budget(test, strategy, seed)
        except InputError as error:
            refused = [self._refused(test, each, seed, error) for each in self.problem.budgets]
            tuned, untuned, last = refused, refused, start
        traces = (answer.trace[: answer.evaluations + 1] for answer in last.answers)
        return Record(
            problem=self.prepared.facts,
            strategy=self.given.key.name,
            code=self.given.key.digest,
            seed=seed,
            options=every_option(strategy),
            trials=trials,
            start=test.as_run(start, self.given.key.name, 0, seed),
            tuned=tuned,
            untuned=untuned,
            curves=[loss_curve(self.problem.best_score - trace) for trace in traces],
            environment=_environment(),
        )

    @functools.cached_property
    def _trials(self) -> list[Trial]:
        def measure(options: Options) -> tuple[float, float]:
            varied = with_values(self.given.strategy, options)
            runs, _ = self._at_each_budget(self.prepared.tuning, varied, _TUNING_SEED)
            accuracy = fmean(fmean(run.top1) for run in runs)
            return accuracy, float(stacked_column(runs, "score").mean())

        options = tunable_options(self.given.strategy) if self.given.tuned else {}
        return run_trials(options, measure) if options else []

    def _at_each_budget(
        self, split: Split, strategy: Strategy, seed: int
    ) -> tuple[list[Run], Evaluation]:
        """Its Runs, and the answers at the largest budget. Raises if it refuses every budget."""
        cost, runs, found = self._evaluation_cost(strategy), [], None
        for budget in self.problem.budgets:
            try:
                found = split.search(strategy, round(budget / cost), seed, self._programs)
                runs.append(split.as_run(found, self.given.key.name, budget, seed))
            except InputError as error:
                found = None
                runs.append(self._refused(split, budget, seed, error))
        if all(run.not_run for run in runs):
            raise InputError(runs[-1].not_run[split.tasks[0].id])
        return runs, found or split.start(seed)

    def _refused(self, split: Split, budget: int, seed: int, error: InputError) -> Run:
        """It counts as no search."""
        run = split.as_run(split.start(seed), self.given.key.name, budget, seed)
        return msgspec.structs.replace(run, not_run={task.id: str(error) for task in split.tasks})

    def _evaluation_cost(self, strategy: Strategy) -> float:
        """What one of its evaluations costs, from a search at the smallest budget that it takes."""
        if self.problem.gradient_cost is None:
            return 1.0
        key = structure_of(strategy)
        if key in self._costs:
            return self._costs[key]
        costing = self.prepared.costing
        for budget in self.problem.budgets:
            try:
                found = costing.search(strategy, budget, _TUNING_SEED, self._programs)
            except InputError:
                continue
            run = costing.as_run(found, self.given.key.name, budget, _TUNING_SEED)
            self._costs[key] = max(round(run.mean("spent") or 1, 3) / (run.evaluations or 1), 1.0)
            return self._costs[key]
        return 1.0


@functools.cache
def _environment() -> Environment:
    processor = f", {describe_processor()}" if backend() == "cpu" else ""
    return Environment(
        suite_version=VERSION,
        lpn_version=importlib.metadata.version("lpn"),
        commit=source_commit(),
        jax_version=jax.__version__,
        hardware=describe_hardware() + processor,
    )
