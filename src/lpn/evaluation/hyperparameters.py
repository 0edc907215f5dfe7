"""Reading and changing the options of a strategy and of its parts, by dotted name."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

import jax
import msgspec
import numpy as np

from lpn._support.errors import InputError
from lpn.search.registry import option_fields
from lpn.search.strategy import Strategy

M = TypeVar("M", bound=Strategy)


class _Option(NamedTuple):
    name: str
    value: object
    is_hyperparameter: bool


def tunable_options(strategy: Strategy) -> dict[str, int | float]:
    """Its and its parts' hyperparameters, and then whole numbers, that are set and above 0."""
    options = list(_options(strategy))
    continuous = (each for each in options if each.is_hyperparameter and type(each.value) is float)
    whole = (each for each in options if type(each.value) is int)
    return {
        name: value
        for name, value, _ in (*continuous, *whole)
        if isinstance(value, int | float) and value > 0
    }


def every_option(strategy: Strategy) -> dict[str, object]:
    """As plain values, by dotted name."""
    return {option.name: option.value for option in _options(strategy)}


def with_values(strategy: M, values: Mapping[str, int | float], prefix: str = "") -> M:
    """A copy with these `values`, by dotted name."""

    def changed(value: object, name: str) -> object:
        if not any(key == name or key.startswith(f"{name}.") for key in values):
            return value
        if isinstance(value, tuple):
            return tuple(changed(each, f"{name}.{place}") for place, each in enumerate(value))
        return (
            with_values(value, values, f"{name}.") if isinstance(value, Strategy) else values[name]
        )

    fields = option_fields(type(strategy))
    options = {name: changed(getattr(strategy, name), prefix + name) for name in fields}
    try:
        return dataclasses.replace(strategy, **options)
    except TypeError:
        kind = type(strategy).__name__
        raise InputError(f"to be tuned, {kind}.__init__ must take each field by name") from None


def _options(strategy: Strategy, prefix: str = "") -> Iterator[_Option]:
    for name, field in option_fields(type(strategy)).items():
        value = getattr(strategy, name)
        if isinstance(value, Strategy):
            yield from _options(value, f"{prefix}{name}.")
        elif isinstance(value, tuple) and value and all(isinstance(v, Strategy) for v in value):
            for place, part in enumerate(value):
                yield from _options(part, f"{prefix}{name}.{place}.")
        else:
            yield _Option(prefix + name, _plain(value), "hyperparameter" in field.metadata)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | jax.Array) and value.dtype.kind == "f":
        # The shortest decimal that gives this float32.
        return list(map(_plain, map(np.asarray, value))) if value.ndim else float(str(value))
    return msgspec.to_builtins(value, enc_hook=lambda other: getattr(other, "__name__", str(other)))
