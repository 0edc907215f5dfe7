"""`lpn score`: a submission against the right answers."""

import contextlib
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from lpn._support.errors import InputError
from lpn.cli.defaults.choices import other_release
from lpn.cli.outputs import LateFailures, claimed, refuse_existing
from lpn.cli.plugins import DomainName, Plugins, chosen_domain
from lpn.cli.task_output import Json
from lpn.cli.terminal import percent, plain, print_json, report, stderr, stdout

MEASURES = {
    "top1": "top-1",
    "top2": "top-2",
    "shape_accuracy": "shape accuracy",
    "cell_accuracy": "cell accuracy",
}


def command(
    submission: Annotated[
        Path, typer.Argument(help="Kaggle's JSON or 2020 CSV, or a folder with a file a task.")
    ],
    solutions: Annotated[
        str, typer.Argument(help="A Kaggle solutions file, task files or a built-in set.")
    ],
    per_task: Annotated[bool, typer.Option("--per-task", help="Print each task's row.")] = False,
    csv: Annotated[Path | None, typer.Option(help="Write each task's row to this file.")] = None,
    as_json: Json = False,
    plugins: Plugins = None,
    domain: DomainName = None,
) -> None:
    """Score a submission against the right answers."""
    from lpn.core.files.submissions import read_solutions, read_submission
    from lpn.core.files.task_sets import read_tasks
    from lpn.core.files.writing import write_csv
    from lpn.evaluation.scores import score_by_cost, score_submission

    if csv and csv.suffix.lower() != ".csv":  # So that a slip cannot replace a submission.
        raise InputError(f"{csv}: --csv takes a name that ends in .csv")
    kind, failures = chosen_domain(plugins, domain), LateFailures()
    with claimed(csv):
        if csv and not _holds_scores(csv):
            refuse_existing(csv)
        attempts = read_submission(submission, kind)
        if kind.needs_solutions:
            scores = score_submission(attempts, read_solutions(solutions, kind), kind)
        else:
            scores = score_by_cost(attempts, read_tasks(solutions, domain=kind), kind)
        result = _without_unknowns(scores.to_json())
        _report_gaps(result, solutions)
        if csv:
            with failures.held_back():
                write_csv(csv, result["rows"])
    if as_json:
        print_json(result)
    else:
        if per_task:
            stdout.print(_rows_table(result["rows"]), "")
        stdout.print(_summary_table(result) if scores.cost is None else scores._table())
    failures.raise_first()


def _holds_scores(csv: Path) -> bool:
    with contextlib.suppress(OSError), csv.open("rb") as file:
        return file.readline(100).startswith(b"task_id,queries,top1,")
    return False


def _without_unknowns(result: dict[str, Any]) -> dict[str, Any]:
    """A submission says nothing of the search behind it, and not every domain has an error."""
    unknown = {"top1_before_search", "cost_before_search", "gap_before_search", "error"}
    unknown |= {name for name in ("mean_error", "cost", "gap") if result[name] is None}
    rows = [{k: v for k, v in row.items() if k not in unknown} for row in result["rows"]]
    return {k: v for k, v in result.items() if k not in unknown} | {"rows": rows}


def _report_gaps(result: dict[str, Any], solutions: str) -> None:
    absent = set(result["missing_tasks"])

    def tasks_with(key: str) -> list[str]:
        return [
            row["task_id"] for row in result["rows"] if row[key] and row["task_id"] not in absent
        ]

    gaps = {
        "missing tasks, counted as wrong": result["missing_tasks"],
        "tasks with a missing query, counted as wrong": tasks_with("missing_queries"),
        "tasks with a missing attempt, counted as wrong": tasks_with("missing_attempts"),
        "tasks with more entries than queries, the rest ignored": tasks_with("extra_queries"),
        "tasks that are not in the solutions, ignored": result["unknown_tasks"],
    }
    for gap, ids in gaps.items():
        if ids:
            examples = ", ".join(ids[:3]) + (", ..." if len(ids) > 3 else "")
            report(stderr, "warning", f"{gap}: {len(ids)} ({examples})")
    if tasks_with("extra_queries"):
        report(stderr, "warning", other_release(solutions))


def _summary_table(result: dict[str, Any]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column()
    table.add_column(justify="right")
    table.add_column()
    table.add_row("tasks", str(result["tasks"]))
    for key, label in MEASURES.items():
        interval = result.get(f"{key}_interval")
        note = f"95% interval {' to '.join(map(percent, interval))}" if interval else ""
        table.add_row(label, percent(result[key]), note)
    if result["solved"] != result["top1"]:
        table.add_row("every query", percent(result["solved"]), "of tasks, at the first attempt")
    if "mean_error" in result:
        table.add_row("mean error", f"{result['mean_error']:.3g}")
    return table


def _rows_table(rows: list[dict[str, Any]]) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("task", overflow="fold")
    optional = {"mean_error": ("error", ".3g"), "cost": ("cost", ".6g"), "gap": ("gap", ".2%")}
    extra = {key: each for key, each in optional.items() if key in rows[0]}
    shares = {}
    if "cost" not in extra:
        shares = MEASURES | {"shape_accuracy": "shapes", "cell_accuracy": "cells"}
    for heading in ("queries", *shares.values(), *(title for title, _ in extra.values())):
        table.add_column(heading, justify="right", no_wrap=True)
    for row in rows:
        cells = [percent(row[key]) for key in shares]
        cells += ["-" if row[k] is None else f"{row[k]:{form}}" for k, (_, form) in extra.items()]
        table.add_row(plain(row["task_id"]), str(row["queries"]), *cells)
    return table
