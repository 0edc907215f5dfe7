"""Can search compose operations that training shows only apart? Appendix B.10.

The paper has two tasks. These follow its description of them, and are drawn afresh.
"""

import functools
from collections.abc import Callable

import numpy as np

from lpn.core.tasks import Task
from lpn.domains.grids.data.generated import generated_tasks
from lpn.domains.grids.values import Grid
from lpn.experiments.lab import Lab
from lpn.experiments.report import Findings, Row, Table
from lpn.plot.answers import plot_answers

_PINK, _GREY = 6, 5
_BUDGET = 100

Program = tuple[Callable[[Grid], Grid], ...]


def crop(grid: Grid) -> Grid:
    rows, columns = np.nonzero(grid)
    return grid[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def fill(grid: Grid) -> Grid:
    return np.where(grid, grid, _PINK).astype(np.uint8)


def gravity(grid: Grid) -> Grid:
    return np.take_along_axis(grid, np.argsort(grid > 0, 0, stable=True), 0)


def checker(grid: Grid) -> Grid:
    odd = np.indices(grid.shape).sum(0) % 2 == 1
    return np.where((grid == _PINK) & odd, _GREY, grid).astype(np.uint8)


_PROGRAMS = {
    (crop,): (),
    (fill,): (),
    (gravity,): (),
    (crop, fill): ("0 of 1", "1 of 1"),
    (gravity, fill, checker): ("0 of 1", "0 of 1"),
}


def compositions(lab: Lab) -> Findings:
    models = lab.models("arc-paper")
    rows, shown = [], []
    for program, paper in _PROGRAMS.items():
        tasks = _tasks(program, lab.count(16))
        ours = [
            lab.by_seed(models, [tasks], "gradient", _BUDGET, measure=measure)
            for measure in ("top1_before_search", "top1")
        ]
        rows.append(Row(_name(program), ours, paper))
        shown.append(tasks[0])
    answers = lab.evaluate(models[0], shown, "gradient", _BUDGET).answers
    table = Table("Operations, alone and composed", ["No search", f"Grad {_BUDGET}"], rows)
    note = "The plot has the first task of each row."
    return Findings([table], [note], lambda path: plot_answers(shown, answers, path, len(shown)))


def _name(program: Program) -> str:
    return "+".join(operation.__name__ for operation in program)


def _tasks(program: Program, count: int) -> list[Task]:
    def draw(rng: np.random.Generator) -> tuple:
        inputs = [_scene(rng) for _ in range(4)]
        outputs = [functools.reduce(lambda grid, step: step(grid), program, x) for x in inputs]
        return [inputs], [outputs]

    return generated_tasks(_name(program), draw, count, seed=0)


def _scene(rng: np.random.Generator) -> Grid:
    """A ragged shape of one colour, somewhere on black."""
    grid, (rows, columns) = np.zeros(rng.integers(6, 9, 2), np.uint8), rng.integers(3, 5, 2)
    top, left = rng.integers(0, np.subtract(grid.shape, (rows, columns)))
    shape = rng.random((rows, columns)) < 0.6
    shape[0, 0] = True
    grid[top : top + rows, left : left + columns] = shape * rng.choice([1, 2, 3, 4, 7, 8, 9])
    return grid
