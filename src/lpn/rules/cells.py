"""The cells of several grids as one padded pair, which is what the networks take."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lpn.rules.layers import NONE
from lpn.rules.vocabulary import Table

_SIZES = (256, 1024, 2048, 4096)


class Cells(NamedTuple):
    """A Table, padded with cells that see nothing.

    Attributes:
        clues: `(clues, cells)`, int8.
        conditions: `(cells / 32, conditions)`, a bit for each cell.
        variation: 0 for the encoder's plainest list; each other number gives it other leanings.
    """

    clues: Any
    conditions: Any
    variation: Any = np.uint32(0)


class Packed(NamedTuple):
    """A Table with a bit for each condition, which is a third as much to send between processes."""

    clues: Any
    bits: Any

    @classmethod
    def of(cls, table: Table) -> "Packed":
        return cls(table.clues, np.packbits(table.conditions, 1, bitorder="little"))

    def holds(self, conditions: int | slice) -> np.ndarray:
        return np.unpackbits(self.bits[conditions], -1, self.clues.shape[1], "little").view(bool)

    def at(self, places: np.ndarray) -> Table:
        return Table(self.clues.take(places, 1), self.holds(slice(None)).take(places, 1))

    def cells(self, size: int) -> Cells:
        clues = np.full((len(self.clues), size), NONE, np.int8)
        clues[:, : self.clues.shape[1]] = self.clues
        bits = np.zeros((len(self.bits), size // 8), np.uint8)
        bits[:, : self.bits.shape[1]] = self.bits
        return Cells(clues, np.ascontiguousarray(bits.view("<u4").T))


def padded_size(cells: int) -> int:
    """Each size is compiled, so there are few."""
    return next((size for size in _SIZES if size >= cells), 1 << (cells - 1).bit_length())


def joined(tables: Sequence[Table]) -> Table:
    return Table(*(np.concatenate(each, 1) for each in zip(*tables, strict=True)))


def to_cells(table: Table, size: int | None = None) -> Cells:
    return Packed.of(table).cells(size or padded_size(table.clues.shape[1]))


def to_targets(outputs: Sequence[np.ndarray], size: int | None = None) -> np.ndarray:
    colours = np.concatenate([grid.ravel() for grid in outputs])
    targets = np.full(size or padded_size(len(colours)), NONE, np.int8)
    targets[: len(colours)] = colours
    return targets
