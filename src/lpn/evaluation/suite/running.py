"""`lpn.run_suite`."""

import functools
import importlib.metadata
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import numpy as np

from lpn._support.devices import backend, describe_hardware, describe_processor
from lpn._support.errors import InputError, whole, wrong_type
from lpn._support.files import require_path
from lpn._support.provenance import Provenance
from lpn.core.checks import require_distinct
from lpn.evaluation.hyperparameters import every_option, tunable_options, with_values
from lpn.evaluation.suite.catalogue import (
    VERSION,
    problem_names,
    reference_strategies,
    suite_problem,
)
from lpn.evaluation.suite.entrants import Entrant, Strategies, entrants_of
from lpn.evaluation.suite.problem import SuiteProblem
from lpn.evaluation.suite.records import (
    REFERENCE,
    Environment,
    Identity,
    Key,
    ProblemFacts,
    Record,
    read_records,
)
from lpn.evaluation.suite.results import SuiteResults
from lpn.evaluation.suite.reuse import merged, told_apart
from lpn.evaluation.suite.searching import Searched, Split
from lpn.evaluation.tuner import Merit, Options, best_trial, run_trials
from lpn.search.registry import get_strategy
from lpn.training.setup import source_commit


def run_suite(
    strategies: Strategies = (),
    problems: Sequence[str | SuiteProblem] | None = None,
    *,
    folder: str | Path | None = None,
    seeds: int = 1,
    merge: Sequence[str | Path] = (),
    reference: bool = True,
    on_progress: Callable[[int, int], None] | None = None,
) -> SuiteResults:
    """Tunes and tests each strategy on each problem, unless the same code has done so.

    Args:
        strategies: texts as for `lpn.get_strategy`, or Strategies by label. Their options are
            where tuning starts; "untuned(auto)" keeps them.
        problems: SuiteProblems or their names; by default, the whole suite.
        folder: where each result is added as soon as it is known, and is found again.
        seeds: how many, from 0. Each repeats both the tuning and the test, for the built-in
            strategies too: only their first seed comes with lpn.
        merge: other folders, whose results are added.
        reference: whether the built-in strategies take part, with the results that come with lpn.
            They are run on any problem that those do not cover.
        on_progress: called with how many runs are done and how many there are, from 0.
    """
    entrants, seeds = entrants_of(strategies), whole("seeds", seeds, least=1)
    chosen = _problems(problem_names() if problems is None else problems)
    folder = None if folder is None else require_path(folder, "folder")
    if not isinstance(merge, list | tuple):
        raise wrong_type("merge", "a list of folders", merge)
    stored = merged(folder, [require_path(other, "merge") for other in merge])
    by_key = {Key(problem.name, problem.digest): problem for problem in chosen}
    if reference:
        entrants += entrants_of(reference_strategies())
    code = {
        (key, entrant.key): Provenance.of(problem.model, problem.model.domain, entrant)
        for key, problem in by_key.items()
        for entrant in entrants
    }
    records, others = [], []
    for record in stored:
        present, past = code.get((record.problem.key, record.strategy_key)), record.provenance
        (records if present and past and not past.changes(present) else others).append(record)
    if reference:
        records += _reference(stored, chosen)
    done = {record.identity for record in records}
    missing = {
        identity: entrant
        for key in by_key
        for entrant in entrants
        for seed in range(seeds)
        if (identity := Identity(key, entrant.key, seed)) not in done
    }
    contest = functools.lru_cache(1)(_Contest)
    for count, (identity, entrant) in enumerate(missing.items()):
        if on_progress:
            on_progress(count, len(missing))
        provenance = code[identity.problem, identity.strategy]
        records.append(contest(by_key[identity.problem]).record(entrant, identity.seed, provenance))
        if folder:
            records[-1].add_to(folder)
    if on_progress and missing:
        on_progress(len(missing), len(missing))
    if not {record.problem.key for record in records + others}.issuperset(by_key):
        raise InputError("without the reference results, there must be a strategy to run")
    return SuiteResults(tuple(told_apart(records, others)), tuple(by_key))


def _reference(records: list[Record], problems: list[SuiteProblem]) -> list[Record]:
    """The results that come with lpn, which its tests hold to its code."""
    known = {(each.name, each.digest) for each in problems} | {r.problem.key for r in records}
    shipped = [record for record in read_records(REFERENCE) if record.problem.key in known]
    covered = {record.problem.digest for record in shipped}
    if changed := [each.name for each in problems if each.number and each.digest not in covered]:
        message = "differ from those of lpn's own results, so the built-in strategies are run again"
        warnings.warn(f"the tasks or settings of {', '.join(changed)} {message}", stacklevel=3)
    return shipped


def _problems(given: Sequence[str | SuiteProblem]) -> list[SuiteProblem]:
    if not isinstance(given, list | tuple) or not given:
        raise wrong_type("problems", "a list of names or SuiteProblems", given)
    problems = [each if isinstance(each, SuiteProblem) else suite_problem(each) for each in given]
    require_distinct("problems", (problem.name for problem in problems))
    return problems


class _Contest:
    """One problem, ready for any number of strategies."""

    def __init__(self, problem: SuiteProblem) -> None:
        self.problem = problem
        self.tuning = Split(problem, problem.tuning_tasks)
        self.test = Split(problem, problem.test_tasks)
        self._starts: dict[int, Searched] = {}

    def record(self, entrant: Entrant, seed: int, provenance: Provenance) -> Record:
        if seed not in self._starts:
            self._starts[seed] = self.test.search(get_strategy("gradient"), 0, seed, {})
        searches, strategy, programs = [self._starts[seed]], entrant.strategy, {}
        trials, not_run = [], None

        def measure(options: Options) -> Merit:
            varied = with_values(entrant.strategy, options)
            found = self.tuning.search(varied, self.problem.tuning_budget, seed, programs).measured
            scores = np.array(found.score, float)
            return Merit(float(np.mean(found.accuracy)), float(scores.mean()))

        try:
            with warnings.catch_warnings():
                # Advice against a strategy is what the results are for.
                warnings.filterwarnings("ignore", "draws from the prior rarely")
                self.test.require_room(strategy)
                if entrant.tuned and (options := tunable_options(strategy)):
                    trials = run_trials([options], measure)
                    strategy = with_values(strategy, best_trial(trials).options)
                budgets = self.problem.budgets
                searches += [self.test.search(strategy, each, seed, programs) for each in budgets]
        except InputError as error:
            not_run = str(error)
        return Record(
            problem=self._facts,
            strategy=entrant.key.name,
            code=entrant.key.digest,
            seed=seed,
            options=every_option(strategy),
            trials=trials,
            measured=[search.measured for search in searches],
            curves=searches[-1].curves,
            not_run=not_run,
            environment=_environment(),
            provenance=provenance.so_far(),
        )

    @functools.cached_property
    def _facts(self) -> ProblemFacts:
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
            tuning_budget=problem.tuning_budget,
            tuning_tasks=len(problem.tuning_tasks),
            test_tasks=[task.id for task in problem.test_tasks],
        )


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
