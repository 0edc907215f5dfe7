"""An encoder that lays the output over the input, cell on cell."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float
from numpy.random import Generator

from lpn import Encoder, Posterior
from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.models.base import Canvas
from lpn.domains.grids.models.cellular.layers import Layer, run, stack_of_layers
from lpn.domains.grids.models.cellular.mixing import Layout, means_over
from lpn.domains.grids.models.cellular.settings import CellularSettings
from lpn.domains.grids.models.clues import is_foreground
from lpn.domains.grids.models.features import EXAMPLE, describe_pair
from lpn.networks.layers import compute_dtype, linear, matrix, rms_normalise, zeros

_GROUPS = 4
_DIRECT_LOG_VARIANCE = -8.0


class CellularEncoder(Encoder):
    """Pools all the cells, the changed ones, the foreground, and the changed foreground.

    The posterior's variance is learned, and is the same for every pair. It ends in `direct`
    numbers that the encoder does not infer, which are all near 0.
    """

    embedding: Float[Array, "features width"]
    layers: tuple[Layer, ...]
    from_groups: Float[Array, "pooled latent"]
    from_facts: Float[Array, "facts latent"]
    up: Float[Array, "latent latent"]
    down: Float[Array, "latent latent"]
    head: Float[Array, "latent latent"]
    log_variance: Float[Array, " latent"]
    config: CellularSettings = eqx.field(static=True)
    direct: int = eqx.field(static=True)

    def __init__(self, config: CellularSettings, direct: int, rng: Generator) -> None:
        stack, size = config.encoder, config.latent_size
        example = jax.eval_shape(
            lambda x: describe_pair(x, x, config, config.objects_in(x)), EXAMPLE
        )
        self.embedding = matrix(rng, example.cells.shape[-1], stack.width, 2.0)
        self.layers = stack_of_layers(config, stack, None, rng)
        self.from_groups = matrix(rng, _GROUPS * stack.width, size)
        self.from_facts = matrix(rng, len(example.facts), size)
        self.up, self.down = matrix(rng, size, size), matrix(rng, size, size, 0.5)
        self.head = matrix(rng, size, size, 0.5)
        self.log_variance = zeros((size,))
        self.config, self.direct = config, direct

    def __call__(self, x: Canvas, y: Canvas) -> Posterior:
        objects = self.config.objects_in(x)
        described = describe_pair(x, y, self.config, objects)
        present, changed = (x != OUTSIDE) | (y != OUTSIDE), (x != y) & (y != OUTSIDE)
        foreground = is_foreground(x)
        groups = jnp.stack([present, changed, foreground, changed & foreground], -1)
        features = described.cells.astype(compute_dtype(self.config.precision))
        cells = run(self.layers, linear(features, self.embedding), Layout.of(x, present, objects))
        pooled = means_over(groups.astype(jnp.float32), rms_normalise(cells)).ravel()
        summary = linear(pooled, self.from_groups) + linear(described.facts, self.from_facts)
        summary += linear(jax.nn.silu(linear(rms_normalise(summary), self.up)), self.down)
        mean = linear(rms_normalise(summary), self.head)
        # The variance starts small, or early in training the noise would hide the mean.
        log_variance = self.log_variance - 4
        return Posterior(
            jnp.pad(mean, (0, self.direct)),
            jnp.pad(log_variance, (0, self.direct), constant_values=_DIRECT_LOG_VARIANCE),
        )
