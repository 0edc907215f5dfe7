"""Grids as the `rules` model takes them: tables of what each cell sees."""

import sys
from collections.abc import Sequence
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np
from jaxtyping import Integer

from lpn import Batch, InputError, Pair, Reading, Task
from lpn.domains.grids.domain import Grids
from lpn.domains.grids.values import Grid
from lpn.extend import stacked
from lpn.rules.cells import Cells, Packed, padded_size, to_targets
from lpn.rules.frames import best_framings, find_framings
from lpn.rules.frames.step import MOST_CELLS, Frame, UnfitError, framed
from lpn.rules.scene import Scene
from lpn.rules.vocabulary import vocabulary_of

_MOST_PAIRS, _MOST_SEARCHED_CELLS = 32, 2**15


class Shaped(NamedTuple):
    """One grid's Cells, or once decoded their colours, with the grid's rows and columns."""

    cells: Any
    shape: Integer[np.ndarray, "2"]


class PerceivedGrids(Grids, frozen=True):
    """Grids of up to 10,000 cells. All demonstrations go into one pair, as so many cells."""

    most_demonstrations: ClassVar[int] = sys.maxsize  # Solving takes the `pairs_that_fit`.
    file_data: ClassVar[str] = "file-cells"

    senses: tuple[str, ...] = ()

    def for_decoder(self, decoder: Any) -> "PerceivedGrids":
        return PerceivedGrids(senses=decoder.senses)

    def to_arrays(self, value: Grid) -> Shaped:
        require_small([value])
        return self._shaped(Scene.of(value))

    def decode(self, decoder: Any, x: Shaped, z: Any) -> Shaped:
        return Shaped(decoder.generate(x.cells, z), x.shape)

    def from_arrays(self, decoded: Shaped) -> Grid:
        return decoded.cells[: decoded.shape.prod()].reshape(decoded.shape).astype(np.uint8)

    def more_room(self, x: Shaped, decoded: Sequence[Shaped]) -> None:
        return None

    def alternatives(self, decoded: Shaped) -> list[Grid]:
        return []

    def require_canvases(self, sides: Sequence[int]) -> None:
        raise InputError("this kind of data is for networks; rules takes rearc-cells or file-cells")

    def perceive(self, scenes: Sequence[Scene]) -> Packed:
        return Packed.of(*map(vocabulary_of(self.senses).perceive, scenes))

    def batch(self, tasks: Sequence[Sequence[Pair]]) -> Batch:
        size = max(y.size for pairs in tasks for _, y in pairs)
        if None in (arrays := [self.grouped(pairs, 1, size) for pairs in tasks]):
            raise InputError("no frame gives all outputs of a task their shapes")
        return Batch(*stacked(arrays))

    def grouped(self, pairs: Sequence[Pair], examples: int, cells: int) -> Pair | None:
        """A task to train on, with so many `examples` to a pair; None if it has no frame."""
        if not (framings := find_framings(pairs)):
            return None
        groups = [slice(start, start + examples) for start in range(0, len(pairs), examples)]
        size, outputs = padded_size(cells), [y for _, y in pairs]
        inputs = [self.perceive(framings[0].scenes[group]).cells(size) for group in groups]
        targets = [to_targets(outputs[group], size) for group in groups]
        return Pair(stacked(inputs), stacked(targets))

    def readings(self, task: Task, views: int, budget: int) -> list[Reading]:
        """In the most promising frame. Solving goes on to others: see `Deliberation`."""
        require_small([*chain(*task.demonstrations), *task.queries])
        pairs = task.demonstrations[: pairs_that_fit(task.demonstrations)]
        kept, (framing, *_) = best_framings(pairs)
        cells = self.perceive(framing.scenes).cells()
        targets = to_targets([pairs[index][1] for index in kept])
        scenes = (_framed_if_it_fits(framing.frames[0], Scene.of(x)) for x in task.queries)
        return [reading_of(cells, targets)._replace(queries=tuple(map(self._shaped, scenes)))]

    def _shaped(self, scene: Scene) -> Shaped:
        return Shaped(self.perceive([scene]).cells(), np.array(scene.visible(scene.grid).shape))


def _framed_if_it_fits(frame: Frame, scene: Scene) -> Scene:
    try:
        return framed(frame, scene)
    except UnfitError:
        return scene


def reading_of(cells: Cells, targets: np.ndarray, variation: int = 0) -> Reading:
    """With one pair. Its randomness depends on no feature, so a new sense leaves it as it is."""
    x = Cells(cells.clues[None], cells.conditions[None], np.array([variation], np.uint32))
    return Reading(x, targets[None], np.ones(1, bool), (), content=(targets, x.variation))


def pairs_that_fit(pairs: Sequence[Pair]) -> int:
    """How many of the first can be searched at once. Each cell takes about 10 kB of memory."""
    cells = np.cumsum([max(x.size, y.size) for x, y in pairs[:_MOST_PAIRS]])
    return int(np.count_nonzero(cells <= _MOST_SEARCHED_CELLS))


def require_small(grids: Sequence[np.ndarray]) -> None:
    if (largest := max(grids, key=np.size)).size > MOST_CELLS:
        rows, columns = largest.shape
        raise InputError(
            f"it has a {rows}x{columns} grid, and the model takes up to {MOST_CELLS:,} cells"
        )
