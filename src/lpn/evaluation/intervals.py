"""Confidence intervals for a mean."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean, stdev
from typing import Any

import numpy as np
from jaxtyping import Shaped

CONFIDENCE, RESAMPLES = 0.95, 2000


def interval_of(row: Mapping[str, Any], name: str) -> tuple[float, float, float]:
    """A figure in a table's row, and the ends of its interval."""
    return row[name], row[f"{name}_low"], row[f"{name}_high"]


def wilson_interval(mean: float, count: int) -> tuple[float, float]:
    """A 95% interval for a mean of scores from 0 to 1, which keeps a width at 0% and 100%."""
    weight = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / count
    centre = (mean + weight / 2) / (1 + weight)
    radius = math.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
    return 0.0 if mean == 0 else centre - radius, 1.0 if mean == 1 else centre + radius


def student_interval(values: Sequence[float]) -> tuple[float, float]:
    """A 95% interval for the mean of a few values, such as one for each seed."""
    from scipy.stats import t

    reach = float(t.ppf((1 + CONFIDENCE) / 2, len(values) - 1)) * stdev(values) / len(values) ** 0.5
    return fmean(values) - reach, fmean(values) + reach


def bootstrap_interval(
    values: Sequence[float] | Shaped[np.ndarray, " _values"],
) -> tuple[float, float]:
    """A 95% percentile interval for the mean of any values, such as paired differences."""
    from scipy.stats import bootstrap  # Slow to import, and `lpn score` does without.

    sample = np.asarray(values, np.float64)
    if sample.size == 1:
        return sample.item(), sample.item()
    low, high = bootstrap(
        (sample,),
        np.mean,
        n_resamples=RESAMPLES,
        batch=100,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=0,
    ).confidence_interval
    return float(low), float(high)
