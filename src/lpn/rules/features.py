"""What a sense yields."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from lpn.rules.scene import Scene


class Clue(NamedTuple):
    """A colour that each cell might take.

    Attributes:
        name: a noun, such as "the first ink to the {}". Each variant fills the braces.
        values: colours, or -1 for none, that broadcast to `(variants, rows, columns)`.
        variants: of one idea, such as its directions. They share one learned weight.
    """

    name: str
    values: Any
    variants: Sequence[Any] = ("",)


class Condition(NamedTuple):
    """Something that holds for a cell, or does not.

    Attributes:
        name: a clause, such as "the cell's row has {}". Each variant fills the braces.
        values: booleans that broadcast to `(variants, rows, columns)`.
        variants: of one idea, such as its colours. They share one learned weight.
    """

    name: str
    values: Any
    variants: Sequence[Any] = ("",)


Features = Iterator[Clue | Condition]
Sense = Callable[[Scene], Features]


def each(*values: Any) -> Any:
    """Numbers as variants, to compare with a layer or to fill one."""
    return np.array(values)[:, None, None]
