"""List programs: a few steps that change a list's digits, order or length."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from lpn import Domain, Generator
from lpn.extend import Count

Step = Callable[[list[int]], list[int]]

# A program takes at most one step of each family, in this order.
FAMILIES: tuple[tuple[Step, ...], ...] = (
    tuple(lambda row, k=k: [digit * k % 10 for digit in row] for k in (3, 7, 9)),
    tuple(lambda row, k=k: [(digit + k) % 10 for digit in row] for k in range(1, 10)),
    (lambda row: row[1:], lambda row: row[:-1]),
    (
        lambda row: row[::-1],
        lambda row: row[1:] + row[:1],
        lambda row: row[-1:] + row[:-1],
        lambda row: row[-1:] + row[1:-1] + row[:1],
    ),
    (lambda row: row[:1] + row, lambda row: row + row[-1:], lambda row: [*row, 0]),
)


class ListPrograms(Generator, frozen=True):
    """Programs that multiply, add, trim, reorder and extend a list of 3 to 7 digits.

    Attributes:
        steps: the fewest and the most in a program.
    """

    domain: ClassVar[str | None] = "digit-rows"

    steps: tuple[Count, Count] = (1, 2)

    def __post_init__(self) -> None:
        if not self.steps[0] <= self.steps[1] <= len(FAMILIES):
            raise ValueError(f"steps must be the fewest and then the most, up to {len(FAMILIES)}")

    def draw(self, domain: Domain, rng: np.random.Generator, pairs: int) -> list[tuple]:
        count = rng.integers(self.steps[0], self.steps[1] + 1)
        families = [FAMILIES[index] for index in sorted(rng.permutation(len(FAMILIES))[:count])]
        inputs = outputs = [rng.integers(10, size=n).tolist() for n in rng.integers(3, 8, pairs)]
        for family in families:
            outputs = list(map(family[rng.integers(len(family))], outputs))
        return [(np.array(x), np.array(y)) for x, y in zip(inputs, outputs, strict=True)]
