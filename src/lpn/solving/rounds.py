"""Solving a task in rounds, each of which may depend on what the last one found."""

import contextlib
import dataclasses
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from lpn._support.errors import InputError, LpnError
from lpn.core.domain import Domain
from lpn.core.reading import Reading
from lpn.core.rounds import Request, Rounds
from lpn.core.tasks import Answer, Task
from lpn.solving.runner import Runner
from lpn.solving.voting import vote

# A model that solves in rounds may keep much for each task under way.
TASKS_IN_ROUNDS = 48


def answer_all(
    runner: Runner, tasks: dict[int, Rounds], at_once: int | None
) -> Iterator[tuple[int, Answer]]:
    """Each task's answer as it comes, with at most `at_once` tasks under way.

    They then start in waves that overlap, so that one wave's work in the background goes on while
    another's requests are served.
    """
    waiting, room = list(tasks), at_once or len(tasks)
    wave, asked = -(-room // 2) if at_once else room, {}
    while waiting or asked:
        starting = []
        if len(asked) + wave <= room:
            starting, waiting = waiting[:wave], waiting[wave:]
        replies = chain(((index, None) for index in starting), _serve(runner, asked))
        asked = {}
        for index, outcomes in replies:
            try:
                asked[index] = tasks[index].send(outcomes)  # pyright: ignore[reportArgumentType]
            except StopIteration as stop:
                yield index, stop.value


def _serve(runner: Runner, asked: dict[int, list[Request]]) -> Iterator[tuple[int, list]]:
    """Each task's outcomes, as soon as it has them all."""
    requests = {(task, n): each for task, some in asked.items() for n, each in enumerate(some)}
    outcomes = defaultdict(dict)
    for search in (True, False):
        if places := [place for place, request in requests.items() if request.search == search]:
            readings, _, starts = zip(*map(requests.__getitem__, places), strict=True)
            for row, outcome in runner.run(readings, starts) if search else runner.starts(readings):
                task, number = places[row]
                outcomes[task][number] = outcome
                if len(outcomes[task]) == len(asked[task]):
                    yield task, [each for _, each in sorted(outcomes.pop(task).items())]
    # Last, since these wait for work in the background, which has gone on meanwhile.
    yield from ((task, []) for task, some in asked.items() if not some)


def as_shown(task: Task, domain: Domain) -> Task:
    """The solutions stay behind, so that nothing downstream can see them."""
    return Task(task.id, tuple(task.demonstrations[: domain.most_demonstrations]), task.queries)


def first_reading(task: Task, domain: Domain) -> Reading:
    """With one view, and padded for a long search. Raises ValueError if it cannot be run."""
    require_demonstrations(task, domain)
    nameless = dataclasses.replace(as_shown(task, domain), id="")
    with faults_of_a_task():
        return readings_of(nameless, domain, 1, sys.maxsize)[0]


@contextlib.contextmanager
def faults_of_a_task() -> Iterator[None]:
    """Whatever a domain's code raises on one task becomes an InputError."""
    try:
        yield
    except LpnError:
        raise
    except Exception as error:
        kind = "" if isinstance(error, ValueError) else f"{type(error).__name__}: "
        raise InputError(f"{kind}{error}" or repr(error)) from error


def readings_of(task: Task, domain: Domain, views: int, budget: int) -> list[Reading]:
    if not (readings := domain.readings(task, views, budget)):
        raise InputError("its domain has no reading of it")
    return readings


def require_demonstrations(task: Task, domain: Domain) -> None:
    if domain.most_demonstrations and not task.demonstrations:
        raise InputError("it has no demonstrations")


def vote_once(domain: Domain, task: Task, views: int, budget: int, from_encoder: bool) -> Rounds:
    outcomes = yield list(map(Request, readings_of(task, domain, views, budget)))
    return vote(outcomes)
