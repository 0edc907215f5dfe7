"""`lpn compare --suite`."""

import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from lpn.cli.outputs import LateFailures, claimed
from lpn.cli.progress import progress
from lpn.cli.terminal import plain, print_json, report, stderr, stdout

DEFAULT_FOLDER = Path("suite-results")
OWN_TASKS = 172  # About as many as a problem of the suite has.

Suite = Annotated[
    bool, typer.Option("--suite", help="Tune and test on the benchmark suite, and rank.")
]
Quick = Annotated[bool, typer.Option("--quick", help="Suite: only three cheap problems.")]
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


def own_problem(name: str, model: Any, tasks: list[Any], **settings: Any) -> Any:
    """Every fourth task is for tuning."""
    from lpn.evaluation.suite.problem import SuiteProblem

    test = [task for place, task in enumerate(tasks) if place % 4]
    label = f"own:{Path(name).stem}"
    return SuiteProblem(label, model, tasks[::4], test, model_name=Path(name).name, **settings)


def run_and_show(
    strategies: list[str], problems: list[Any], folder: Path, *, as_json: bool, **settings: Any
) -> None:
    from lpn.evaluation.suite.entrants import entrants_of
    from lpn.evaluation.suite.running import run_suite
    from lpn.evaluation.tuning import tunable_options

    entrants = entrants_of(strategies)
    for (name, code), strategy, tuned in entrants:
        if code and tuned and not tunable_options(strategy):
            report(stderr, "warning", f"{name} is not tuned: it has no positive lpn.hyperparameter")
    failures, began, advance = LateFailures(), time.monotonic(), None
    with claimed(folder=folder):
        with ExitStack() as bars:

            def on_progress(done: int, total: int) -> None:
                nonlocal advance
                if advance is None:
                    advance = bars.enter_context(progress("runs", total))
                else:
                    advance((time.monotonic() - began) * (total / done - 1))

            results = run_suite(
                strategies, problems, folder=folder, on_progress=on_progress, **settings
            )
        with failures.held_back():
            results.save(folder)
    given = _records_by_label(results, {entrant.key for entrant in entrants})
    if as_json:
        print_json(results.to_json())
    else:
        _print_problems(results, [*given])
        _print_ranking(results, [*given])
        if not failures:
            stdout.print(plain(f"Report: {folder / 'report.md'}"), soft_wrap=True)
    ran_nowhere = [_report_refusals(label, records) for label, records in given.items()]
    failures.raise_first()
    raise typer.Exit(int(any(ran_nowhere)))


def _records_by_label(results: Any, keys: set[Any]) -> dict[str, list[Any]]:
    """On the ranked problems. Earlier versions of an edited strategy have other keys."""
    found = {}
    for problem in results.problems:
        for label, records in results.runs[problem].items():
            if records[0].strategy_key in keys:
                found.setdefault(label, []).append(records[0])
    return found


def _report_refusals(label: str, records: list[Any]) -> bool:
    """Whether it ran nowhere, which is an error."""
    nowhere, places = all(record.not_run for record in records), {}
    for record in records:
        if record.not_run:
            places.setdefault(record.not_run, []).append(record.problem.name)
    for cause, names in places.items():
        message = f"{label} was not run on {', '.join(names)}: {cause}"
        report(stderr, "error" if nowhere else "warning", message)
    return nowhere


def _table(*left: str) -> Table:
    table = Table(box=None, padding=(0, 2, 0, 0))
    for title in left:
        table.add_column(title, overflow="fold")
    return table


def _print_problems(results: Any, given: list[str]) -> None:
    """On each: the winner, and the strategies that were asked for."""
    table, rows = _table("Problem", "Rank", "Strategy", "Accuracy %"), results.rows()
    for problem in results.problems:
        start, *searches = (row for row in rows if row["problem"] == problem)
        for place, standing in enumerate(results.ranking(problem)):
            if place == 0 or standing["strategy"] in given:
                own = [row for row in searches if row["strategy"] == standing["strategy"]]
                figures = " ".join(f"{100 * row['accuracy']:3.0f}" for row in (start, *own))
                name = plain("" if place else problem)
                table.add_row(name, str(standing["rank"]), plain(standing["strategy"]), figures)
    stdout.print(table)
    stdout.print("Without search, and then at each of the problem's budgets.\n")


def _print_ranking(results: Any, given: list[str]) -> None:
    from lpn.evaluation.suite.wording import accuracy_text, rank_text, unranked_text

    table = _table("Rank", "Strategy", "Accuracy %", "")
    for row in results.ranking():
        own = row["strategy"] in given
        cells = rank_text(row), plain(row["strategy"]), accuracy_text(row), "<" * own
        table.add_row(*cells, style="bold" if own else None)
    stdout.print(table)
    stdout.print("The mean over budgets and problems. In brackets: 95% intervals.")
    if results.unranked:
        stdout.print(plain(unranked_text(results.unranked)))
