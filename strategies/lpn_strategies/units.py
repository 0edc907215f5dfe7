"""Options that may have a number for each dimension, and the units that they set."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

import lpn
from lpn_strategies.annotations import Latent


class Steps(NamedTuple):
    """A step size as one number, for a search of `z / units`."""

    size: Float[Array, ""]
    units: Latent


def for_each_dimension(name: str, option: lpn.Hyperparameter, z: Latent) -> Latent:
    """The `option` of this `name`, in the shape and type of `z`."""
    count = np.size(option)
    lpn.require(count in (1, z.size), f"{name} has {count} numbers, and the latent has {z.size}")
    return jnp.full_like(z, option)


def steps_of(name: str, step_size: lpn.Hyperparameter, z: Latent, size: float = 1.0) -> Steps:
    """A `step_size` for each dimension becomes the units in which it is `size`."""
    if not np.ndim(step_size):
        return Steps(jnp.asarray(step_size, float), jnp.ones_like(z))
    return Steps(jnp.asarray(size, float), for_each_dimension(name, step_size, z) / size)
