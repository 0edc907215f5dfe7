"""What the encoder makes of a task's pairs together."""

import lpn


def mixture_moments(spec: lpn.Spec, needed_by: str) -> lpn.Moments:
    """Of a draw from any one pair's posterior, so that disagreement between pairs counts too."""
    means, variances = spec.require_posterior(needed_by).moments()
    mean = spec.average(means)
    return lpn.Moments(mean, spec.average(variances + (means - mean) ** 2))
