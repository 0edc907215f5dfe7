"""Errors whose message is written for the user. The CLI prints them without a traceback."""

import difflib
import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class Argument(NamedTuple):
    """Where a message names an argument, which the command line knows as a flag."""

    name: str
    in_python: str = ""

    def __str__(self) -> str:
        return self.in_python or self.name


class LpnError(Exception):
    """The work failed, for a reason that the message gives."""

    def __str__(self) -> str:
        return spelt(self, str)


class InputError(LpnError, ValueError):
    """A wrong call, or a file that cannot be read."""


def spelt(error: LpnError, spell: Callable[[Argument], str]) -> str:
    """An error's message, whose parts are text and Arguments."""
    return "".join(spell(part) if isinstance(part, Argument) else str(part) for part in error.args)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with its near matches or else every choice, if few.

    Args:
        kind: what it should have named, such as "strategy".
        name: as it was given.
        known: the right names.
    """
    choices = sorted(known)
    if near := difflib.get_close_matches(name, choices, cutoff=0.6 if len(choices) < 60 else 0):
        return InputError(f"unknown {kind} '{name}'. Did you mean {' or '.join(near)}?")
    return InputError(f"unknown {kind} '{name}'. Choose from: {', '.join(choices) or '(none)'}")


def wrong_type(argument: str, expected: str, value: object) -> InputError:
    """The error that says that an `argument` must be as `expected`, and not this `value`."""
    found = repr(value) if isinstance(value, str | int | float | None) else type(value).__name__
    return InputError(Argument(argument), f" must be {expected}, not {found}")


def whole(argument: str, value: Any, least: int | None = 0, most: int | None = None) -> int:
    """The `value` of an `argument` as an int from `least` to `most`, or else an InputError."""
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(argument, "a whole number", value) from None
    if least is not None and number < least:
        raise InputError(Argument(argument), f" must be {least} or more, not {number}")
    if most is not None and number > most:
        raise InputError(Argument(argument), f" must be at most {most:,}")
    return number
