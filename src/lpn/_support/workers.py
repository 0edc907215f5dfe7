"""Worker processes that stay a little ahead of training or solving, and end when it does.

A worker is a new interpreter with pipes of its own. Unlike those of `multiprocessing`, it never
runs the user's script again, and holds no shared lock on which its death would hang the others.
Unlike loky's, its death does not break the pool, and it does not outlive a parent that is killed.
"""

import collections
import contextlib
import contextvars
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from lpn._support.errors import Argument, LpnError

Item = TypeVar("Item")
Output = TypeVar("Output")

_POLL_SECONDS = 0.1
_MOST_IN_BACKGROUND = 8
_stop: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar("stop", default=None)
_pool: contextvars.ContextVar["_Pool | None"] = contextvars.ContextVar("pool", default=None)


class _GaveUpError(Exception):
    """Ends a wait for a worker."""


class _Pool:
    """Each thread talks to one worker, which starts on first use and is replaced if it dies."""

    def __init__(self, count: int, *advice: str | Argument) -> None:
        self.threads, self.advice = ThreadPoolExecutor(count), advice
        self.workers: dict[int, subprocess.Popen] = {}
        self.functions: dict[subprocess.Popen, bytes] = {}  # The last that each was sent.
        self.lock, self.closed = threading.Lock(), False

    def submit(self, function: bytes, argument: object) -> Future:
        """The `function` is pickled already."""
        return self.threads.submit(self._call, function, pickle.dumps(argument))

    def close(self) -> None:
        with self.lock:
            self.closed = True
        for worker in self.workers.values():
            worker.kill()
        self.threads.shutdown(cancel_futures=True)
        for worker in self.workers.values():
            _end(worker)

    def _call(self, function: bytes, argument: bytes) -> Any:
        """A worker keeps its function, which may hold a whole data set."""
        for _ in range(2):
            worker = self._worker()
            is_kept = self.functions.get(worker) is function
            self.functions[worker] = function
            try:
                worker.stdin.write(pickle.dumps(None) if is_kept else function)
                worker.stdin.write(argument)
                worker.stdin.flush()
                result, error = pickle.load(worker.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                _end(worker)
                continue
            if error:
                raise error
            return result
        raise LpnError("a worker died twice at the same job, as if out of memory; ", *self.advice)

    def _worker(self) -> Any:
        with self.lock:
            if self.closed:
                raise _GaveUpError
            worker = self.workers.get(threading.get_ident())
            if not worker or worker.returncode is not None:
                worker = self.workers[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                )
            return worker


def map_in_workers(
    function: Callable[[Item], Output], items: Iterable[Item], workers: int
) -> Iterator[Output]:
    """The `function` of each of the `items`, in order, from as many processes as `workers`.

    It is for `Source.stream`. The function and the items must pickle. Each worker is sent the
    function once.
    """
    advice = Argument("resume", "resume=True"), " continues from the last checkpoint"
    with contextlib.closing(_Pool(workers, *advice)) as pool:
        pending, pickled = collections.deque(), pickle.dumps(function)
        for item in items:
            pending.append(pool.submit(pickled, item))
            # Two each, so that one slow item does not leave the other workers idle.
            if len(pending) > 2 * workers:
                yield _result(pending.popleft())
        yield from map(_result, pending)


@contextlib.contextmanager
def background_workers(count: int) -> Iterator[None]:
    """Within it, `in_background` has up to `count` processes."""
    pool = _Pool(min(count, _MOST_IN_BACKGROUND), "the same command continues where it stopped")
    token = _pool.set(pool if count > 1 else None)
    try:
        yield
    finally:
        _pool.reset(token)
        pool.close()


def in_background(function: Callable[[Item], Output], argument: Item) -> Callable[[], Output]:
    """What to call for the `function` of the `argument`, both of which must pickle.

    Under `lpn search`, another process may compute it meanwhile. Otherwise it is computed at once.
    """
    if pool := _pool.get():
        return pool.submit(pickle.dumps(function), argument).result
    result = function(argument)
    return lambda: result


def until_stopped(stop: threading.Event | None, items: Iterable[Item]) -> Iterator[Item]:
    """`items`, which end early if `stop` is set while one of them waits for a worker."""
    iterator = iter(items)
    while True:
        token = _stop.set(stop)
        try:
            item = next(iterator)
        except (StopIteration, _GaveUpError):
            return
        finally:
            _stop.reset(token)
        yield item


def _result(future: Future[Output]) -> Output:
    while not wait([future], _POLL_SECONDS).done:
        if (stop := _stop.get()) and stop.is_set():
            raise _GaveUpError
    return future.result()


def _end(worker: subprocess.Popen) -> None:
    with contextlib.suppress(OSError), worker:  # Closes its pipes, and waits for it.
        worker.kill()


def _serve() -> None:
    """Until the parent's pipes close. Signals are left to the parent, which saves first."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a job prints must not mix with its result.
    function: Any = None
    with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), replies:
        while True:
            if (sent := pickle.load(sys.stdin.buffer)) is not None:
                function = sent
            argument = pickle.load(sys.stdin.buffer)
            try:
                reply = function(argument), None
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                reply = None, error
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
