"""One grid on one pair of axes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.patheffects import withStroke

from lpn.domains.grids.pictures.html import GRID_LINES, PALETTE
from lpn.domains.grids.values import COLOURS, Grid


def draw_cells(axes: Axes, grid: Grid) -> None:
    rows, columns = grid.shape
    colours = ListedColormap(PALETTE)
    axes.imshow(grid, cmap=colours, vmin=-0.5, vmax=COLOURS - 0.5, interpolation="nearest")
    axes.set_aspect(max(1, columns / rows / 8))  # a single long row would be a hairline
    if max(rows, columns) <= 40:  # beyond this, the lines would hide the cells
        axes.hlines(np.arange(rows + 1) - 0.5, -0.5, columns - 0.5, GRID_LINES, linewidth=0.4)
        axes.vlines(np.arange(columns + 1) - 0.5, -0.5, rows - 0.5, GRID_LINES, linewidth=0.4)


def mark_wrong_cells(axes: Axes, attempt: Grid, solution: Grid) -> None:
    """White crosses edged with black, which show on every colour."""
    if attempt.shape != solution.shape:
        return
    centres = np.argwhere(attempt != solution)[:, ::-1]
    cross = 0.22 * np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]])
    width = min(1.3, 16 / max(attempt.shape))
    strokes = LineCollection(
        list((centres[:, None, None] + cross).reshape(-1, 2, 2)),
        colors="white",
        linewidths=width,
        path_effects=[withStroke(linewidth=1.8 * width, foreground="black")],
    )
    axes.add_collection(strokes, autolim=False)
