"""What lies at the two ends of a straight line through a cell."""

import numpy as np

from lpn.rules.features import Clue, Condition, Features
from lpn.rules.layers import COLOUR_NAMES, PALETTE, first, look, only, picked, sampled
from lpn.rules.scene import Scene

_OPPOSITE = [1, 0, 3, 2]


def sightlines(scene: Scene) -> Features:
    (index, distance), seen = (each[:4] for each in scene.rays), scene.ray_colours[:4]
    facing = seen[_OPPOSITE]
    sees = seen[:, None] == PALETTE
    yield Condition("the cell sees {} in a straight line", sees.any(0), COLOUR_NAMES)
    differs = (facing >= 0) & (facing != seen) & (seen >= 0)
    yield Condition(
        "the cell lies between {} on one side, another ink on the other",
        (sees & differs[:, None]).any(0),
        COLOUR_NAMES,
    )
    yield Condition("the cell lies between two different inks", differs.any(0))
    size = picked(scene.parts.paint(scene.parts.size, 0), index, 0)
    smaller = (size > 0) & (size < size[_OPPOSITE])
    ends = [first(*only(smaller, seen)), first(*only(smaller, facing))]
    yield Clue("the {} of two parts that it lies between", ends, ("smaller", "larger"))
    yield Clue(
        "the dot that it separates from a larger part", first(*only(smaller & (size == 1), seen))
    )
    yield Clue(
        "the dot that it separates from the border", first(*only((size == 1) & (facing < 0), seen))
    )
    yield Clue(
        "the dot on the far side of the part it touches",
        first(*only((size == 1) & (distance[_OPPOSITE] == 1) & smaller, seen)),
    )
    both = (seen >= 0) & (facing >= 0)
    across = both[[2, 2, 0, 0]]
    yield Condition(
        "the cell is in a bay that opens one way", (across & (seen >= 0) & (facing < 0)).any(0)
    )
    yield Condition(
        "the cell lies between two different parts",
        (
            both
            & (
                picked(scene.parts.labels, index, 0)
                != picked(scene.parts.labels, index[_OPPOSITE], 0)
            )
        ).any(0),
    )


def walls(scene: Scene) -> Features:
    """A wall is a straight stroke of ink, across the line of sight."""
    near, (row, column) = scene.neighbours, scene.places
    same = scene.is_ink & (near == scene.grid)
    upright, level = same[0] & same[1], same[2] & same[3]
    _, distances = look(np.stack([level, upright]))
    distance = np.concatenate([distances[0, :2], distances[1, 2:4]]).astype(int)
    way = np.where(distance > 0, distance, scene.grid.size).argmin(0)
    reach = np.take_along_axis(distance, way[None], 0)[0] * (2 * (way % 2) - 1)
    down, right = reach * (way < 2), reach * (way >= 2)
    found = reach != 0
    yield Clue("the nearest wall", only(found, sampled(scene.grid, row + down, column + right)))
    yield Clue(
        "its mirror image in the nearest wall",
        only(found, sampled(scene.grid, row + 2 * down, column + 2 * right)),
    )


def leaks(scene: Scene) -> Features:
    """Lines that run out of an opening, or through a hole."""
    seen, (index, _) = scene.ray_colours, scene.rays
    pinched = ~scene.is_ink & np.stack([(seen[i] >= 0) & (seen[i] == seen[i + 1]) for i in (2, 0)])
    near = scene.neighbours
    inked = (near >= 0) & (near != scene.background)
    narrow = ~scene.is_ink & np.stack([inked[2] & inked[3], inked[0] & inked[1]])
    for noun, openings in (("an opening", pinched), ("a slit", narrow)):
        _, distance = look(openings)
        distance = np.concatenate([distance[0, :2], distance[1, 2:4]])
        clear = (distance > 0) & ((index[:4] < 0) | (scene.rays.distances[:4] > distance))
        yield Condition(f"the cell has a clear line to {noun}", clear.any(0) | openings.any(0))
