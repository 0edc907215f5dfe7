"""The two consoles. Results go to stdout; progress, warnings and errors to stderr."""

import contextlib
import json
import logging
import time
from collections.abc import Iterator
from typing import Any

from rich.console import Console
from rich.text import Text

from lpn._support.errors import Argument
from lpn._support.text import printable
from lpn.evaluation.tables import TextTable


class _Console(Console):
    printed_at = 0.0

    def print(self, *objects: Any, **options: Any) -> None:
        self.printed_at = time.monotonic()
        if not self.is_terminal and any(isinstance(each, TextTable) for each in objects):
            # A pipe has no width, so a name need not be folded to fit 80 columns.
            objects, options = tuple(map(str, objects)), options | {"soft_wrap": True}
        super().print(*objects, **options)


# Markup and emoji codes are off, so that a task named "[bold]x" stays text.
stdout = _Console(markup=False, emoji=False, highlight=False)
stderr = _Console(markup=False, emoji=False, highlight=False, stderr=True)

_FLAGS = {"start": "--from", "tasks": "TASKS", "sources": "TASKS", "preset": "PRESET"}


def plain(text: str, style: str = "") -> Text:
    """A user's text with its control characters spelt out, safe in any Rich table."""
    return Text(printable(text), style)


def report(console: Console, level: str, message: str) -> None:
    style = "bold red" if level == "error" else "yellow"
    console.print(Text(f"{level}: ", style), plain(message), sep="", soft_wrap=True)


def as_flag(argument: Argument) -> str:
    return _FLAGS.get(argument.name, "--" + argument.name.replace("_", "-"))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(plain(record.getMessage()), soft_wrap=True)


@contextlib.contextmanager
def showing_notices() -> Iterator[None]:
    """The library logs what a user should know of, such as a file that it is about to run."""
    log, handler = logging.getLogger("lpn"), _Notices()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.2f}".rstrip("0").rstrip(".") + "%"
