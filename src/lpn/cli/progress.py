"""A progress bar with the time left, which also reads well in a log."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from rich.progress import BarColumn, Progress, TextColumn

from lpn.cli.terminal import stderr

_LOG_EVERY_SECONDS = 15


@contextlib.contextmanager
def progress(noun: str, count: int) -> Iterator[Callable[..., None]]:
    """Gives `advance(seconds_left, items=1)`, to call as items are done."""
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal)
    row = bar.add_task(f"0/{count:,} {noun}, compiling", total=count)
    done, logged = 0, -math.inf

    def advance(seconds_left: float | None, items: int = 1) -> None:
        nonlocal done, logged
        done += items
        text = f"{done:,}/{count:,} {noun}"
        if seconds_left:
            text += f", about {timedelta(seconds=math.ceil(seconds_left))} left"
            if bar.disable and time.monotonic() - logged >= _LOG_EVERY_SECONDS:
                logged = time.monotonic()
                stderr.print(text)
        bar.update(row, completed=done, description=text)

    with bar:
        yield advance
