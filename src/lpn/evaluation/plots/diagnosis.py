"""One search: its score, steps and query error, and its path over a slice of the landscape."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from lpn._support.figures import literal, save_figure

_LINEAR_BELOW = 0.01
_ANSWER = {"marker": "*", "markersize": 13, "color": "C3", "linestyle": "", "label": "answer"}


def plot_diagnosis(diagnosis: Any, title: str, path: str | Path) -> None:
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


def _draw_slice(figure: Figure, axes: Axes, diagnosis: Any) -> None:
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
