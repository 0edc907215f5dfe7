"""Grids as the paper's token sequences: rows, columns, and then each cell."""

from typing import NamedTuple

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Integer
from numpy.random import Generator

from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.models.base import Canvas, Shape, shape_of
from lpn.domains.grids.models.config import AttentionModelConfig
from lpn.domains.grids.values import COLOURS
from lpn.networks.attention import Positions, raster_positions
from lpn.networks.config import Precision
from lpn.networks.layers import compute_dtype, linear, lookup, one_hot, table


class Sequence(NamedTuple):
    tokens: Float[Array, "tokens width"]
    positions: Positions
    present: Bool[Array, " tokens"]


def join(*parts: Sequence) -> Sequence:
    return Sequence(*(jnp.concatenate(field) for field in zip(*parts, strict=True)))


def causal_mask(
    present: Bool[Array, " keys"], outputs: range, queries: int
) -> Bool[Array, "queries keys"]:
    """What the first `queries` tokens see: a key among the `outputs` only from its own place on."""
    keys = jnp.arange(len(present))
    is_output = (outputs.start <= keys) & (keys < outputs.stop)
    return present & (~is_output | (keys <= jnp.arange(queries)[:, None]))


class GridEmbedding(eqx.Module):
    """Channel 0 marks the input and 1 the output."""

    colours: Float[Array, "colours width"]
    channels: Float[Array, "2 width"]
    sizes: Float[Array, "2 max_side width"]
    places: Float[Array, "2 max_side width"] | None
    precision: Precision = eqx.field(static=True)

    def __init__(
        self, config: AttentionModelConfig, width: int, rng: Generator, *, rope: bool
    ) -> None:
        self.colours = table(rng, COLOURS, width)
        self.channels = table(rng, 2, width)
        self.sizes = table(rng, 2 * config.max_side, width).reshape(2, -1, width)
        places = table(rng, 2 * config.max_side, width).reshape(2, -1, width)
        self.places = None if rope else places
        self.precision = config.precision

    def grid(self, canvas: Canvas, channel: int) -> Sequence:
        cells = self.cells(canvas.ravel(), jnp.asarray(raster_positions(len(canvas))), channel)
        return join(self.shape(shape_of(canvas), channel), cells)

    def shape(self, shape: Shape, channel: int) -> Sequence:
        _, max_side, width = self.sizes.shape
        sizes = lookup(self.sizes.reshape(-1, width), shape - 1 + jnp.arange(2) * max_side)
        return self.placeless(sizes + self.channels[channel])

    def cells(
        self, colours: Integer[Array, " tokens"], positions: Positions, channel: int
    ) -> Sequence:
        tables, indices = [self.colours], [colours]
        if self.places is not None:
            tables, indices = [*tables, *self.places], [*indices, *positions.T]
        tokens = _sum_of_entries(tables, indices) + self.channels[channel]
        return Sequence(tokens.astype(compute_dtype(self.precision)), positions, colours != OUTSIDE)

    def placeless(self, tokens: Float[Array, "tokens width"]) -> Sequence:
        tokens = tokens.astype(compute_dtype(self.precision))
        return Sequence(tokens, jnp.zeros((len(tokens), 2), int), jnp.ones(len(tokens), bool))


def _sum_of_entries(tables: list[Array], indices: list[Array]) -> Float[Array, "tokens width"]:
    """An entry of each table, looked up in one product."""
    chosen = [one_hot(index, len(each)) for each, index in zip(tables, indices, strict=True)]
    return linear(jnp.concatenate(chosen, -1), jnp.concatenate(tables))
