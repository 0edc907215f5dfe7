"""Frames: steps that lay an input out in the shape of its output, before any rule runs."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lpn import InputError
from lpn.extend import unknown_name
from lpn.rules.layers import Layer, Whole
from lpn.rules.scene import Scene

MOST_CELLS = 10_000
COUNT, CHANGE = range(1, MOST_CELLS + 1), range(-MOST_CELLS, MOST_CELLS + 1)
_FUNCTIONS: dict[str, Callable[..., Scene]] = {}
_CHOICES: dict[str, tuple[Collection, ...]] = {}


class UnfitError(ValueError):
    """The step does not apply to this grid."""


class Step(NamedTuple):
    """`wording` has a pair of braces for each argument. `cost` is in nats, as a rule's is."""

    wording: str
    arguments: tuple[int | str, ...] = ()
    cost: float = 0.0

    def __call__(self, scene: Scene) -> Scene:
        return _FUNCTIONS[self.wording](scene, *self.arguments)

    def __str__(self) -> str:
        return self.wording.format(*self.arguments)


Frame = tuple[Step, ...]


def step(
    wording: str, *choices: Collection
) -> Callable[[Callable[..., Scene]], Callable[..., Step]]:
    """Turns a function of a scene and arguments into a maker of Steps with those arguments.

    Each argument has its `choices`: names, or a range of numbers.
    """

    def register(function: Callable[..., Scene]) -> Callable[..., Step]:
        _FUNCTIONS[wording], _CHOICES[wording] = function, choices
        return lambda *arguments, cost=0.0: Step(wording, arguments, float(cost))

    return register


def parse_step(text: str) -> Step | None:
    """None if no step is worded so. Raises InputError for an argument that means nothing."""
    for wording in sorted(_FUNCTIONS, key=len, reverse=True):
        if match := re.fullmatch(re.escape(wording).replace(r"\{\}", "(.+)"), text):
            return Step(wording, tuple(map(_argument, match.groups(), _CHOICES[wording])))
    return None


def _argument(word: str, choices: Collection) -> int | str:
    if not isinstance(choices, range):
        if word not in choices:
            raise unknown_name("choice", word, choices)
        return word
    if not re.fullmatch(r"-?\d{1,9}", word) or int(word) not in choices:
        raise InputError(f"'{word}' must be a whole number from {choices[0]:,} to {choices[-1]:,}")
    return int(word)


def framed(frame: Frame, scene: Scene) -> Scene:
    for each in frame:
        scene = each(scene)
    return scene


def require(condition: object) -> None:
    if not condition:
        raise UnfitError


def require_size(rows: Whole, columns: Whole) -> None:
    require(rows > 0 and columns > 0 and rows * columns <= MOST_CELLS)


def made_from(
    scene: Scene,
    grid: np.ndarray,
    pieces: tuple[Layer, ...] = (),
    tile: tuple[int, int] | None = None,
) -> Scene:
    """The scene of a new `grid`, which keeps the background and has `scene` as its source."""
    require(grid.size)
    grid = np.asarray(grid, np.int8)
    return replace(scene, grid=grid, source=scene, pieces=pieces, tile=tile, window=None)
