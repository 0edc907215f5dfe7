"""Test tasks from a generator of training batches."""

from collections.abc import Callable
from numbers import Real

import numpy as np
from jaxtyping import UInt8

from lpn import Pair, Task, extend
from lpn.extend import wrong_type

Squares = UInt8[np.ndarray, "tasks pairs side side"]
SquarePairs = tuple[Squares, Squares]  # Inputs and outputs.


def generated_tasks(
    name: str, draw: Callable[[np.random.Generator], tuple], count: int, seed: int
) -> list[Task]:
    """`draw` gives the inputs and outputs of a batch of one task. Its last pair is the query."""

    def pairs(rng: np.random.Generator) -> list[Pair]:
        (x,), (y,) = draw(rng)
        return list(map(Pair, x, y))

    return extend.generated_tasks(name, pairs, count, seed)


def require_share(argument: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise wrong_type(argument, "a number from 0 to 1", value)
