"""Batches of grids of many sizes, sorted onto a few canvases."""

import abc
import collections
import itertools
from collections.abc import Iterator
from typing import Annotated, ClassVar, NamedTuple

import msgspec
import numpy as np

from lpn import Batch, Data, InputError, Pair, Source
from lpn.domains.grids.canvas import longest_side, smallest_fit, stack_tasks
from lpn.domains.grids.views import random_view
from lpn.extend import Count, Natural, Pairs, Share, Weight, map_in_workers, training_rng

VALIDATION_SEED, VALIDATION_TASKS = 2**31, 256
_UNNAMED = -1
_MOST_FRUITLESS_DRAWS = 2000
_DRAWS_SHUFFLED = 64


class Buckets(Data, frozen=True, kw_only=True):
    """Each task goes on the smallest canvas of `sides` that holds it.

    `batch` counts tasks on the smallest canvas. Larger canvases take fewer, so that every step
    costs about the same. A share `augment` of the tasks is turned, mirrored and recoloured.
    Each task is used up to `echoes` times, for a GPU that outruns the drawing of tasks. With
    `thinning`, a task on a canvas k times as wide as the smallest is kept once in
    `k ** thinning` times, since it costs more and teaches little more.
    """

    domain: ClassVar[str | None] = "grids"
    batching: ClassVar[tuple[str, ...]] = ("batch", "pairs", "sides", "augment")

    batch: Count = 32
    pairs: Pairs = 4
    sides: Annotated[tuple[Count, ...], msgspec.Meta(min_length=1)] = (10, 18, 30)
    augment: Share = 0.5
    workers: Natural = 0
    echoes: Count = 1
    thinning: Weight = 0.0

    def tasks_per_batch(self, side: int) -> int:
        return max(1, round(self.batch * (min(self.sides) / side) ** 2))


class Drawn(NamedTuple):
    """A program's number, and any number of tasks from it."""

    program: int
    tasks: list[list[Pair]]


class BucketedSource(Source):
    """Sorts tasks onto canvases of a few sizes, a block of steps at a time."""

    block_steps = 50

    def __init__(self, config: Buckets, seed: int) -> None:
        self.config, self.seed = config, seed

    @abc.abstractmethod
    def draw(self, rng: np.random.Generator, step: int) -> Drawn:
        """Tasks of one random program."""

    def permits(self, pairs: list[Pair]) -> bool:
        return True

    def batch(self, step: int) -> Batch:
        index, skipped = divmod(step, self.block_steps)
        return next(itertools.islice(self._fill(index), skipped, None))

    def stream(self, start: int, stop: int) -> Iterator[Batch]:
        indices = range(start // self.block_steps, -(-stop // self.block_steps))
        if self.config.workers:
            blocks = map_in_workers(self.block, indices, self.config.workers)
        else:
            blocks = map(self._fill, indices)
        skipped = start % self.block_steps
        yield from itertools.islice(
            itertools.chain.from_iterable(blocks), skipped, skipped + stop - start
        )

    def block(self, index: int) -> list[Batch]:
        """As a list, which a worker process can send back."""
        return list(self._fill(index))

    def _fill(self, index: int) -> Iterator[Batch]:
        return itertools.islice(self._sort_into_batches(index), self.block_steps)

    def _sort_into_batches(self, index: int) -> Iterator[Batch]:
        rng, waiting = training_rng(self.seed, index), collections.defaultdict(list)

        def take(side: int) -> Batch:
            """The tasks that wait for this canvas, repeated if they are too few for a batch."""
            chosen = itertools.cycle(waiting.pop(side))
            programs, tasks = zip(
                *itertools.islice(chosen, self.config.tasks_per_batch(side)), strict=True
            )
            return stack_tasks(tasks, side)._replace(programs=np.array(programs, np.int32))

        full = 0
        for program, pairs in self._tasks(rng, index * self.block_steps):
            side = smallest_fit(longest_side(itertools.chain(*pairs)), self.config.sides)
            assert side is not None
            kept = (min(self.config.sides) / side) ** self.config.thinning
            if kept < 1 and rng.random() > kept:
                continue
            waiting[side].append((program, pairs))
            if len(waiting[side]) == self.config.tasks_per_batch(side):
                yield take(side)
                full += 1
                # A block ends with its partial batches, so that rare sizes are trained on too.
                if full == self.block_steps - len(self.config.sides):
                    yield from map(take, sorted(waiting))

    def _tasks(self, rng: np.random.Generator, step: int) -> Iterator[tuple[int, list[Pair]]]:
        fruitless, recent = 0, collections.deque(maxlen=self.config.echoes)
        while fruitless < _MOST_FRUITLESS_DRAWS:
            # Shuffled, or a batch would hold several tasks of each of a few programs.
            recent.append([self.draw(rng, step) for _ in range(_DRAWS_SHUFFLED)])
            draws = itertools.chain(*recent)
            tasks = [(drawn.program, pairs) for drawn in draws for pairs in drawn.tasks]
            fruitless += _DRAWS_SHUFFLED
            for program, pairs in (tasks[i] for i in rng.permutation(len(tasks))):
                if rng.random() < self.config.augment:
                    view = random_view(rng)
                    program, pairs = _UNNAMED, [view.apply_to_pair(pair) for pair in pairs]
                if self.permits(pairs):
                    fruitless = 0
                    yield program, pairs
        raise InputError(f"the data has no tasks that fit data.sides {list(self.config.sides)}")
