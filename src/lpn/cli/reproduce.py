"""`lpn reproduce`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from lpn._support.expressions import split_commas
from lpn.cli import options
from lpn.cli.runtime import start_jax
from lpn.cli.terminal import plain, print_json, stderr, stdout
from lpn.evaluation.tables import TextTable
from lpn.experiments.catalogue import EXPERIMENTS
from lpn.experiments.report import Report


def command(
    name: Annotated[str | None, typer.Argument(help="With none, list the experiments.")] = None,
    out: Annotated[Path, typer.Option(help="For models, progress and reports.")] = Path(
        "runs/reproduce"
    ),
    scale: Annotated[float, typer.Option(help="A share of the steps and test tasks.")] = 1.0,
    reduced: Annotated[
        bool, typer.Option("--reduced", help="Small models and tasks, for a CPU.")
    ] = False,
    seeds: Annotated[int | None, typer.Option(min=1, help="[default: the paper's count]")] = None,
    rows: Annotated[str, typer.Option(help="Only these, as in 'Grad 0,Grad 1'.")] = "",
    model: Annotated[
        str | None, typer.Option(metavar="NAME|PATH", help="Use this LPN instead of training one.")
    ] = None,
    in_context: Annotated[
        str | None, typer.Option(metavar="PATH", help="Use this in-context model.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME|PATH", help="Train this in place of the paper's.")
    ] = None,
    as_json: options.AsJson = False,
    resume: options.ResumeRuns = False,
) -> None:
    """Run one of the paper's experiments, and set our table beside the paper's.

    It trains what is missing. If it is interrupted, the same command continues where it stopped.
    """
    if name is None:
        return _list_experiments(as_json)
    start_jax(device_per_core=True)

    from lpn.experiments.reproduce import reproduce

    report = reproduce(
        name,
        out,
        scale=scale,
        reduced=reduced,
        seeds=seeds,
        rows=split_commas(rows),
        model=model,
        in_context=in_context,
        preset=preset,
        resume=resume,
        on_progress=lambda line: stderr.print(plain(line), soft_wrap=True),
    )
    return print_json(msgspec.to_builtins(report)) if as_json else _print_report(report)


def _list_experiments(as_json: bool) -> None:
    if as_json:
        return print_json(
            {n: {"in_paper": e.in_paper, "title": e.title} for n, e in EXPERIMENTS.items()}
        )
    table = TextTable("Name", "In the paper", "Experiment", labels=3)
    for name, experiment in EXPERIMENTS.items():
        table.add_row(name, experiment.in_paper, experiment.title)
    stdout.print(table)


def _print_report(report: Report) -> None:
    stdout.print(plain(report.title, "bold"))
    for caveat in report.caveats:
        stdout.print(plain(caveat, "yellow"), soft_wrap=True)
    for table in report.tables:
        stdout.print(f"\n{table.title} ({table.unit})")
        stdout.print(table.as_text())
    stdout.print()
    for line in [report.method, *map(str, report.verdicts), *report.notes]:
        stdout.print(plain(line), soft_wrap=True)
    stdout.print(plain(f"Wrote {report.folder}"), soft_wrap=True)
