"""The grid after its regions have moved."""

import numpy as np

from lpn.rules.features import Clue, Features
from lpn.rules.layers import DIRECTIONS, STEPS, Layer, Mask, paste
from lpn.rules.regions import Regions
from lpn.rules.scene import Scene

_MOST_MOVERS = 30


def falling(scene: Scene) -> Features:
    found = scene.shapes
    fallen, shifted = scene.blank(4), scene.blank(4)
    if 0 < found.count <= _MOST_MOVERS:
        for way, (down, right) in enumerate(STEPS[:4]):
            fallen[way] = _fallen(scene, found, way)
            shifted[way] = moved(scene, found, down * found.height, right * found.width)
    yield Clue("the grid with its shapes fallen {}", fallen, DIRECTIONS[:4])
    yield Clue("the grid with each shape moved {} by its length", shifted, DIRECTIONS[:4])


def attraction(scene: Scene) -> Features:
    found, drawn = scene.shapes, scene.blank(4)
    if 1 < found.count <= 2 * _MOST_MOVERS:
        large = found.size > 1 if (found.size == 1).any() else found.size == found.size.max()
        solid = found.size == found.area
        kin = found.main[:, None] == found.main
        drawn[0] = _drawn_to(scene, found, large, True)
        drawn[1] = _drawn_to(scene, found, large, kin)
        drawn[2] = _drawn_to(scene, found, solid, True)
        drawn[3] = _drawn_to(scene, found, found.main == scene.ranked(-1), True)
    yield Clue("the grid with small shapes drawn to large ones", drawn[0])
    yield Clue("the grid with small shapes drawn to large ones of their colour", drawn[1])
    yield Clue("the grid with other shapes drawn to rectangles", drawn[2])
    yield Clue("the grid with other shapes drawn to the rarest ink", drawn[3])


def alignment(scene: Scene) -> Features:
    found, groups = scene.shapes, scene.colour_groups
    centred, settled = scene.blank(2), scene.blank(4)
    if groups.count > 1:
        for layer, anchor in zip(centred, (0, -1), strict=True):
            down, right = (
                (middle[anchor] - middle) // 2
                for middle in (groups.top + groups.bottom, groups.left + groups.right)
            )
            layer[:] = moved(scene, groups, down, right)
    if 1 < found.count <= _MOST_MOVERS:
        still, anchor = np.zeros(found.count, int), found.size.argmax()
        edges = found.top, found.bottom, found.left, found.right
        for way, edge in enumerate(edges):
            shift = edge[anchor] - edge
            settled[way] = moved(scene, found, *((shift, still) if way < 2 else (still, shift)))
    yield Clue("the grid with each ink centred on the {} one", centred, ("commonest", "rarest"))
    yield Clue(
        "the grid with its shapes aligned with the largest one's {} side", settled, DIRECTIONS[:4]
    )


def moved(scene: Scene, found: Regions, down: np.ndarray, right: np.ndarray) -> Layer:
    """The grid with each region moved by so many rows and columns, over those that stay."""
    down, right = found.paint([down, right], 0)
    moving = (down != 0) | (right != 0)
    rows, columns = (scene.places[0] + down)[moving], (scene.places[1] + right)[moving]
    fits = (rows >= 0) & (rows < scene.shape[0]) & (columns >= 0) & (columns < scene.shape[1])
    result = np.where(moving, np.int8(scene.background), scene.grid)
    result[rows[fits], columns[fits]] = scene.grid[moving][fits]
    return result


def _fallen(scene: Scene, found: Regions, way: int) -> Layer:
    """Each falls in one piece until it lands, the lowest first."""
    result = np.full_like(scene.grid, scene.background)
    front = (found.top, -found.bottom, found.left, -found.right)[way]
    # Turned so that they fall north, where each column has a floor.
    turn = (lambda a: a, lambda a: a[::-1], lambda a: a.T, lambda a: a.T[::-1])[way]
    floor = np.zeros(turn(result).shape[1], int)
    for index in np.argsort(front, kind="stable"):
        picture = turn(found.picture(index))
        start = int((found.left if way < 2 else found.top)[index])
        span, solid = slice(start, start + picture.shape[1]), picture >= 0
        level = (floor[span] - solid.argmax(0)).max()
        paste(turn(result), picture, level, start)
        floor[span] = level + len(solid) - solid[::-1].argmax(0)
    return result


def _drawn_to(scene: Scene, found: Regions, fixed: np.ndarray, attracts: Mask | bool) -> Layer:
    """Each free region slides straight to the nearest fixed one in line that attracts it."""
    rows_apart, columns_apart = found.gaps
    level, upright = rows_apart < 0, columns_apart < 0
    distance, slanted = (
        np.where(level, columns_apart, rows_apart),
        (rows_apart == columns_apart) & ~level,
    )
    level, upright = level | slanted, upright | slanted
    allowed = ((level ^ upright) | slanted) & fixed & ~fixed[:, None] & attracts
    target, mover = np.where(allowed, distance, scene.grid.size).argmin(1), np.arange(found.count)
    steps = np.where(allowed.any(1), distance[mover, target], 0)
    down = steps * upright[mover, target] * np.sign(found.top[target] - found.top)
    right = steps * level[mover, target] * np.sign(found.left[target] - found.left)
    return moved(scene, found, down, right)
