"""The cells close by."""

import numpy as np
from scipy import ndimage

from lpn.rules.features import Clue, Condition, Features, each
from lpn.rules.layers import COLOUR_NAMES, DIRECTIONS, PALETTE, STEPS, majority, only, padded
from lpn.rules.scene import Scene


def neighbours(scene: Scene) -> Features:
    near, grid = scene.neighbours, scene.grid
    yield Clue("the cell to the {}", near[:4], DIRECTIONS[:4])
    yield Clue("the cell to the {}", near[4:], DIRECTIONS[4:])
    for reach, count in ((2, 8), (3, 4)):
        further = [scene.at(reach * down, reach * right) for down, right in STEPS[:count]]
        yield Clue(f"the cell {reach} to the {{}}", further, DIRECTIONS[:count])
    variants = [f"{way} is {name}" for way in DIRECTIONS for name in COLOUR_NAMES]
    matches = (near[:, None] == PALETTE).reshape(-1, *scene.shape)
    yield Condition("the cell to the {}", matches, variants)
    ink = only(near != scene.background, near)
    yield Clue("the ink beside it", majority(ink[:4]))
    yield Clue("the ink at its corners", majority(ink[4:]))
    yield Clue("the ink around it", majority(ink))
    yield Clue("the other ink around it", majority(only(ink != grid, ink)))
    yield Clue("the commonest colour around it", majority([*near, grid]))
    for count, noun in ((4, "sides"), (8, "neighbours")):
        numbers = range(1, count + 1)
        same, inked = (near[:count] == grid).sum(0), (ink[:count] >= 0).sum(0)
        yield Condition(f"the cell has its colour on {{}}+ {noun}", same >= each(*numbers), numbers)
        yield Condition(f"the cell has ink on {{}}+ {noun}", inked >= each(*numbers), numbers)
    same = near == grid
    yield Condition("the cell is at a bend", (same[0] ^ same[1]) & (same[2] ^ same[3]))
    yield Condition("the cell is in a straight stroke", (same[0] & same[1]) | (same[2] & same[3]))


def distances(scene: Scene) -> Features:
    (row, column), (near_row, near_column) = scene.places, scene.nearest
    down, across = abs(row - near_row), abs(column - near_column)
    ring = np.maximum(down, across)
    depth = np.asarray(ndimage.distance_transform_cdt(padded(scene.is_ink, 1, False)))[1:-1, 1:-1]
    yield Clue("the nearest ink", scene.ink[scene.nearest])
    yield Condition("ink is within {} cell(s)", ring <= each(1, 2, 3), (1, 2, 3))
    yield Condition("ink is an even number of cells away", ring % 2 == 0)
    yield Condition("the nearest ink is in line", (down == 0) | (across == 0))
    yield Condition("the nearest ink is diagonally away", down == across)
    yield Condition("the cell is over {} deep in ink", depth > each(1, 2, 3), (1, 2, 3))
    yield Condition("the cell is at an even depth in ink", depth % 2 == 0)
