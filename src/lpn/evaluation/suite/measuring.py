"""Tuning and testing strategies on one problem."""

import functools
import importlib.metadata
import warnings
from collections.abc import Callable, Hashable
from statistics import fmean

import jax
import msgspec
import numpy as np

from lpn._support.devices import backend, describe_hardware, describe_processor
from lpn._support.errors import InputError
from lpn.evaluation.hyperparameters import every_option, tunable_options, with_values
from lpn.evaluation.suite.entrants import Entrant
from lpn.evaluation.suite.problem import VERSION, SuiteProblem
from lpn.evaluation.suite.records import Environment, ProblemFacts, Record
from lpn.evaluation.suite.searching import Programs, Searched, Split, structure_of
from lpn.evaluation.tuner import Merit, Options, Trial, best_trial, run_trials
from lpn.search import Strategy
from lpn.search.registry import get_strategy
from lpn.training.setup import source_commit

_TUNING_SEED = 0
_COSTING_TASKS = 4


class PreparedProblem:
    """A problem's tasks as arrays, and the results of no search, which all strategies share."""

    def __init__(self, problem: SuiteProblem) -> None:
        self.problem = problem
        self.tuning = Split(problem, problem.tuning_tasks)
        self.test = Split(problem, problem.test_tasks)
        self.costing = Split(problem, problem.tuning_tasks[:_COSTING_TASKS])
        self._starts: dict[tuple[Split, int], Searched] = {}
        self._start_programs: Programs = {}
        # Strategies of one class share what was compiled. Only the last is kept, to save memory.
        self.programs_of: Callable[[type], Programs] = functools.lru_cache(1)(lambda _: {})

    def start(self, split: Split, seed: int) -> Searched:
        """The result of no search."""
        if (split, seed) not in self._starts:
            strategy = get_strategy("mutation")  # It takes no step, and suits any decoder.
            self._starts[split, seed] = split.search(strategy, 0, seed, self._start_programs)
        return self._starts[split, seed]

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


class StrategyRun:
    """One strategy on one problem. It is tuned once, and then tested with any seed."""

    def __init__(self, prepared: PreparedProblem, entrant: Entrant) -> None:
        self.prepared, self.entrant, self.problem = prepared, entrant, prepared.problem
        self._programs = prepared.programs_of(type(entrant.strategy))
        self._costs: dict[Hashable, float] = {}

    def record(self, seed: int) -> Record:
        strategy, test = self.entrant.strategy, self.prepared.test
        start = self.prepared.start(test, seed)
        trials, not_run = [], None
        try:
            with warnings.catch_warnings():
                # The suite runs every strategy, whether or not it suits the problem.
                warnings.filterwarnings("ignore", "draws from the prior rarely")
                tuned = untuned = self._at_each_budget(test, strategy, seed)
                trials = self._trials
                if trials and best_trial(trials) is not trials[0]:
                    strategy = with_values(strategy, best_trial(trials).options)
                    tuned = self._at_each_budget(test, strategy, seed)
        except InputError as error:
            tuned, untuned, not_run = [], [], str(error)
        return Record(
            problem=self.prepared.facts,
            strategy=self.entrant.key.name,
            code=self.entrant.key.digest,
            seed=seed,
            options=every_option(strategy),
            trials=trials,
            measured=[search.measured for search in (start, *tuned)],
            untuned=[search.measured for search in (start, *untuned)],
            curves=[start, *tuned][-1].curves,
            not_run=not_run,
            environment=_environment(),
        )

    @functools.cached_property
    def _trials(self) -> list[Trial]:
        def measure(options: Options) -> Merit:
            varied = with_values(self.entrant.strategy, options)
            found = self._at_each_budget(self.prepared.tuning, varied, _TUNING_SEED)
            scores = np.array([each.measured.score for each in found], float)
            return Merit(fmean(fmean(e.measured.accuracy) for e in found), float(scores.mean()))

        options = tunable_options(self.entrant.strategy) if self.entrant.tuned else {}
        return run_trials([options], measure) if options else []

    def _at_each_budget(self, split: Split, strategy: Strategy, seed: int) -> list[Searched]:
        """A budget that it refuses counts as no search. Raises if it refuses them all."""
        cost = self._evaluation_cost(strategy)
        searches = []
        for budget in self.problem.budgets:
            try:
                found = split.search(strategy, round(budget / cost), seed, self._programs)
                refused = None
            except InputError as error:
                found, refused = self.prepared.start(split, seed), str(error)
            measured = msgspec.structs.replace(found.measured, budget=budget, refused=refused)
            searches.append(found._replace(measured=measured))
        if all(each.measured.refused for each in searches):
            raise InputError(searches[-1].measured.refused)
        return searches

    def _evaluation_cost(self, strategy: Strategy) -> float:
        """What one of its evaluations costs, from a search at the smallest budget that it takes."""
        if self.problem.gradient_cost is None:
            return 1.0
        key = structure_of(strategy)
        if key in self._costs:
            return self._costs[key]
        for budget in self.problem.budgets:
            try:
                found = self.prepared.costing.search(strategy, budget, _TUNING_SEED, self._programs)
            except InputError:
                continue
            cost, evaluations = found.measured.cost, fmean(found.measured.evaluations)
            self._costs[key] = max((cost or 1) / (evaluations or 1), 1.0)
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
