"""What the encoder makes of a task's pairs together."""

import lpn


def mixture_moments(spec: lpn.Spec, needed_by: str) -> lpn.Moments:
    """The pooled mean, and the variance of a draw from any pair, in which disagreement counts."""
    spec.require_posterior(needed_by)
    means, variances = spec.moments()
    scatter = spec.average(variances + (means - spec.average(means)) ** 2)
    return lpn.Moments(spec.pool(means), scatter)
