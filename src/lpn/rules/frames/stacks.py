"""Frames that lay pieces of the input over each other."""

from collections.abc import Iterator, Sequence

import numpy as np

from lpn.rules.frames.step import COUNT, Step, made_from, require, step
from lpn.rules.layers import Layer, paste
from lpn.rules.scene import Scene

_MOST_PIECES = 36
_MARKS = {
    "its shared ink": lambda scene: (scene.objects.palette > 0).sum(0).argmax(),
    "its rarest ink": lambda scene: scene.ranked(-1),
}


def _stacked(scene: Scene, pieces: Sequence[Layer]) -> Scene:
    require(1 < len(pieces) <= _MOST_PIECES and len({piece.shape for piece in pieces}) == 1)
    return made_from(scene, pieces[0], pieces=tuple(pieces))


@step("stack its panels")
def panels(scene: Scene) -> Scene:
    return _stacked(scene, [scene.grid[box] for box in scene.panels])


@step("split it {} down and {} across, and stack the pieces", COUNT, COUNT)
def split(scene: Scene, down: int, across: int) -> Scene:
    require(down > 0 and across > 0 and scene.shape[0] % down == 0 == scene.shape[1] % across)
    bands = np.split(scene.grid, down)
    return _stacked(scene, [piece for band in bands for piece in np.split(band, across, 1)])


@step("stack its corners of {} by {}", COUNT, COUNT)
def corners(scene: Scene, rows: int, columns: int) -> Scene:
    require(0 < rows <= scene.shape[0] and 0 < columns <= scene.shape[1])
    bands = scene.grid[:rows], scene.grid[-rows:]
    return _stacked(scene, [p for band in bands for p in (band[:, :columns], band[:, -columns:])])


@step("stack its {} on their centres", ("objects", "inks"))
def centred(scene: Scene, kind: str) -> Scene:
    found = scene.objects if kind == "objects" else scene.colour_groups
    require(1 < found.count <= _MOST_PIECES)
    shape = found.height.max(), found.width.max()
    pieces = np.full((found.count, *shape), scene.background, np.int8)
    for index, piece in enumerate(pieces):
        top, left = (shape[0] - found.height[index]) // 2, (shape[1] - found.width[index]) // 2
        paste(piece, found.picture(index), top, left)
    return _stacked(scene, list(pieces))


@step("stack the {} by {} cells around each cell of {}", COUNT, COUNT, _MARKS)
def around_marks(scene: Scene, rows: int, columns: int, name: str) -> Scene:
    require(scene.objects.count and min(rows, columns) > 0 and rows * columns <= scene.grid.size)
    marks = np.argwhere(scene.grid == _MARKS[name](scene))[: _MOST_PIECES + 1]
    pieces = np.full((len(marks), rows, columns), scene.background, np.int8)
    for (row, column), piece in zip(marks, pieces, strict=True):
        paste(piece, scene.grid, rows // 2 - row, columns // 2 - column)
    return _stacked(scene, list(pieces) * (2 if len(pieces) == 1 else 1))


def candidates(shape: tuple[int, int], wanted: tuple[int, ...]) -> Iterator[Step]:
    yield panels(cost=1)
    yield split(shape[0] // wanted[0], shape[1] // wanted[1], cost=2)
    yield corners(*wanted, cost=5)
    yield from (centred(kind, cost=4) for kind in ("objects", "inks"))
    yield from (around_marks(*wanted, name, cost=5) for name in _MARKS)
