"""`lpn.run_suite`."""

import functools
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from lpn._support.errors import InputError, whole, wrong_type
from lpn._support.files import require_path
from lpn._support.provenance import Provenance
from lpn.core.checks import require_distinct
from lpn.evaluation.suite.catalogue import problem_names, reference_entrants, suite_problem
from lpn.evaluation.suite.contest import Contest, Entry
from lpn.evaluation.suite.entrants import Strategies, entrants_of
from lpn.evaluation.suite.problem import VERSION, SuiteProblem
from lpn.evaluation.suite.records import REFERENCE, Identity, Key, Record, read_records
from lpn.evaluation.suite.results import SuiteResults
from lpn.evaluation.suite.reuse import merged, told_apart

SEEDS = 3


def run_suite(
    strategies: Strategies = (),
    problems: Sequence[str | SuiteProblem] | None = None,
    *,
    folder: str | Path | None = None,
    seeds: int = SEEDS,
    merge: Sequence[str | Path] = (),
    reference: bool = True,
    on_progress: Callable[[int, int], None] | None = None,
) -> SuiteResults:
    """Tunes and tests each strategy on each problem, unless the same code has done so.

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
        on_progress: called with how many runs are done and how many there are, from 0.
    """
    entrants, seeds = entrants_of(strategies), whole("seeds", seeds, least=1)
    chosen = _problems(problem_names() if problems is None else problems)
    folder = None if folder is None else require_path(folder, "folder")
    if not isinstance(merge, list | tuple):
        raise wrong_type("merge", "a list of folders", merge)
    stored = merged(folder, [require_path(other, "merge") for other in merge])
    by_key = {Key(problem.name, problem.digest): problem for problem in chosen}
    entered = {
        (key, entrant.key): entrant
        for key, problem in by_key.items()
        for entrant in entrants + (reference_entrants(problem) if reference else [])
    }
    code = {
        (key, name): Provenance.of(by_key[key].model, by_key[key].model.domain, entrant)
        for (key, name), entrant in entered.items()
    }
    records, others = [], []
    for record in stored:
        present, past = code.get((record.problem.key, record.strategy_key)), record.provenance
        (records if present and past and not past.changes(present) else others).append(record)
    if reference:
        records += _reference(stored, chosen)
    done = {record.identity for record in records}
    wanted = (Identity(*pair, seed) for pair in entered for seed in range(seeds))
    missing = [identity for identity in wanted if identity not in done]
    contest = functools.lru_cache(1)(lambda key: Contest(by_key[key]))
    entry = functools.lru_cache(1)(lambda pair: Entry(contest(pair[0]), entered[pair]))
    for count, (problem, strategy, seed) in enumerate(missing):
        if on_progress:
            on_progress(count, len(missing))
        records.append(entry((problem, strategy)).record(seed, code[problem, strategy]))
        if folder:
            records[-1].add_to(folder)
    if on_progress and missing:
        on_progress(len(missing), len(missing))
    shown = told_apart(records, others)
    return SuiteResults(tuple(shown), _ranked(list(by_key), shown))


def _ranked(keys: list[Key], records: list[Record]) -> tuple[Key, ...]:
    """These problems or, where all results are of an earlier suite, their namesakes there."""
    if {record.problem.key for record in records}.issuperset(keys):
        return tuple(keys)
    earlier = {
        r.problem.name: r.problem.key for r in records if r.environment.suite_version < VERSION
    }
    if not all(key.name in earlier for key in keys):
        raise InputError("without the reference results, there must be a strategy to run")
    return tuple(earlier[key.name] for key in keys)


def _reference(records: list[Record], problems: list[SuiteProblem]) -> list[Record]:
    """The results that come with lpn, which its tests hold to its code."""
    known = {(each.name, each.digest) for each in problems} | {r.problem.key for r in records}
    shipped = [record for key in sorted(known) for record in read_records(REFERENCE, Key(*key))]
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
