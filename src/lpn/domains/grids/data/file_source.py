"""Training batches from users' files."""

import functools
import hashlib
import itertools
import struct
import warnings
from collections.abc import Sequence

import numpy as np

from lpn import Batch, InputError, Pair, read_tasks
from lpn.domains.grids.canvas import longest_side, smallest_fit, stack_tasks
from lpn.domains.grids.data.bucketed import (
    VALIDATION_SEED,
    VALIDATION_TASKS,
    BucketedSource,
    Buckets,
    Drawn,
)
from lpn.domains.grids.data.guard import touches_evaluation
from lpn.extend import map_in_workers, solved_pairs

# A pair is kept as bytes: its two shapes, and then its cells. A million arrays would take twice the
# memory, and half a minute to send to a worker.
Program = list[bytes]
_SHAPES = struct.Struct("4I")


class FileSource(BucketedSource):
    def __init__(
        self,
        config: Buckets,
        seed: int,
        guarded: bool,
        paths: Sequence[str],
        shares: Sequence[float],
        validation_paths: Sequence[str],
    ) -> None:
        super().__init__(config, seed)
        programs = self._read([[path] for path in paths] if shares else [paths], guarded)
        self.programs = list(itertools.chain(*programs))
        self.group_starts = np.cumsum([0, *map(len, programs)])
        self.chances = np.divide(shares, sum(shares)) if shares else None
        self.program_count, self.validation_paths = len(self.programs), validation_paths
        digest = hashlib.sha256()
        for grid in (grid for pair in itertools.chain(*self.programs) for grid in _unpacked(pair)):
            digest.update(repr(grid.shape).encode() + grid.tobytes())
        self.checksum = digest.hexdigest()

    def draw(self, rng: np.random.Generator, step: int) -> Drawn:
        group = 0 if self.chances is None else rng.choice(len(self.chances), p=self.chances)
        program = int(rng.integers(self.group_starts[group], self.group_starts[group + 1]))
        return Drawn(program, [self._choose(rng, self.programs[program])])

    def validation(self) -> dict[str, Batch]:
        if not self.validation_paths:
            return {}
        rng = np.random.default_rng(VALIDATION_SEED)
        (programs,) = self._read([self.validation_paths], guarded=False)
        tasks = [self._choose(rng, program) for program in programs[:VALIDATION_TASKS]]
        longest = longest_side(grid for pairs in tasks for pair in pairs for grid in pair)
        side = smallest_fit(longest, self.config.sides) or longest
        return {"validation": stack_tasks(tasks, side)}

    def _choose(self, rng: np.random.Generator, program: Program) -> list[Pair]:
        chosen = rng.choice(len(program), self.config.pairs, replace=False)
        return [_unpacked(program[i]) for i in chosen]

    def _read(self, groups: list[Sequence[str]], guarded: bool) -> list[list[Program]]:
        read = functools.partial(_read_programs, self.config, guarded)
        workers = min(self.config.workers, len(groups))
        results = list(map_in_workers(read, groups, workers) if workers > 1 else map(read, groups))
        for paths, (programs, caught) in zip(groups, results, strict=True):
            for warning in caught:
                warnings.warn(warning, stacklevel=2)
            if not programs:
                raise InputError(f"{', '.join(paths)}: no task is left to train on")
        return [programs for programs, _ in results]


def _read_programs(
    config: Buckets, guarded: bool, paths: Sequence[str]
) -> tuple[list[Program], list[Warning | str]]:
    """With what to warn of, which a worker cannot do itself."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        tasks = read_tasks(*paths)
    side, needed = max(config.sides), config.pairs
    programs, in_evaluation, too_few = [], [], []
    for task in tasks:
        # A repeated pair would let the encoder see the very output that is left out.
        distinct = {_packed(pair): pair for pair in solved_pairs(task)}
        program = [packed for packed, pair in distinct.items() if longest_side(pair) <= side]
        if guarded and touches_evaluation(distinct.values()):
            in_evaluation.append(task.id)
        elif len(program) < needed:
            too_few.append(task.id)
        else:
            programs.append(program)
    left_out = {
        "that share a pair with an ARC evaluation task": in_evaluation,
        f"with fewer than data.pairs={needed} distinct pairs within {side}x{side}": too_few,
    }
    notes = [_left_out(ids, reason) for reason, ids in left_out.items() if ids]
    return programs, [*(each.message for each in caught), *notes]


def _left_out(ids: list[str], reason: str) -> str:
    more = ", ..." if len(ids) > 5 else ""
    return f"left out {len(ids)} task(s) {reason}: {', '.join(ids[:5])}{more}"


def _packed(pair: Pair) -> bytes:
    x, y = pair
    return _SHAPES.pack(*x.shape, *y.shape) + x.tobytes() + y.tobytes()


def _unpacked(packed: bytes) -> Pair:
    rows, columns, *output_shape = _SHAPES.unpack_from(packed)
    x = np.ndarray((rows, columns), np.uint8, packed, _SHAPES.size)
    return Pair(x, np.ndarray(output_shape, np.uint8, packed, _SHAPES.size + x.size))
