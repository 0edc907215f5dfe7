"""`lpn.compare`."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from lpn._support.errors import InputError, unknown_name, whole, wrong_type
from lpn._support.fingerprints import fingerprint
from lpn._support.journal import Journal
from lpn.core.model import Model, require_model
from lpn.core.tasks import Task
from lpn.evaluation.comparison import Comparison
from lpn.evaluation.evaluate import columns_of, evaluate_with, require_any_run, require_solved_tasks
from lpn.evaluation.runs import Run
from lpn.search.problem import MOST_EVALUATIONS
from lpn.search.registry import with_options
from lpn.search.stored import is_built_like, plain_name, with_inner_options
from lpn.search.strategy import Strategy
from lpn.solving.cost import SearchCost
from lpn.solving.solve import Solver, check_pairing

Strategies = Mapping[str, Strategy | tuple[Model, Strategy]]
Sweep = Mapping[str, Mapping[str, Sequence[object]]]


class Variant(NamedTuple):
    """A strategy under one combination of its swept `options`, which are given as text."""

    label: str
    options: str
    model: Model
    strategy: Strategy
    wrapper: str | None


def compare(
    model: Model,
    tasks: Sequence[Task],
    strategies: Strategies,
    budgets: Sequence[int] = (10, 100),
    *,
    seeds: Sequence[int] = (0,),
    init: str = "encoder",
    sweep: Sweep | None = None,
    journal: str | Path | None = None,
    resume: bool = False,
    on_run: Callable[[Run], None] | None = None,
) -> Comparison:
    """Runs every strategy at every budget and seed. A seed gives every strategy the same starts.

    Args:
        model: as from `lpn.load`.
        tasks: of its domain, with solutions unless they have a reward.
        strategies: by label. The others are compared with the first. For `model.strategy(label)`,
            the runs name the model's wrapper, and a sweep reaches the strategy inside it.
            A pair of another model and a strategy runs on that model.
        budgets: evaluations for each task.
        seeds: each repeats every run.
        init: where the searches start, "encoder" or "prior".
        sweep: option values to try, by label: `{"gradient": {"learning_rate": [0.1, 0.3]}}`.
        journal: a file to save each run in, and to take finished runs from.
        resume: also take those that code of your own took part in, which are otherwise redone.
        on_run: called after each run.
    """
    require_model(model)
    require_solved_tasks("a comparison", tasks, model.domain)
    if not isinstance(strategies, Mapping):
        raise wrong_type("strategies", "a dict of Strategies by label", strategies)
    budgets = _whole_numbers("budgets", budgets, 0, MOST_EVALUATIONS)
    seeds = _whole_numbers("seeds", seeds, None, None)
    if not (strategies and budgets and seeds):
        raise InputError("a comparison needs at least one strategy, budget and seed")
    content = fingerprint([(task.demonstrations, task.queries, task.solutions) for task in tasks])
    settings, things = [], {}
    for variant in variants(model, strategies, sweep or {}, init):
        own, cost = variant.model, SearchCost(variant.model, variant.strategy)
        networks = own.encoder, own.decoder, own.architecture, own.domain
        makers = *networks, variant.label, variant.options, variant.strategy, variant.wrapper
        digest = fingerprint(content, makers, init)
        for budget, seed in itertools.product(sorted(set(budgets)), seeds):
            key = fingerprint(digest, budget, seed)
            settings.append((key, variant, cost, budget, seed))
            things[key] = makers
    progress, runs = Journal(journal, resume=resume), []
    saved = progress.begin(things)
    # With one budget nothing is gained, and a loop of a known length is a little faster.
    shared = max(budgets) if len(set(budgets) - {0}) > 1 else 0
    for key, variant, cost, budget, seed in settings:
        if key in saved:
            run = msgspec.convert(saved[key], Run)
        else:
            solver = Solver(variant.model, variant.strategy, budget, init, seed, 1, shared)
            run = _run(variant, solver, tasks, cost, budget, seed)
            progress.add(key, msgspec.to_builtins(run))
        runs.append(run)
        if on_run:
            on_run(run)
    return Comparison(tuple(task.id for task in tasks), tuple(runs))


def variants(model: Model, strategies: Strategies, sweep: Sweep, init: str) -> list[Variant]:
    """Each strategy under each combination of its swept options."""
    for label in sweep:
        if label not in strategies:
            raise unknown_name("strategy to sweep", label, strategies)
    found = []
    for label, given in strategies.items():
        own, strategy = given if isinstance(given, tuple) and len(given) == 2 else (model, given)
        check_pairing(own, strategy, init)  # Before time is spent on the others.
        swept, wrapped = sweep.get(label, {}), _wrapper(own, label, strategy)
        for values in swept.values():
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise wrong_type("sweep", "a list of values for each option", values)
        for values in itertools.product(*swept.values()):
            options = dict(zip(swept, values, strict=True))
            text = ", ".join(f"{name}={value}" for name, value in options.items())
            if wrapped:
                varied = with_inner_options(strategy, plain_name(label), options, {})
            else:
                varied = with_options(strategy, options)
            found.append(Variant(label, text, own, varied, wrapped))
    return found


def _wrapper(model: Model, label: str, strategy: Strategy) -> str | None:
    """The model's wrapper for this label, if the strategy is really in it. A label is any text."""
    try:
        wrapper = model.wrapper(str(label))
        return wrapper if wrapper and is_built_like(strategy, model.strategy(label)) else None
    except InputError:
        return None


def _whole_numbers(argument: str, values: object, least: int | None, most: int | None) -> list[int]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise wrong_type(argument, "a list of whole numbers", values)
    return [whole(argument, value, least, most) for value in values]


def _run(
    variant: Variant,
    solver: Solver,
    tasks: Sequence[Task],
    cost: SearchCost,
    budget: int,
    seed: int,
) -> Run:
    found = require_any_run(evaluate_with(solver, tasks))
    flops = {task.id: cost(task, answer) for task, answer in zip(tasks, found.answers, strict=True)}
    traces = [answer.trace for answer in found.answers if answer.error is None]
    measure = solver.domain.main_measure(tasks)
    return Run(
        strategy=variant.label,
        options=variant.options,
        budget=budget,
        seed=seed,
        columns=columns_of(found.rows, flops),
        seconds=found.seconds / len(traces),
        trace=np.mean(traces, 0).tolist(),
        not_run=found.not_run,
        wrapper=variant.wrapper,
        measure=None if measure == "top1" else measure,
    )
