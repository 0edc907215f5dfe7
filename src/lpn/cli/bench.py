"""`lpn bench`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from lpn._support.errors import InputError
from lpn.cli import options
from lpn.cli.defaults import choices
from lpn.cli.plugins import Plugins, run_plugins, runs_own_code
from lpn.cli.runtime import keep_freed_memory, start_jax
from lpn.cli.terminal import plain, print_json, stderr, stdout
from lpn.evaluation.tables import TextTable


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
    batch: Annotated[
        int, typer.Option(min=1, help="Tasks in a training step, or a --versus job.")
    ] = 16,
    limit: options.Limit = 32,
    repeats: Annotated[int, typer.Option(min=1, help="Each time is the least of these.")] = 3,
    versus: Annotated[
        Path | None,
        typer.Option(
            metavar="CHECKOUT",
            help="Instead, run this clone of github.com/clement-bonnet/lpn against lpn.",
        ),
    ] = None,
    as_json: options.AsJson = False,
    plugins: Plugins = None,
) -> None:
    """Measure the speed of search and training on this machine, with no compilation cache."""
    if versus:
        if sources:
            raise InputError("TASKS do not go with --versus")
        given = {"model": model, "preset": preset, "strategy": strategy, "plugin": plugins}
        options.refuse_flags("does not go with --versus", **given)
        return _against_papers_code(versus, batch, repeats, as_json=as_json)
    start_jax(device_per_core=True, own_code=runs_own_code(plugins, [strategy or ""]), cache=False)

    from lpn.core.checkpoint import load
    from lpn.evaluation.bench import bench
    from lpn.training.config import read_config
    from lpn.training.setup import starting_model

    own_domains = run_plugins(plugins)
    name = preset or model or choices.default_model(sources, own_domains, network=True)
    network = starting_model(read_config(preset), None) if preset else load(name)
    tasks = options.choose_tasks(sources, network, 1, limit)
    strategy = strategy or ("ttt" if choices.is_in_context(network) else "gradient")
    result = bench(network, tasks, network.strategy(strategy), budget, batch, repeats)
    wrapper = network.wrapper(strategy)
    if as_json:
        settings = {"model": name, "strategy": strategy, "wrapper": wrapper, "budget": budget}
        print_json(settings | msgspec.to_builtins(result))
        return
    strategy = options.with_wrapper(strategy, wrapper)
    stdout.print(plain(f"Model {name} on {result.hardware}; {strategy} at budget {budget}"))
    table, parts = TextTable("", "Search", "Training"), (result.search, result.training)
    for title, field, form in (
        ("Seconds to compile", "compile_seconds", ".1f"),
        ("Evaluations a second", "evaluations_per_second", ",.0f"),
        ("Answers a second", "answers_per_second", ",.1f"),
        ("Pairs a second", "pairs_per_second", ",.0f"),
        ("Share of the matmul peak", "share_of_peak", ".0%"),
    ):
        values = (getattr(part, field, None) for part in parts)
        table.add_row(title, *("" if value is None else format(value, form) for value in values))
    stdout.print(table)
    stdout.print(f"Matmul peak: {result.matmul_peak_flops_per_second / 1e9:,.0f} GFLOP/s")
    if result.peak_memory_bytes:
        stdout.print(f"Peak memory: {result.peak_memory_bytes / 1e9:.2f} GB")


def _against_papers_code(checkout: Path, tasks: int, repeats: int, *, as_json: bool) -> None:
    keep_freed_memory()  # As `lpn train` does. It serves both programs.
    start_jax(device_per_core=True, cache=False)

    from lpn.experiments.versus import versus

    result = versus(checkout, tasks, repeats, lambda line: stderr.print(plain(line)))
    if as_json:
        return print_json(msgspec.to_builtins(result))
    columns = "Its code", "Its code by task", "lpn", "Ratios"
    by_clock = TextTable(f"{result.tasks} tasks", *columns)
    by_cpu = TextTable("CPU-seconds", *columns)
    for race in result.races:
        timings = race.theirs, race.theirs_by_task, race.ours
        cells = (f"{each.seconds:.3g} s ({each.share_of_peak:.0%})" for each in timings)
        by_clock.add_row(race.job, *cells, _ratios(*(each.seconds for each in timings)))
        cpu_seconds = [each.cpu_seconds for each in timings]
        by_cpu.add_row(race.job, *(f"{each:.3g}" for each in cpu_seconds), _ratios(*cpu_seconds))
    stdout.print(by_clock)
    stdout.print(by_cpu)
    agreed, peak = result.agreement, result.matmul_peak_flops_per_second / 1e9
    for line in (
        f"In brackets: the share of the matmul peak, {peak:,.0f} GFLOP/s.",
        f"On {result.hardware}, with jax {result.jax}.",
        f"{agreed.equal_grids} of {agreed.pairs} generated grids are equal. Log-likelihoods differ "
        f"by {agreed.log_likelihood_difference:.0e} at most, and posteriors by "
        f"{agreed.posterior_difference:.0e}.",
    ):
        stdout.print(plain(line), soft_wrap=True)


def _ratios(theirs: float, theirs_by_task: float, ours: float) -> str:
    return f"{theirs / ours:.1f}, {theirs_by_task / ours:.1f}"
