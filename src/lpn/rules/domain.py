"""Grids as the `rules` model takes them: tables of what each cell sees."""

import sys
from collections.abc import Sequence
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lpn._support.errors import InputError
from lpn.core.batches import Batch
from lpn.core.reading import Reading, stacked
from lpn.core.tasks import Pair, Task
from lpn.domains.grids.domain import Grids
from lpn.domains.grids.values import Grid
from lpn.rules.cells import Cells, Packed, joined, padded_size, to_cells, to_targets
from lpn.rules.frames import best_framings, find_framings
from lpn.rules.frames.step import MOST_CELLS, Frame, UnfitError, framed
from lpn.rules.scene import Scene
from lpn.rules.vocabulary import Table, vocabulary_of

_MOST_PAIRS, _MOST_SEARCHED_CELLS = 32, 2**15


class Shaped(NamedTuple):
    """Cells or their colours, with the `shape` of the one grid that they are of."""

    cells: Any
    shape: Any


class PerceivedGrids(Grids, frozen=True):
    """Grids of up to 10,000 cells. All demonstrations go into one pair, as so many cells."""

    most_demonstrations: ClassVar[int] = sys.maxsize  # Solving chooses among them: see `room_for`.
    file_data: ClassVar[str] = "file-cells"

    senses: tuple[str, ...] = ()

    def for_decoder(self, decoder: Any) -> "PerceivedGrids":
        return PerceivedGrids(senses=decoder.senses)

    def to_arrays(self, value: Grid) -> Any:
        require_small([value])
        return self._shaped(Scene.of(value))

    def decode(self, decoder: Any, x: Any, z: Any) -> Shaped:
        return Shaped(decoder.generate(x.cells, z), x.shape)

    def from_arrays(self, decoded: Any) -> Grid:
        return decoded.cells[: decoded.shape.prod()].reshape(decoded.shape).astype(np.uint8)

    def more_room(self, x: Any, decoded: Sequence[Any]) -> None:
        return None

    def alternatives(self, decoded: Any) -> list[Grid]:
        return []

    def perceive(self, scenes: Sequence[Scene]) -> Table:
        return joined(list(map(vocabulary_of(self.senses).perceive, scenes)))

    def packed(self, scenes: Sequence[Scene]) -> Packed:
        return Packed.of(self.perceive(scenes))

    def batch(self, tasks: Sequence[Sequence[Pair]]) -> Batch:
        size = max(y.size for pairs in tasks for _, y in pairs)
        if None in (arrays := [self.grouped(pairs, 1, size) for pairs in tasks]):
            raise InputError("no frame gives all outputs of a task their shapes")
        return Batch(*stacked(arrays))

    def grouped(self, pairs: Sequence[Pair], examples: int, cells: int) -> tuple | None:
        """A task to train on, with so many `examples` to a pair; None if it has no frame."""
        if not (framings := find_framings(pairs)):
            return None
        groups = [slice(start, start + examples) for start in range(0, len(pairs), examples)]
        size, outputs = padded_size(cells), [y for _, y in pairs]
        inputs = [to_cells(self.perceive(framings[0].scenes[group]), size) for group in groups]
        return stacked(inputs), stacked([to_targets(outputs[group], size) for group in groups])

    def readings(self, task: Task, views: int, budget: int) -> list[Reading]:
        """In the most promising frame. Solving goes on to others: see `Deliberation`."""
        require_small([*chain(*task.demonstrations), *task.queries])
        pairs = task.demonstrations[: room_for(task.demonstrations)]
        places, (framing, *_) = best_framings(pairs)
        cells = to_cells(self.perceive(framing.scenes))
        targets = to_targets([pairs[place][1] for place in places])
        scenes = (_framed_if_it_fits(framing.frames[0], Scene.of(x)) for x in task.queries)
        return [reading_of(cells, targets)._replace(queries=tuple(map(self._shaped, scenes)))]

    def _shaped(self, scene: Scene) -> Shaped:
        return Shaped(to_cells(self.perceive([scene])), np.array(scene.visible(scene.grid).shape))


def _framed_if_it_fits(frame: Frame, scene: Scene) -> Scene:
    try:
        return framed(frame, scene)
    except UnfitError:
        return scene


def reading_of(cells: Cells, targets: np.ndarray, variation: int = 0) -> Reading:
    x = Cells(cells.clues[None], cells.conditions[None], np.array([variation], np.uint32))
    return Reading(x, targets[None], np.ones(1, bool), (), content=(targets, x.variation))


def room_for(pairs: Sequence[Pair]) -> int:
    """How many of the first are searched at once. Each cell takes about 10 kB of memory."""
    cells = np.cumsum([max(x.size, y.size) for x, y in pairs[:_MOST_PAIRS]])
    return int(np.count_nonzero(cells <= _MOST_SEARCHED_CELLS))


def require_small(grids: Sequence[np.ndarray]) -> None:
    if (largest := max(grids, key=np.size)).size > MOST_CELLS:
        rows, columns = largest.shape
        raise InputError(
            f"it has a {rows}x{columns} grid, and the model takes up to {MOST_CELLS:,} cells"
        )
