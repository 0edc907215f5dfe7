"""`lpn.tune`."""

from collections.abc import Callable, Sequence
from functools import partial

from lpn._support.errors import InputError, whole
from lpn._support.expressions import parse_call
from lpn.core.checks import require_list
from lpn.core.model import Model, require_model, resolved_name, stored_search, with_stored_search
from lpn.core.tasks import Task
from lpn.evaluation.evaluate import evaluate, require_any_run, require_solved_tasks
from lpn.evaluation.hyperparameters import tunable_options
from lpn.evaluation.tuner import TRIALS, Options, Trial, best_trial, run_trials
from lpn.search.registry import build_strategy, may_name_code
from lpn.solving.solve import check_pairing


def tune(
    model: Model,
    tasks: Sequence[Task],
    strategies: Sequence[str] = ("auto", "gradient"),
    budget: int = 100,
    *,
    init: str = "encoder",
    trials: int = TRIALS,
    on_tuned: Callable[[str, list[Trial]], None] | None = None,
) -> Model:
    """The model, with the best options that were found for each strategy in its card.

    Args:
        model: as from `lpn.load`. Its stored options are the first trial.
        tasks: to tune on, with solutions. Keep other tasks for measuring the result.
        strategies: their plain names, such as "cmaes".
        budget: evaluations for each task in a trial, which searches one view of it.
        init: where the searches start, "encoder" or "prior".
        trials: the most settings that each strategy gets.
        on_tuned: called with each name and its trials, each of which has `options`, `accuracy`
            and `score`.
    """
    require_model(model)
    require_solved_tasks("tuning", tasks, model.domain)
    require_list("strategies", strategies, str)
    trials = whole("trials", trials, least=1)
    names = list(dict.fromkeys(resolved_name(name, model) for name in strategies))
    for name in names:  # Before time is spent on the others.
        if may_name_code(name) or parse_call(name).name != name:
            raise InputError(f"a card stores options by a registered name, and '{name}' is none")
        check_pairing(model, model.strategy(name), init)

    def measure(name: str, options: Options) -> tuple[float, float]:
        varied = _with_stored(model, name, options)
        found = evaluate(varied, tasks, varied.strategy(name), budget, init=init, views=1)
        return require_any_run(found).top1 or 0.0, found.mean_score

    for name in names:
        tried = run_trials(_free_options(model, name), partial(measure, name), trials)
        model = _with_stored(model, name, best_trial(tried).options)
        if on_tuned:
            on_tuned(name, tried)
    return model


def _free_options(model: Model, name: str) -> Options:
    """Without those that the model's wrapper spells out, which a stored option cannot change."""
    options = tunable_options(build_strategy(name, {}, model.card.search))
    usual = tunable_options(model.strategy(name))

    def is_free(option: str, value: int | float) -> bool:
        other = value * 2 if isinstance(value, int) else value * 0.999
        changed = _with_stored(model, name, {option: other})
        return tunable_options(changed.strategy(name)) != usual

    return {key: value for key, value in options.items() if "." not in key and is_free(key, value)}


def _with_stored(model: Model, name: str, options: Options) -> Model:
    if not options:
        return model
    stored = stored_search(model.card).with_options(name, options)
    return Model(model.encoder, model.decoder, with_stored_search(model.card, stored))
