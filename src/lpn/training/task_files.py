"""Training on tasks from files, for any domain."""

import hashlib
import warnings
from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np

from lpn._support.errors import InputError
from lpn._support.settings import Count
from lpn.core.batches import VALIDATION_SEED, VALIDATION_TASKS, Batch, Source, training_rng
from lpn.core.data import Data, Pairs
from lpn.core.domain import Domain
from lpn.core.files.summary import value_bytes
from lpn.core.files.task_sets import read_tasks
from lpn.core.tasks import Pair, solved_pairs


class TaskFiles(Data, frozen=True, tag="task-files", kw_only=True):
    """A step takes `batch` of the tasks in `paths`, and up to `pairs` pairs of each."""

    batch: Count = 32
    pairs: Pairs = 4
    paths: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    validation_paths: tuple[str, ...] = ()

    def source(self, domain: Domain, seed: int, steps: int) -> Source:
        if domain.file_data != Domain.file_data:  # Its own may guard against what this cannot see.
            raise InputError(f"this domain trains on files with data.kind = {domain.file_data}")
        return _TaskFileSource(self, domain, seed)


class _TaskFileSource(Source):
    def __init__(self, config: TaskFiles, domain: Domain, seed: int) -> None:
        self.config, self.domain, self.seed = config, domain, seed
        self.programs = self._read(config.paths)
        self.program_count = len(self.programs)
        self.checksum = hashlib.sha256(value_bytes(self.programs)).hexdigest()

    def batch(self, step: int) -> Batch:
        rng = training_rng(self.seed, step)
        chosen = rng.integers(len(self.programs), size=self.config.batch, dtype=np.int32)
        return self._stack([self.programs[i] for i in chosen], rng)._replace(programs=chosen)

    def validation(self) -> dict[str, Batch]:
        if not self.config.validation_paths:
            return {}
        programs = self._read(self.config.validation_paths)[:VALIDATION_TASKS]
        return {"validation": self._stack(programs, np.random.default_rng(VALIDATION_SEED))}

    def _stack(self, programs: list[list[Pair]], rng: np.random.Generator) -> Batch:
        size = self.config.pairs
        tasks = [
            [each[i] for i in np.resize(rng.permutation(len(each)), size)] for each in programs
        ]
        mask = np.arange(size) < np.array(list(map(len, programs)))[:, None]
        batch = self.domain.batch(tasks)
        return Batch(batch.inputs, batch.outputs, mask=mask)

    def _read(self, paths: Sequence[str]) -> list[list[Pair]]:
        programs, left_out = [], []
        for task in read_tasks(*paths, domain=self.domain):
            # A repeated pair would let the encoder see the very output that is left out.
            pairs = list({value_bytes(pair): pair for pair in solved_pairs(task)}.values())
            try:
                self.domain.batch([pairs])
                if len(pairs) < 2:
                    raise ValueError("it has fewer than 2 distinct pairs")
                programs.append(pairs)
            except ValueError as error:
                left_out.append(f"{task.id}: {error}")
        if not programs:
            raise InputError(
                f"{', '.join(paths)}: no task can be trained on, such as {left_out[0]}"
            )
        if left_out:
            warnings.warn(f"left out {len(left_out)} task(s), such as {left_out[0]}", stacklevel=2)
        return programs
