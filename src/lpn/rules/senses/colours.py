"""Colours by name and by rank, and where each lies from a cell."""

import numpy as np

from lpn.domains.grids.values import COLOURS
from lpn.rules.features import Clue, Condition, Features, each
from lpn.rules.layers import COLOUR_NAMES, DIRECTIONS, NONE, PALETTE, commonest, first, only, rarest
from lpn.rules.scene import Scene

_RANKS = ("the commonest ink", "the rarest ink")


def palette(scene: Scene) -> Features:
    yield Clue("{}", PALETTE, COLOUR_NAMES)
    yield Clue("the commonest ink", most := scene.ranked(0))
    yield Clue("the rarest ink", scene.ranked(-1))
    yield Clue("the {} commonest ink", each(scene.ranked(1), scene.ranked(2)), ("second", "third"))
    yield Clue("the other ink", np.where(scene.grid == most, scene.ranked(1), most))
    yield Clue("the commonest colour", scene.counts.argmax())
    groups = scene.colour_groups
    parts = np.bincount(scene.parts.main, minlength=COLOURS)
    spread = np.bincount(groups.main, groups.area, COLOURS)
    yield Clue(
        "the ink with the {} parts", each(commonest(parts), rarest(parts)), ("most", "fewest")
    )
    yield Clue(
        "the ink with the {} box", each(commonest(spread), rarest(spread)), ("largest", "smallest")
    )
    yield Condition("the grid has over {} ink(s)", len(scene.inks) > each(1, 2, 3), (1, 2, 3))
    yield Condition("the grid has {}", scene.counts[:, None, None] > 0, COLOUR_NAMES)
    yield Condition("the cell's colour occurs once", scene.counts[scene.grid] == 1)


def whereabouts(scene: Scene) -> Features:
    colours = np.concatenate([PALETTE, each(scene.ranked(0), scene.ranked(-1)).astype(np.int8)])
    colours[colours == NONE] = COLOURS
    planes, near = scene.grid == colours, scene.neighbours == colours[:, None]
    rows, columns = planes.any(2, keepdims=True), planes.any(1, keepdims=True)
    sides = [_seen(planes, axis, back) for axis in (1, 2) for back in (False, True)]
    beyond = [
        _seen(lines, axis, back)
        for axis, lines in ((1, rows), (2, columns))
        for back in (False, True)
    ]
    upright, level = sides[0] & sides[1], sides[2] & sides[3]
    (row, column), nearest = scene.places, scene.ink[scene.nearest]
    found = {
        "the cell is beside {}": near[:, :4].any(1),
        "the cell is at a corner of {}": near[:, 4:].any(1),
        "the cell touches {}": near.any(1),
        "the cell's row has {}": rows,
        "the cell's column has {}": columns,
        "the cell is in line with {}": rows | columns,
        "the cell's diagonals have {}": _on_line(planes, row + column)
        | _on_line(planes, row - column + scene.shape[1]),
        "the cell is in the box of {}": beyond[0] & beyond[1] & beyond[2] & beyond[3],
        "the cell is between two cells of {}": upright | level,
        "the cell has {} on all four sides": upright & level,
        "the nearest ink is {}": nearest == colours,
    }
    for name, values in found.items():
        yield Condition(name, values[:COLOURS], COLOUR_NAMES)
        yield Condition(name, values[COLOURS:], _RANKS)
    variants = [f"{name} to the {way}" for way in DIRECTIONS[:4] for name in COLOUR_NAMES]
    yield Condition("the cell has {}", np.concatenate([s[:COLOURS] for s in sides]), variants)
    variants = [f"{name} to the {way}" for way in DIRECTIONS[:4] for name in _RANKS]
    yield Condition("the cell has {}", np.concatenate([s[COLOURS:] for s in sides]), variants)
    ranks = scene.inks[::-1] or [COLOURS - 1]
    inked = [
        only(found["the cell is in the box of {}"][c] & (c != scene.background), c) for c in ranks
    ]
    yield Clue("the rarest ink whose box holds the cell", first(*inked))
    for line, spans in (("column", upright), ("row", level)):
        spanning = first(*(only(spans[c] & (c != scene.background), c) for c in ranks))
        yield Clue(f"the rarest ink on both sides in its {line}", spanning)


def _seen(planes: np.ndarray, axis: int, back: bool) -> np.ndarray:
    """Whether a plane is True at the cell or before it along the axis."""
    if back:
        return np.flip(np.logical_or.accumulate(np.flip(planes, axis), axis), axis)
    return np.logical_or.accumulate(planes, axis)


def _on_line(planes: np.ndarray, line: np.ndarray) -> np.ndarray:
    plane, cell = np.nonzero(planes.reshape(len(planes), -1))
    present = np.zeros((len(planes), line.max() + 1), bool)
    present[plane, line.ravel()[cell]] = True
    return present.take(line, 1)
