"""One-dimensional ARC-like tasks: a coloured bar on a row of zeros is moved, resized or painted."""

from typing import ClassVar, NamedTuple

import numpy as np
from jaxtyping import Integer

from lpn import Domain, Generator

LENGTH = 12
_MARGIN = 2  # Room for the furthest move.
_PLACES: tuple[str, ...] = (
    "stay",
    "left 2",
    "left 1",
    "right 1",
    "right 2",
    "left wall",
    "right wall",
)
_SHAPES = ("stay", "hollow", "grow", "shrink", "fill left", "fill right")


class Bar(NamedTuple):
    start: int
    stop: int
    colour: int


class BarProgram(NamedTuple):
    """A `colour` of 0 keeps the bar's own."""

    place: str
    shape: str
    colour: int

    def __call__(self, bar: Bar) -> Integer[np.ndarray, " length"]:
        moves = dict(zip(_PLACES, (0, -2, -1, 1, 2, -bar.start, LENGTH - bar.stop), strict=True))
        start, stop = bar.start + moves[self.place], bar.stop + moves[self.place]
        cells = {
            "stay": range(start, stop),
            "hollow": (start, stop - 1),
            "grow": range(start - 1, stop + 1),
            "shrink": range(start + 1, stop - 1),
            "fill left": range(stop),
            "fill right": range(start, LENGTH),
        }[self.shape]
        return np.array([(self.colour or bar.colour) * (cell in cells) for cell in range(LENGTH)])


class Bars(Generator, frozen=True):
    """A program moves a bar, reshapes it and recolours it, or does only some of these."""

    domain: ClassVar[str | None] = "digit-rows"

    def draw(self, domain: Domain, rng: np.random.Generator, pairs: int) -> list[tuple]:
        place, shape = _PLACES[rng.integers(len(_PLACES))], _SHAPES[rng.integers(len(_SHAPES))]
        program = BarProgram(place, shape, int(rng.integers(1, 10) * rng.integers(2)))
        unchanged = BarProgram("stay", "stay", 0)
        return [(unchanged(bar), program(bar)) for bar in (_bar(rng) for _ in range(pairs))]


def _bar(rng: np.random.Generator) -> Bar:
    size = int(rng.integers(3, 6))
    start = int(rng.integers(_MARGIN, LENGTH - _MARGIN - size + 1))
    return Bar(start, start + size, int(rng.integers(1, 10)))
