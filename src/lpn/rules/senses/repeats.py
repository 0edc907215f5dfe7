"""Patterns that repeat, and their continuation."""

import numpy as np

from lpn.rules.features import Clue, Features
from lpn.rules.layers import LINES, Layer, commonest, first, only, tally
from lpn.rules.scene import Scene
from lpn.rules.senses.symmetry import continued

_LONGEST_PERIOD = 30


def periods(scene: Scene) -> Features:
    (row, column), (height, width) = scene.places, scene.shape
    rows, columns = _period(scene.grid), _period(scene.grid.T)
    phases = [row % rows * width + column, row * width + column % columns]
    phases.append(row % rows * width + column % columns)
    votes = [commonest(tally(phase, scene.grid, height * width))[phase] for phase in phases]
    yield Clue("the repeating pattern of its {}", votes[:2], LINES[:2])
    yield Clue("the repeating pattern of the grid", votes[2])


def continuations(scene: Scene) -> Features:
    rows, columns = scene.ink_box
    (row, column), picture = scene.places, scene.grid[scene.ink_box]
    tiled = picture[(row - rows.start) % len(picture), (column - columns.start) % picture.shape[1]]
    yield Clue("the ink's box repeated over the grid", tiled)
    known = scene.blank()
    known[scene.ink_box] = picture
    yield Clue("the pattern in the ink's box continued", continued(known))
    lines = [
        _continued_rows(scene.grid.T, scene.is_ink.T).T,
        _continued_rows(scene.grid, scene.is_ink),
    ]
    yield Clue("the sequence in its {} continued", lines, LINES[:2])
    yield Clue(
        "the sequence in a line through it continued",
        first(*(only(each != scene.background, each) for each in lines)),
    )


def trails(scene: Scene) -> Features:
    """Has no features left, but stored models list it among their senses."""
    yield from ()


def _period(grid: Layer) -> int:
    """After how many rows the grid repeats best."""
    lengths = range(2, min(len(grid) // 2, _LONGEST_PERIOD) + 1)
    fits = [(grid[length:] == grid[:-length]).mean() - 0.002 * length for length in lengths]
    return lengths[np.argmax(fits)] if fits else len(grid)


def _continued_rows(grid: Layer, is_ink: np.ndarray) -> Layer:
    """Each row's stretch from its first ink to its last, repeated at its shortest period."""
    width, column = grid.shape[1], np.arange(grid.shape[1])
    start, stop = is_ink.argmax(1)[:, None], width - is_ink[:, ::-1].argmax(1)[:, None]
    lengths = np.arange(1, min(width, _LONGEST_PERIOD) + 1)[:, None]
    later = column + lengths
    compared = (column >= start)[:, None] & (later < stop[:, None])
    repeats = ~(compared & (grid[:, None] != grid[:, later % width])).any(2)
    period = np.where(repeats.any(1), repeats.argmax(1) + 1, (stop - start)[:, 0])[:, None]
    repeated = np.take_along_axis(grid, start + (column - start) % period, 1)
    return only(is_ink.sum(1, keepdims=True) > 1, repeated)
