"""A decoder's likeliest grid, and the one after it."""

from typing import NamedTuple

import jax.numpy as jnp

from lpn import Latent
from lpn.domains.grids.models.base import Canvas, CellLogits, GridDecoder, Shape, within
from lpn.domains.grids.values import COLOURS


class Decoded(NamedTuple):
    """`runner_up` is `cells` with its least certain cell changed to the next likeliest colour."""

    cells: Canvas
    runner_up: Canvas
    shape: Shape
    logits: CellLogits


def decode_grid(decoder: GridDecoder, x: Canvas, z: Latent) -> Decoded:
    logits, shape = decoder.generate(x, z)
    cells = logits.argmax(-1)
    others = jnp.where(cells[..., None] == jnp.arange(COLOURS), -jnp.inf, logits)
    margins = jnp.where(within(shape, len(x)), logits.max(-1) - others.max(-1), jnp.inf)
    doubtful = jnp.arange(x.size).reshape(x.shape) == margins.argmin()
    runner_up = jnp.where(doubtful, others.argmax(-1), cells)
    return Decoded(cells.astype(jnp.uint8), runner_up.astype(jnp.uint8), shape, logits)
