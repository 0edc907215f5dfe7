"""The record of one search, and its picture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from lpn._support.figures import literal, save_figure

_LINEAR_BELOW = 0.01
_ANSWER = {"marker": "*", "markersize": 13, "color": "C3", "linestyle": "", "label": "answer"}


@dataclass(frozen=True)
class Diagnosis:
    """One search, evaluation by evaluation. Row 0 of each array is the start.

    Attributes:
        latents: `(rows, latent)`, all that were scored, in order.
        scores: `(rows,)`, theirs.
        query_errors: `(rows,)`, that of the best latent so far: the domain's error, or else the
            share of wrong elements. It is NaN for a task with no solutions.
        answer: the row that the strategy answered with.
        answer_error: the query error of that row's latent.
        path: `(rows, 2)`, the latents projected on a plane through the start and the answer.
        slice_axes: `(2, side)`, the coordinates of a grid on that plane.
        slice_scores: `(side, side)`, the scores on that grid, by its second and first coordinate.
    """

    latents: np.ndarray
    scores: np.ndarray
    query_errors: np.ndarray
    answer: int
    answer_error: float
    path: np.ndarray
    slice_axes: np.ndarray
    slice_scores: np.ndarray

    @property
    def step_lengths(self) -> np.ndarray:
        """`(rows,)`, each latent's distance from the one before; 0 at the start."""
        return np.linalg.norm(np.diff(self.latents, axis=0, prepend=self.latents[:1]), axis=1)

    def save(self, path: str | Path, title: str = "") -> None:
        """Draws it under a `title`, in a picture at `path` such as "search.png"."""
        _draw(self, title, path)


def _draw(diagnosis: Diagnosis, title: str, path: str | Path) -> None:
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    panels = figure.subplot_mosaic([[name, "slice"] for name in ("score", "step", "error")])
    score, step, error = panels["score"], panels["step"], panels["error"]
    scores, answer = diagnosis.scores, diagnosis.answer
    score.plot(scores, ".", color="C0", markersize=3, label="each latent")
    score.plot(np.maximum.accumulate(scores), color="C0", drawstyle="steps-post", label="best")
    score.plot(answer, scores[answer], **_ANSWER)
    score.set_yscale("symlog", linthresh=_LINEAR_BELOW)
    score.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1), fontsize=9)
    step.plot(np.arange(1, len(scores)), diagnosis.step_lengths[1:], ".-", markersize=3)
    error.plot(diagnosis.query_errors, drawstyle="steps-post")
    error.plot(answer, diagnosis.answer_error, **_ANSWER)
    for axes, name in ((score, "Score"), (step, "Step length"), (error, "Query error of the best")):
        axes.sharex(error)
        axes.set_ylabel(name)
        axes.grid(alpha=0.3)
    error.set_xlabel("Evaluations")
    _draw_slice(figure, panels["slice"], diagnosis)
    figure.suptitle(literal(title))
    save_figure(figure, path)


def _draw_slice(figure: Figure, axes: Axes, diagnosis: Diagnosis) -> None:
    if np.isfinite(diagnosis.slice_scores).any():
        scores = np.ma.masked_invalid(diagnosis.slice_scores)
        mesh = axes.pcolormesh(
            *diagnosis.slice_axes, scores, norm=SymLogNorm(_LINEAR_BELOW), rasterized=True
        )
        figure.colorbar(mesh, label="Score on the plane")
    outline = [withStroke(linewidth=1.8, foreground="black")]  # White alone is lost on yellow.
    axes.plot(*diagnosis.path.T, "w.-", linewidth=0.6, markersize=3, path_effects=outline)
    axes.plot(*diagnosis.path[0], "o", color="C1", label="start")
    axes.plot(*diagnosis.path[diagnosis.answer], **_ANSWER)
    axes.set(xlabel="From the start towards the answer", ylabel="Across, where the path is widest")
    axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1), fontsize=9)
