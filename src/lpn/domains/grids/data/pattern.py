"""The paper's Pattern task (appendix A.1): paste the program's pattern at the blue marker."""

import numpy as np

from lpn import InputError, Task
from lpn.domains.grids.data.generated import SquarePairs, generated_tasks, require_share
from lpn.domains.grids.values import COLOURS
from lpn.extend import whole

_MARKER = 1


def draw_patterns(
    rng: np.random.Generator, tasks: int, pairs: int, *, density: float, side: int, size: int
) -> SquarePairs:
    """Inputs and outputs. A pattern's cell is coloured with probability `density`."""
    if not 1 <= size <= side:
        raise InputError(f"a pattern of size {size} does not fit a grid of side {side}")
    shape = (tasks, 1, size, size)
    patterns = rng.integers(1, COLOURS, shape) * (rng.random(shape) < density)
    top, left = rng.integers(0, side - size + 1, (2, tasks, pairs, 1, 1))
    task, pair, row, column = np.ix_(range(tasks), range(pairs), range(size), range(size))
    inputs, outputs = np.zeros((2, tasks, pairs, side, side), np.uint8)
    inputs[task, pair, top, left] = _MARKER
    outputs[task, pair, top + row, left + column] = patterns
    return inputs, outputs


def pattern_tasks(
    count: int = 64,
    *,
    seed: int = 0,
    density: float = 0.5,
    side: int = 10,
    size: int = 4,
    demonstrations: int = 3,
) -> list[Task]:
    """Fresh Pattern tasks, each with one query. A longer list begins with the shorter one.

    Args:
        count: how many tasks.
        seed: the same seed gives the same tasks.
        density: the chance that a cell of the pattern is coloured.
        side: the grids are `(side, side)`.
        size: the pattern is `(size, size)`.
        demonstrations: how many each task has.
    """
    require_share("density", density)
    side, size = whole("side", side), whole("size", size)
    demonstrations = whole("demonstrations", demonstrations)

    def draw(rng: np.random.Generator) -> tuple:
        return draw_patterns(rng, 1, demonstrations + 1, density=density, side=side, size=size)

    return generated_tasks("pattern", draw, count, seed)
