"""ARC's grids as a Domain. Commands that only read files use it, so JAX is imported late."""

import sys
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from rich.console import Console
from rich.text import Text

from lpn import Batch, Domain, InputError, Pair, Reading, Task, Verdict
from lpn.domains.grids.canvas import longest_side, stack_tasks, to_canvases
from lpn.domains.grids.kaggle_csv import Attempts, read_csv_submission
from lpn.domains.grids.pictures.html import grid_svg
from lpn.domains.grids.pictures.terminal import grid_lines
from lpn.domains.grids.reading import GridReader
from lpn.domains.grids.task_sets import BUILT_IN_SETS, TaskSets
from lpn.domains.grids.values import Grid, why_no_grid
from lpn.domains.grids.views import first_views


class Grids(Domain, frozen=True):
    """Grids of ten colours, which a model takes on canvases of up to `max_side`."""

    # A pair list can hold thousands, which a search would need memory for all at once.
    most_demonstrations: ClassVar[int] = 32
    most_views: ClassVar[int] = sys.maxsize
    no_answer: ClassVar[Any] = [[0]]
    file_data: ClassVar[str] = "files"

    max_side: int = sys.maxsize
    canvas_multiple: int = 1
    skips_pairs: bool = False  # Whether search spends nothing on pairs that are padding.

    def for_decoder(self, decoder: object) -> "Grids":
        import jax

        from lpn.domains.grids.models.base import GridDecoder

        if not isinstance(decoder, GridDecoder):
            raise InputError(
                f"{type(decoder).__name__} is no decoder of grids. For other data, build the model "
                "from an lpn.Architecture that names its domain"
            )
        skips_pairs = decoder.has_costly_pairs and jax.default_backend() == "cpu"
        return Grids(decoder.max_side, decoder.canvas_multiple, skips_pairs)

    def check(self, value: object) -> None:
        if fault := why_no_grid(value):
            raise ValueError(fault)

    def to_arrays(self, value: Grid) -> Any:
        self._require_fit([value])
        return self._on_canvas(value, max(value.shape))

    def readings(self, task: Task, views: int, budget: int) -> list[Reading]:
        from lpn.domains.grids.buckets import bucket_of

        self._require_fit([*chain(*task.demonstrations), *task.queries])
        count, longest = len(task.demonstrations), longest_side(chain(*task.demonstrations))
        side, pairs = bucket_of(longest, count, budget, self.max_side, skips_pairs=self.skips_pairs)
        # A query's output is likely to be no larger than the demonstrations' or than itself.
        longest_output = longest_side(y for _, y in task.demonstrations)
        rows = [row % count for row in range(pairs)]
        readings = []
        for view in first_views(views):
            shown = tuple(view.apply_to_pair(Pair(*pair)) for pair in task.demonstrations)
            queries = tuple(map(view.apply, task.queries))
            x = to_canvases([shown[row].input for row in rows], self._fit(side))
            y = to_canvases([shown[row].output for row in rows], self._fit(side))
            canvases = tuple(
                self._on_canvas(grid, max(longest_output, *grid.shape)) for grid in queries
            )
            readings.append(
                Reading(x, y, np.arange(pairs) < count, canvases, view.undo, (shown, queries))
            )
        return readings

    def decode(self, decoder: Any, x: Any, z: Any) -> Any:
        from lpn.domains.grids.decoding import decode_grid

        return decode_grid(decoder, x, z)

    def more_room(self, x: Any, decoded: Sequence[Any]) -> np.ndarray | None:
        needed = max(int(each.shape.max()) for each in decoded)
        return self._on_canvas(x, needed) if needed > len(x) else None

    def from_arrays(self, decoded: Any) -> Grid:
        return decoded.cells[: decoded.shape[0], : decoded.shape[1]].copy()

    def alternatives(self, decoded: Any) -> list[Grid]:
        return [self.from_arrays(decoded._replace(cells=decoded.runner_up))]

    def judge(self, output: Any, solution: Any) -> Verdict:
        verdict = super().judge(output, solution)
        if verdict.share is None:
            return verdict
        wrong = int(np.not_equal(output, solution).sum())
        note = "1 cell wrong" if wrong == 1 else f"{wrong} cells wrong"
        return verdict._replace(error=None, note=note)

    def batch(self, tasks: Sequence[Sequence[Pair]]) -> Batch:
        grids = [grid for pairs in tasks for pair in pairs for grid in pair]
        self._require_fit(grids)
        return stack_tasks(tasks, self.canvas_side(longest_side(grids)))

    def to_json(self, value: object) -> list:
        return np.asarray(value).tolist()

    def from_json(self, plain: object) -> Grid:
        return self.value_reader().read(plain, "a grid")

    def value_reader(self) -> GridReader:
        return GridReader(self)

    def read_submission(self, path: Path) -> dict[str, list[Attempts]] | None:
        is_csv = path.suffix.lower() == ".csv"
        return read_csv_submission(path, self.value_reader()) if is_csv else None

    def task_sets(self) -> TaskSets:
        return BUILT_IN_SETS

    def describe(self, values: Sequence[np.ndarray]) -> dict[str, object]:
        rows, columns = zip(*(grid.shape for grid in values), strict=True)
        return {
            "rows_range": (min(rows), max(rows)),
            "columns_range": (min(columns), max(columns)),
            "mean_cells": sum(grid.size for grid in values) / len(values),
        }

    def to_terminal(self, value: Grid, console: Console) -> list[Text]:
        return grid_lines(value, console)

    def to_html(self, value: Any) -> str:
        # A Task does not know its domain, so those of the others are shown here too.
        return super().to_html(value) if why_no_grid(value) else grid_svg(value)

    def to_axes(self, value: Grid, axes: Any, solution: Grid | None = None) -> None:
        from lpn.domains.grids.pictures.axes import draw_cells, mark_wrong_cells

        draw_cells(axes, value)
        if solution is not None:
            mark_wrong_cells(axes, value, solution)

    def canvas_side(self, needed: int) -> int:
        from lpn.domains.grids.buckets import decoding_side

        return self._fit(decoding_side(needed))

    def require_canvases(self, sides: Sequence[int]) -> None:
        """Refuses training data on canvases that the model does not take."""
        for side in sides:
            if side > self.max_side:
                raise InputError(
                    f"the data's side of {side} exceeds model.max_side, {self.max_side}"
                )
            if side % self.canvas_multiple:
                raise InputError(f"the data's side of {side} is no multiple of model.patch")

    def _require_fit(self, grids: Sequence[Grid]) -> None:
        rows, columns = max((grid.shape for grid in grids), key=max)
        limit = self.max_side
        if max(rows, columns) > limit:
            raise InputError(
                f"it has a {rows}x{columns} grid, and the model takes up to {limit}x{limit}"
            )

    def _fit(self, side: int) -> int:
        """Cut to `max_side`, and then rounded up to a multiple of `canvas_multiple`."""
        side = min(side, self.max_side)
        return side + -side % self.canvas_multiple

    def _on_canvas(self, grid: Grid, needed: int) -> np.ndarray:
        return to_canvases([grid], self.canvas_side(needed))[0]


def grids_of(model: Any) -> Grids:
    """The domain of a model that must be one of grids."""
    domain = model.domain
    if not isinstance(domain, Grids):
        raise InputError(f"this needs a model of grids, not of {model.architecture.domain}")
    return domain
