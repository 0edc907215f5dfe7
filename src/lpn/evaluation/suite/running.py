"""`lpn.run_suite`."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from lpn._support.errors import InputError, whole, wrong_type
from lpn._support.files import require_path
from lpn._support.resuming import Work
from lpn.core.checks import require_distinct
from lpn.evaluation.suite.catalogue import problem_names, reference_strategies, suite_problem
from lpn.evaluation.suite.measuring import PreparedProblem, Recorder
from lpn.evaluation.suite.problem import SuiteProblem
from lpn.evaluation.suite.record_files import add_record, reference_records
from lpn.evaluation.suite.records import Identity, Key, Record
from lpn.evaluation.suite.results import SuiteResults
from lpn.evaluation.suite.reuse import merged, separate_versions
from lpn.evaluation.suite.strategies import LabelledStrategy, Strategies, labelled_strategies

SEEDS = 3


class _Job(NamedTuple):
    problem: SuiteProblem
    given: LabelledStrategy
    makers: tuple[object, ...]


def run_suite(
    strategies: Strategies = (),
    problems: Sequence[str | SuiteProblem] | None = None,
    *,
    folder: str | Path | None = None,
    seeds: int = SEEDS,
    merge: Sequence[str | Path] = (),
    reference: bool = True,
    resume: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> SuiteResults:
    """Tunes and tests each strategy on each problem, unless lpn's same code has done so.

    Args:
        strategies: texts as for `lpn.get_strategy`, or Strategies by label. Each is tested with
            its options as given, and again after tuning; "untuned(auto)" skips the tuning.
        problems: SuiteProblems or their names; by default, all but the optional ones.
        folder: where each result is added as soon as it is known, and is found again.
        seeds: how many, from 0. Each repeats the test, for the built-in strategies too: their
            first three come with lpn.
        merge: other folders, whose results are added.
        reference: whether the built-in strategies take part, with the results that come with lpn.
            They are run on any problem that those do not cover.
        resume: reuse the results that code of your own took part in. Otherwise they are run again.
        on_progress: called with how many runs are done and how many there are, from 0.
    """
    labelled = labelled_strategies(strategies)
    seeds = whole("seeds", seeds, least=1)
    chosen = _problems(problem_names() if problems is None else problems)
    folder = None if folder is None else require_path(folder, "folder")
    if not isinstance(merge, list | tuple):
        raise wrong_type("merge", "a list of folders", merge)
    stored = merged(folder, [require_path(other, "merge") for other in merge])

    jobs: dict[tuple[Key, Key], _Job] = {}  # By the keys of their problem and strategy.
    for problem in chosen:
        for given in labelled + (reference_strategies(problem) if reference else []):
            makers = problem.model, problem.model.domain, given.strategy
            jobs[_key(problem), given.key] = _Job(problem, given, makers)
    shipped = _reference(stored, chosen) if reference else []
    covered = {record.identity for record in shipped}
    asked = [Identity(*keys, seed) for keys in jobs for seed in range(seeds)]
    asked = [run for run in asked if run not in covered]
    found = [record.identity for record in stored if record.identity[:2] in jobs]
    work = Work({run: jobs[run[:2]].makers for run in asked + found})
    saved = [(record.identity, record.provenance, record) for record in stored if record.provenance]
    reused = work.reuse(saved, folder or "the suite", resume=resume)

    current = [*reused.values(), *shipped]
    others = [record for record in stored if reused.get(record.identity) is not record]
    if not (resume or merge):  # A model of the user's may no longer be the one that these were of.
        own = {problem for (problem, _), job in jobs.items() if job.problem._users_modules}
        others = [record for record in others if record.problem.key not in own]
    missing = [(jobs[run[:2]], run.seed) for run in asked if run not in reused]
    if on_progress and missing:
        on_progress(0, len(missing))
    for count, record in enumerate(_run(missing), 1):
        record = msgspec.structs.replace(record, provenance=work.provenance(record.identity))
        current.append(record)
        if folder:
            add_record(folder, record)
        if on_progress:
            on_progress(count, len(missing))
    shown = separate_versions(current, others)
    return SuiteResults(tuple(shown), _ranked(list(map(_key, chosen)), shown))


def _run(missing: list[tuple[_Job, int]]) -> Iterator[Record]:
    """Runs that follow each other share their problem's arrays, and their strategy's tuning."""
    prepared = recorder = None
    for job, seed in missing:
        if prepared is None or prepared.problem is not job.problem:
            prepared = PreparedProblem(job.problem)
        if recorder is None or recorder.prepared is not prepared or recorder.given is not job.given:
            recorder = Recorder(prepared, job.given)
        yield recorder.record(seed)


def _key(problem: SuiteProblem) -> Key:
    return Key(problem.name, problem.digest)


def _ranked(keys: list[Key], records: list[Record]) -> tuple[Key, ...]:
    """These problems or, if none has results and nothing was run, those that do."""
    present = dict.fromkeys(record.problem.key for record in records)
    if present.keys() >= set(keys):
        return tuple(keys)
    if present and present.keys().isdisjoint(keys):
        return tuple(present)
    raise InputError("without the reference results, there must be a strategy to run")


def _reference(records: list[Record], problems: list[SuiteProblem]) -> list[Record]:
    """The results that come with lpn. They count as current, since its tests check them."""
    keys = {*map(_key, problems), *(record.problem.key for record in records)}
    shipped = [record for key in sorted(keys) for record in reference_records(key)]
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
