"""`lpn bench`."""

from typing import Annotated

import typer
from rich.table import Table

from lpn.cli import options
from lpn.cli.defaults import choices
from lpn.cli.plugins import Plugins, run_plugins, runs_own_code
from lpn.cli.runtime import start_jax
from lpn.cli.terminal import plain, print_json, stdout


def command(
    sources: options.Sources = None,
    model: options.ModelName = None,
    preset: Annotated[
        str | None, typer.Option(help="Measure this preset's untrained model instead.")
    ] = None,
    strategy: Annotated[
        str | None, typer.Option(help="[default: gradient, or ttt for an in-context model]")
    ] = None,
    budget: Annotated[int, typer.Option(min=0)] = 20,
    batch: Annotated[int, typer.Option(min=1, help="Tasks in a training step.")] = 16,
    limit: options.Limit = 32,
    as_json: options.AsJson = False,
    plugins: Plugins = None,
) -> None:
    """Measure the speed of search and training on this machine, with no compilation cache."""
    start_jax(device_per_core=True, own_code=runs_own_code(plugins, [strategy or ""]), cache=False)

    from lpn.core.checkpoint import load
    from lpn.evaluation.bench import bench
    from lpn.training.config import read_config
    from lpn.training.setup import starting_model

    own_domains = run_plugins(plugins)
    name = preset or model or choices.default_model(sources, own_domains, network=True)
    network = starting_model(read_config(preset), None) if preset else load(name)
    tasks = options.choose_tasks(sources, network, 1, limit)
    strategy = strategy or ("ttt" if network.in_context else "gradient")
    result = bench(network, tasks, network.strategy(strategy), budget, batch)
    wrapper = network.wrapper(strategy)
    if as_json:
        settings = {"model": name, "strategy": strategy, "wrapper": wrapper, "budget": budget}
        print_json(settings | result)
        return
    strategy = options.with_wrapper(strategy, wrapper)
    search, training = result["search"], result["training"]
    stdout.print(plain(f"Model {name} on {result['hardware']}; {strategy} at budget {budget}"))
    table = Table(box=None)
    for title in ("", "Search", "Training"):
        table.add_column(title, justify="right" if title else "left")
    for title, key, form in (
        ("Seconds to compile", "compile_seconds", ".1f"),
        ("Evaluations a second", "evaluations_per_second", ",.0f"),
        ("Answers a second", "answers_per_second", ",.1f"),
        ("Pairs a second", "pairs_per_second", ",.0f"),
        ("Share of the matmul peak", "share_of_peak", ".0%"),
    ):
        table.add_row(
            title, *(format(p[key], form) if key in p else "" for p in (search, training))
        )
    stdout.print(table)
    stdout.print(f"Matmul peak: {result['matmul_peak_flops_per_second'] / 1e9:,.0f} GFLOP/s")
    if memory := result["peak_memory_bytes"]:
        stdout.print(f"Peak memory: {memory / 1e9:.2f} GB")
