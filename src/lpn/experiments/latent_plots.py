"""Latent spaces: a 2D one on the unit square, and clusters of programs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Float, Int
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lpn._support.figures import caption, save_figure
from lpn.core.tasks import Pair
from lpn.domains.grids.pictures.axes import draw_cells
from lpn.domains.grids.pictures.html import PALETTE


class Plane(NamedTuple):
    """A 2D latent space, mapped to the unit square by the normal CDF. Rows go up it."""

    patterns: Int[Array, "_rows _columns size size"]  # What the decoder draws.
    scores: Float[Array, "rows columns"]  # For one task.
    uphill: Float[Array, "rows columns 2"]
    climbs: Float[Array, "starts steps 2"]


def plot_plane(plane: Plane, pair: Pair, path: str | Path) -> None:
    figure = Figure(figsize=(12, 5.6), layout="constrained")
    axes = figure.subplot_mosaic("abx;aby", width_ratios=(5, 5, 1))
    _draw_traversal(axes["a"], np.asarray(plane.patterns))
    _draw_field(axes["b"], plane)
    for name, title in (("a", "The pattern that each latent draws"), ("b", "One task's score")):
        axes[name].set(title=title, xlabel="CDF(z₁)", ylabel="CDF(z₂)", xlim=(0, 1), ylim=(0, 1))
    for name, grid, title in ("x", pair.input, "its input"), ("y", pair.output, "its output"):
        draw_cells(axes[name], grid)
        caption(axes[name], title)
    save_figure(figure, path)


def plot_clusters(points: np.ndarray, programs: Sequence[str], path: str | Path) -> None:
    figure = Figure(figsize=(7, 6.5), layout="constrained")
    axes = figure.subplots()
    for index, name in enumerate(dict.fromkeys(programs)):
        own = points[np.array(programs) == name]
        colour, marker = colormaps["tab10"](index % 10), "os^x"[index // 10 % 4]
        axes.plot(*own.T, marker, color=colour, markersize=3.5, alpha=0.8)
    axes.set_title("t-SNE of each pair's latent. A program has one colour and shape", fontsize=11)
    axes.set(xticks=[], yticks=[])
    save_figure(figure, path)


def _draw_traversal(axes: Axes, patterns: np.ndarray) -> None:
    colours = np.array([list(bytes.fromhex(colour[1:])) for colour in PALETTE], np.uint8)
    tiles = colours[patterns[::-1]].repeat(4, 2).repeat(4, 3)
    tiles = np.pad(tiles, ((0, 0), (0, 0), (1, 1), (1, 1), (0, 0)), constant_values=255)
    axes.imshow(np.hstack(list(np.hstack(list(tiles)))), extent=(0, 1, 0, 1))


def _draw_field(axes: Axes, plane: Plane) -> None:
    image = axes.imshow(plane.scores, origin="lower", extent=(0, 1, 0, 1), interpolation="bicubic")
    axes.figure.colorbar(image, ax=axes, shrink=0.8)
    centres = (np.arange(len(plane.scores)) + 0.5) / len(plane.scores)
    across, up = np.moveaxis(np.asarray(plane.uphill), -1, 0)
    axes.streamplot(centres, centres, across, up, color="#FFFFFF90", linewidth=0.5, arrowsize=0.6)
    for climb in plane.climbs:
        axes.plot(*climb.T, "-o", color="red", linewidth=1.2, markersize=5, markevery=[0])
    axes.plot([], [], "-o", color="red", markersize=5, label="gradient search, from the dot")
    axes.figure.legend(loc="outside lower center", frameon=False)
