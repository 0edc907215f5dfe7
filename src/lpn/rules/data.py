"""Training data for the `rules` model. Each of a task's pairs holds the cells of a few examples."""

import abc
import itertools
from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from lpn import Batch, Data, Domain, InputError, Pair, Source
from lpn.domains.grids.data import rearc
from lpn.domains.grids.data.arc_sets import arc_tasks
from lpn.domains.grids.data.bucketed import VALIDATION_SEED
from lpn.domains.grids.data.config import FileData
from lpn.domains.grids.data.guard import touches_evaluation
from lpn.extend import Count, Pairs, Share, solved_pairs, stacked, training_rng
from lpn.rules.domain import PerceivedGrids

_MOST_FRUITLESS_DRAWS, _VALIDATION_TASKS, _LONGEST_SIDE = 2000, 128, 100


class _CellData(Data, frozen=True, kw_only=True):
    """A task has `pairs` groups of `examples` each. One with more `cells` in a group is skipped."""

    domain: ClassVar[str | None] = "perceived-grids"
    batching: ClassVar[tuple[str, ...]] = ("batch", "pairs", "cells")

    batch: Count = 16
    pairs: Pairs = 2
    examples: Count = 1
    cells: Count = 1024


class ReArcCells(_CellData, frozen=True, tag="rearc-cells", kw_only=True):
    """re-ARC's trained programs, up to a `difficulty`."""

    difficulty: Share = 0.3

    def source(self, domain: Domain, seed: int, steps: int) -> Source:
        return _ReArcSource(self, domain, seed)


class FileCells(_CellData, frozen=True, tag="file-cells", kw_only=True):
    """The user's own tasks or pair lists, each one program."""

    paths: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    allow_evaluation_tasks: bool = False

    def source(self, domain: Domain, seed: int, steps: int) -> Source:
        return _FileSource(self, domain, seed)


class _CellSource(Source):
    def __init__(self, config: _CellData, domain: Domain, seed: int) -> None:
        assert isinstance(domain, PerceivedGrids)
        self.config, self.domain, self.seed = config, domain, seed
        self.needed = config.pairs * config.examples

    @abc.abstractmethod
    def draw(self, rng: np.random.Generator) -> Sequence[Pair]:
        """Examples of one program."""

    def batch(self, step: int) -> Batch:
        rng = training_rng(self.seed, step)
        return self._batch((self.draw(rng) for _ in itertools.count()), self.config.batch)

    def _batch(self, draws: Iterator[Sequence[Pair]], count: int) -> Batch:
        tasks = map(self._arrays, itertools.islice(draws, count + _MOST_FRUITLESS_DRAWS))
        if len(found := list(itertools.islice(filter(None, tasks), count))) < count:
            raise InputError(f"too few tasks have a frame and fit data.cells = {self.config.cells}")
        return Batch(*stacked(found))

    def _arrays(self, pairs: Sequence[Pair]) -> Pair | None:
        pairs, size = pairs[: self.needed], self.config.examples
        cells = np.array([y.size for _, y in pairs])
        if len(pairs) < self.needed or cells.reshape(-1, size).sum(1).max() > self.config.cells:
            return None
        return self.domain.grouped(pairs, size, self.config.cells)


class _ReArcSource(_CellSource):
    def __init__(self, config: ReArcCells, domain: Domain, seed: int) -> None:
        super().__init__(config, domain, seed)
        rearc.generators()  # Without the extra, fail before a run folder is made.
        close = {t.id for t in arc_tasks(1, "training") if touches_evaluation(solved_pairs(t))}
        self.names = [name for name in rearc.program_names("trained") if name not in close]
        self.difficulty = config.difficulty

    def draw(self, rng: np.random.Generator, names: Sequence[str] = ()) -> Sequence[Pair]:
        name = str(rng.choice(names or self.names))
        pairs = rearc.draw_pairs(name, rng, self.needed + 1, self.difficulty, 30)
        return [] if touches_evaluation(pairs) else pairs

    def validation(self) -> dict[str, Batch]:
        """Fresh examples of the programs that training leaves out."""
        rng, names = np.random.default_rng(VALIDATION_SEED), rearc.program_names("held-out")
        draws = (self.draw(rng, names) for _ in itertools.count())
        return {"held_out": self._batch(draws, _VALIDATION_TASKS)}


class _FileSource(_CellSource):
    def __init__(self, config: FileCells, domain: Domain, seed: int) -> None:
        super().__init__(config, domain, seed)
        files = FileData(
            paths=config.paths,
            pairs=self.needed,
            sides=(_LONGEST_SIDE,),
            allow_evaluation_tasks=config.allow_evaluation_tasks,
        )
        self.files = files.file_source(seed)
        self.checksum = self.files.checksum

    def draw(self, rng: np.random.Generator) -> Sequence[Pair]:
        return self.files.draw(rng, 0).tasks[0]
