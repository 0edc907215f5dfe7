"""The cells of several grids as one padded pair, which is what the networks take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int8, Integer, UInt8, UInt32

from lpn.rules.layers import NONE
from lpn.rules.vocabulary import Table

_SIZES = (256, 1024, 2048, 4096)


class Cells(NamedTuple):
    """A Table, padded with cells that have no clue and where no condition holds.

    Within the networks its arrays are JAX's. Worker processes import this file, and not JAX.

    Attributes:
        clues: each clue's colour at each cell.
        conditions: a bit for each cell, 32 to a word.
        variation: seeds the encoder's perturbation of the prior. At 0 there is none.
    """

    clues: Int8[np.ndarray, "clues cells"]
    conditions: UInt32[np.ndarray, "words conditions"]
    variation: np.ndarray | np.uint32 = np.uint32(0)


class Packed(NamedTuple):
    """A Table with a bit for each condition, which is a third as much to send between processes."""

    clues: Int8[np.ndarray, "clues cells"]
    bits: UInt8[np.ndarray, "conditions bytes"]

    @classmethod
    def of(cls, *tables: Table) -> "Packed":
        """The cells of all the tables, one after another."""
        clues, conditions = (np.concatenate(each, 1) for each in zip(*tables, strict=True))
        return cls(clues, np.packbits(conditions, 1, bitorder="little"))

    def holds(self, conditions: int | slice) -> Bool[np.ndarray, "... cells"]:
        return np.unpackbits(self.bits[conditions], -1, self.clues.shape[1], "little").view(bool)

    def at(self, cells: Integer[np.ndarray, " cells"]) -> "Packed":
        return self.of(Table(self.clues.take(cells, 1), self.holds(slice(None)).take(cells, 1)))

    def cells(self, size: int | None = None) -> Cells:
        size = size or padded_size(self.clues.shape[1])
        clues = np.full((len(self.clues), size), NONE, np.int8)
        clues[:, : self.clues.shape[1]] = self.clues
        bits = np.zeros((len(self.bits), size // 8), np.uint8)
        bits[:, : self.bits.shape[1]] = self.bits
        return Cells(clues, np.ascontiguousarray(bits.view("<u4").T))


def padded_size(cells: int) -> int:
    """Each size is compiled, so there are few."""
    return next((size for size in _SIZES if size >= cells), 1 << (cells - 1).bit_length())


def to_targets(outputs: Sequence[np.ndarray], size: int | None = None) -> Int8[np.ndarray, " size"]:
    """The colours of all the outputs' cells, padded with NONE."""
    colours = np.concatenate([grid.ravel() for grid in outputs])
    targets = np.full(size or padded_size(len(colours)), NONE, np.int8)
    targets[: len(colours)] = colours
    return targets
