"""A cell's row and column as wholes, and its place in the grid."""

import numpy as np

from lpn.rules.features import Clue, Condition, Features, each
from lpn.rules.layers import DIRECTIONS, LINES, commonest, first, only, rarest, tally
from lpn.rules.scene import Scene


def lines(scene: Scene) -> Features:
    (row, column), (height, width) = scene.places, scene.shape
    numbers = np.stack([column, row, row - column + width - 1, row + column])
    numbers += (height + width) * each(0, 1, 2, 3)
    counts = tally(numbers, scene.grid, 4 * (height + width))
    yield Clue("the commonest colour of its {}", commonest(counts)[numbers[:2]], LINES[:2])
    length = counts.sum(1)
    plain = (counts.max(1) == length)[numbers[:2]]
    yield Condition("the cell's {} is of one colour", plain, LINES[:2])
    counts[:, scene.background] = 0
    main = commonest(counts)[numbers]
    yield Clue("the commonest ink of its {}", main, LINES)
    yield Clue("the rarest ink of its {}", rarest(counts)[numbers[:2]], LINES[:2])
    inked, length = counts.sum(1)[numbers[:2]], length[numbers[:2]]
    fewest = np.where(inked > 0, inked, scene.grid.size).min((1, 2), keepdims=True)
    most = inked.max((1, 2), keepdims=True)
    yield Condition("the cell's {} has the most ink", inked == most, LINES[:2])
    yield Condition("the cell's {} has the least ink", inked == fewest, LINES[:2])
    yield Condition("the cell's {} is all ink", inked == length, LINES[:2])
    yield Condition("the cell's {} is mostly ink", 2 * inked > length, LINES[:2])
    yield Condition("the cell is on a blank line", (inked == 0).any(0))
    strong = only(2 * counts.max(1)[numbers[:2]] > length, main[:2])
    yield Clue("the ink of a line through it", first(*strong))
    settled = [
        np.take_along_axis(scene.grid, np.argsort(scene.is_ink ^ up, axis, kind="stable"), axis)
        for axis in (0, 1)
        for up in (True, False)
    ]
    yield Clue("the grid with its cells fallen {}", settled, DIRECTIONS[:4])


def places(scene: Scene) -> Features:
    grid, (row, column), (height, width) = scene.grid, scene.places, scene.shape
    corners = each(grid[0, 0], grid[-1, -1], grid[0, -1], grid[-1, 0])
    yield Clue("the {} corner", corners, DIRECTIONS[4:])
    yield Clue("the centre", grid[height // 2, width // 2])
    ends = np.stack(np.broadcast_arrays(grid[:1], grid[-1:], grid[:, :1], grid[:, -1:]))
    yield Clue("the border to its {}", ends, DIRECTIONS[:4])
    inks = only(ends != scene.background, ends)
    yield Clue("the ink at an end of its {}", [first(*inks[:2]), first(*inks[2:])], LINES[:2])
    for noun, place, length in (("row", row[:, :1], height), ("column", column[:1], width)):
        back = length - 1 - place
        yield Condition(f"the cell is in {noun} {{}}", place == each(0, 1, 2), (1, 2, 3))
        yield Condition(f"the cell is in {noun} {{}} from the end", back == each(0, 1), (1, 2))
        yield Condition(
            f"the cell's {noun} is {{}} of each 3", place % 3 == each(0, 1, 2), (1, 2, 3)
        )
        yield Condition(f"the cell's {noun} is even", place % 2 == 1)
        yield Condition(f"the cell's {noun} is even from the end", back % 2 == 1)
        yield Condition(f"the cell is in the middle {noun}", place == back)
        yield Condition(f"the cell's {noun} is before the middle", place < back)
    inset = np.minimum(np.minimum(row, height - 1 - row), np.minimum(column, width - 1 - column))
    yield Condition("the cell is on the border", inset == 0)
    yield Condition(
        "the cell is on the grid's {}", [row == column, row + column == width - 1], LINES[2:]
    )
    yield Condition("the cell is on a light square of a chessboard", (row + column) % 2 == 0)
