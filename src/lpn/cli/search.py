"""`lpn search`."""

import json
import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from lpn._support.errors import InputError
from lpn._support.expressions import parse_assignments
from lpn.cli import options
from lpn.cli.defaults import choices
from lpn.cli.outputs import LateFailures, claimed
from lpn.cli.plugins import Plugins, run_plugins, runs_own_code
from lpn.cli.progress import progress
from lpn.cli.runtime import Coordinator, Processes, ProcessId, discard, progress_file, start_jax
from lpn.cli.terminal import percent, plain, print_json, report, stderr, stdout
from lpn.domains import DEFAULT_MODEL

if TYPE_CHECKING:
    from lpn.core.tasks import Answer, Task
    from lpn.evaluation.scores import Scores
    from lpn.solving.solve import Solver

_DEMONSTRATION_TASKS, _FRESH_TASKS = 16, 32
_TASKS_WORTH_WORKERS = 24
_ANSWER_FIELDS = (
    "task_id",
    "error",
    "score",
    "initial_score",
    "pair_scores",
    "latent",
    "evaluations",
    "gradients",
    "hessian_products",
    "jacobian_products",
    "diagnostics",
)
_SCORE_FIELDS = ("top1", "top2", "top1_before_search", "mean_error", "cost", "gap")


def command(
    sources: options.Sources = None,
    strategy: Annotated[
        str | None,
        typer.Option(
            help="See lpn strategies. Also 'cmaes(population=8)' or my_file.py:MyStrategy.  "
            "[default: auto, unless the model needs no search]"
        ),
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option("--option", "-o", metavar="KEY=VALUE", help="An option of the strategy."),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Evaluations for each task and view.  "
            "[default: the model's for the strategy, or 100; --model pattern with no TASKS, 1600]",
        ),
    ] = None,
    model: options.ModelName = None,
    init: options.Start = None,
    views: Annotated[
        int | None,
        typer.Option(
            min=1, help="Vote over N rotations and mirrors.  [default: the model's, or 1]"
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
    limit: options.Limit = None,
    every: options.Every = 1,
    output: Annotated[Path | None, typer.Option(help="Write a submission file.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the first tasks, as in out.png.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Print each task's program, if it can be read.")
    ] = False,
    as_json: options.AsJson = False,
    resume: options.Resume = False,
    coordinator: Coordinator = None,
    processes: Processes = 1,
    process_id: ProcessId = 0,
    plugins: Plugins = None,
) -> None:
    """Solve tasks by latent search. With no TASKS, watch the paper's model at work.

    That demonstration searches from the encoder's guess, on 16 new Pattern tasks. Another --model
    with no TASKS gets 32 like those that it was trained on.

    If it is interrupted, the same command continues where it stopped; with your own code, add
    --resume.
    """
    if plot:
        from lpn._support.figures import check_picture_path

        check_picture_path(plot)
    asked = strategy is not None or bool(option)
    strategy = "auto" if strategy is None else strategy
    own_code = runs_own_code(plugins, [strategy, *(option or ())])
    start_jax(coordinator, processes, process_id, device_per_core=True, own_code=own_code)

    from lpn._support.devices import is_main_process, usable_cores
    from lpn._support.fingerprints import fingerprint
    from lpn.cli.answers import show_answers
    from lpn.cli.defaults import demonstration
    from lpn.core.checkpoint import load
    from lpn.core.model import resolved_name
    from lpn.evaluation.scores import score_answers
    from lpn.solving.solve import Solver, with_defaults

    own_domains = run_plugins(plugins)
    if demonstrating := choices.is_demonstration(sources, model, own_domains):
        model, init = choices.DEMONSTRATION_MODEL, init or "encoder"
    model = model or choices.default_model(sources, own_domains)
    network = load(model)
    if explain and not network.architecture.readable:
        raise InputError(
            f"--explain needs a model whose programs can be read, such as {DEFAULT_MODEL}; "
            f"not {model}"
        )
    usual = _DEMONSTRATION_TASKS if demonstrating else _FRESH_TASKS
    tasks = options.choose_tasks(sources, network, every, limit, usual * every)
    start = init or choices.default_start(sources, network)
    strategy, chosen = str(resolved_name(strategy, network)), parse_assignments(option or ())
    method, evaluations, views = with_defaults(
        network,
        network.strategy(strategy, **chosen) if asked else None,
        budget,
        views,
        from_encoder=start == "encoder",
        usual_budget=choices.default_budget(sources, model),
    )
    solver = Solver(network, method, evaluations, str(start), seed, views)
    budget = solver.runner.evaluations
    stdout.quiet = stderr.quiet = not is_main_process()
    origin = ", ".join(sources or [tasks[0].id.rpartition("-")[0]])
    wrapper = network.wrapper(strategy)
    named = options.with_wrapper(strategy, wrapper)
    count = "1 task" if len(tasks) == 1 else f"{len(tasks)} tasks"
    search = f"{named} with a budget of {budget}" if budget or asked else "no search"
    if views > 1:
        search += f" in each of up to {views} views"
    heading = [f"Model {model}, {count} from {origin}, starting from the {start}: {search}"]
    if demonstrating:
        guess = "the encoder's guess" if start == "encoder" else "a random latent"
        heading = [f"The paper's model, {model}, on {count} of pasting a pattern at a marker"]
        heading.append(f"Search: {search}, from {guess}")
    settings = {"model": model, "strategy": strategy, "options": chosen, "budget": budget}
    settings |= {"init": start, "views": views, "seed": seed, "wrapper": wrapper}

    with claimed(output, plot) if is_main_process() else claimed():
        if output:
            options.check_output(output, network.domain)
        for line in heading:
            (stderr if as_json else stdout).print(plain(line), soft_wrap=True)
        began = time.monotonic()
        journal = progress_file(output, fingerprint(solver.fingerprint(), [t.id for t in tasks]))
        # Workers take a second to start, and know nothing that a user's code registered.
        workers = usable_cores() if len(tasks) >= _TASKS_WORTH_WORKERS and not own_code else 1
        answers = _solve_with_progress(solver, tasks, journal, resume, workers)
        if not is_main_process():
            return
        scores = score_answers(tasks, answers)
        summary = settings | _summarise(tasks, answers, scores, began)
        failures = _write(tasks, answers, output, plot)
        if not failures:
            discard(journal)
    if as_json:
        print_json(summary | {"rows": _rows(answers, scores)})
    elif demonstrating:
        demonstration.show(stdout, tasks, answers, scores)
        _print_summary([], summary, None if failures else output)
    else:
        show_answers(stdout, tasks, answers, explain=explain)
        results = _accuracy_lines(summary) if scores.cost is None else str(scores).splitlines()
        _print_summary(results, summary, None if failures else output)
    for name, error in summary["not_run"].items():
        report(stderr, "error", f"task {name} was not run: {error}")
    failures.raise_first()
    raise typer.Exit(1 if summary["not_run"] else 0)


def _write(
    tasks: "list[Task]", answers: "list[Answer]", output: Path | None, plot: Path | None
) -> LateFailures:
    from lpn.core.files.writing import write_submission

    failures = LateFailures()
    if output:
        with failures.held_back():
            write_submission(output, tasks, answers)
    if plot:
        from lpn.plot import plot_answers

        with failures.held_back():
            plot_answers(tasks, answers, plot)
    return failures


def _solve_with_progress(
    solver: "Solver", tasks: "list[Task]", path: Path, resume: bool, workers: int
) -> "list[Answer]":
    from lpn._support.journal import Journal
    from lpn._support.workers import background_workers

    journal = Journal(path, resume=resume)
    with progress("tasks", len(tasks)) as advance, background_workers(workers):
        return solver.solve(tasks, journal, lambda _: advance(solver.seconds_left))


def _summarise(
    tasks: "list[Task]", answers: "list[Answer]", scores: "Scores", began: float
) -> dict[str, Any]:
    def mean(name: str) -> float | None:
        values = [getattr(answer, name) for answer in answers if answer.error is None]
        return sum(values) / len(values) if values and math.isfinite(sum(values)) else None

    return {
        "tasks": len(tasks),
        "tasks_with_solutions": sum(task.solutions is not None for task in tasks),
        "top1": scores.top1,
        "top2": scores.top2,
        "solved": scores.solved,
        "top1_before_search": scores.top1_before_search,
        "cell_accuracy": scores.cell_accuracy,
        "mean_error": scores.mean_error,
        "cost": scores.cost,
        "gap": scores.gap,
        "mean_score": mean("score"),
        "mean_initial_score": mean("initial_score"),
        "evaluations": sum(answer.evaluations for answer in answers),
        "gradients": sum(answer.gradients for answer in answers),
        "seconds": round(time.monotonic() - began, 2),
        "not_run": {answer.task_id: answer.error for answer in answers if answer.error},
    }


def _rows(answers: "list[Answer]", scores: "Scores") -> list[dict[str, object]]:
    """What is known of each task, with null for numbers that are not finite."""
    scored = {row.task_id: row for row in scores.rows}
    rows = [
        {name: getattr(answer, name) for name in _ANSWER_FIELDS}
        | {"explanations": [[each._asdict() for each in both] for both in answer.explanations]}
        | {name: getattr(scored.get(answer.task_id), name, None) for name in _SCORE_FIELDS}
        for answer in answers
    ]
    for row in rows:
        if row["explanations"]:  # They say the same as a latent of tens of thousands of numbers.
            row["latent"] = None
    return json.loads(msgspec.json.encode(rows, enc_hook=lambda array: array.tolist()))


def _print_summary(results: list[str], summary: dict[str, Any], output: Path | None) -> None:
    title = "Cost" if summary["cost"] is None else "Spent"
    spent = (
        f"{title}: {summary['evaluations']:,} evaluations, {summary['gradients']:,} gradients, "
        f"{summary['seconds']:.1f} s"
    )
    for line in [*results, spent, *([f"Wrote {output}"] if output else [])]:
        stdout.print(plain(line), soft_wrap=True)


def _accuracy_lines(summary: dict[str, Any]) -> list[str]:
    lines = ["Accuracy: unknown, since the tasks have no solutions"]
    if summary["top1"] is not None:
        before, top1, top2 = (percent(summary[k]) for k in ("top1_before_search", "top1", "top2"))
        lines = [
            f"Accuracy on {summary['tasks_with_solutions']} task(s): {before} before search, "
            f"{top1} after, {top2} with two attempts"
        ]
    if summary["solved"] != summary["top1"]:
        lines.append(f"Tasks with every first attempt right: {percent(summary['solved'])}")
    if summary["mean_error"] is not None:
        lines.append(f"Mean error of the first attempts: {summary['mean_error']:.3g}")
    if None not in (scores := (summary["mean_initial_score"], summary["mean_score"])):
        lines.append(
            "Mean score of the demonstrations: {:.3g} before, {:.3g} after".format(*scores)
        )
    return lines
