"""Fixed-target measures, after Hansen et al. (2016), "COCO: Performance Assessment".

A loss is the distance below a problem's best score. The start is evaluation 1.
"""

import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Shaped

from lpn.evaluation.suite.records import LossCurve, LossPoint

_PER_DECADE = 5
_WORST = 1e30  # Stands in for the loss of a score that is not finite.


def _ladder(highest: int, lowest: int) -> list[float]:
    steps = range(highest * _PER_DECADE, lowest * _PER_DECADE - 1, -1)
    return [10.0 ** (step / _PER_DECADE) for step in steps]


TARGETS = _ladder(2, -3)
_RECORDED = np.array(_ladder(4, -4))


def loss_curve(losses: Float[np.ndarray, " evaluations"]) -> LossCurve:
    """Of a best-so-far curve: its two ends, and each point that passes another target."""
    losses = np.array([float(f"{loss:.5g}") for loss in np.fmin(losses, _WORST).tolist()])
    passed = (losses[:, None] <= _RECORDED).sum(1)
    kept = {0, *(np.flatnonzero(np.diff(passed)) + 1).tolist(), len(losses) - 1}
    return [LossPoint(index + 1, float(losses[index])) for index in sorted(kept)]


def running_time(curve: LossCurve, target: float) -> float:
    """The evaluations until the loss was at most the target; infinite if it never was."""
    return float(next((count for count, loss in curve if loss <= target), math.inf))


def expected_running_time(runs: Sequence[LossCurve], target: float) -> tuple[float, int]:
    """All that the runs spent until they reached it or ended, for each success; and how many."""
    times = [running_time(run, target) for run in runs]
    spent = sum(min(time, run[-1].evaluations) for time, run in zip(times, runs, strict=True))
    successes = sum(map(math.isfinite, times))
    return spent / successes if successes else math.inf, successes


def share_reached(
    runs: Sequence[LossCurve], evaluations: Shaped[np.ndarray, " points"]
) -> Float[np.ndarray, " points"]:
    """The empirical distribution of running times, over all runs and all TARGETS."""
    times = np.sort([running_time(run, target) for run in runs for target in TARGETS])
    return np.searchsorted(times, evaluations, side="right") / len(times)
