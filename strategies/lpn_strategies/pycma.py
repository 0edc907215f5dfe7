"""The reference implementation of CMA-ES, as a baseline."""

from typing import Any

import equinox as eqx
import numpy as np
from jaxtyping import Float

import lpn
from lpn_strategies.annotations import Latent
from lpn_strategies.units import steps_of

_LARGEST_FULL = 1000


class PyCMA(lpn.AskTell):
    """pycma's CMA-ES, with its defaults. It runs on the host, one task at a time.

    Use it as a baseline. Above 1,000 dimensions its covariance is diagonal. See Hansen, Akimoto and
    Baudis (2019), "CMA-ES/pycma on Github".

    Attributes:
        population: latents in a generation. The default is pycma's for 32 dimensions.
        step_size: the first generation's standard deviation around the start, or one for each
            dimension.
    """

    population: int = eqx.field(static=True, default=14)
    step_size: lpn.Hyperparameter = lpn.hyperparameter(0.5, length=True)

    def __check_init__(self) -> None:
        lpn.require(self.population >= 3, f"population must be 3 or more, not {self.population}")

    def units(self, z: Latent) -> Latent:
        """Those that `step_size` sets for the dimensions of `z`."""
        return steps_of("step_size", self.step_size, z).units

    def optimizer(self, z0: Float[np.ndarray, " latent"], seed: int) -> Any:
        """pycma's search from `z0`, with this `seed`."""
        import cma  # Slow to import.

        options = {"popsize": self.population, "seed": seed, "verbose": -9}
        options["CMA_diagonal"] = z0.size > _LARGEST_FULL
        steps = np.asarray(self.step_size, float)
        if steps.size > 1:
            return cma.CMAEvolutionStrategy(z0, 1.0, options | {"CMA_stds": steps})
        return cma.CMAEvolutionStrategy(z0, steps.item(), options)
