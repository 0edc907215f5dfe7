"""Search within a box."""

from typing import Any

import equinox as eqx
import jax
import numpy as np

import lpn
from lpn_strategies.annotations import Latent
from lpn_strategies.units import for_each_dimension


def _as_bound(value: object) -> Any:
    """An array, so that new bounds do not recompile."""
    if isinstance(value, jax.Array):
        return value
    try:
        numbers = np.array(value, float)
    except (TypeError, ValueError):
        raise lpn.InputError(f"lower and upper must be numbers, not {value!r}") from None
    return numbers.ravel() if numbers.ndim else numbers


class Bounded(lpn.Wrapper):
    """Runs a strategy on latents between `lower` and `upper`, as for physical parameters.

    Each latent is moved to the nearest point of the box before it is scored. Start inside the box:
    no search returns a worse latent than its start, so one outside can be the answer.

    Attributes:
        strategy: what to run.
        lower: one number for all dimensions, or one for each. It may be -inf.
        upper: likewise, and it may be inf.
    """

    strategy: lpn.Strategy
    lower: lpn.Hyperparameter = eqx.field(default=-3.0, converter=_as_bound)
    upper: lpn.Hyperparameter = eqx.field(default=3.0, converter=_as_bound)

    def __check_init__(self) -> None:
        lengths = {np.size(self.lower), np.size(self.upper)} - {1}
        lpn.require(len(lengths) <= 1, "lower and upper must have the same length")
        if isinstance(self.lower, np.ndarray) and isinstance(self.upper, np.ndarray):
            lpn.require(bool(np.all(self.lower <= self.upper)), "lower must not exceed upper")

    def adapt(self, objective: lpn.Objective, z: Latent) -> lpn.Objective:
        lower = for_each_dimension("lower", self.lower, z)
        return objective.bounded(lower, for_each_dimension("upper", self.upper, z))
