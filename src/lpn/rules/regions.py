"""Connected regions of a grid, with their measures as arrays."""

from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from lpn.rules.layers import (
    NONE,
    PALETTE,
    Box,
    Layer,
    Layers,
    Mask,
    Whole,
    commonest,
    only,
    padded,
    rarest,
    tally,
)

_SIDES = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], bool)
_CORNERS_TOO = np.ones((3, 3), bool)


class Regions:
    """Regions of one grid. Each measure has an entry for each region.

    Attributes:
        grid: the colours.
        labels: each cell's region, from 1; 0 for a cell in none.
        palette: `(regions, colours)`, how many cells of each colour a region has.
        area: that of a region's box, where `size` counts its own cells.
        inks: how many colours it has, of which `main` is the commonest and `rare` the rarest.
    """

    def __init__(self, grid: Layer, labels: Layer) -> None:
        self.grid, self.labels = grid, labels
        self.boxes: list[Box] = ndimage.find_objects(labels)
        self.count = len(self.boxes)
        edges = [(rows.start, rows.stop, cols.start, cols.stop) for rows, cols in self.boxes]
        self.top, self.bottom, self.left, self.right = np.array(edges, int).reshape(-1, 4).T
        self.height, self.width = self.bottom - self.top, self.right - self.left
        self.area = self.height * self.width
        self.palette = self.colours_in(grid)
        self.size, self.inks = self.palette.sum(1), (self.palette > 0).sum(1)
        self.main, self.rare = commonest(self.palette), rarest(self.palette)

    @classmethod
    def connected(cls, grid: Layer, mask: Mask, *, corners: bool, one_colour: bool) -> "Regions":
        touching = _CORNERS_TOO if corners else _SIDES
        if not one_colour:
            return cls(grid, labelled(mask, touching))
        planes = (grid == PALETTE) & mask
        if not mask.any():
            return cls(grid, planes.sum(0))
        within_a_plane = np.stack([0 * touching, touching, 0 * touching])
        return cls(grid, labelled(planes[planes.any((1, 2))], within_a_plane).sum(0))

    def paint(
        self, values: ArrayLike, elsewhere: int = NONE, labels: Layer | None = None
    ) -> np.ndarray:
        """Each cell gets its region's value. `values` may be a stack, `(kinds, regions)`."""
        values = np.asarray(values)
        table = np.full((*values.shape[:-1], self.count + 1), elsewhere, values.dtype)
        table[..., 1:] = values
        return table.take(self.labels if labels is None else labels, -1)

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of a value of each cell."""
        return np.bincount(self.labels.ravel(), np.ravel(values), self.count + 1)[1:]

    def colours_in(self, layers: Layers) -> np.ndarray:
        """`(regions, colours)`: how often a layer or a stack shows each over its cells."""
        return tally(self.labels, layers, self.count + 1)[1:]

    def picture(self, index: Whole) -> Layer:
        box = self.boxes[index]
        return only(self.labels[box] == index + 1, self.grid[box])

    @cached_property
    def box_labels(self) -> Layer:
        """For each cell, the label of the smallest box around it, of a region of several cells."""
        owner = np.zeros_like(self.labels)
        for index in np.argsort(-self.area, kind="stable")[: (self.size > 1).sum()]:
            owner[self.boxes[index]] = index + 1
        return owner

    @cached_property
    def outlines(self) -> np.ndarray:
        """`(8, regions)`: a hash of its outline as it is, and then under each of TURNS."""
        return self._hashes(np.ones_like(self.grid))

    @cached_property
    def designs(self) -> np.ndarray:
        """As `outlines`, of its colours too."""
        return self._hashes(self.grid + 1)

    @cached_property
    def holes(self) -> np.ndarray:
        """From Euler's formula, for regions that are joined by their sides."""
        wider = padded(self.labels, 1, 0)
        below, beside = wider[2:, 1:-1] == self.labels, wider[1:-1, 2:] == self.labels
        block = below & beside & (wider[2:, 2:] == self.labels)
        return (1 - self.total(1 + block - below - beside)).astype(int)

    @cached_property
    def gaps(self) -> np.ndarray:
        """`(2, regions, regions)`: the rows and columns between two boxes; below 0, overlap."""
        rows, columns = self.top[:, None] - self.bottom, self.left[:, None] - self.right
        return np.stack([np.maximum(rows, rows.T), np.maximum(columns, columns.T)])

    def _hashes(self, values: Layer) -> np.ndarray:
        rows, columns = np.nonzero(self.labels)
        region = self.labels[rows, columns] - 1
        down, up = rows - self.top[region], self.bottom[region] - 1 - rows
        across, back = columns - self.left[region], self.right[region] - 1 - columns
        i = np.stack([down, up, down, up, across, back, across, back])
        j = np.stack([across, across, back, back, down, down, up, up])
        code = (i * 10_007 + j) * 11 + values[rows, columns]
        scrambled = (code * 48_271 % 2_147_483_647) ** 2 % 2_147_483_647
        bins = region + self.count * np.arange(8)[:, None]
        return np.bincount(bins.ravel(), scrambled.ravel(), 8 * self.count).reshape(8, -1)


def labelled(mask: np.ndarray, touching: np.ndarray) -> np.ndarray:
    return cast(tuple[np.ndarray, int], ndimage.label(mask, touching))[0]


def nearest_in(mask: Mask) -> np.ndarray:
    """`(2, rows, columns)`: each cell's nearest in the mask, or itself if that is empty."""
    if not mask.any():
        return np.indices(mask.shape)
    return np.asarray(ndimage.distance_transform_edt(~mask, None, False, True))


def copies(keys: np.ndarray) -> np.ndarray:
    """For each key, how many are equal to it."""
    ordered = np.sort(keys)
    return ordered.searchsorted(keys, "right") - ordered.searchsorted(keys)


def highest(values: np.ndarray) -> np.ndarray:
    return values == values.max() if len(values) else np.zeros(0, bool)
