"""Fixed-target measures, after Hansen et al. (2016), "COCO: Performance Assessment".

A loss is the distance below a problem's best score. The start is evaluation 1.
"""

import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Shaped

from lpn.evaluation.suite.records import LossCurve

_PER_DECADE = 5
_WORST = 1e30  # Stands in for the loss of a score that is not finite.


def _log_spaced(highest: int, lowest: int) -> list[float]:
    """From 10 to the power of `highest`, down to that of `lowest`."""
    steps = range(highest * _PER_DECADE, lowest * _PER_DECADE - 1, -1)
    return [10.0 ** (step / _PER_DECADE) for step in steps]


TARGETS = _log_spaced(2, -3)
_RECORDED = np.array(_log_spaced(4, -4))


def loss_curve(losses: Float[np.ndarray, " evaluations"]) -> LossCurve:
    """Of a best-so-far curve: its two ends, and each point that passes another target."""
    losses = np.array([float(f"{loss:.5g}") for loss in np.fmin(losses, _WORST).tolist()])
    passed = (losses[:, None] <= _RECORDED).sum(1)
    kept = {0, *(np.flatnonzero(np.diff(passed)) + 1).tolist(), len(losses) - 1}
    return [(index + 1, float(losses[index])) for index in sorted(kept)]


def expected_running_times(runs: Sequence[LossCurve]) -> list[tuple[float, int]]:
    """For each of TARGETS: all that the runs spent, for each success; and how many succeeded."""
    times, ends = _running_times(runs), np.array([run[-1][0] for run in runs])
    spent, successes = np.minimum(times, ends[:, None]).sum(0), np.isfinite(times).sum(0)
    return [
        (total / count if count else math.inf, count)
        for total, count in zip(spent.tolist(), successes.tolist(), strict=True)
    ]


def share_reached(
    runs: Sequence[LossCurve], evaluations: Shaped[np.ndarray, " points"]
) -> Float[np.ndarray, " points"]:
    """The empirical distribution of running times, over all runs and all TARGETS."""
    times = np.sort(_running_times(runs), axis=None)
    return np.searchsorted(times, evaluations, side="right") / len(times)


def _running_times(runs: Sequence[LossCurve]) -> Float[np.ndarray, "runs targets"]:
    """The evaluations until the loss was at most the target; infinite if it never was."""
    counts, losses = np.array([point for run in runs for point in run]).T
    reached_at = np.where(losses[:, None] <= TARGETS, counts[:, None], math.inf)
    return np.minimum.reduceat(reached_at, np.cumsum([0, *map(len, runs[:-1])]))
