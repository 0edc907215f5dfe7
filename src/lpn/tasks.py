"""Grids, pairs, tasks and answers: typed data, with no networks."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, UInt8

COLOURS = 10

Grid = UInt8[np.ndarray, "_rows _columns"]


class Pair(NamedTuple):
    """An input grid and the output that the program gives for it."""

    input: Grid
    output: Grid


@dataclass(frozen=True, eq=False)
class Task:
    """Demonstrations of one program, and the query inputs to run it on.

    `solutions` has the right output of each query, or is None where they are not known.
    """

    id: str
    demonstrations: tuple[Pair, ...]
    queries: tuple[Grid, ...]
    solutions: tuple[Grid, ...] | None = None


@dataclass(frozen=True, eq=False)
class Answer:
    """What `lpn.solve` made of one task.

    `attempts` has two grids for each query, the likelier first, and `before_search` the one grid
    that the starting latent gave. Both are empty where `error` says why the task was not run.
    `trace` is the best score after 0, 1, 2, ... evaluations.
    """

    task_id: str
    attempts: tuple[tuple[Grid, Grid], ...] = ()
    before_search: tuple[Grid, ...] = ()
    score: float | None = None
    initial_score: float | None = None
    evaluations: int = 0
    gradients: int = 0
    trace: Float[np.ndarray, " _steps"] = field(default_factory=lambda: np.zeros(0, np.float32))
    error: str | None = None
