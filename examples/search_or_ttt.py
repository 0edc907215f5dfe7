"""Latent search against test-time training (TTT) of the same model's weights, on small tasks.

python search_or_ttt.py arc1:training
"""

import argparse

import numpy as np
from scipy.stats import bootstrap

import lpn


def top1(
    model: lpn.Model, tasks: list[lpn.Task], strategy: lpn.Strategy, budget: int
) -> np.ndarray:
    """For each task, in percent."""
    found = lpn.evaluate(model, tasks, strategy, budget, views=1)
    return 100 * np.array([row.top1 for row in found.rows])


def paired_interval(differences: np.ndarray) -> str:
    if np.ptp(differences) == 0:
        return f"{differences[0]:+.1f} on every task"
    found = bootstrap((differences,), np.mean, method="percentile", rng=0).confidence_interval
    return f"{differences.mean():+.1f} ({found.low:+.1f}, {found.high:+.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks")
    parser.add_argument("--model", default="arc-rearc")
    parser.add_argument("--rate", type=float, default=1e-3, help="TTT's learning rate")
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--side", type=int, default=14, help="skip tasks with a longer side")
    parser.add_argument("--demonstrations", type=int, default=5, help="skip tasks with more")
    options = parser.parse_args()

    model = lpn.load(options.model)
    tasks = [
        task
        for task in lpn.read_tasks(options.tasks)
        if len(task.demonstrations) <= options.demonstrations
        and all(max(grid.shape) <= options.side for pair in task.demonstrations for grid in pair)
    ]
    if not tasks:
        parser.error(f"{options.tasks} has no task within --side and --demonstrations")
    gradient = model.strategy("gradient")
    before = top1(model, tasks, gradient, 0)
    print(f"Top-1 on {len(tasks)} tasks, in %. With no steps: {before.mean():.1f}")
    search = top1(model, tasks, gradient, options.steps)
    ttt = top1(model, tasks, model.strategy("ttt", learning_rate=options.rate), options.steps)
    print(f"Search leads by {paired_interval(search - ttt)}")
    print(f"The better of the two on each task: {np.maximum(search, ttt).mean():.1f}")
    print(f"Search: {search.mean():.1f}")
    print(f"TTT: {ttt.mean():.1f}")


if __name__ == "__main__":
    main()
