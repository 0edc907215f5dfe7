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
from lpn.evaluation.evaluate import Evaluation, evaluate_with, require_any_run, require_solved_tasks
from lpn.evaluation.runs import Run
from lpn.search.problem import MOST_EVALUATIONS
from lpn.search.registry import with_options
from lpn.search.stored import is_built_like, plain_name, with_inner_options
from lpn.search.strategy import Strategy
from lpn.search.weight_search import WeightSearch
from lpn.solving.cost import SearchCost
from lpn.solving.solve import Solver, check_pairing

Sweep = Mapping[str, Mapping[str, Sequence[object]]]


class Variant(NamedTuple):
    """A strategy under one combination of its swept `options`, which are given as text."""

    label: str
    options: str
    strategy: Strategy
    wrapper: str | None


def compare(
    model: Model,
    tasks: Sequence[Task],
    strategies: Mapping[str, Strategy],
    budgets: Sequence[int] = (10, 100),
    *,
    seeds: Sequence[int] = (0,),
    init: str = "encoder",
    sweep: Sweep | None = None,
    in_context: Model | None = None,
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
        budgets: evaluations for each task.
        seeds: each repeats every run.
        init: where the searches start, "encoder" or "prior".
        sweep: option values to try, by label: `{"gradient": {"learning_rate": [0.1, 0.3]}}`.
        in_context: an in-context model, for the "ttt" strategy to run on in place of `model`.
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
    if in_context is not None:
        require_model(in_context, "in_context")
    costs = {}
    for label, strategy in strategies.items():
        tunes = in_context is not None and isinstance(strategy, WeightSearch)
        costs[label] = SearchCost(in_context if in_context and tunes else model, strategy)
        check_pairing(costs[label].model, strategy, init)  # Before time is spent on the others.
    if in_context and all(cost.model is model for cost in costs.values()):
        raise InputError("the in-context model is for the strategy ttt, which is not compared")
    content = fingerprint([(task.demonstrations, task.queries, task.solutions) for task in tasks])
    settings, things = [], {}
    for variant in variants(model, strategies, sweep or {}):
        searched = costs[variant.label].model
        makers = searched.encoder, searched.decoder, searched.architecture, searched.domain, variant
        digest = fingerprint(content, makers, init)
        for budget, seed in itertools.product(sorted(set(budgets)), seeds):
            key = fingerprint(digest, budget, seed)
            settings.append((key, variant, budget, seed))
            things[key] = makers
    progress, runs = Journal(journal, resume=resume), []
    saved = progress.begin(things)
    # With one budget nothing is gained, and a loop of a known length is a little faster.
    shared = max(budgets) if len(set(budgets) - {0}) > 1 else 0
    for key, variant, budget, seed in settings:
        if key in saved:
            run = msgspec.convert(saved[key], Run)
        else:
            cost = costs[variant.label]
            solver = Solver(cost.model, variant.strategy, budget, init, seed, 1, shared)
            found = require_any_run(evaluate_with(solver, tasks))
            run = _run(variant, budget, seed, found, sum(map(cost, tasks, found.answers)))
            progress.add(key, msgspec.to_builtins(run))
        runs.append(run)
        if on_run:
            on_run(run)
    return Comparison(tuple(task.id for task in tasks), tuple(runs))


def variants(model: Model, strategies: Mapping[str, Strategy], sweep: Sweep) -> list[Variant]:
    """Each strategy under each combination of its swept options."""
    for label in sweep:
        if label not in strategies:
            raise unknown_name("strategy to sweep", label, strategies)
    found = []
    for label, strategy in strategies.items():
        swept, wrapped = sweep.get(label, {}), _wrapper(model, label, strategy)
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
            found.append(Variant(label, text, varied, wrapped))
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


def _run(variant: Variant, budget: int, seed: int, found: Evaluation, flops: int) -> Run:
    ran = [answer for answer in found.answers if answer.error is None]
    costed = [row for row in found.rows if row.cost is not None]
    measure = "gap" if all(row.gap is not None for row in costed) else "cost"
    return Run(
        strategy=variant.label,
        options=variant.options,
        wrapper=variant.wrapper,
        budget=budget,
        seed=seed,
        top1=[row.top1 for row in found.rows],
        top2=[row.top2 for row in found.rows],
        top1_before_search=[row.top1_before_search or 0.0 for row in found.rows],
        trace=np.mean([answer.trace for answer in ran], 0).tolist(),
        score=float(np.mean([answer.score or 0.0 for answer in ran])),
        evaluations=float(np.mean([answer.evaluations for answer in ran])),
        gradients=float(np.mean([answer.gradients for answer in ran])),
        flops=flops / len(ran),
        seconds=found.seconds / len(ran),
        not_run=found.not_run,
        mean_error=found.mean_error,
        measure=measure if costed else None,
        values=[getattr(row, measure) for row in costed],
        values_before_search=[getattr(row, f"{measure}_before_search") for row in costed],
    )
