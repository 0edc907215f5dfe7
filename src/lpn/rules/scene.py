"""One grid, with what several senses want to know of it."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from lpn.domains.grids.values import COLOURS
from lpn.rules.layers import (
    NONE,
    PALETTE,
    STEPS,
    Box,
    Layer,
    Mask,
    Rays,
    Values,
    box_of,
    look,
    only,
    padded,
    picked,
)
from lpn.rules.regions import Regions, nearest_in

_REACH = 4
Spans = list[slice]


class Lattice(NamedTuple):
    """The rows and the columns of the panels between full lines, and those lines' colour."""

    rows: Spans
    columns: Spans
    colour: int


@dataclass(frozen=True, eq=False)
class Scene:
    """A grid as the senses see it. Every colour but the background is ink, or foreground.

    Attributes:
        grid: `(rows, columns)`, the colours, as int8.
        background: a colour.
        blot: the most solid colour, which may be an occluder over a symmetric picture.
        source: the scene that a frame made this one of, if it did.
        pieces: layers of the grid's shape that the frame stacked, such as the input's panels.
        tile: the rows and columns of one tile, where the frame repeats or scales the input.
        earlier: in a second pass, the grid as it was before the first.
        window: the part of the grid that is the answer, if not all of it.
    """

    grid: Layer
    background: int
    blot: int = NONE
    source: "Scene | None" = None
    pieces: tuple[Layer, ...] = ()
    tile: tuple[int, int] | None = None
    earlier: Layer | None = None
    window: Box | None = None

    @classmethod
    def of(cls, grid: ArrayLike, background: int = NONE, blot: int = NONE) -> "Scene":
        """The scene of a `grid`. Where `background` or `blot` is -1, it is guessed."""
        grid = np.asarray(grid, np.int8)
        counts = np.bincount(grid.ravel(), minlength=COLOURS)
        if background == NONE:
            stands_out = 4 * counts[0] < grid.size and 3 * counts.max() > grid.size
            background = int(counts.argmax()) if stands_out else 0
        return cls(grid, background, _most_solid(grid, counts) if blot == NONE else blot)

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # Without caches.

    @property
    def shape(self) -> tuple[int, int]:
        """Its rows and columns."""
        return len(self.grid), self.grid.shape[1]

    def blank(self, *count: int) -> np.ndarray:
        """A layer that shows nothing, or a stack of `count` such."""
        return np.full((*count, *self.shape), NONE, np.int8)

    def visible(self, layers: np.ndarray) -> np.ndarray:
        """The part of a layer, or of a stack of `layers`, that lies in the window."""
        return layers[..., *self.window] if self.window else layers

    def at(self, down: int, right: int) -> Layer:
        """For each cell, the colour so many rows `down` and columns `right` of it, up to 4."""
        return self._padded[_REACH + down :, _REACH + right :][: self.shape[0], : self.shape[1]]

    @cached_property
    def places(self) -> np.ndarray:
        """`(2, rows, columns)`: each cell's row and column."""
        return np.indices(self.shape)

    @cached_property
    def is_ink(self) -> Mask:
        """Where the grid is not background."""
        return self.grid != self.background

    @cached_property
    def ink(self) -> Layer:
        """The grid, with -1 for the background."""
        return only(self.is_ink, self.grid)

    @cached_property
    def ink_box(self) -> Box:
        """The box around all ink, or else the grid."""
        return box_of(self.is_ink) or np.s_[0 : self.shape[0], 0 : self.shape[1]]

    @cached_property
    def counts(self) -> np.ndarray:
        """`(colours,)`: how many cells have each."""
        return np.bincount(self.grid.ravel(), minlength=COLOURS)

    @cached_property
    def inks(self) -> list[int]:
        """The inks in the grid, the commonest first."""
        order = np.argsort(-self.counts, kind="stable").tolist()
        return [each for each in order if self.counts[each] and each != self.background]

    def ranked(self, rank: int) -> int:
        """The ink of that `rank` in `inks`, or -1."""
        return self.inks[rank] if -len(self.inks) <= rank < len(self.inks) else NONE

    @cached_property
    def neighbours(self) -> np.ndarray:
        """`(directions, rows, columns)`: the colour one step away."""
        return np.stack([self.at(*step) for step in STEPS])

    @cached_property
    def rays(self) -> Rays:
        """The flat index of the first ink in each direction, and its distance; or -1 and 0."""
        return look(self.is_ink)

    @cached_property
    def ray_colours(self) -> np.ndarray:
        """`(directions, rows, columns)`: that ink's colour."""
        return picked(self.grid, self.rays.hits)

    @cached_property
    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, the row and column of the nearest ink."""
        rows, columns = nearest_in(self.is_ink)
        return rows, columns

    @cached_property
    def parts(self) -> Regions:
        """Ink of one colour, joined by its sides."""
        return Regions.connected(self.grid, self.is_ink, corners=False, one_colour=True)

    @cached_property
    def shapes(self) -> Regions:
        """Ink of one colour, joined by sides or corners."""
        return Regions.connected(self.grid, self.is_ink, corners=True, one_colour=True)

    @cached_property
    def objects(self) -> Regions:
        """Ink of any colours, joined by sides or corners."""
        return Regions.connected(self.grid, self.is_ink, corners=True, one_colour=False)

    @cached_property
    def gaps(self) -> Regions:
        """Background, joined by its sides."""
        return Regions.connected(self.grid, ~self.is_ink, corners=False, one_colour=False)

    @cached_property
    def colour_groups(self) -> Regions:
        """All cells of each ink, joined or not, the commonest first."""
        labels = np.zeros(COLOURS, int)
        labels[self.inks] = np.arange(len(self.inks)) + 1
        return Regions(self.grid, labels[self.grid])

    @cached_property
    def lattice(self) -> Lattice:
        """The rows and the columns of the panels between full lines, and those lines' colour."""
        best = Lattice([slice(0, self.shape[0])], [slice(0, self.shape[1])], NONE)
        planes = self.grid == PALETTE
        full_rows, full_columns = planes.all(2), planes.all(1)
        most = 1.0
        for colour in np.flatnonzero(full_rows.any(1) | full_columns.any(1)).tolist():
            rows, columns = runs(~full_rows[colour]), runs(~full_columns[colour])
            inside = planes[colour][~full_rows[colour]][:, ~full_columns[colour]]
            # Blank rows between objects are no lines, unless nothing else is.
            merit = len(rows) * len(columns) * (1 if colour == self.background else 100)
            if len(rows) * len(columns) > 1 and merit > most and inside.mean() < 0.25:
                best, most = Lattice(rows, columns, colour), merit
        return best

    @cached_property
    def panels(self) -> list[Box]:
        """The boxes of the lattice, row by row."""
        return list(product(self.lattice.rows, self.lattice.columns))

    @cached_property
    def panel_regions(self) -> Regions:
        """The panels, background and all."""
        labels = np.zeros(self.shape, int)
        for label, box in enumerate(self.panels, 1):
            labels[box] = label
        return Regions(self.grid, labels)

    @cached_property
    def squares(self) -> Regions:
        """The squares that a strip consists of."""
        return Regions(self.grid, self.places.max(0) // min(self.shape) + 1)

    @cached_property
    def patches(self) -> Regions:
        """Cells other than black that lie in solid blocks of 2 by 2, joined by their sides."""
        solid = np.asarray(ndimage.binary_opening(self.grid != 0, np.ones((2, 2), bool)))
        return Regions.connected(self.grid, solid, corners=False, one_colour=False)

    @cached_property
    def boxes(self) -> dict[str, Box | None]:
        """Those that frames have looked for so far, by name."""
        return {}

    @cached_property
    def _padded(self) -> Layer:
        return padded(self.grid, _REACH)


def runs(flags: Values) -> Spans:
    """The stretches of a vector that are True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))


def _most_solid(grid: Layer, counts: np.ndarray) -> int:
    corner = grid[1:, 1:]
    solid = (corner == grid[:-1, 1:]) & (corner == grid[1:, :-1]) & (corner == grid[:-1, :-1])
    return int((np.bincount(corner[solid], minlength=COLOURS) / (counts + 4)).argmax())
