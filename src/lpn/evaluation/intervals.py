"""Confidence intervals for a mean."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

import numpy as np
from jaxtyping import Shaped

from lpn._support.errors import InputError

CONFIDENCE = 0.95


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
    *,
    resamples: int = 2000,
    seed: int = 0,
) -> tuple[float, float]:
    """A 95% percentile interval for the mean of any values, such as paired differences."""
    from scipy.stats import bootstrap  # Slow to import, and `lpn score` does without.

    sample = np.asarray(values, np.float64)
    if not sample.size:
        raise InputError("an interval needs at least one value")
    if sample.size == 1:
        return sample.item(), sample.item()
    low, high = bootstrap(
        (sample,),
        np.mean,
        n_resamples=resamples,
        batch=100,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=seed,
    ).confidence_interval
    return float(low), float(high)
