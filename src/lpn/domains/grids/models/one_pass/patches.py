"""Between cells and tokens."""

import math
from typing import NamedTuple

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float
from numpy.random import Generator

from lpn.domains.grids.models.features import Description
from lpn.domains.grids.models.one_pass.settings import OnePassSettings
from lpn.networks.attention import Positions, raster_positions
from lpn.networks.layers import compute_dtype, linear, matrix


class Patches(NamedTuple):
    """A few registers, one for each latent token, and then the canvas in raster order."""

    tokens: Float[Array, "tokens width"]
    positions: Positions
    present: Bool[Array, " tokens"]


class PatchEmbedding(eqx.Module):
    cells: Float[Array, "features width"]
    facts: Float[Array, "facts width"]
    registers: Float[Array, "registers width"]
    config: OnePassSettings = eqx.field(static=True)

    def __init__(
        self, example: Description, config: OnePassSettings, width: int, rng: Generator
    ) -> None:
        """Only the shapes in `example` count."""
        self.cells = matrix(rng, example.cells.shape[-1] * config.patch**2, width, 1.5)
        self.facts = matrix(rng, example.facts.shape[-1], width, 2.0)
        self.registers = matrix(rng, config.latent_tokens, width, 0.3)
        self.config = config

    def __call__(self, description: Description, covered: Bool[Array, "side side"]) -> Patches:
        patch, dtype = self.config.patch, compute_dtype(self.config.precision)
        tokens = linear(_to_patches(description.cells.astype(dtype), patch), self.cells)
        registers = (self.registers + linear(description.facts, self.facts)).astype(dtype)
        present = _to_patches(covered[..., None], patch).any(-1)
        return Patches(
            jnp.concatenate([registers, tokens]),
            jnp.asarray(raster_positions(math.isqrt(len(tokens)), before=len(registers))),
            jnp.pad(present, (len(registers), 0), constant_values=True),
        )


def from_patches(
    tokens: Float[Array, "tokens outputs"], patch: int, side: int
) -> Float[Array, "side side channels"]:
    count = math.isqrt(len(tokens))
    cells = tokens.reshape(count, count, patch, patch, -1).swapaxes(1, 2)
    return cells.reshape(side, side, -1)


def _to_patches(cells: Array, patch: int) -> Array:
    if len(cells) % patch:
        raise ValueError(
            f"a canvas of side {len(cells)} is no whole number of {patch}-cell patches"
        )
    count = len(cells) // patch
    return cells.reshape(count, patch, count, patch, -1).swapaxes(1, 2).reshape(count * count, -1)
