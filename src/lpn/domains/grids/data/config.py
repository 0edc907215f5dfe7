"""The settings that say which grids a model is trained on."""

import math
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, cast

import msgspec
import numpy as np

from lpn import Batch, Domain, Generator, Source, Task
from lpn.domains.grids.data.bucketed import Buckets
from lpn.domains.grids.data.file_source import FileSource
from lpn.domains.grids.data.generated import SquarePairs
from lpn.domains.grids.data.pattern import draw_patterns, pattern_tasks
from lpn.domains.grids.data.rearc_source import ReArcSource
from lpn.domains.grids.data.strings import draw_strings, require_valid_strings, string_tasks
from lpn.extend import Count, Positive, Share

if TYPE_CHECKING:
    from lpn.domains.grids.domain import Grids


class _SquareData(Generator, frozen=True):
    """Grids that fill their canvas, drawn a whole batch at once."""

    domain: ClassVar[str | None] = "grids"

    batch: Count = 128

    @property
    def sides(self) -> tuple[int, ...]:
        raise NotImplementedError

    def grids(self, rng: np.random.Generator, tasks: int, pairs: int) -> SquarePairs:
        raise NotImplementedError

    def tasks(self, count: int, **changes: Any) -> list[Task]:
        raise NotImplementedError

    def draw(self, domain: Domain, rng: np.random.Generator, pairs: int) -> list[tuple]:
        (inputs,), (outputs,) = self.grids(rng, 1, pairs)
        return list(zip(inputs, outputs, strict=True))

    def draw_batch(self, domain: Domain, rng: np.random.Generator, tasks: int) -> Batch:
        cast("Grids", domain).require_canvases(self.sides)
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

    def grids(self, rng: np.random.Generator, tasks: int, pairs: int) -> SquarePairs:
        return draw_patterns(
            rng, tasks, pairs, density=self.density, side=self.side, size=self.size
        )

    def tasks(self, count: int, **changes: Any) -> list[Task]:
        shape = {"density": self.density, "side": self.side, "size": self.size}
        return pattern_tasks(count, **shape | changes)


class StringData(_SquareData, frozen=True, tag="string"):
    """Strings of `length` digits, under programs of `rules[0]` to `rules[1]` rules."""

    length: Count = 16
    rules: tuple[Count, Count] = (3, 5)

    def __post_init__(self) -> None:
        require_valid_strings(self.length, self.rules)

    @property
    def sides(self) -> tuple[int, ...]:
        return (math.isqrt(self.length),)

    def grids(self, rng: np.random.Generator, tasks: int, pairs: int) -> SquarePairs:
        return draw_strings(rng, tasks, pairs, length=self.length, rules=self.rules)

    def tasks(self, count: int, **changes: Any) -> list[Task]:
        return string_tasks(count, length=self.length, rules=self.rules, **changes)


class ReArcData(Buckets, frozen=True, tag="rearc", kw_only=True):
    """The generators' difficulty rises from the first of `difficulty` to the second.

    If `variety` is given, `difficulty` sets only a generator's first two choices, which are nearly
    always the grid's sides. `variety` sets the rest, such as the number of colours and objects, so
    that small grids are not nearly empty. Validation does not use it.
    """

    difficulty: tuple[Share, Share] = (1.0, 1.0)
    programs: tuple[str, ...] = ()
    variety: Share | None = None

    def source(self, domain: Domain, seed: int, steps: int) -> Source:
        cast("Grids", domain).require_canvases(self.sides)
        return ReArcSource(self, seed, self.programs, steps, self.difficulty, self.variety)


class FileData(Buckets, frozen=True, tag="files", kw_only=True):
    """The user's own tasks or pair lists, each one program.

    All programs are drawn equally often, unless `shares` says how often each of the `paths` is.
    """

    paths: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    shares: tuple[Positive, ...] = ()
    validation_paths: tuple[str, ...] = ()
    allow_evaluation_tasks: bool = False

    def __post_init__(self) -> None:
        if self.shares and len(self.shares) != len(self.paths):
            raise ValueError(f"there are {len(self.paths)} paths, and {len(self.shares)} shares")

    def source(self, domain: Domain, seed: int, steps: int) -> Source:
        cast("Grids", domain).require_canvases(self.sides)
        return self.file_source(seed)

    def file_source(self, seed: int) -> FileSource:
        guarded = not self.allow_evaluation_tasks
        return FileSource(self, seed, guarded, self.paths, self.shares, self.validation_paths)
