"""Training batches from re-ARC."""

from collections.abc import Sequence

import numpy as np

from lpn import Batch, InputError, Pair
from lpn.domains.grids.canvas import longest_side, smallest_fit, stack_tasks
from lpn.domains.grids.data import rearc
from lpn.domains.grids.data.bucketed import (
    VALIDATION_SEED,
    VALIDATION_TASKS,
    BucketedSource,
    Buckets,
    Drawn,
)
from lpn.domains.grids.data.guard import touches_evaluation
from lpn.extend import solved_pairs

_VALIDATION_SIDE = 14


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
                VALIDATION_TASKS, seed=VALIDATION_SEED, programs=programs, max_side=side
            )
            return stack_tasks([solved_pairs(task) for task in tasks], side)

        largest = max(self.config.sides)
        try:
            return within(smallest_fit(_VALIDATION_SIDE, self.config.sides) or largest)
        except InputError:
            return within(largest)
