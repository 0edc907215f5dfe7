"""Frames that repeat the input, or enlarge its cells."""

from collections.abc import Callable, Iterator

import numpy as np

from lpn.rules.frames.step import COUNT, Step, made_from, require_size, step
from lpn.rules.scene import Scene

_FACTORS: dict[str, Callable[[Scene], tuple]] = {
    "its own shape": lambda scene: scene.shape,
    "its number of inks": lambda scene: (len(scene.inks),) * 2,
    "its number of colours": lambda scene: (np.count_nonzero(scene.counts),) * 2,
    "its number of ink cells": lambda scene: (scene.is_ink.sum(),) * 2,
    "its number of background cells": lambda scene: ((~scene.is_ink).sum(),) * 2,
}


def _tiled(scene: Scene, down: int, across: int) -> Scene:
    require_size(down * scene.shape[0], across * scene.shape[1])
    return made_from(scene, np.tile(scene.grid, (down, across)), tile=scene.shape)


def _scaled(scene: Scene, down: int, across: int) -> Scene:
    require_size(down * scene.shape[0], across * scene.shape[1])
    return made_from(scene, scene.grid.repeat(down, 0).repeat(across, 1), tile=(down, across))


tile = step("tile it {} down and {} across", COUNT, COUNT)(_tiled)
scale = step("scale it {} down and {} across", COUNT, COUNT)(_scaled)


@step("tile it by {}", _FACTORS)
def tile_by(scene: Scene, name: str) -> Scene:
    return _tiled(scene, *map(int, _FACTORS[name](scene)))


@step("scale it by {}", _FACTORS)
def scale_by(scene: Scene, name: str) -> Scene:
    return _scaled(scene, *map(int, _FACTORS[name](scene)))


def candidates(shape: tuple[int, int], wanted: tuple[int, ...]) -> Iterator[Step]:
    (down, rest), (across, other_rest) = divmod(wanted[0], shape[0]), divmod(wanted[1], shape[1])
    if not rest and not other_rest and down * across > 1:
        yield from (tile(down, across, cost=2), scale(down, across, cost=2))
        for name in _FACTORS:
            yield from (tile_by(name, cost=4), scale_by(name, cost=4))
