"""`lpn compare --suite`."""

import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lpn._support.expressions import split_commas
from lpn.cli import options
from lpn.cli.defaults import choices
from lpn.cli.outputs import LateFailures, claimed
from lpn.cli.progress import progress
from lpn.cli.terminal import plain, print_json, report, stderr, stdout
from lpn.evaluation.tables import TextTable

if TYPE_CHECKING:
    from lpn.evaluation.suite.problem import SuiteProblem
    from lpn.evaluation.suite.records import Key, Record
    from lpn.evaluation.suite.results import SuiteResults

DEFAULT_FOLDER = Path("suite-results")
_OWN_TASKS = 172  # About as many as a problem of the suite has.

Suite = Annotated[
    bool, typer.Option("--suite", help="Tune and test on the benchmark suite, and rank.")
]
Quick = Annotated[
    bool, typer.Option("--quick", help="Suite: only three cheap problems, and one seed.")
]
Problems = Annotated[
    list[str] | None,
    typer.Option(
        "--problems", "--problem", help="Suite: only these, as in 'lists,analytic(dimension=20)'."
    ),
]
Merge = Annotated[
    list[Path] | None,
    typer.Option(metavar="FOLDER", help="Suite: add the results in this folder. Repeatable."),
]
NoReference = Annotated[
    bool, typer.Option("--no-reference", help="Suite: leave out the results that come with lpn.")
]


def problem_texts(given: list[str] | None, *, quick: bool) -> list[str]:
    from lpn.evaluation.suite.catalogue import problem_names

    return split_commas(",".join(given or problem_names(quick=quick)))


def own_problem(
    name: str,
    sources: list[str] | None,
    init: str | None,
    budgets: list[int] | None,
    every: int,
    limit: int | None,
) -> "SuiteProblem":
    """Every fourth task is for tuning."""
    from lpn.core.checkpoint import load
    from lpn.evaluation.suite.problem import BUDGETS, SuiteProblem

    model = load(name)
    if sources:
        tasks = options.choose_tasks(sources, model, every, limit)
    else:
        tasks = choices.fresh_tasks(model, (limit or _OWN_TASKS) * every)[::every]
    return SuiteProblem(
        f"own:{Path(name).stem}",
        model,
        tuning_tasks=tasks[::4],
        test_tasks=[task for place, task in enumerate(tasks) if place % 4],
        init=init or choices.default_start(sources, model),
        budgets=BUDGETS if budgets is None else budgets,
        model_name=Path(name).name,
    )


def run_and_show(
    strategies: list[str],
    problems: "list[str | SuiteProblem]",
    folder: Path,
    *,
    seeds: int | None,
    merge: list[Path],
    reference: bool,
    resume: bool,
    as_json: bool,
) -> None:
    from lpn.evaluation.hyperparameters import tunable_options
    from lpn.evaluation.suite.running import SEEDS, run_suite
    from lpn.evaluation.suite.strategies import labelled_strategies
    from lpn.evaluation.suite.tracks import unranked_text

    labelled = labelled_strategies(strategies)
    for each in labelled:
        if each.key.digest and each.tuned and not tunable_options(each.strategy):
            message = f"{each.key.name} is not tuned: none of its options is a positive number"
            report(stderr, "warning", message)
    failures, began = LateFailures(), time.monotonic()
    advance = None  # The bar opens at the first call, which says how many runs there are.
    with claimed(folder=folder):
        with ExitStack() as bars:

            def on_progress(done: int, total: int) -> None:
                nonlocal advance
                if advance is None:
                    advance = bars.enter_context(progress("runs", total))
                else:
                    advance((time.monotonic() - began) * (total / done - 1))

            results = run_suite(
                strategies,
                problems,
                folder=folder,
                seeds=seeds or SEEDS,
                merge=merge,
                reference=reference,
                resume=resume,
                on_progress=on_progress,
            )
        with failures.held_back():
            results.save(folder)
    given = _records_by_label(results, {each.key for each in labelled})
    if as_json:
        print_json(results.to_json())
    else:
        stdout.print(_problems_table(results, [*given]))
        stdout.print("Without search, and then tuned, at each of the problem's budgets.\n")
        for track in results.tracks:
            stdout.print(plain(track.title), track.table(marked=given))
            if track.note:
                stdout.print(plain(track.note))
            stdout.print()
        stdout.print("Means over budgets, seeds and problems. In brackets: 95% intervals.")
        if results.unranked:
            stdout.print(plain(unranked_text(results.unranked)))
        if not failures:
            stdout.print(plain(f"Report: {folder / 'report.md'}"), soft_wrap=True)
    ran_nowhere = [_report_refusals(label, records) for label, records in given.items()]
    failures.raise_first()
    raise typer.Exit(int(any(ran_nowhere)))


def _records_by_label(results: "SuiteResults", keys: "set[Key]") -> "dict[str, list[Record]]":
    """On the ranked problems. Earlier versions of an edited strategy have other keys."""
    found = {}
    for problem in results.problems:
        for label, records in results.runs[problem].items():
            if records[0].strategy_key in keys:
                found.setdefault(label, []).append(records[0])
    return found


def _report_refusals(label: str, records: "list[Record]") -> bool:
    """Prints where it was not run, and why. Returns whether it ran nowhere, which is an error."""
    nowhere = not any(record.ran for record in records)
    places: dict[str, list[str]] = {}
    for record in records:
        name = record.problem.name
        for cause, budgets in record.refusals.items():
            where = [f"{name} at {budget}" for budget in budgets] if record.ran else [name]
            places.setdefault(cause, []).extend(where)
    for cause, names in places.items():
        message = f"{label} was not run on {', '.join(names)}: {cause}"
        report(stderr, "error" if nowhere else "warning", message)
    return nowhere


def _problems_table(results: "SuiteResults", given: list[str]) -> TextTable:
    """On each: the winner, and the strategies that were asked for."""
    table = TextTable("Problem", "Rank", "Strategy", "Accuracy %", labels=4)
    rows = results.rows()
    for problem in results.problems:
        start, *searches = (row for row in rows if row["problem"] == problem)
        for place, standing in enumerate(results.ranking(problem)):
            if place == 0 or standing["strategy"] in given:
                own = [row for row in searches if row["strategy"] == standing["strategy"]]
                figures = " ".join(f"{100 * row['accuracy']:3.0f}" for row in (start, *own))
                name = "" if place else problem
                table.add_row(name, str(standing["rank"]), standing["strategy"], figures)
    return table
