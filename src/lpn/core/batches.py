"""Training batches, as a function of the seed and the step alone, so that runs resume exactly."""

import abc
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Integer

UNNAMED = -1
VALIDATION_TASKS = 256
VALIDATION_SEED = 2**31


class Batch(NamedTuple):
    """The tasks of one training step.

    Attributes:
        inputs: a pytree whose leaves are `(tasks, pairs, ...)`.
        outputs: likewise.
        programs: `(tasks,)`, each task's program number, for `hint` and `naming_weight`.
            It is -1 for a task whose program has none.
        mask: `(tasks, pairs)`, False at padding, where tasks have different numbers of pairs. Each
            needs at least 2. What the padding holds does not matter.
    """

    inputs: Any
    outputs: Any
    programs: Integer[np.ndarray, " tasks"] | None = None
    mask: Bool[np.ndarray, "tasks pairs"] | None = None


class Source(abc.ABC):
    """Where batches come from. Subclass it and write `batch`.

    Attributes:
        program_count: how many program numbers its batches use.
        checksum: of data that could change between a run and its resumption.
    """

    program_count: int = 0
    checksum: str | None = None

    @abc.abstractmethod
    def batch(self, step: int) -> Batch:
        """The same batch whenever it is asked for the same `step`."""

    def stream(self, start: int, stop: int) -> Iterator[Batch]:
        """The batches of the steps from `start` up to `stop`, in order."""
        return map(self.batch, range(start, stop))

    def validation(self) -> dict[str, Batch]:
        """Batches that training never sees, by name."""
        return {}


def training_rng(seed: int, index: int) -> np.random.Generator:
    """The random numbers of a run with this `seed`, at the step or block of this `index`."""
    # The longer key keeps these streams apart from those of generated test tasks.
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(1, index)))
