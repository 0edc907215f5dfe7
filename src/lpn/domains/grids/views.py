"""Rotations, mirrors and colour permutations: augmentation in training, votes in solving."""

from typing import NamedTuple

import numpy as np

from lpn import Pair
from lpn.domains.grids.values import COLOURS, Grid

SYMMETRIES = 8


class View(NamedTuple):
    """One of the square's eight symmetries, and where each colour goes. Black stays black."""

    symmetry: int = 0
    colours: tuple[int, ...] = tuple(range(COLOURS))

    def apply(self, grid: Grid) -> Grid:
        turned = np.rot90(grid.T if self.symmetry >= 4 else grid, self.symmetry)
        return np.array(self.colours, np.uint8)[turned]

    def apply_to_pair(self, pair: Pair) -> Pair:
        return Pair(self.apply(pair.input), self.apply(pair.output))

    def undo(self, grid: Grid) -> Grid:
        return self._turned_back(np.argsort(self.colours).astype(np.uint8)[grid])

    def undo_logits(self, logits: np.ndarray) -> np.ndarray:
        """`undo` for a grid with a number for each colour in each cell."""
        return self._turned_back(logits[..., self.colours])

    def _turned_back(self, cells: np.ndarray) -> np.ndarray:
        turned = np.rot90(cells, -self.symmetry)
        return turned.swapaxes(0, 1) if self.symmetry >= 4 else turned


def random_view(rng: np.random.Generator) -> View:
    return View(int(rng.integers(SYMMETRIES)), _shuffled_colours(rng))


def first_views(count: int) -> list[View]:
    """The task as it is, its seven other symmetries, and then all eight under new colours."""
    rng = np.random.default_rng(0)
    return [
        View(index) if index < SYMMETRIES else View(index % SYMMETRIES, _shuffled_colours(rng))
        for index in range(count)
    ]


def _shuffled_colours(rng: np.random.Generator) -> tuple[int, ...]:
    return (0, *(1 + rng.permutation(COLOURS - 1)).tolist())
