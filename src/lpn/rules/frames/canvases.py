"""Frames that give the output a size of its own, and the ways to see a grid of the same size."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lpn.rules.frames.step import CHANGE, COUNT, Step, made_from, require_size, step
from lpn.rules.layers import COLOUR_NAMES, NONE, first, paste
from lpn.rules.scene import Scene
from lpn.rules.senses.symmetry import continued

_FORMS = "row", "column", "square"
_COUNTS = {
    "object": lambda scene: scene.objects.count,
    "ink cell": lambda scene: int(scene.is_ink.sum()),
    "ink": lambda scene: len(scene.inks),
}


def _canvas(scene: Scene, rows: int, columns: int, top: int = 0, left: int = 0) -> Scene:
    """The input on a blank canvas. The pieces continue it beyond its edges, each in one way."""
    require_size(rows, columns)
    known = np.full((rows, columns), NONE, np.int8)
    paste(known, scene.grid, top, left)
    (height, width), i, j = scene.shape, np.arange(rows)[:, None] - top, np.arange(columns) - left
    pieces = (
        scene.grid[i % height, j % width],
        scene.grid[i.clip(0, height - 1), j.clip(0, width - 1)],
    )
    repeated = first(continued(known), scene.background)
    return made_from(scene, first(known, scene.background), pieces=(*pieces, repeated))


fixed = step("put it on a canvas of {} by {}", COUNT, COUNT)(_canvas)


@step("add {} rows and {} columns", CHANGE, CHANGE)
def margin(scene: Scene, rows: int, columns: int) -> Scene:
    return _canvas(scene, scene.shape[0] + rows, scene.shape[1] + columns)


@step("add a border of {}", CHANGE)
def border(scene: Scene, width: int) -> Scene:
    return _canvas(scene, scene.shape[0] + 2 * width, scene.shape[1] + 2 * width, width, width)


@step("put it on a canvas {} times as tall and {} times as wide", COUNT, COUNT)
def ratio(scene: Scene, down: int, across: int) -> Scene:
    return _canvas(scene, scene.shape[0] * down, scene.shape[1] * across)


@step("start a blank {} with a cell for each {}", _FORMS, _COUNTS)
def counted(scene: Scene, form: str, noun: str) -> Scene:
    count = _COUNTS[noun](scene)
    require_size(*(shape := {"row": (1, count), "column": (count, 1)}.get(form, (count, count))))
    return made_from(scene, np.full(shape, scene.background))


@step("transpose it")
def transpose(scene: Scene) -> Scene:
    return made_from(scene, scene.grid.T)


@step("take {} as the background", (*COLOUR_NAMES, "the commonest colour"))
def background(scene: Scene, name: str) -> Scene:
    colour = COLOUR_NAMES.index(name) if name in COLOUR_NAMES else int(scene.counts.argmax())
    return replace(scene, background=colour)


@step("take {} as the blot", COLOUR_NAMES)
def blot(scene: Scene, name: str) -> Scene:
    return replace(scene, blot=COLOUR_NAMES.index(name))


def candidates(shape: tuple[int, int], wanted: tuple[int, ...]) -> Iterator[Step]:
    rows, columns = wanted[0] - shape[0], wanted[1] - shape[1]
    yield from (transpose(cost=1), fixed(*wanted, cost=3), margin(rows, columns, cost=4))
    yield from (
        border(rows // 2, cost=3),
        ratio(wanted[0] // shape[0], wanted[1] // shape[1], cost=4),
    )
    for noun in _COUNTS:
        yield from (counted(form, noun, cost=5) for form in _FORMS)
