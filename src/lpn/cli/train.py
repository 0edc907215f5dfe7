"""`lpn train`."""

import math
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from lpn._support.errors import InputError
from lpn._support.expressions import parse_assignments
from lpn.cli.outputs import claimed
from lpn.cli.plugins import Plugins, run_plugins
from lpn.cli.progress import doing
from lpn.cli.runtime import Coordinator, Processes, ProcessId, keep_freed_memory, start_jax
from lpn.cli.terminal import plain, stderr, stdout


def command(
    preset: Annotated[
        str,
        typer.Argument(help="A preset such as pattern, a TOML file, or your own kind of model."),
    ],
    out: Annotated[Path, typer.Option(help="The run folder.")],
    steps: Annotated[int | None, typer.Option(min=1, help="Phases scale with it.")] = None,
    minutes: Annotated[
        float | None, typer.Option(help="Take only as many of the steps as fit in this time.")
    ] = None,
    checkpoint_every: Annotated[int | None, typer.Option(min=1, help="In steps.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="As in optimizer.learning_rate=1e-3."),
    ] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Train on your own tasks or pair lists. Repeatable."),
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Go on from these weights.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    coordinator: Coordinator = None,
    processes: Processes = 1,
    process_id: ProcessId = 0,
    plugins: Plugins = None,
) -> None:
    """Train a model. Ctrl-C saves first."""
    flags = {"steps": steps, "checkpoint_every": checkpoint_every}
    overrides = parse_assignments(settings or ()) | {k: v for k, v in flags.items() if v}
    if minutes is not None and not (math.isfinite(minutes) and minutes > 0):
        raise InputError(f"--minutes must be above 0, not {minutes}")
    if minutes and coordinator:
        raise InputError("--minutes is for one host: several must agree on --steps")
    keep_freed_memory()
    start_jax(coordinator, processes, process_id)

    from lpn._support.devices import is_main_process
    from lpn.core.checkpoint import MODEL_FILE, load
    from lpn.training.config import on_files, preset_names, read_config
    from lpn.training.loop import LogRow, train
    from lpn.training.pace import fitted_to_time
    from lpn.training.setup import keeping_network_of

    run_plugins(plugins)
    weights = load(start) if start else None
    if weights and preset in preset_names():
        if kept := keeping_network_of(weights, read_config(preset)):
            stderr.print("The preset's network does not fit these weights, so they keep their own")
        overrides = kept | overrides
    if tasks:
        # The settings of data are meant for the files, and may not fit the preset's own kind.
        others = {key: value for key, value in overrides.items() if key.split(".")[0] != "data"}
        plan = read_config(preset, others)
        kind = plan.model or (weights.card.config if weights else None)
        overrides = {"data": on_files(plan, tasks, kind.domain if kind else None)} | overrides
    config = read_config(preset, overrides)
    if minutes:
        with claimed(folder=out):
            stderr.print(f"Fitting the steps to {minutes:g} minutes")
            config = fitted_to_time(config, out, 60 * minutes, weights)

    def show(row: LogRow) -> None:
        if is_main_process():
            metrics = [name for name in row if name not in ("step", "seconds")]
            values = [f"{name} {row[name]:.4g}" for name in metrics]
            place = f"step {row['step']}/{config.steps}", f"{row['seconds']:.0f} s"
            stderr.print("  ".join([*place, *values]), soft_wrap=True)
        doing(f"training, past step {row['step']}/{config.steps}")

    doing("compiling, and taking the first steps")
    model = train(
        config,
        out,
        start=weights,
        resume=resume,
        on_log=show,
        command=shlex.join(["lpn", *sys.argv[1:]]),
    )
    if is_main_process():
        summary = f"Saved {model.parameter_count:,} parameters to {out / MODEL_FILE}"
        stdout.print(plain(summary), soft_wrap=True)
