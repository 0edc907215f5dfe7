"""`lpn compare`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from lpn._support.errors import InputError
from lpn._support.expressions import parse_value, split_commas
from lpn.cli import options
from lpn.cli import suite as suites
from lpn.cli.defaults import choices
from lpn.cli.outputs import LateFailures, claimed
from lpn.cli.plugins import Plugins, names_own_strategy, run_plugins, runs_own_code
from lpn.cli.runtime import discard, progress_file, start_jax
from lpn.cli.terminal import percent, plain, print_json, report, stderr, stdout

_DEFAULT_STRATEGIES = "gradient,auto,cmaes,mutation,prior-sampling"


def command(
    sources: options.Sources = None,
    strategies: Annotated[
        list[str] | None,
        typer.Option(
            "--strategies",
            "--strategy",
            help=f"The others are compared with the first.  [default: {_DEFAULT_STRATEGIES}]",
        ),
    ] = None,
    budgets: Annotated[str | None, typer.Option(help="With commas.  [default: 10,100]")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds, from 0.")] = 1,
    sweep: Annotated[
        list[str] | None,
        typer.Option(metavar="STRATEGY.OPTION=A,B", help="As in gradient.learning_rate=0.1,0.3."),
    ] = None,
    model: options.ModelName = None,
    in_context: Annotated[
        str | None, typer.Option(metavar="PATH", help="An in-context model for the strategy ttt.")
    ] = None,
    init: options.Start = None,
    limit: options.Limit = None,
    every: options.Every = 1,
    out: Annotated[
        Path | None,
        typer.Option(help=f"A folder for tables and plots.  [suite: {suites.DEFAULT_FOLDER}]"),
    ] = None,
    as_json: options.AsJson = False,
    plugins: Plugins = None,
    suite: suites.Suite = False,
    quick: suites.Quick = False,
    problems: suites.Problems = None,
    merge: suites.Merge = None,
    no_reference: suites.NoReference = False,
) -> None:
    """Compare strategies on the same tasks and starts. With no TASKS, on Pattern from the prior.

    With --suite, they are tuned, tested and ranked among the built-in ones on many problems, and
    --model and TASKS add one of your own.

    If it is interrupted, the same command continues where it stopped.
    """
    counts = [parse_value(each) for each in split_commas("10,100" if budgets is None else budgets)]
    if not all(type(count) is int for count in counts):
        raise InputError(f"--budgets takes whole numbers, as in 10,100; not '{budgets}'")
    swept = _parse_sweep(sweep or [])
    if not suite:
        _refuse("needs --suite", quick=quick, problems=problems, merge=merge)
        _refuse("needs --suite", no_reference=no_reference)
    else:
        _refuse("does not go with --suite", sweep=sweep, in_context=in_context)
        _refuse("does not go with --problems", quick=quick and problems)
        if not (model or sources):
            own = {"budgets": budgets, "init": init, "limit": limit, "every": every > 1}
            _refuse("is for a problem of your own, from --model: the suite's are fixed", **own)
    start_jax(device_per_core=True, own_code=runs_own_code(plugins, strategies or []))

    from lpn._support.fingerprints import fingerprint
    from lpn.cli.progress import progress
    from lpn.core.checkpoint import load
    from lpn.evaluation.compare import compare, variants

    own_domains = run_plugins(plugins)
    if suite:
        from lpn.evaluation.suite.catalogue import problem_names

        chosen: list[Any] = split_commas(",".join(problems or problem_names(quick=quick)))
        if model or sources:
            model = model or choices.default_model(sources, own_domains)
            network = load(model)
            if sources:
                tasks = options.choose_tasks(sources, network, every, limit)
            else:
                tasks = choices.fresh_tasks(network, (limit or suites.OWN_TASKS) * every)[::every]
            start = (
                init.value if init else choices.default_start(sources, network, in_context=False)
            )
            given = {"budgets": counts} if budgets else {}
            chosen.append(suites.own_problem(model, network, tasks, init=start, **given))
        names = split_commas(",".join(strategies or []))
        sharing = {"seeds": seeds, "merge": merge or [], "reference": not no_reference}
        suites.run_and_show(names, chosen, out or suites.DEFAULT_FOLDER, as_json=as_json, **sharing)
        return
    small = bool(in_context) or names_own_strategy(strategies or [])
    model = model or choices.default_model(sources, own_domains, network=small)
    network, tuned = load(model), load(in_context) if in_context else None
    tasks = options.choose_tasks(sources, network, every, limit)
    tuning = bool(tuned) or network.in_context
    start = init.value if init else choices.default_start(sources, network, in_context=tuning)
    defaults = ["ttt"] if network.in_context else [_DEFAULT_STRATEGIES, *["ttt"] * tuning]
    names = split_commas(",".join(strategies or defaults))
    built = {n: (tuned if tuned and n.startswith("ttt") else network).strategy(n) for n in names}
    repeats, counts = len(variants(network, built, swept)) * seeds, sorted(set(counts))
    heading = f"Model {model}, {len(tasks)} tasks, starting from the {start}, {seeds} seed(s)"
    settings = model, in_context, [task.id for task in tasks], start, names, counts, seeds, swept
    journal = progress_file(out and out / "comparison", fingerprint(settings))
    began, done, work = time.monotonic(), 0.0, repeats * sum(map(_work, counts))
    failures = LateFailures()
    with claimed(folder=out):
        (stderr if as_json else stdout).print(plain(heading), soft_wrap=True)
        with progress("runs", repeats * len(counts)) as advance:

            def on_run(run: Any) -> None:
                nonlocal done
                done += _work(run.budget)
                advance((time.monotonic() - began) * (work / done - 1))

            comparison = compare(
                network,
                tasks,
                built,
                counts,
                seeds=range(seeds),
                init=start,
                sweep=swept,
                in_context=tuned,
                journal=journal,
                on_run=on_run,
            )
        with failures.held_back():
            if out:
                comparison.save(out)
            discard(journal)
    if as_json:
        print_json(comparison.to_json())
    else:
        _print_table(comparison.rows(best_only=True))
    for name, error in comparison.runs[0].not_run.items():
        report(stderr, "error", f"task {name} was not run: {error}")
    failures.raise_first()
    raise typer.Exit(1 if comparison.runs[0].not_run else 0)


def _refuse(reason: str, **flags: Any) -> None:
    for name in (name for name, value in flags.items() if value):
        raise InputError(f"--{name.replace('_', '-')} {reason}")


def _work(budget: int) -> float:
    return budget + 500.0  # Compiling costs about as much as this many evaluations.


def _parse_sweep(sweeps: list[str]) -> dict[str, dict[str, list[Any]]]:
    parsed = {}
    for sweep in sweeps:
        target, _, values = sweep.rpartition("=")
        label, _, option = target.rpartition(".")
        if not (label and values.strip(", ")):
            raise InputError(f"--sweep takes STRATEGY.OPTION=A,B; not '{sweep}'")
        parsed.setdefault(label, {})[option] = [parse_value(v) for v in split_commas(values)]
    return parsed


def _print_table(rows: list[dict[str, Any]]) -> None:
    def interval(row: dict[str, Any], name: str, sign: str) -> str:
        value, low, high = (100 * row[name + end] for end in ("", "_low", "_high"))
        return f"{value:{sign}.1f} ({low:{sign}.0f}, {high:{sign}.0f})"

    table = Table(box=None, padding=(0, 1, 0, 0))
    table.add_column("Strategy", overflow="fold")
    errors = ["Error"] * ("mean_error" in rows[0])
    for title in ("Budget", "Top-1 %", "Difference", *errors, "Score", "GFLOP", "ms"):
        table.add_column(title, justify="right", no_wrap=True)
    for row in sorted(rows, key=lambda row: row["budget"]):
        baseline = row["strategy"] == rows[0]["strategy"]
        if baseline and table.rows:
            table.add_row()
        name = f"{row['strategy']} {row['options']}".strip()
        table.add_row(
            plain(options.with_wrapper(name, row.get("wrapper"))),
            str(row["budget"]),
            interval(row, "top1", ""),
            "" if baseline else interval(row, "difference", "+"),
            *("-" if row["mean_error"] is None else f"{row['mean_error']:.3g}" for _ in errors),
            f"{row['score']:.3f}",
            f"{row['flops'] / 1e9:.3g}",
            f"{1000 * row['seconds']:.0f}",
        )
    stdout.print(table)
    stdout.print(f"Before search: {percent(rows[0]['top1_before_search'])}.", end=" ")
    stdout.print("Costs are for one task. In brackets: 95% intervals.")
    for row in [row for row in rows if row["strategy"].startswith("ttt")][:1]:
        before = percent(row["top1_before_search"])
        stdout.print(f"ttt starts at {before}. Its score predicts each pair from the others.")
