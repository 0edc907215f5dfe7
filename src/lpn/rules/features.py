"""The features that a sense yields: candidate colours, and predicates."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lpn.rules.layers import Values
from lpn.rules.scene import Scene


class Clue(NamedTuple):
    """A candidate colour for each cell.

    Attributes:
        name: a noun, such as "the first ink to the {}". Each variant fills the braces.
        values: colours, or -1 for none, that broadcast to `(variants, rows, columns)`.
        variants: of one idea, such as its directions. They share one learned weight.
    """

    name: str
    values: ArrayLike
    variants: Sequence[object] = ("",)


class Condition(NamedTuple):
    """A predicate, which holds for a cell or does not.

    Attributes:
        name: a clause, such as "the cell's row has {}". Each variant fills the braces.
        values: booleans that broadcast to `(variants, rows, columns)`.
        variants: of one idea, such as its colours. They share one learned weight.
    """

    name: str
    values: ArrayLike
    variants: Sequence[object] = ("",)


Features = Iterator[Clue | Condition]
Sense = Callable[[Scene], Features]


def each(*values: Values) -> np.ndarray:
    """Numbers as variants, to compare with a layer or to fill one."""
    return np.array(values)[:, None, None]
