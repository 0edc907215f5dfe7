"""Tasks as pictures: inputs above their outputs, demonstrations first."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lpn._support.errors import InputError
from lpn._support.figures import INCHES, caption, literal, save_figure
from lpn.core.checks import check_values, require_list
from lpn.core.domain import Domain
from lpn.core.kinds import get_domain
from lpn.core.tasks import Task

DEMONSTRATIONS = 5
QUERIES = 4


def plot_tasks(
    tasks: Sequence[Task], path: str | Path, limit: int = 4, *, domain: Domain | str | None = None
) -> Figure:
    """Draws tasks, saves the picture and returns it.

    Args:
        tasks: as from `lpn.read_tasks`.
        path: a .png, .svg, .pdf or .jpg file.
        limit: how many of them to draw.
        domain: the kind of data, or its name; by default, grids.
    """
    require_list("tasks", tasks, Task)
    shown, domain = tasks[:limit], get_domain(domain)
    for task in shown:
        check_values(task, domain)
    if not shown:
        raise InputError(f"{path}: there are no tasks to draw")
    columns = max(
        len(task.demonstrations[:DEMONSTRATIONS]) + len(task.queries[:QUERIES]) for task in shown
    )
    size = (max(columns, 4) * INCHES, len(shown) * (2 * INCHES + 0.6))
    figure = Figure(figsize=size, layout="constrained")
    for task, panel in zip(shown, figure.subfigures(len(shown), squeeze=False).flat, strict=True):
        title = literal(task.id, limit=12 * max(columns, 4))
        panel.suptitle(title, x=0.01, ha="left", fontweight="bold", fontsize=11)
        cells = panel.add_gridspec(2, columns)
        demonstrations = task.demonstrations[:DEMONSTRATIONS]
        for index, pair in enumerate(demonstrations):
            number = f"{index + 1} of {len(task.demonstrations)}"
            draw_value(domain, panel.add_subplot(cells[0, index]), pair.input, f"input {number}")
            draw_value(domain, panel.add_subplot(cells[1, index]), pair.output, "output")
        for index, query in enumerate(task.queries[:QUERIES]):
            column = len(demonstrations) + index
            number = f"{index + 1} of {len(task.queries)}"
            draw_value(domain, panel.add_subplot(cells[0, column]), query, f"query {number}")
            if task.solutions is not None:
                axes = panel.add_subplot(cells[1, column])
                domain.answer_to_axes(query, task.solutions[index], axes)
                caption(axes, domain.solution_caption)
    save_figure(figure, path)
    return figure


def draw_value(domain: Domain, axes: Axes, value: Any, title: str) -> None:
    domain.to_axes(value, axes)
    caption(axes, title)
