"""Small operations on layers: arrays of colours, with NONE where a cell has nothing to show."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Integer

from lpn.domains.grids.values import COLOURS

NONE = -1
Layer = Integer[np.ndarray, "_rows _columns"]
Mask = Bool[np.ndarray, "_rows _columns"]
Box = tuple[slice, slice]
Layers = np.ndarray | Sequence[np.ndarray]
Whole = int | np.integer
Values = np.ndarray | np.generic | int  # An array, or one number that stands for every cell.

COLOUR_NAMES = (
    *("black", "blue", "red", "green", "yellow"),
    *("grey", "magenta", "orange", "azure", "maroon"),
)
PALETTE = np.arange(COLOURS, dtype=np.int8)[:, None, None]

# Each direction is followed by its opposite, and the first four are straight.
STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1))
DIRECTIONS = ("north", "south", "west", "east")
DIRECTIONS += ("north-west", "south-east", "north-east", "south-west")
LINES = ("column", "row", "falling diagonal", "rising diagonal")
TURNS = (
    *("flipped top to bottom", "flipped left to right", "turned by half", "transposed"),
    *("turned left", "turned right", "transposed the other way"),
)


class Rays(NamedTuple):
    """The flat index of the cell that each ray hits, and its distance; -1 and 0 for no hit."""

    hits: Integer[np.ndarray, "*masks directions rows columns"]
    distances: Integer[np.ndarray, "*masks directions rows columns"]


def turns(layer: np.ndarray) -> list[np.ndarray]:
    """In the order of TURNS."""
    across = layer.T
    flips = [layer[::-1], layer[:, ::-1], layer[::-1, ::-1]]
    return [*flips, across, across[::-1], across[:, ::-1], across[::-1, ::-1]]


def first(*layers: Values) -> np.ndarray:
    """Each cell from the first layer that shows something there."""
    return np.asarray(functools.reduce(lambda top, below: top & only(top < 0, below), layers))


def only(mask: Values, layer: Values) -> np.ndarray:
    """The layer where the mask holds, and NONE elsewhere."""
    # NONE has every bit set. `np.where` branches at each cell, and takes several times as long.
    return np.asarray(np.subtract(mask, 1, dtype=np.int8) | layer)


def commonest(counts: np.ndarray, axis: int = -1) -> np.ndarray:
    """The colour with the highest count, or NONE where all are 0."""
    return only(counts.any(axis), counts.argmax(axis))


def rarest(counts: np.ndarray, axis: int = -1) -> np.ndarray:
    present = np.where(counts > 0, counts, counts.max(initial=0) + 1)
    return only(counts.any(axis), present.argmin(axis))


def tally(groups: np.ndarray, layers: Layers, count: int) -> Integer[np.ndarray, "groups colours"]:
    """How often each of `count` groups of cells shows each colour, in a layer or a stack."""
    bins = groups * (COLOURS + 1) + (np.asarray(layers) + 1)
    return np.bincount(bins.ravel(), minlength=count * (COLOURS + 1)).reshape(count, -1)[:, 1:]


def majority(layers: Layers) -> np.ndarray:
    shape, size = layers[0].shape, layers[0].size
    return commonest(tally(np.arange(size).reshape(shape), layers, size)).reshape(shape)


def box_of(mask: Mask) -> Box | None:
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    return np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if len(rows) else None


def padded(layer: np.ndarray, width: int, fill: int = NONE) -> np.ndarray:
    """As `np.pad`, which takes ten times as long on a small array."""
    rows, columns = layer.shape
    wider = np.full((rows + 2 * width, columns + 2 * width), fill, layer.dtype)
    wider[width : width + rows, width : width + columns] = layer
    return wider


def sampled(layer: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The layer at those places, and NONE at places outside it."""
    inside = (rows >= 0) & (rows < layer.shape[0]) & (columns >= 0) & (columns < layer.shape[1])
    return only(inside, layer.take(rows * layer.shape[1] + columns, mode="clip"))


def paste(canvas: np.ndarray, picture: np.ndarray, top: Whole, left: Whole) -> None:
    """Draws what the picture shows onto the canvas, as far as it fits."""
    target = canvas[max(top, 0) : max(top + len(picture), 0)]
    target = target[:, max(left, 0) : max(left + picture.shape[1], 0)]
    visible = picture[max(-top, 0) :, max(-left, 0) :][: target.shape[0], : target.shape[1]]
    if target.size:
        np.copyto(target, visible, where=visible >= 0, casting="unsafe")


def look(masks: np.ndarray, ways: slice = slice(None)) -> Rays:
    """Casts a ray from each cell in each direction, as far as the first cell of each mask."""
    *stack, rows, columns = masks.shape
    order, inverse, line_start, strides = _scan_order(rows, columns, STEPS[ways])
    place = np.arange(rows * columns, dtype=np.int16)
    marked = only(masks.reshape(*stack, -1).take(order, -1), place)
    latest = np.full_like(marked, NONE)
    np.maximum.accumulate(marked[..., :-1], -1, out=latest[..., 1:])
    distance = ((latest >= line_start) * (place - latest)).reshape(*stack, -1)
    distance = distance.take(inverse, -1).reshape(*stack, -1, rows, columns)
    return Rays(only(distance > 0, place.reshape(rows, columns) + distance * strides), distance)


def picked(layer: np.ndarray, indices: np.ndarray, missing: int = NONE) -> np.ndarray:
    """The layer at flat indices, where -1 stands for no cell."""
    return np.append(layer, np.array(missing, layer.dtype)).take(indices)


@functools.lru_cache(maxsize=1024)
def _scan_order(rows: int, columns: int, steps: tuple) -> tuple[np.ndarray, ...]:
    """For each direction, the cells line by line, so that each follows those that it looks at."""
    row, column = np.indices((rows, columns)).reshape(2, -1)
    down, right = np.array(steps).T[..., None]
    line, along = row * right - column * down, -(row * down + column * right)
    order = np.argsort(line * 4 * (rows + columns) + along, -1)
    line = np.take_along_axis(line, order, -1)
    starts = np.where(line != np.roll(line, 1, -1), np.arange(row.size), 0)
    inverse = np.argsort(order, -1) + row.size * np.arange(len(steps))[:, None]
    strides = (down * columns + right).astype(np.int16)[..., None]
    return order, inverse, np.maximum.accumulate(starts, -1).astype(np.int16), strides
