"""Kinds of training data, and generators of tasks."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from lpn._support.errors import InputError
from lpn._support.settings import Count, Settings
from lpn.core.batches import VALIDATION_SEED, VALIDATION_TASKS, Batch, Source, training_rng
from lpn.core.domain import Domain
from lpn.core.tasks import Pair, Task

Pairs = Annotated[int, msgspec.Meta(ge=2)]


class Data(Settings, frozen=True, tag_field="kind"):
    """A kind of training data: the `[data]` table of a config. Subclass it and write `source`.

    Attributes:
        domain: the name of the Domain that its tasks are of; None if it serves any.
        batching: the fields that `lpn train --tasks` takes over from the config's own data.
    """

    domain: ClassVar[str | None] = None
    batching: ClassVar[tuple[str, ...]] = ("batch", "pairs")

    def source(self, domain: Domain, seed: int, steps: int) -> Source:
        """The batches of a run of `steps` with this `seed`, for a model of this `domain`."""
        raise InputError(f"{type(self).__name__} has no source method")


class Generator(Data, frozen=True):
    """Random tasks. Subclass it, write `draw`, and name it with `lpn.register`.

    That name is then a kind of training data, a task set, and a generator of `lpn data generate`.

    Attributes:
        batch: tasks in a training step.
        pairs: pairs in a training task.
    """

    batch: Count = 32
    pairs: Pairs = 4

    def draw(self, domain: Domain, rng: np.random.Generator, pairs: int) -> Sequence[tuple]:
        """As many (input, output) as `pairs`, of one new program of the `domain`, from `rng`."""
        return domain.draw(rng, pairs)

    def draw_batch(self, domain: Domain, rng: np.random.Generator, tasks: int) -> Batch:
        """A batch of as many `tasks` of the `domain`, from `rng`. Override it only for speed."""
        return domain.batch([self._pairs(domain, rng, self.pairs) for _ in range(tasks)])

    def draw_tasks(
        self,
        domain: Domain,
        name: str,
        count: int,
        seed: int = 0,
        demonstrations: int | None = None,
    ) -> list[Task]:
        """Tasks with one query each, apart from training's. A longer list begins with a shorter.

        Args:
            domain: that of the tasks.
            name: what their ids begin with.
            count: how many.
            seed: the same seed gives the same tasks.
            demonstrations: in each task; by default, as many as training shows.
        """
        pairs = self.pairs if demonstrations is None else demonstrations + 1
        return domain._drawn_tasks(name, lambda rng: self._pairs(domain, rng, pairs), count, seed)

    def source(self, domain: Domain, seed: int, steps: int) -> Source:
        """Fresh tasks of the `domain` at each of the `steps`, from the `seed`."""
        return _GeneratedSource(self, domain, seed)

    def _pairs(self, domain: Domain, rng: np.random.Generator, count: int) -> list[Pair]:
        return domain._as_pairs(self.draw(domain, rng, count), count)


class RandomData(Generator, frozen=True, tag="random"):
    """Tasks from the domain's own `draw`."""


class _GeneratedSource(Source):
    def __init__(self, generator: Generator, domain: Domain, seed: int) -> None:
        self.generator, self.domain, self.seed = generator, domain, seed
        rng = np.random.default_rng(VALIDATION_SEED)
        # Drawn now, so that a generator's fault shows before a run folder is made.
        self.held_out = generator.draw_batch(domain, rng, VALIDATION_TASKS)

    def batch(self, step: int) -> Batch:
        rng = training_rng(self.seed, step)
        return self.generator.draw_batch(self.domain, rng, self.generator.batch)

    def validation(self) -> dict[str, Batch]:
        return {"validation": self.held_out}
