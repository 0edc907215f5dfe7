"""A small convolutional model whose latent is a set of slots.

The input decides where each slot looks, and the output fills it. Attention blocks take long to
learn that binding of "which cell" to "which colour"; here it is built in.
"""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray
from numpy.random import Generator

from lpn import Encoder, Latent, Posterior
from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.models.base import (
    Canvas,
    CellLogits,
    GridDecoder,
    Prediction,
    Shape,
    shape_of,
)
from lpn.domains.grids.models.config import GridArchitecture
from lpn.domains.grids.values import COLOURS
from lpn.extend import Count
from lpn.networks.layers import (
    gated_silu,
    linear,
    lookup,
    matrix,
    normal,
    normalise,
    one_hot,
    precision_of,
)
from lpn.networks.randomness import numpy_rng

Cells = Float[Array, "cells width"]
SlotLogits = Float[Array, "cells slots"]


class SlotConfig(GridArchitecture, frozen=True, tag="slots"):
    """A small convolutional model whose latent is `slots` vectors, each pasted at its own place."""

    slots: Count = 16
    width: Count = 32
    kernel: Count = 7

    def __post_init__(self) -> None:
        if self.latent_size % self.slots:
            raise ValueError("latent_size must be a multiple of slots")

    def build(self, key: PRNGKeyArray) -> tuple[Encoder, GridDecoder]:
        rng = numpy_rng(key)
        return SlotEncoder(self, rng), SlotDecoder(self, rng)


class _Residual(eqx.Module):
    up: Float[Array, "width two_widths"]
    down: Float[Array, "width width"]

    def __init__(self, width: int, rng: Generator) -> None:
        self.up = matrix(rng, width, 2 * width)
        self.down = matrix(rng, width, width, 0.5)

    def __call__(self, cells: Cells) -> Cells:
        return cells + linear(gated_silu(linear(normalise(cells), self.up)), self.down)


class _Trunk(eqx.Module):
    kernel: Float[Array, "kernel kernel colours width"]
    bias: Float[Array, " width"]
    residual: _Residual
    to_slots: Float[Array, "width slots"]

    def __init__(self, config: SlotConfig, rng: Generator) -> None:
        size = config.kernel
        self.kernel = normal(rng, (size, size, COLOURS - 1, config.width), 0.3)
        self.bias = normal(rng, (config.width,), 0.3)
        self.residual = _Residual(config.width, rng)
        self.to_slots = matrix(rng, config.width, config.slots)

    def __call__(self, x: Canvas) -> tuple[Cells, SlotLogits]:
        # Black and OUTSIDE are both zero, as the convolution's own padding is.
        colours = one_hot(x, COLOURS)[None, ..., 1:]
        cells = jax.lax.conv_general_dilated(
            colours,
            self.kernel,
            (1, 1),
            "SAME",
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
            precision=precision_of(colours),
        )
        cells = self.residual(cells.reshape(x.size, -1) + self.bias)
        return cells, linear(normalise(cells), self.to_slots)


class SlotEncoder(Encoder):
    trunk: _Trunk
    colours: Float[Array, "colours slot_size"]
    log_variance: Float[Array, " latent"]

    def __init__(self, config: SlotConfig, rng: Generator) -> None:
        self.trunk = _Trunk(config, rng)
        self.colours = normal(rng, (COLOURS, config.latent_size // config.slots), 1.0)
        self.log_variance = jnp.full(config.latent_size, -4.0, jnp.float32)

    def __call__(self, x: Canvas, y: Canvas) -> Posterior:
        _, slot_logits = self.trunk(x)
        places = jax.nn.softmax(slot_logits, axis=0, where=(x != OUTSIDE).reshape(-1, 1))
        slots = linear(places.T, lookup(self.colours, y.ravel()))
        return Posterior(slots.ravel(), self.log_variance)


class _Context(NamedTuple):
    cells: Cells
    slot_weights: Float[Array, "cells slots"]
    input_shape: Shape
    output: Canvas


class SlotDecoder(GridDecoder):
    """Its output has the input's shape. The trunk does not see z, so a search runs it once."""

    trunk: _Trunk
    from_slots: Float[Array, "slot_size width"]
    residual: _Residual
    head: Float[Array, "width colours"]
    max_side: int = eqx.field(static=True)
    cell_exponent: float = eqx.field(static=True, default=0.5)

    def __init__(self, config: SlotConfig, rng: Generator) -> None:
        self.trunk = _Trunk(config, rng)
        self.from_slots = matrix(rng, config.latent_size // config.slots, config.width)
        self.residual = _Residual(config.width, rng)
        self.head = matrix(rng, config.width, COLOURS, 0.3)
        self.max_side = config.max_side

    def condition(self, x: Canvas, y: Canvas) -> _Context:
        cells, slot_logits = self.trunk(x)
        return _Context(cells, jax.nn.softmax(slot_logits), shape_of(x), y)

    def predict(self, context: _Context, z: Latent) -> Prediction:
        slots = linear(z.reshape(context.slot_weights.shape[-1], -1), self.from_slots)
        cells = context.cells + linear(context.slot_weights, slots)
        logits = linear(normalise(self.residual(cells)), self.head)
        certain_shape = 30.0 * one_hot(context.input_shape - 1, self.max_side)
        return Prediction(certain_shape, logits, shape_of(context.output), context.output.ravel())

    def generate(self, x: Canvas, z: Latent) -> tuple[CellLogits, Shape]:
        logits = self.predict(self.condition(x, x), z).cell_logits
        return logits.reshape(*x.shape, COLOURS), shape_of(x)
