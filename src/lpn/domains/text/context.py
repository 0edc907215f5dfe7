"""What a task's rows and examples have in common, and its pairs as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import UInt8

from lpn.domains.text.constants import Constant, find_constants
from lpn.domains.text.features import CELL_END, find_landmarks, gap_features, shape_of
from lpn.domains.text.lattice import Lattice, build_lattice

Cells = str | Sequence[str]

LONGEST = 1000  # Characters in a row or an output.
_SIZES = (32, 64, 128, 256, 1024)
_ROWS_FOR_LANDMARKS = 64


def joined(cells: Cells) -> str:
    """A row's cells as one string."""
    return cells if isinstance(cells, str) else CELL_END.join(cells)


def size_for(rows: Sequence[str], least: int = 0) -> int:
    """How many gaps these rows are padded to. Each size is compiled, so there are few."""
    return next(size for size in _SIZES if size > max(map(len, rows)) and size >= least)


class Context(NamedTuple):
    """All that a latent's meaning depends on, beside the weights.

    Attributes:
        constants: what it may write as it is.
        landmarks: words that it can recognise.
        examples: how many distinct ones the constants were found in.
    """

    constants: tuple[Constant, ...]
    landmarks: tuple[str, ...]
    examples: int

    @classmethod
    def of(cls, examples: Sequence[tuple[str, str]], other_rows: Sequence[str]) -> "Context":
        """From (row, output) `examples`, and `other_rows` whose outputs are not known."""
        rows = [*(row for row, _ in examples), *other_rows[:_ROWS_FOR_LANDMARKS]]
        return cls(find_constants(examples), find_landmarks(rows), len(set(examples)))

    def gaps(self, rows: Sequence[str], size: int) -> UInt8[np.ndarray, "rows size facts"]:
        return gap_features([shape_of(row, self.landmarks) for row in rows], size)

    def lattices(self, pairs: Sequence[tuple[str, str]], size: int) -> Lattice:
        """One for each (row, output), along a first axis."""
        each = [build_lattice(*pair, self.constants, self.examples, size) for pair in pairs]
        return jax.tree.map(lambda *leaves: np.array(leaves), *each)
