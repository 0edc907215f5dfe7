"""`lpn tune`."""

from pathlib import Path
from typing import Annotated

import typer

from lpn._support.errors import InputError
from lpn._support.expressions import split_commas
from lpn.cli import options
from lpn.cli.defaults import choices
from lpn.cli.outputs import claimed, refuse_existing
from lpn.cli.plugins import Plugins, run_plugins, runs_own_code
from lpn.cli.progress import doing
from lpn.cli.runtime import start_jax
from lpn.cli.terminal import percent, plain, stdout
from lpn.evaluation.tuner import TRIALS, Trial, best_trial

_FRESH_TASKS = 128
_SEED = 1  # So that they are not the tasks which `lpn search` and `lpn compare` generate.


def command(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A name, a file or a run folder.")],
    sources: options.Sources = None,
    strategies: Annotated[
        list[str] | None,
        typer.Option("--strategies", "--strategy", help="Their names.  [default: auto,gradient]"),
    ] = None,
    budget: Annotated[int, typer.Option(min=1, help="Evaluations for each task.")] = 100,
    trials: Annotated[int, typer.Option(min=1, help="Settings to try for each strategy.")] = TRIALS,
    init: options.Start = None,
    limit: options.Limit = None,
    every: options.Every = 1,
    out: Annotated[
        Path | None, typer.Option(help="Save the model in this new file.  [default: in place]")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Find each strategy's best options for a model, and store them in its card.

    With no TASKS, on fresh ones like those it was trained on.
    """
    start_jax(device_per_core=True, own_code=runs_own_code(plugins, []))

    from lpn.core.checkpoint import load, own_file, save
    from lpn.evaluation.tune import tune

    run_plugins(plugins)
    network = load(model)
    own = own_file(model)
    if (out := out or own) is None:
        raise InputError(f"{model} is not a file of your own: give --out, for a tuned copy")
    if sources:
        tasks = options.choose_tasks(sources, network, every, limit)
    else:
        tasks = choices.fresh_tasks(network, (limit or _FRESH_TASKS) * every, _SEED)[::every]
    start = init or choices.default_start(sources, network)
    names = split_commas(",".join(strategies or ["auto,gradient"]))
    heading = f"Model {model}, {len(tasks)} tasks, starting from the {start}, budget {budget}"
    with claimed(out):
        if not own or out.resolve() != own.resolve():
            refuse_existing(out)
        stdout.print(plain(heading), soft_wrap=True)
        doing(f"trying {trials} settings of each of {', '.join(names)}")
        save(tune(network, tasks, names, budget, init=start, trials=trials, on_tuned=_show), out)
    stdout.print(plain(f"Saved to {out}. Measure the gain on other tasks."), soft_wrap=True)


def _show(name: str, trials: list[Trial]) -> None:
    best = best_trial(trials)
    found = ", ".join(f"{option}={value:g}" for option, value in best.options.items())
    gain = f"top-1 from {percent(trials[0].accuracy)} to {percent(best.accuracy)}"
    line = f"{name}({found}): {gain}" if found else f"{name} has no option to tune"
    stdout.print(plain(line), soft_wrap=True)
