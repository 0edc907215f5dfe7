"""`lpn study`."""

from pathlib import Path
from typing import Annotated

import typer

from lpn._support.expressions import parse_assignments, split_commas
from lpn.cli import options
from lpn.cli.plugins import Plugins, run_plugins, runs_own_code
from lpn.cli.runtime import start_jax
from lpn.cli.terminal import plain, print_json, stderr, stdout


def command(
    preset: Annotated[str, typer.Argument(help="What to train, as for lpn train.")],
    out: Annotated[Path, typer.Option(help="A folder for the runs and the table.")],
    inner: Annotated[
        str, typer.Option(help="Searches in training: none, or STRATEGY@BUDGET.")
    ] = "none,gradient@1",
    test: Annotated[
        str, typer.Option(help="Searches at test time, likewise.")
    ] = "none,gradient@10,gradient@100",
    seeds: Annotated[int, typer.Option(min=2)] = 3,
    steps: Annotated[int | None, typer.Option(min=1, help="In place of the preset's.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="As in optimizer.learning_rate=1e-3."),
    ] = None,
    test_tasks: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Test on these, not on fresh tasks. Repeatable."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many tasks to test on.")] = 256,
    as_json: options.AsJson = False,
    resume: options.ResumeRuns = False,
    plugins: Plugins = None,
) -> None:
    """Compare ways to train with search, against searches at test time.

    If it is interrupted, the same command continues where it stopped; with your own code, add
    --resume.
    """
    start_jax(device_per_core=True, own_code=runs_own_code(plugins, [inner, test]))

    from lpn.core.files.task_sets import read_tasks
    from lpn.evaluation.study import study
    from lpn.training.config import read_config

    run_plugins(plugins)
    config = read_config(
        preset, parse_assignments(settings or ()) | ({"steps": steps} if steps else {})
    )
    domain = config.model.domain if config.model else None
    found = study(
        config,
        out,
        split_commas(inner),
        split_commas(test),
        seeds=seeds,
        tasks=read_tasks(*test_tasks, domain=domain)[:limit] if test_tasks else limit,
        resume=resume,
        on_progress=lambda line: stderr.print(plain(line), soft_wrap=True),
    )
    if as_json:
        return print_json({"rows": found.rows})
    stdout.print(found._table())
    stdout.print(f"Rows train, and columns test. Means of {seeds} seeds, with 95% intervals.")
    stdout.print(plain(f"Wrote {out / 'study.csv'}"), soft_wrap=True)
