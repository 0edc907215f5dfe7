"""Choosing a strategy's options in a fixed number of trials, the same for every strategy."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import jax
import msgspec
import numpy as np

from lpn._support.errors import InputError
from lpn.search.registry import option_fields
from lpn.search.strategy import Method

TRIALS = 8
_FIRST_FACTOR = 3.0

Options = dict[str, float]
M = TypeVar("M", bound=Method)


class Trial(msgspec.Struct, frozen=True):
    """One setting of a strategy, tried on the tuning tasks.

    Attributes:
        options: the values tried.
        accuracy: the share of queries whose first attempt is right; None if they were refused.
        score: the mean score on the demonstrations; None if it is not finite.
    """

    options: Options
    accuracy: float | None = None
    score: float | None = None

    @property
    def merit(self) -> tuple[float, ...]:
        """Accuracy decides, and the score breaks a tie."""
        return tuple(-math.inf if each is None else each for each in (self.accuracy, self.score))


def best_trial(trials: list[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.merit)


def run_trials(
    start: Options, measure: Callable[[Options], tuple[float, float]], count: int = TRIALS
) -> list[Trial]:
    """Scales each option in turn, up or else down, for as long as that helps.

    After the last option it begins again, with the square root of the factor. `measure` gives an
    accuracy and a score.
    """
    trials: list[Trial] = []

    def attempt(options: Options) -> None:
        accuracy, score = measure(options)
        trials.append(Trial(options, accuracy, score if math.isfinite(score) else None))

    attempt(start)
    for options in _proposals(trials):
        if len(trials) >= count:
            break
        try:
            attempt(options)
        except InputError:  # The strategy's own check has a narrower range.
            trials.append(Trial(options))
    return trials


def _proposals(trials: list[Trial]) -> Iterator[Options]:
    """The caller adds each one's trial to the list before it asks for the next."""
    factor = _FIRST_FACTOR
    while trials[0].options and factor > 1.01:
        for name in trials[0].options:
            for step in (factor, 1 / factor):
                while True:
                    best = best_trial(trials).options
                    options = best | {name: float(f"{best[name] * step:.4g}")}
                    if any(_alike(options, trial.options) for trial in trials):
                        break
                    yield options
        factor **= 0.5


def _alike(some: Options, other: Options) -> bool:
    return all(math.isclose(some[name], other[name], rel_tol=2e-3) for name in some)


def tunable_options(strategy: Method) -> Options:
    """Its hyperparameters that are set and above 0, and its parts', by dotted name."""
    return {
        name: value
        for name, value, field in _options(strategy)
        if "hyperparameter" in field.metadata and isinstance(value, float) and value > 0
    }


def every_option(strategy: Method) -> dict[str, Any]:
    """As plain values, by dotted name."""
    return {name: value for name, value, _ in _options(strategy)}


def with_values(strategy: M, values: Mapping[str, float], prefix: str = "") -> M:
    """A copy with these `values`, by dotted name."""

    def changed(value: Any, name: str) -> Any:
        if not any(key == name or key.startswith(f"{name}.") for key in values):
            return value
        if isinstance(value, tuple):
            return tuple(changed(each, f"{name}.{place}") for place, each in enumerate(value))
        return with_values(value, values, f"{name}.") if isinstance(value, Method) else values[name]

    fields = option_fields(type(strategy))
    options = {name: changed(getattr(strategy, name), prefix + name) for name in fields}
    try:
        return dataclasses.replace(strategy, **options)
    except TypeError:
        kind = type(strategy).__name__
        raise InputError(f"to be tuned, {kind}.__init__ must take each field by name") from None


def _options(strategy: Method, prefix: str = "") -> Iterator[tuple[str, Any, dataclasses.Field]]:
    for name, field in option_fields(type(strategy)).items():
        value = getattr(strategy, name)
        if isinstance(value, Method):
            yield from _options(value, f"{prefix}{name}.")
        elif isinstance(value, tuple) and value and all(isinstance(v, Method) for v in value):
            for place, part in enumerate(value):
                yield from _options(part, f"{prefix}{name}.{place}.")
        else:
            yield prefix + name, _plain(value), field


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | jax.Array) and value.shape == () and value.dtype.kind == "f":
        return float(str(value))  # The shortest decimal that gives this float32.
    return msgspec.to_builtins(value, enc_hook=lambda other: getattr(other, "__name__", str(other)))
