"""The settings that say which grids a model is trained on."""

import math
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np

from lpn._support.errors import InputError
from lpn._support.settings import Count, Natural, Share
from lpn.core.batches import Batch, Source
from lpn.core.data import Data, Generator, Pairs
from lpn.core.domain import Domain
from lpn.core.tasks import Task
from lpn.domains.grids.data.guard import Guard, repeats_evaluation, touches_evaluation
from lpn.domains.grids.data.pattern import draw_patterns, pattern_tasks
from lpn.domains.grids.data.strings import draw_strings, string_tasks, why_invalid
from lpn.domains.grids.domain import Grids

Sides = Annotated[tuple[Count, ...], msgspec.Meta(min_length=1)]


class _SquareData(Generator, frozen=True):
    """Grids that fill their canvas, drawn a whole batch at once."""

    domain: ClassVar[str | None] = "grids"

    batch: Count = 128

    @property
    def sides(self) -> tuple[int, ...]:
        raise NotImplementedError

    def grids(self, rng: np.random.Generator, tasks: int, pairs: int) -> tuple[Any, Any]:
        raise NotImplementedError

    def tasks(self, count: int, **changes: Any) -> list[Task]:
        raise NotImplementedError

    def draw(self, domain: Domain, rng: np.random.Generator, pairs: int) -> list[tuple]:
        (inputs,), (outputs,) = self.grids(rng, 1, pairs)
        return list(zip(inputs, outputs, strict=True))

    def draw_batch(self, domain: Domain, rng: np.random.Generator, tasks: int) -> Batch:
        _check_sides(self.sides, domain)
        return Batch(*self.grids(rng, tasks, self.pairs))


class PatternData(_SquareData, frozen=True, tag="pattern"):
    """A pattern of `size` x `size` cells, a share `density` of them coloured, on a `side` grid."""

    density: Share = 1.0
    side: Count = 10
    size: Count = 4

    def __post_init__(self) -> None:
        if self.size > self.side:
            raise ValueError("the pattern's size exceeds the grid's side")

    @property
    def sides(self) -> tuple[int, ...]:
        return (self.side,)

    def grids(self, rng: np.random.Generator, tasks: int, pairs: int) -> tuple[Any, Any]:
        shape = {"side": self.side, "size": self.size}
        return draw_patterns(rng, tasks, pairs, density=self.density, **shape)

    def tasks(self, count: int, **changes: Any) -> list[Task]:
        shape = {"density": self.density, "side": self.side, "size": self.size}
        return pattern_tasks(count, **shape | changes)


class StringData(_SquareData, frozen=True, tag="string"):
    """Strings of `length` digits, under programs of `rules[0]` to `rules[1]` rules."""

    length: Count = 16
    rules: tuple[Count, Count] = (3, 5)

    def __post_init__(self) -> None:
        if problem := why_invalid(self.length, self.rules):
            raise ValueError(problem)

    @property
    def sides(self) -> tuple[int, ...]:
        return (math.isqrt(self.length),)

    def grids(self, rng: np.random.Generator, tasks: int, pairs: int) -> tuple[Any, Any]:
        return draw_strings(rng, tasks, pairs, length=self.length, rules=self.rules)

    def tasks(self, count: int, **changes: Any) -> list[Task]:
        return string_tasks(count, length=self.length, rules=self.rules, **changes)


class BucketedData(Data, frozen=True, kw_only=True):
    """Each task goes on the smallest canvas of `sides` that holds it.

    `batch` counts tasks on the smallest canvas. Larger canvases take fewer, so that every step
    costs about the same. A share `augment` of the tasks is turned, mirrored and recoloured.
    """

    domain: ClassVar[str | None] = "grids"
    batching: ClassVar[tuple[str, ...]] = ("batch", "pairs", "sides", "augment")

    batch: Count = 32
    pairs: Pairs = 4
    sides: Sides = (10, 18, 30)
    augment: Share = 0.5
    workers: Natural = 0

    def source(self, domain: Domain, seed: int, steps: int) -> Source:
        _check_sides(self.sides, domain)
        return self.guarded_source(seed, steps, touches_evaluation)

    def _source_of_version_1(self, domain: Domain, seed: int, steps: int) -> Source:
        return self.guarded_source(seed, steps, repeats_evaluation)

    def guarded_source(self, seed: int, steps: int, guard: Guard) -> Source:
        raise NotImplementedError

    def tasks_per_batch(self, side: int) -> int:
        return max(1, round(self.batch * (min(self.sides) / side) ** 2))


class ReArcData(BucketedData, frozen=True, tag="rearc", kw_only=True):
    """The generators' difficulty rises from the first of `difficulty` to the second."""

    difficulty: tuple[Share, Share] = (1.0, 1.0)
    programs: tuple[str, ...] = ()

    def guarded_source(self, seed: int, steps: int, guard: Guard) -> Source:
        from lpn.domains.grids.data.sources import ReArcSource

        return ReArcSource(self, seed, steps, guard)


class FileData(BucketedData, frozen=True, tag="files", kw_only=True):
    """The user's own tasks or pair lists, each one program."""

    paths: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    validation_paths: tuple[str, ...] = ()
    allow_evaluation_tasks: bool = False

    def guarded_source(self, seed: int, steps: int, guard: Guard) -> Source:
        from lpn.domains.grids.data.sources import FileSource

        return FileSource(self, seed, guard)


def _check_sides(sides: tuple[int, ...], domain: Domain) -> None:
    if type(domain) is not Grids:
        raise InputError("this kind of data is for networks; rules takes rearc-cells or file-cells")
    for side in sides:
        if side > domain.max_side:
            raise InputError(f"the data's side of {side} exceeds model.max_side, {domain.max_side}")
        if side % domain.canvas_multiple:
            raise InputError(f"the data's side of {side} is no multiple of model.patch")
