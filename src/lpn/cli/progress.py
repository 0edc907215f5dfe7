"""A progress bar whose time left is weighted by the work, and which also reads well in a log."""

import contextlib
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from rich.progress import BarColumn, Progress, TextColumn

from lpn.cli.terminal import stderr

_LOG_EVERY_SECONDS = 15


@contextlib.contextmanager
def progress(noun: str, count: int, work: float) -> Iterator[Callable[..., None]]:
    """Gives `advance(work)`, to call after each item."""
    status = TextColumn("{task.description}", markup=False)
    bar = Progress(
        BarColumn(), status, console=stderr, transient=True, disable=not stderr.is_terminal
    )
    row = bar.add_task(f"0/{count} {noun}, compiling", total=work)
    began, logged = time.monotonic(), -_LOG_EVERY_SECONDS
    items, done, timed = 0, 0.0, 0.0

    def advance(cost: float) -> None:
        nonlocal items, done, timed, logged
        items, done, elapsed = items + 1, done + cost, time.monotonic() - began
        # What comes back at once was saved earlier or skipped, and says nothing of the pace.
        timed += cost if elapsed > 0.5 else 0
        text = f"{items}/{count} {noun}"
        if timed:
            left = timedelta(seconds=round(elapsed * max(work - done, 0) / timed))
            text += f", about {left} left"
        bar.update(row, completed=done, description=text)
        if bar.disable and timed and items < count and elapsed - logged >= _LOG_EVERY_SECONDS:
            logged = elapsed
            stderr.print(text)

    with bar:
        yield advance
