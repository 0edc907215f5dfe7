"""Training batches from re-ARC and from users' files."""

import hashlib
import itertools
import warnings
from collections.abc import Sequence

import numpy as np

from lpn import Batch, InputError, Pair, Task, read_tasks
from lpn.domains.grids.canvas import longest_side, smallest_fit, stack_tasks
from lpn.domains.grids.data import rearc
from lpn.domains.grids.data.bucketed import VALIDATION_SEED, BucketedSource, Buckets, Drawn
from lpn.domains.grids.data.guard import touches_evaluation
from lpn.extend import solved_pairs, value_bytes

_VALIDATION_SIDE, _VALIDATION_TASKS = 14, 256


class ReArcSource(BucketedSource):
    def __init__(
        self,
        config: Buckets,
        seed: int,
        programs: Sequence[str],
        steps: int,
        difficulty: tuple[float, float],
        variety: float | None,
    ) -> None:
        super().__init__(config, seed)
        self.variety = variety
        rearc.generators()  # Without the extra, fail here rather than in a worker.
        rearc.check_programs(programs)
        self.names = list(programs) or rearc.program_names("trained")
        self.program_count, self.steps, self.difficulty = len(self.names), steps, difficulty

    def draw(self, rng: np.random.Generator, step: int) -> Drawn:
        program, size = int(rng.integers(len(self.names))), self.config.pairs
        difficulty = float(np.interp(step, (0, self.steps), self.difficulty))
        pairs = rearc.draw_pairs(
            self.names[program], rng, 3 * size, difficulty, max(self.config.sides), self.variety
        )
        # Pairs of a like size go together, so that little of the canvas is padding.
        pairs.sort(key=longest_side)
        starts = range(0, len(pairs) - size + 1, size)
        return Drawn(program, [pairs[start : start + size] for start in starts])

    def permits(self, pairs: list[Pair]) -> bool:
        return not touches_evaluation(pairs)

    def validation(self) -> dict[str, Batch]:
        """Fresh pairs of trained programs, and of programs that training leaves out."""
        held_out = [name for name in rearc.program_names("held-out") if name not in self.names]
        sets = {"validation": self.names, "held_out": held_out}
        return {name: self._fresh_batch(programs) for name, programs in sets.items() if programs}

    def _fresh_batch(self, programs: list[str]) -> Batch:
        """On a small canvas, unless these programs draw only larger grids."""

        def within(side: int) -> Batch:
            tasks = rearc.rearc_tasks(
                _VALIDATION_TASKS, seed=VALIDATION_SEED, programs=programs, max_side=side
            )
            return stack_tasks([solved_pairs(task) for task in tasks], side)

        largest = max(self.config.sides)
        try:
            return within(smallest_fit(_VALIDATION_SIDE, self.config.sides) or largest)
        except InputError:
            return within(largest)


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
        groups = [[path] for path in paths] if shares else [paths]
        programs = [self._read(group, guarded) for group in groups]
        self.programs = list(itertools.chain(*programs))
        self.group_starts = np.cumsum([0, *map(len, programs)])
        self.chances = np.divide(shares, sum(shares)) if shares else None
        self.program_count, self.validation_paths = len(self.programs), validation_paths
        digest = hashlib.sha256()
        for grid in (grid for pairs in self.programs for pair in pairs for grid in pair):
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
        programs = self._read(self.validation_paths, guarded=False)[:_VALIDATION_TASKS]
        tasks = [self._choose(rng, pairs) for pairs in programs]
        longest = longest_side(grid for pairs in tasks for pair in pairs for grid in pair)
        side = smallest_fit(longest, self.config.sides) or longest
        return {"validation": stack_tasks(tasks, side)}

    def _choose(self, rng: np.random.Generator, pairs: list[Pair]) -> list[Pair]:
        return [pairs[i] for i in rng.choice(len(pairs), self.config.pairs, replace=False)]

    def _read(self, paths: Sequence[str], guarded: bool) -> list[list[Pair]]:
        side, needed = max(self.config.sides), self.config.pairs
        programs, in_evaluation, too_few = [], [], []
        for task in read_tasks(*paths):
            # A repeated pair would let the encoder see the very output that is left out.
            distinct = {value_bytes(pair): pair for pair in solved_pairs(task)}
            pairs = [pair for pair in distinct.values() if longest_side(pair) <= side]
            if guarded and touches_evaluation(distinct.values()):
                in_evaluation.append(task)
            elif len(pairs) < needed:
                too_few.append(task)
            else:
                programs.append(pairs)
        _warn(in_evaluation, "that share a pair with an ARC evaluation task")
        _warn(too_few, f"with fewer than data.pairs={needed} distinct pairs within {side}x{side}")
        if not programs:
            raise InputError(f"{', '.join(paths)}: no task is left to train on")
        return programs


def _warn(tasks: list[Task], reason: str) -> None:
    if tasks:
        names = ", ".join(task.id for task in tasks[:5])
        more = ", ..." if len(tasks) > 5 else ""
        warnings.warn(f"left out {len(tasks)} task(s) {reason}: {names}{more}", stacklevel=2)
