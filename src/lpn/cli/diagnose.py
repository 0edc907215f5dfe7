"""`lpn diagnose`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from lpn._support.errors import unknown_name
from lpn.cli import options
from lpn.cli.defaults import choices
from lpn.cli.outputs import claimed
from lpn.cli.plugins import Plugins, run_plugins
from lpn.cli.runtime import start_jax
from lpn.cli.terminal import plain, stdout


def command(
    sources: options.Sources = None,
    task: Annotated[str | None, typer.Option(help="Its id.  [default: the first]")] = None,
    strategy: Annotated[str, typer.Option(help="As for lpn search.")] = "auto",
    budget: Annotated[int, typer.Option(min=1, help="How many evaluations.")] = 100,
    model: options.ModelName = None,
    init: options.Start = None,
    seed: Annotated[int, typer.Option(help="Of the start and the search.")] = 0,
    out: Annotated[Path, typer.Option(help="The picture.")] = Path("diagnosis.png"),
    plugins: Plugins = None,
) -> None:
    """Draw one search: its score, steps and query error, and its path over the landscape."""
    start_jax()

    from lpn._support.figures import check_picture_path
    from lpn.core.checkpoint import load
    from lpn.evaluation.diagnose import diagnose

    check_picture_path(out)
    own_domains = run_plugins(plugins)
    model = model or choices.default_model(sources, own_domains)
    network = load(model)
    tasks = {each.id: each for each in options.choose_tasks(sources, network, 1, None)}
    if task is not None and task not in tasks:
        raise unknown_name("task", task, tasks)
    chosen = tasks[next(iter(tasks)) if task is None else task]
    start = init or choices.default_start(sources, network)
    name = options.with_wrapper(strategy, network.wrapper(strategy))
    title = f"Task {chosen.id}, model {model}, {name} from the {start}"
    with claimed(out):
        found = diagnose(network, chosen, network.strategy(strategy), budget, init=start, seed=seed)
        stdout.print(plain(title), soft_wrap=True)
        best = int(found.scores.argmax())
        for label, row, error in (
            ("Start", 0, found.query_errors[0]),
            ("Best", best, found.query_errors[best]),
            ("Answer", found.answer, found.answer_error),
        ):
            query = "" if math.isnan(error) else f", query error {error:.3g}"
            stdout.print(f"{label:6} evaluation {row}, score {found.scores[row]:.4g}{query}")
        found.save(out, title)
    stdout.print(plain(f"Picture: {out}"), soft_wrap=True)
