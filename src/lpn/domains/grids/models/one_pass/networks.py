"""An encoder and a decoder that lay input and output over one canvas, a token to each patch."""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int
from numpy.random import Generator

from lpn import Encoder, Latent, Posterior
from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.models import clues
from lpn.domains.grids.models.base import (
    Canvas,
    CellLogits,
    GridDecoder,
    Prediction,
    Shape,
    shape_of,
    within,
)
from lpn.domains.grids.models.clues import Clues
from lpn.domains.grids.models.features import (
    EXAMPLE,
    describe_frame,
    describe_input,
    describe_pair,
)
from lpn.domains.grids.models.one_pass.patches import PatchEmbedding, Patches, from_patches
from lpn.domains.grids.models.one_pass.settings import OnePassSettings
from lpn.domains.grids.values import COLOURS
from lpn.networks.blocks import Block, Tokens, make_blocks
from lpn.networks.layers import linear, matrix, normalise, zeros
from lpn.networks.tokens import LatentTokens


class OverlayEncoder(Encoder):
    """Each cell sees its input, its output, and which clues explain the output."""

    embedding: PatchEmbedding
    blocks: tuple[Block, ...]
    head: Float[Array, "pooled two_latents"]
    config: OnePassSettings = eqx.field(static=True)

    def __init__(self, config: OnePassSettings, rng: Generator) -> None:
        width = config.encoder.width
        example = jax.eval_shape(lambda x: describe_pair(x, x, config), EXAMPLE)
        self.embedding = PatchEmbedding(example, config, width, rng)
        self.blocks = make_blocks(config.encoder, config, rng)
        self.head = matrix(rng, 2 * width, 2 * config.latent_size, 0.5)
        self.config = config

    def __call__(self, x: Canvas, y: Canvas) -> Posterior:
        patches = self.embedding(describe_pair(x, y, self.config), (x != OUTSIDE) | (y != OUTSIDE))
        tokens = normalise(_run(self.blocks, patches.tokens, patches))
        tokens = tokens.astype(jnp.float32)
        pooled = jnp.concatenate([tokens[0], tokens.mean(0, where=patches.present[:, None])])
        mean, log_variance = jnp.split(linear(pooled, self.head), 2)
        # The variance starts small, or early in training the noise would hide the mean.
        return Posterior(mean, log_variance - 4)


class _Input(NamedTuple):
    patches: Patches
    clues: Clues
    sizes: Int[Array, "2 _clues"]


class _Frame(NamedTuple):
    patches: Patches
    clues: Clues


class _Context(NamedTuple):
    input: _Input
    frame: _Frame
    output: Canvas


class OnePassDecoder(GridDecoder):
    """The first half of its blocks predicts the output's shape; the rest fill that shape in."""

    input_embedding: PatchEmbedding
    frame_embedding: PatchEmbedding
    latent_tokens: LatentTokens
    blocks: tuple[Block, ...]
    shape_head: Float[Array, "width shape_logits"]
    cell_head: Float[Array, "width cell_logits"]
    config: OnePassSettings = eqx.field(static=True)
    max_side: int = eqx.field(static=True)
    # Between the sum, which ignores small grids, and the mean, which ignores one wrong cell.
    cell_exponent: float = eqx.field(static=True, default=0.5)

    def __init__(self, config: OnePassSettings, rng: Generator) -> None:
        width = config.decoder.width
        described, input_clues = jax.eval_shape(lambda x: describe_input(x, config), EXAMPLE)
        frame, frame_clues = jax.eval_shape(
            lambda x, found: describe_frame(x, shape_of(x), found, config), EXAMPLE, input_clues
        )
        sizes = jax.eval_shape(clues.size_clues, EXAMPLE).shape[-1]
        self.input_embedding = PatchEmbedding(described, config, width, rng)
        self.frame_embedding = PatchEmbedding(frame, config, width, rng)
        self.latent_tokens = LatentTokens(config, width, rng)
        self.blocks = make_blocks(config.decoder, config, rng, modulated=config.modulation)
        self.shape_head = zeros((width, 2 * (config.max_side + sizes)))
        self.cell_head = zeros((width, config.patch**2 * (COLOURS + frame_clues.shape[-1])))
        self.config, self.max_side = config, config.max_side

    @property
    def canvas_multiple(self) -> int:
        return self.config.patch

    def condition(self, x: Canvas, y: Canvas) -> _Context:
        given = self._embed_input(x)
        return _Context(given, self._embed_frame(x, given, shape_of(y)), y)

    def predict(self, context: _Context, z: Latent) -> Prediction:
        tokens, shape_logits = self._read(context.input, z)
        cell_logits = self._fill(tokens, context.frame, z).reshape(-1, COLOURS)
        return Prediction(
            shape_logits, cell_logits, shape_of(context.output), context.output.ravel()
        )

    def generate(self, x: Canvas, z: Latent) -> tuple[CellLogits, Shape]:
        given = self._embed_input(x)
        tokens, shape_logits = self._read(given, z)
        shape = shape_logits.argmax(-1) + 1
        return self._fill(tokens, self._embed_frame(x, given, shape), z), shape

    def _embed_input(self, x: Canvas) -> _Input:
        described, input_clues = describe_input(x, self.config)
        return _Input(
            self.input_embedding(described, x != OUTSIDE), input_clues, clues.size_clues(x)
        )

    def _embed_frame(self, x: Canvas, given: _Input, shape: Shape) -> _Frame:
        described, frame_clues = describe_frame(x, shape, given.clues, self.config)
        covered = (x != OUTSIDE) | within(shape, len(x))
        return _Frame(self.frame_embedding(described, covered), frame_clues)

    def _read(self, given: _Input, z: Latent) -> tuple[Tokens, Float[Array, "2 max_side"]]:
        latent = self.latent_tokens(z).astype(given.patches.tokens.dtype)
        tokens = given.patches.tokens
        tokens += jnp.pad(latent, ((0, len(tokens) - len(latent)), (0, 0)))
        tokens = _run(self.blocks[: len(self.blocks) // 2], tokens, given.patches, z)
        outputs = linear(normalise(tokens[0]).astype(jnp.float32), self.shape_head).reshape(2, -1)
        return tokens, clues.logits_with_clues(outputs, given.sizes - 1)

    def _fill(self, tokens: Tokens, frame: _Frame, z: Latent) -> CellLogits:
        blocks = self.blocks[len(self.blocks) // 2 :] * self.config.loops
        tokens = _run(blocks, tokens + frame.patches.tokens, frame.patches, z)
        cells = normalise(tokens[self.config.latent_tokens :].astype(jnp.float32))
        outputs = from_patches(linear(cells, self.cell_head), self.config.patch, len(frame.clues))
        return clues.logits_with_clues(outputs, frame.clues)


def _run(
    blocks: tuple[Block, ...],
    tokens: Tokens,
    patches: Patches,
    z: Latent | None = None,
) -> Tokens:
    """As a loop, which compiles in a fraction of the time that the blocks would one by one."""

    def apply(tokens: Tokens, block: Block) -> tuple[Tokens, None]:
        return block(tokens, patches.positions, patches.present, z), None

    if not blocks:
        return tokens
    return jax.lax.scan(apply, tokens, jax.tree.map(lambda *each: jnp.stack(each), *blocks))[0]
