"""Signs of life on stderr: a bar in a terminal, and a line wherever a command has been silent."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from lpn.cli.terminal import plain, stderr, stdout

MOST_SILENT_SECONDS = 10.0
_status = ""


@contextlib.contextmanager
def breaking_silence() -> Iterator[None]:
    """Prints how far the work is, whenever nothing has been printed for a while.

    A thread does it, since most long silences are single calls to XLA. A bar is never silent.
    """
    began, done = time.monotonic(), threading.Event()

    def watch() -> None:
        last = began
        while not done.wait(last + MOST_SILENT_SECONDS - time.monotonic()):
            last, now = max(last, stdout.printed_at, stderr.printed_at), time.monotonic()
            if now - last >= MOST_SILENT_SECONDS:
                last, elapsed = now, timedelta(seconds=round(now - began))
                stderr.print(
                    plain(f"After {elapsed}: {_status or 'still working'}"), soft_wrap=True
                )

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        doing("")


def doing(text: str) -> None:
    """What to say of the work, if it stays silent."""
    global _status
    _status = text


@contextlib.contextmanager
def progress(noun: str, count: int) -> Iterator[Callable[..., None]]:
    """Gives `advance(seconds_left, items=1)`, to call as items are done."""
    done = 0

    def advance(seconds_left: float | None, items: int = 1) -> None:
        nonlocal done
        done += items
        left = f", about {timedelta(seconds=math.ceil(seconds_left))} left" if seconds_left else ""
        doing(f"{done:,}/{count:,} {noun}{left}")
        draw(done)

    doing(f"0/{count:,} {noun}, compiling and starting")
    with _bar(count) if stderr.is_terminal else contextlib.nullcontext(lambda _: None) as draw:
        yield advance
    doing("")


@contextlib.contextmanager
def _bar(count: int) -> Iterator[Callable[[int], None]]:
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=stderr, transient=True) as bar:
        row = bar.add_task(_status, total=count)
        yield lambda done: bar.update(row, completed=done, description=_status)
