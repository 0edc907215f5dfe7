"""Anytime curves: accuracy and score against evaluations, FLOPs and seconds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lpn._support.figures import literal, save_figure
from lpn.evaluation.intervals import interval_of
from lpn.evaluation.runs import MEASURE_TITLES, ComparisonRow, Run

COSTS = {"evaluations": "Evaluations", "flops": "FLOPs a task", "seconds": "Seconds a task"}
_WIDE_RANGE = 30  # A narrower range of scores has too few ticks on a logarithmic axis.


def plot_comparison(rows: Sequence[ComparisonRow], runs: Sequence[Run], path: Path) -> None:
    """Accuracy is measured at each budget; the score is the trace of the largest one."""
    figure = Figure(figsize=(11, 6.2), layout="constrained")
    top, bottom = figure.subplots(2, 3, sharex="col", sharey="row")
    measure = rows[0].get("measure")
    lead, title = ("value", MEASURE_TITLES[measure]) if measure else ("top1", "Top-1 accuracy (%)")
    scale = 1 if measure == "cost" else 100
    labels = list(dict.fromkeys(row["strategy"] for row in rows))
    for index, label in enumerate(labels):
        own = [row for row in rows if row["strategy"] == label and row["evaluations"]]
        if not own:
            continue
        last = own[-1]
        style = line_style(index)
        longest = label, last["options"], last["budget"]
        trace = np.mean([r.trace for r in runs if (r.strategy, r.options, r.budget) == longest], 0)
        name = f"{label} as {wrapper}" if (wrapper := last.get("wrapper")) else label
        means, low, high = scale * np.array([interval_of(row, lead) for row in own]).T
        for accuracy, score, cost in zip(top, bottom, COSTS, strict=True):
            spent = [row[cost] for row in own]
            accuracy.plot(spent, means, marker="o", label=" " + literal(name, 50), **style)
            accuracy.fill_between(spent, low, high, color=style["color"], alpha=0.1, linewidth=0)
            score.plot(
                np.arange(1, len(trace)) * last[cost] / last["evaluations"], trace[1:], **style
            )
    for accuracy, score, name in zip(top, bottom, COSTS.values(), strict=True):
        score.set(xscale="log", xlabel=name)
        accuracy.grid(alpha=0.3)
        score.grid(alpha=0.3)
    if bottom[0].dataLim.y0 < _WIDE_RANGE * min(bottom[0].dataLim.y1, -0.1):
        bottom[0].set_yscale("symlog", linthresh=0.1)
        bottom[0].autoscale(axis="y")  # The linear axis's margin would be decades on this one.
    top[0].set_ylabel(title)
    bottom[0].set_ylabel("Best score so far")
    figure.legend(
        *top[0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False
    )
    save_figure(figure, path)


def line_style(index: int) -> dict[str, Any]:
    """There are ten colours, so each ten strategies get another line."""
    return {"color": f"C{index}", "linestyle": ("-", "--", ":")[index // 10 % 3]}
