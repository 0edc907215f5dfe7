"""A decoder that reads the input, chooses the output's shape, and then fills it in."""

from typing import NamedTuple

import equinox as eqx
import jax
from jaxtyping import Array, Float, Int
from numpy.random import Generator

from lpn import Latent
from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.models.base import (
    Canvas,
    CellLogits,
    GridDecoder,
    Prediction,
    Shape,
    shape_of,
    within,
)
from lpn.domains.grids.models.cellular.heads import CROPPED, ColourHead, ShapeHead
from lpn.domains.grids.models.cellular.layers import Layer, run, stack_of_layers
from lpn.domains.grids.models.cellular.mixing import Cells, Layout
from lpn.domains.grids.models.cellular.settings import CellularSettings
from lpn.domains.grids.models.clues import Clues, size_clues
from lpn.domains.grids.models.features import EXAMPLE, describe_frame, describe_input
from lpn.networks.layers import compute_dtype, linear, matrix


class _Input(NamedTuple):
    cells: Cells
    layout: Layout
    clues: Clues
    one_hot_shape: Float[Array, " two_sides"]
    size_clues: Int[Array, "2 _clues"]


class _Frame(NamedTuple):
    cells: Cells
    layout: Layout
    clues: Clues


class _Context(NamedTuple):
    input: _Input
    frame: _Frame
    output: Canvas


class CellularDecoder(GridDecoder):
    """The first half of its layers predicts the output's shape; the rest fill that shape in."""

    input_embedding: Float[Array, "input_features width"]
    frame_embedding: Float[Array, "frame_features width"]
    crop_embedding: Float[Array, "cropped width"]
    layers: tuple[Layer, ...]
    shape_head: ShapeHead
    colour_head: ColourHead
    config: CellularSettings = eqx.field(static=True)
    max_side: int = eqx.field(static=True)
    # Between the sum, which ignores small grids, and the mean, which ignores one wrong cell.
    cell_exponent: float = eqx.field(static=True, default=0.5)

    def __init__(self, config: CellularSettings, rng: Generator) -> None:
        stack = config.decoder
        described, input_clues = jax.eval_shape(
            lambda x: describe_input(x, config, config.objects_in(x), detailed=True), EXAMPLE
        )
        frame, frame_clues = jax.eval_shape(
            lambda x, found: describe_frame(x, shape_of(x), found, config), EXAMPLE, input_clues
        )
        self.input_embedding = matrix(rng, described.cells.shape[-1], stack.width, 2.0)
        self.frame_embedding = matrix(rng, frame.cells.shape[-1], stack.width)
        self.crop_embedding = matrix(rng, CROPPED, stack.width, 0.5)
        self.layers = stack_of_layers(config, stack, config.latent_size, rng)
        self.shape_head = ShapeHead(config, jax.eval_shape(size_clues, EXAMPLE).shape[-1], rng)
        self.colour_head = ColourHead(config, frame_clues.shape[-1], rng)
        self.config, self.max_side = config, config.max_side

    @property
    def has_costly_pairs(self) -> bool:
        return True

    def condition(self, x: Canvas, y: Canvas) -> _Context:
        given = self._embed_input(x)
        return _Context(given, self._embed_frame(x, given, shape_of(y)), y)

    def predict(self, context: _Context, z: Latent) -> Prediction:
        cells, shape_logits, cropped = self._read(context.input, z)
        cell_logits = self._fill(cells, cropped, context.frame, z)
        y = context.output
        return Prediction(shape_logits, cell_logits.reshape(y.size, -1), shape_of(y), y.ravel())

    def generate(self, x: Canvas, z: Latent) -> tuple[CellLogits, Shape]:
        given = self._embed_input(x)
        cells, shape_logits, cropped = self._read(given, z)
        shape = shape_logits.argmax(-1) + 1
        return self._fill(cells, cropped, self._embed_frame(x, given, shape), z), shape

    def _embed(self, features: Cells, embedding: Float[Array, "features width"]) -> Cells:
        return linear(features.astype(compute_dtype(self.config.precision)), embedding)

    def _embed_input(self, x: Canvas) -> _Input:
        objects = self.config.objects_in(x)
        described, found = describe_input(x, self.config, objects, detailed=True)
        cells = self._embed(described.cells, self.input_embedding)
        layout = Layout.of(x, x != OUTSIDE, objects)
        return _Input(cells, layout, found, described.facts, size_clues(x))

    def _embed_frame(self, x: Canvas, given: _Input, shape: Shape) -> _Frame:
        described, found = describe_frame(x, shape, given.clues, self.config)
        present = given.layout.present | within(shape, len(x))[..., None]
        layout = given.layout._replace(present=present)
        return _Frame(self._embed(described.cells, self.frame_embedding), layout, found)

    def _read(self, given: _Input, z: Latent) -> tuple[Cells, Float[Array, "2 max_side"], Cells]:
        cells = run(self.layers[: len(self.layers) // 2], given.cells, given.layout, z)
        shape_logits, cropped = self.shape_head(
            cells, given.layout, given.one_hot_shape, given.size_clues, z
        )
        return cells, shape_logits, cropped

    def _fill(self, cells: Cells, cropped: Cells, frame: _Frame, z: Latent) -> CellLogits:
        cells += frame.cells + self._embed(cropped, self.crop_embedding)
        cells = run(self.layers[len(self.layers) // 2 :], cells, frame.layout, z)
        return self.colour_head(cells, frame.layout, frame.clues, cropped, z)
