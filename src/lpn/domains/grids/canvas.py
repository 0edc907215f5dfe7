"""Grids as networks see them: in the top left of a fixed-size array, with OUTSIDE beyond.

How large the canvas is changes no result, only the cost.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from jaxtyping import UInt8

from lpn import Batch, Pair
from lpn.domains.grids.values import COLOURS, Grid

OUTSIDE = COLOURS


def to_canvases(grids: Sequence[Grid], side: int) -> UInt8[np.ndarray, "grids side side"]:
    canvases = np.full((len(grids), side, side), OUTSIDE, np.uint8)
    for canvas, grid in zip(canvases, grids, strict=True):
        canvas[: grid.shape[0], : grid.shape[1]] = grid
    return canvases


def longest_side(grids: Iterable[Grid]) -> int:
    return max(max(grid.shape) for grid in grids)


def smallest_fit(needed: int, sizes: Iterable[int]) -> int | None:
    return min((size for size in sizes if size >= needed), default=None)


def stack_tasks(tasks: Sequence[Sequence[Pair]], side: int) -> Batch:
    inputs = np.stack([to_canvases([pair.input for pair in pairs], side) for pairs in tasks])
    outputs = np.stack([to_canvases([pair.output for pair in pairs], side) for pairs in tasks])
    return Batch(inputs, outputs)
