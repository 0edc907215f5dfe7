"""A residual block in which each cell chooses which others to hear from."""

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Float
from numpy.random import Generator

from lpn import Latent
from lpn.domains.grids.models.cellular.mixing import Cells, Layout
from lpn.domains.grids.models.cellular.steering import Steering
from lpn.networks.attention import attend, raster_positions, rotate
from lpn.networks.layers import linear, matrix, rms_normalise

_HEADS, _HEAD_SIZE = 2, 32
_ATTENDED = _HEADS * _HEAD_SIZE


class Attention(eqx.Module):
    """The latent shifts its queries, and scales what they find."""

    qkv: Float[Array, "width projected"]
    out: Float[Array, "attended width"]
    steering: Steering | None
    fused: bool = eqx.field(static=True)

    def __init__(self, width: int, latent_size: int | None, fused: bool, rng: Generator) -> None:
        self.qkv = matrix(rng, width, 3 * _ATTENDED)
        self.out = matrix(rng, _ATTENDED, width, 0.5)
        self.steering = Steering.at_zero(latent_size, 2 * _ATTENDED) if latent_size else None
        self.fused = fused

    def __call__(self, cells: Cells, layout: Layout, z: Latent | None) -> Cells:
        side, shift, gain = len(cells), 0.0, 1.0
        if self.steering is not None and z is not None:
            shift, more_gain = self.steering(z).reshape(2, _HEADS, 1, _HEAD_SIZE)
            gain = 1 + more_gain
        projected = linear(rms_normalise(cells).astype(cells.dtype), self.qkv)
        queries, keys, values = projected.reshape(-1, 3, _HEADS, _HEAD_SIZE).transpose(1, 2, 0, 3)
        # With a constant in every key, a query can name an offset whatever lies there.
        queries, keys = (
            rotate(each, raster_positions(side)).astype(cells.dtype)
            for each in (queries + shift, rms_normalise(keys) + 0.5)
        )
        found = attend(queries, keys, values, layout.present.reshape(1, -1), self.fused) * gain
        found = jnp.moveaxis(found, 0, 1).reshape(side, side, -1).astype(cells.dtype)
        return cells + linear(found, self.out)
