"""The few array shapes that tasks are padded to. Each depends on its task alone."""

from typing import NamedTuple

import jax

from lpn.canvas import longest_side, smallest_fit
from lpn.errors import InputError
from lpn.model import Model
from lpn.nn.base import GridDecoder
from lpn.tasks import Pair, Task

# More sizes would waste less on padding, and more on compiling.
_SIDES = (10, 16, 22, 30)
_PAIRS = (3, 5, 10)
# A pair list can hold thousands, which a search would need memory for all at once.
MOST_DEMONSTRATIONS = 32


class Bucket(NamedTuple):
    side: int
    pairs: int

    @property
    def cells(self) -> int:
        return self.pairs * self.side**2

    @property
    def per_device(self) -> int:
        """How many tasks a device takes at once, which bounds its memory."""
        cells, most = (2400, 8) if jax.default_backend() == "cpu" else (100_000, 64)
        return max(1, min(most, cells // self.cells))


def shown_pairs(task: Task) -> tuple[Pair, ...]:
    return task.demonstrations[:MOST_DEMONSTRATIONS]


def bucket_of(task: Task, model: Model) -> Bucket:
    count = len(shown_pairs(task))
    needed = longest_side(grid for pair in shown_pairs(task) for grid in pair)
    pairs = smallest_fit(count, _PAIRS) or 1 << (count - 1).bit_length()
    return Bucket(canvas_side(needed, model), pairs)


def canvas_side(needed: int, model: Model) -> int:
    limit, patch = max_side(model), getattr(model.card.config, "patch", 1)
    side = min(smallest_fit(needed, _SIDES) or limit, limit)
    return side + -side % patch


def max_side(model: Model) -> int:
    if not isinstance(model.decoder, GridDecoder):
        raise InputError(
            "solving grid tasks needs a grid model; call strategy.search for other data"
        )
    return model.decoder.max_side


def why_unsolvable(task: Task, model: Model) -> str | None:
    if not task.demonstrations:
        return "it has no demonstrations"
    grids = [*(grid for pair in shown_pairs(task) for grid in pair), *task.queries]
    rows, columns = max((grid.shape for grid in grids), key=max)
    if max(rows, columns) > (limit := max_side(model)):
        return f"it has a {rows}x{columns} grid, and the model takes up to {limit}x{limit}"
    return None
