"""Plots the `arc` model's score against the FLOPs of its search, beside the paper's Table 4.

python examples/arc_curve.py arc1:evaluation arc-search.png
"""

import argparse
import time

import numpy as np
from matplotlib.figure import Figure

import lpn
from lpn._support.figures import check_picture_path, save_figure
from lpn.solving.cost import SearchCost

# Steps in each view, and views. None is the model's default.
SEARCHES = (None, None), (20, 1), (5, 1)
PAPER_FLOPS = 2e11, 2e12, 2e13, 2e14, 2e15
PAPER_TOP2 = {
    "the paper's LPN": (7.75, 10.25, 15.25, 15.5, 15.5),
    "the paper's test-time training": (5.85, 7.35, 13.5, 16.0, 15.25),
}


def measure(
    model: lpn.Model, tasks: list[lpn.Task], budget: int | None, views: int | None
) -> tuple[lpn.Evaluation, float]:
    """With the mean FLOPs of a task's search. It prints totals, and nothing about any one task."""
    began = time.process_time()
    found = lpn.evaluate(model, tasks, budget=budget, views=views)
    seconds = (time.process_time() - began) / len(tasks)
    flops = float(np.mean(list(map(SearchCost(model), tasks, found.answers))))
    print(
        f"budget={budget} views={views}: top-1 {found.top1:.2%}, top-2 {found.top2:.2%}, "
        f"{flops:.2g} FLOPs and {seconds:.2f} CPU-seconds a task, "
        f"with {found.compile_seconds:.0f} s of compiling in all",
        flush=True,
    )
    return found, flops


def plot(flops: list[float], top2: list[float], unsearched: float) -> Figure:
    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.semilogx(flops, top2, "o-", color="C0", label="arc, with frozen weights")
    axes.axhline(unsearched, color="C0", linestyle=":", label="arc, without search")
    for (label, scores), style in zip(PAPER_TOP2.items(), ("s-", "^--"), strict=True):
        axes.semilogx(PAPER_FLOPS, scores, style, color="grey", label=label)
    axes.set(xlabel="FLOPs for each task", ylabel="Solved in two attempts, %", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    return figure


def percent_solved(found: lpn.Evaluation) -> float:
    return 100 * float(np.mean([row.top2 for row in found.rows]))


def solved(found: lpn.Evaluation) -> set[str]:
    return {row.task_id for row in found.rows if row.top2 == 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", help="the paper's curves are for arc1:evaluation")
    parser.add_argument("picture")
    parser.add_argument("--model", default="arc")
    options = parser.parse_args()
    check_picture_path(options.picture)

    model, tasks = lpn.load(options.model), lpn.read_tasks(options.tasks)
    if any(task.solutions is None for task in tasks):
        parser.error(f"{options.tasks} has tasks without solutions")
    found, flops = zip(*(measure(model, tasks, *search) for search in SEARCHES), strict=True)
    unsearched, _ = measure(model, tasks, 0, 1)
    figure = plot(list(flops), list(map(percent_solved, found)), percent_solved(unsearched))
    save_figure(figure, options.picture)
    ours, by_rules = solved(found[0]), solved(lpn.evaluate(lpn.load("rules"), tasks))
    print(f"Tasks solved: {len(ours)}. Of those, rules misses {len(ours - by_rules)}")


if __name__ == "__main__":
    main()
