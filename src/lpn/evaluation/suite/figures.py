"""The figures of a suite's report."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lpn._support.figures import literal, save_figure
from lpn.evaluation.anytime_plot import COSTS, line_style
from lpn.evaluation.suite.problem_results import ProblemResults
from lpn.evaluation.suite.targets import share_reached
from lpn.evaluation.suite.tracks import Track

_COSTS = {"budget": "Budget", "evaluations": "Evaluations", "seconds": COSTS["seconds"]}


def plot_ranking(track: Track, strategies: Sequence[str], path: Path) -> None:
    """A strategy's place among all `strategies` gives it the same look in every figure."""
    ranking = track.tuned
    untuned = {row["strategy"]: row["accuracy"] for row in track.untuned}
    figure = Figure(figsize=(7, 1 + 0.28 * len(ranking)), layout="constrained")
    axes = figure.subplots()
    for place, row in enumerate(ranking):
        style = _style(strategies.index(row["strategy"]))
        axes.hlines(place, 100 * row["accuracy_low"], 100 * row["accuracy_high"], style["color"])
        style["linestyle"] = "-"
        axes.plot(100 * row["accuracy"], place, **style)
        axes.plot(100 * untuned.get(row["strategy"], math.nan), place, **style, fillstyle="none")
    axes.set_yticks(range(len(ranking)), [literal(row["strategy"], 40) for row in ranking])
    axes.set_xlabel("Accuracy (%): tuned, with 95% intervals, and untuned (hollow)")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    save_figure(figure, path)


def plot_problem(problem: ProblemResults, strategies: Sequence[str], path: Path) -> None:
    figure = Figure(figsize=(11, 6.2), layout="constrained")
    top, (scores, targets, legend) = figure.subplots(2, 3)
    for name, own in problem.by_budget.items():
        style = _style(strategies.index(name))
        for axes, cost in zip(top, _COSTS, strict=True):
            spent, accuracy = [row[cost] for row in own], [100 * row["accuracy"] for row in own]
            axes.plot(spent, accuracy, label=" " + literal(name, 40), **style)
        medians = [math.nan if row["score"] is None else row["score"] for row in own]
        scores.plot([row["evaluations"] for row in own], medians, **style)
        counts = np.unique(np.geomspace(1, own[-1]["evaluations"] + 1, 60).round())
        reached = share_reached(problem.curves(name), counts)
        targets.step(counts, 100 * reached, where="post", **style, markevery=[-1])
    start = 100 * problem.no_search["accuracy"]
    for axes, name in zip(top, _COSTS.values(), strict=True):
        axes.axhline(start, color="grey", linewidth=1, label="no search")
        axes.set(xlabel=name, ylim=(-3, 103))
    top[0].set_ylabel("Query accuracy (%)")
    scores.set_yscale("symlog", linthresh=0.01)
    scores.set(xlabel="Evaluations", ylabel="Median score of the demonstrations")
    targets.set(xlabel="Evaluations, with the start", ylabel="Targets reached (%)")
    for axes in (*top, scores, targets):
        if axes.dataLim.x1 > 0:  # Not if no strategy ran.
            axes.set_xscale("log")
        axes.tick_params(which="minor", labelbottom=False)
        axes.grid(alpha=0.3)
    legend.legend(*top[0].get_legend_handles_labels(), loc="center", frameon=False, fontsize=8)
    legend.set_axis_off()
    save_figure(figure, path)


def _style(index: int) -> dict[str, Any]:
    return line_style(index) | {"marker": "os^"[index // 10 % 3], "markersize": 4}
