"""What passes between the solver and a model that solves a task in rounds."""

from collections.abc import Generator, Iterable
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from jaxtyping import Bool, PyTree

from lpn.core.reading import Reading
from lpn.core.tasks import Answer, Task
from lpn.search import Result


class Request(NamedTuple):
    """What a model's `deliberation` asks the solver to do.

    Attributes:
        reading: the demonstrations, and any queries to decode.
        search: whether to search it, for an Outcome. If not, the reply is the latent to start from.
        start: a latent to start from, in place of that one.
    """

    reading: Reading
    search: bool = True
    start: PyTree = None


class Outputs(NamedTuple):
    """One query's outputs: from z0, and after search from the likeliest down.

    `decoded` is what the domain's `decode` gave, in the reading's own terms, for the best latent
    or for the strategy's first proposal.
    """

    before: object
    ranked: list[object]
    decoded: PyTree


class Outcome(NamedTuple):
    """The search of one Request.

    Attributes:
        result: a Result, in NumPy.
        mask: that of the reading.
        outputs: for each query, its output `before` search, and those after it, `ranked`. It
            can be read once. The domain's code runs only then, so its faults are that task's.
        start: the latent that the search began at.
    """

    result: Result
    mask: Bool[np.ndarray, " _pairs"]
    outputs: Iterable[Outputs]
    start: PyTree

    @property
    def score_per_pair(self) -> float:
        """The result's score, divided by the number of demonstrations."""
        return float(self.result.score / self.mask.sum())


Rounds = Generator[list[Request], list, Answer]
"""Yields requests, is sent an Outcome or a latent for each, and returns the Answer."""


@runtime_checkable
class Deliberation(Protocol):
    """A generator function that solves one task. If it yields no requests, it only waits."""

    def __call__(self, task: Task, views: int, budget: int, from_encoder: bool, /) -> Rounds:
        """The rounds of a `task`, in so many `views` and with a `budget` for each search.

        `from_encoder` says whether searches start at the encoder's guess.
        """
        ...
