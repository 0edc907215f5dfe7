"""Test tasks from a generator of training batches."""

from collections.abc import Callable

import numpy as np
from jaxtyping import UInt8

from lpn.core import tasks
from lpn.core.tasks import Pair, Task

Squares = UInt8[np.ndarray, "tasks pairs side side"]
SquarePairs = tuple[Squares, Squares]  # Inputs and outputs.


def generated_tasks(
    name: str, draw: Callable[[np.random.Generator], tuple], count: int, seed: int
) -> list[Task]:
    """`draw` gives the inputs and outputs of a batch of one task. Its last pair is the query."""

    def pairs(rng: np.random.Generator) -> list[Pair]:
        (x,), (y,) = draw(rng)
        return list(map(Pair, x, y))

    return tasks.generated_tasks(name, pairs, count, seed)
