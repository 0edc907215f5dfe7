"""`lpn compare`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lpn._support.errors import InputError
from lpn._support.expressions import parse_value, split_commas
from lpn.cli import options
from lpn.cli import suite as suites
from lpn.cli.defaults import choices
from lpn.cli.outputs import LateFailures, claimed
from lpn.cli.plugins import Plugins, run_plugins, runs_own_code
from lpn.cli.runtime import discard, progress_file, start_jax
from lpn.cli.terminal import percent, plain, print_json, report, stderr, stdout

if TYPE_CHECKING:
    from lpn.evaluation.runs import ComparisonRow, Run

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
    seeds: Annotated[
        int | None,
        typer.Option(min=1, help="How many seeds, from 0.  [default: 1; suite, unless quick: 3]"),
    ] = None,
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
    resume: options.Resume = False,
    plugins: Plugins = None,
    suite: suites.Suite = False,
    quick: suites.Quick = False,
    problems: suites.Problems = None,
    merge: suites.Merge = None,
    no_reference: suites.NoReference = False,
) -> None:
    """Compare strategies on the same tasks and starts.

    With no TASKS, they are like those that --model was trained on. The default is Pattern, which
    is searched from the prior.

    With --suite, they are tuned, tested and ranked among the built-in ones on many problems, and
    --model and TASKS add one of your own.

    If it is interrupted, the same command continues where it stopped; with your own code, add
    --resume.
    """
    counts = [parse_value(each) for each in split_commas("10,100" if budgets is None else budgets)]
    if not all(type(count) is int for count in counts):
        raise InputError(f"--budgets takes whole numbers, as in 10,100; not '{budgets}'")
    swept = _parse_sweep(sweep or [])
    if not suite:
        given = {"quick": quick, "problems": problems, "merge": merge, "no_reference": no_reference}
        options.refuse_flags("needs --suite", **given)
    else:
        options.refuse_flags("does not go with --suite", sweep=sweep, in_context=in_context)
        options.refuse_flags("does not go with --problems", quick=quick and problems)
        if not (model or sources):
            own = {"budgets": budgets, "init": init, "limit": limit, "every": every > 1}
            options.refuse_flags(
                "is for a problem of your own, from --model: the suite's are fixed", **own
            )
    own_code = runs_own_code(plugins, strategies or [])
    # XLA compiles for one device in another way than for several, which changes the rounding.
    start_jax(device_per_core=True, least_devices=2 if suite else 1, own_code=own_code)

    from lpn._support.fingerprints import fingerprint
    from lpn.cli.progress import progress
    from lpn.core.checkpoint import load
    from lpn.evaluation.compare import compare, variants
    from lpn.evaluation.comparison import comparison_table

    own_domains = run_plugins(plugins)
    if suite:
        own_problems = []
        if model or sources:
            model = model or choices.default_model(sources, own_domains)
            own_problems = [
                suites.own_problem(model, sources, init, counts if budgets else None, every, limit)
            ]
        return suites.run_and_show(
            split_commas(",".join(strategies or [])),
            [*suites.problem_texts(problems, quick=quick), *own_problems],
            out or suites.DEFAULT_FOLDER,
            seeds=seeds or (1 if quick else None),
            merge=merge or [],
            reference=not no_reference,
            resume=resume,
            as_json=as_json,
        )
    seeds = seeds or 1
    model = model or choices.default_model(sources, own_domains, network=bool(in_context))
    network, baseline = load(model), load(in_context) if in_context else None
    tasks = options.choose_tasks(sources, network, every, limit)
    with_ttt = bool(baseline) or choices.is_in_context(network)
    start = init or choices.default_start(sources, network, with_ttt=with_ttt)
    defaults = [] if choices.is_in_context(network) else [_DEFAULT_STRATEGIES]
    if with_ttt:
        defaults.append("ttt")
    names = split_commas(",".join(strategies or defaults))
    models = {name: baseline if baseline and name.startswith("ttt") else network for name in names}
    if baseline and all(each is network for each in models.values()):
        raise InputError("the in-context model is for the strategy ttt, which is not compared")
    built = {name: (each, each.strategy(name)) for name, each in models.items()}
    counts = sorted(set(counts))
    repeats = len(variants(network, built, swept, start)) * seeds
    heading = f"Model {model}, {len(tasks)} tasks, starting from the {start}, {seeds} seed(s)"
    settings = model, in_context, [task.id for task in tasks], start, names, counts, seeds, swept
    journal = progress_file(out and out / "comparison", fingerprint(settings))
    began, done, work = time.monotonic(), 0.0, repeats * sum(map(_work, counts))
    failures = LateFailures()
    with claimed(folder=out):
        (stderr if as_json else stdout).print(plain(heading), soft_wrap=True)
        with progress("runs", repeats * len(counts)) as advance:

            def on_run(run: "Run") -> None:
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
                journal=journal,
                resume=resume,
                on_run=on_run,
            )
        with failures.held_back():
            if out:
                comparison.save(out)
            discard(journal)
    if as_json:
        print_json(comparison.to_json())
    else:
        rows = comparison.rows(best_only=True)
        stdout.print(comparison_table(rows))
        _print_notes(rows)
    for name, error in comparison.runs[0].not_run.items():
        report(stderr, "error", f"task {name} was not run: {error}")
    failures.raise_first()
    raise typer.Exit(1 if comparison.runs[0].not_run else 0)


def _work(budget: int) -> float:
    return budget + 500.0  # Compiling costs about as much as this many evaluations.


def _parse_sweep(sweeps: list[str]) -> dict[str, dict[str, list[object]]]:
    parsed = {}
    for sweep in sweeps:
        target, _, values = sweep.rpartition("=")
        label, _, option = target.rpartition(".")
        if not (label and values.strip(", ")):
            raise InputError(f"--sweep takes STRATEGY.OPTION=A,B; not '{sweep}'")
        parsed.setdefault(label, {})[option] = [parse_value(v) for v in split_commas(values)]
    return parsed


def _print_notes(rows: "list[ComparisonRow]") -> None:
    before = percent(rows[0]["top1_before_search"])
    if measure := rows[0].get("measure"):
        form = ".2%" if measure == "gap" else ".4g"
        before = f"a {measure} of {rows[0].get('value_before_search'):{form}}"
    stdout.print(f"Before search: {before}.", end=" ")
    stdout.print("Costs are for one task. In brackets: 95% intervals.")
    if ttt_rows := [row for row in rows if row["strategy"].startswith("ttt")]:
        before = percent(ttt_rows[0]["top1_before_search"])
        stdout.print(f"ttt starts at {before}. Its score predicts each pair from the others.")
