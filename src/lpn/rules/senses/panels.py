"""Grids that lines divide into panels."""

import numpy as np

from lpn.rules.features import Clue, Condition, Features
from lpn.rules.layers import DIRECTIONS, commonest, only, picked, sampled, tally
from lpn.rules.regions import highest
from lpn.rules.scene import Scene, Spans


def panels(scene: Scene) -> Features:
    rows, columns, line = scene.lattice
    (i, down), (j, across) = _positions(rows, scene.shape[0]), _positions(columns, scene.shape[1])
    i, down, count = i[:, None], down[:, None], len(rows) * len(columns)
    inside = (i >= 0) & (j >= 0) & (count > 1)
    panel = np.where(inside, i * len(columns) + j, -1)
    grid, ink = only(inside, scene.grid), only(inside & (scene.grid != line), scene.ink)
    inks = tally(panel + 1, ink, count + 1)[1:]
    yield Clue("the colour of the lines", line)
    yield Clue("the commonest ink of its panel", picked(commonest(inks), panel))
    yield Clue(
        "the commonest colour of its panel",
        picked(commonest(tally(panel + 1, grid, count + 1)[1:]), panel),
    )
    spot, size = down * scene.shape[1] + across, scene.grid.size

    def shared(group: np.ndarray, layer: np.ndarray) -> np.ndarray:
        return only(inside, commonest(tally(group, layer, size))[group])

    yield Clue("the ink at its spot in any panel", shared(spot, ink))
    yield Clue("the usual colour at its spot in a panel", shared(spot, grid))
    in_line = [
        shared(scene.places[0] * scene.shape[1] + across, ink),
        shared(down * scene.shape[1] + scene.places[1], ink),
    ]
    yield Clue("the ink at its spot in its {} of panels", in_line, ("row", "column"))
    amount = inks.sum(1)
    fullest = scene.panels[amount.argmax()]
    yield Clue(
        "its spot in the fullest panel", only(inside, sampled(scene.grid[fullest], down, across))
    )
    row_step, column_step = (
        s[1].start - s[0].start if len(s) > 1 else size for s in (rows, columns)
    )
    steps = np.array([(-row_step, 0), (row_step, 0), (0, -column_step), (0, column_step)])[
        ..., None, None
    ]
    beside = sampled(grid, scene.places[0] + steps[:, 0], scene.places[1] + steps[:, 1])
    yield Clue("its spot in the panel to the {}", only(inside, beside), DIRECTIONS[:4])
    ranks = [picked(highest(each), panel, False) for each in (amount, -amount)]
    yield Condition("the cell is in the {} panel", ranks, ("fullest", "emptiest"))
    outer = np.broadcast_arrays(i == 0, i == len(rows) - 1, j == 0, j == len(columns) - 1)
    yield Condition("the cell's panel is furthest {}", inside & np.stack(outer), DIRECTIONS[:4])
    middle = np.broadcast_arrays(2 * i == len(rows) - 1, 2 * j == len(columns) - 1)
    yield Condition(
        "the cell's panel is in the middle {}", inside & np.stack(middle), ("row", "column")
    )


def _positions(spans: Spans, length: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row or column, its span (-1 on a line) and its offset in that span."""
    number, offset = np.full(length, -1), np.zeros(length, int)
    for index, span in enumerate(spans):
        number[span], offset[span] = index, np.arange(span.stop - span.start)
    return number, offset
