"""What a task's rows and examples have in common, and its pairs as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import UInt8

import lpn
from lpn.domains.text.choices import MOST_CONSTANTS
from lpn.domains.text.coincidences import Coincidences
from lpn.domains.text.constants import Constant, find_constants
from lpn.domains.text.features import find_landmarks, gap_features, shape_of
from lpn.domains.text.lattice import Lattice, build_lattice
from lpn.domains.text.symbols import LONGEST, Example, joined

_SIZES = (32, 64, 128, 256, 1024)
_MOST_COMPARED = 64  # Examples for constants, and further rows for landmarks.


def examples_of(pairs: Sequence[lpn.Pair]) -> list[Example]:
    for number, (_, output) in enumerate(pairs, 1):
        if not isinstance(output, str) or len(output) > LONGEST:
            raise ValueError(f"output {number} must be one string of up to {LONGEST:,} characters")
    return [(joined(cells), output) for cells, output in pairs]


def size_for(rows: Sequence[str], least: int = 0) -> int:
    """How many gaps these rows are padded to. Each size is compiled, so there are few."""
    if (longest := max(map(len, rows))) > LONGEST:
        raise ValueError(f"an input has {longest:,} characters, and the limit is {LONGEST:,}")
    return next(size for size in _SIZES if size > longest and size >= least)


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
    def of(
        cls, examples: Sequence[Example], other_rows: Sequence[str], *, training: bool = False
    ) -> "Context":
        """From `examples`, and `other_rows` whose outputs are not known.

        A word that the examples' rows share only by chance must be copied, and is no constant.
        In `training` it stays one, so that the networks learn to weigh the two.
        """
        examples = list(dict.fromkeys(examples))[:_MOST_COMPARED]
        shown = [row for row, _ in examples]
        copied = set() if training else Coincidences(examples).copied(other_rows)
        constants = find_constants(examples, copied)
        return cls(constants, find_landmarks([*shown, *other_rows[:_MOST_COMPARED]]), len(examples))

    @property
    def texts(self) -> list[str]:
        """The text of each constant that a slot could name."""
        texts = [each.text for each in self.constants]
        return texts + [""] * (MOST_CONSTANTS - len(texts))

    def gaps(self, rows: Sequence[str], size: int) -> UInt8[np.ndarray, "rows size facts"]:
        return gap_features([shape_of(row, self.landmarks) for row in rows], size)

    def arrays(
        self, examples: Sequence[Example], count: int, size: int
    ) -> tuple[UInt8[np.ndarray, "pairs size facts"], Lattice]:
        """The inputs and outputs of `examples`, padded to `count` with copies of them."""
        order = np.arange(count) % len(examples)
        lattices = [build_lattice(*each, self.constants, self.examples, size) for each in examples]
        outputs = jax.tree.map(lambda *leaves: np.array(leaves)[order], *lattices)
        return self.gaps([row for row, _ in examples], size)[order], outputs

    def reading(self, examples: Sequence[Example]) -> lpn.Reading:
        """`examples` as a search takes them, with no queries."""
        count = max(4, 1 << (len(examples) - 1).bit_length())  # A power of two.
        size = size_for([row for row, _ in examples], least=64)
        return lpn.Reading(
            *self.arrays(examples, count, size), np.arange(count) < len(examples), ()
        )


def batch_of(tasks: Sequence[Sequence[Example]], pairs: int, size: int) -> lpn.Batch:
    """Constants come from all pairs but a task's last, as a query's answer adds none."""
    arrays = [
        Context.of(task[:-1] or task, [task[-1][0]], training=True).arrays(task, pairs, size)
        for task in tasks
    ]
    mask = np.arange(pairs) < np.array([[len(task)] for task in tasks])
    return lpn.Batch(*jax.tree.map(lambda *leaves: np.array(leaves), *arrays), mask=mask)
