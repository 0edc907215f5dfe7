"""The paper's string task (appendix B.7). docs/experiments.md has our choices for its gaps."""

import itertools
from typing import Annotated, ClassVar

import msgspec
import numpy as np
from jaxtyping import Integer, UInt8

from lpn import Batch, Domain, Generator
from lpn.extend import Count

Strings = UInt8[np.ndarray, "tasks pairs length"]

BASE = 5
_THRESHOLDS, _AMOUNTS, _FACTORS = (1, 2, 3), (1, 2, 3, 4), (2, 3, 4)

# Each rule gives a digit's new value from its left neighbour, itself and its right neighbour.
_COMPARISONS = (
    lambda k, m: lambda left, own, right: (own - m * (own - right >= k)) % BASE,
    lambda k, m: lambda left, own, right: (own + m * (own - left >= k)) % BASE,
    lambda k, m: lambda left, own, right: (own - m * (right - own >= k)) % BASE,
)
_RULES = (
    *(rule(k, m) for rule, k, m in itertools.product(_COMPARISONS, _THRESHOLDS, _AMOUNTS)),
    *(
        lambda left, own, right, n=n: np.where(left == right, np.minimum(n * own, BASE - 1), own)
        for n in _FACTORS
    ),
    lambda left, own, right: (left + right) % BASE,
    lambda left, own, right: (left + right) // 2,
    lambda left, own, right: np.maximum(left, right),
    lambda left, own, right: np.minimum(left, right),
)
# [rule, left, own, right]. The last row changes nothing, and pads a short program.
_TABLES = np.stack(
    [rule(*np.indices((BASE,) * 3)) for rule in (*_RULES, lambda left, own, right: own)]
).astype(np.uint8)


def run_programs(
    programs: Integer[np.ndarray, "tasks rules"], strings: UInt8[np.ndarray, "tasks pairs length"]
) -> UInt8[np.ndarray, "tasks pairs length"]:
    """Each rule scans left to right, in place. The two end digits have one neighbour, and stay."""
    digits = np.moveaxis(strings, -1, 0).copy()
    for rules, place in itertools.product(programs.T, range(1, len(digits) - 1)):
        digits[place] = _TABLES[rules[:, None], *digits[place - 1 : place + 2]]
    return np.moveaxis(digits, 0, -1)


def draw_string_pairs(
    rng: np.random.Generator, tasks: int, pairs: int, length: int, rules: tuple[int, int]
) -> tuple[Strings, Strings]:
    """Inputs and outputs of programs that have from the fewest to the most `rules`."""
    used = np.arange(rules[1]) < rng.integers(rules[0], rules[1] + 1, (tasks, 1))
    programs = np.where(used, rng.integers(len(_RULES), size=used.shape), len(_RULES))
    inputs = rng.integers(BASE, size=(tasks, pairs, length), dtype=np.uint8)
    return inputs, run_programs(programs, inputs)


class StringRows(Generator, frozen=True):
    """The string task, as rows of digits rather than as square grids.

    Attributes:
        length: the digits in a string.
        rules: the fewest and the most in a program.
    """

    domain: ClassVar[str | None] = "digit-rows"

    length: Annotated[int, msgspec.Meta(ge=3)] = 9
    rules: tuple[Count, Count] = (3, 5)

    def __post_init__(self) -> None:
        if self.rules[0] > self.rules[1]:
            raise ValueError("rules must be the fewest and then the most")

    def draw(self, domain: Domain, rng: np.random.Generator, pairs: int) -> list[tuple]:
        (inputs,), (outputs,) = draw_string_pairs(rng, 1, pairs, self.length, self.rules)
        return list(zip(inputs.astype(int), outputs.astype(int), strict=True))

    def draw_batch(self, domain: Domain, rng: np.random.Generator, tasks: int) -> Batch:
        # Every row is padded as a row of zeros is.
        blank = np.tile(domain.to_arrays([0] * self.length), (2, tasks, self.pairs, 1))
        blank[..., : self.length] = draw_string_pairs(
            rng, tasks, self.pairs, self.length, self.rules
        )
        return Batch(*blank)
