"""The paper's encoder and decoder (appendix G): a token for each cell, generated one by one."""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, Integer
from numpy.random import Generator

from lpn import Encoder, Latent, Posterior
from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.models.autoregressive.first_block import (
    FirstBlockCache,
    cache_first_block,
    can_cache,
)
from lpn.domains.grids.models.autoregressive.sequences import (
    GridEmbedding,
    Sequence,
    join,
    output_mask,
)
from lpn.domains.grids.models.base import (
    Canvas,
    CellLogits,
    GridDecoder,
    Prediction,
    Shape,
    shape_of,
)
from lpn.domains.grids.models.config import AttentionModelConfig
from lpn.domains.grids.values import COLOURS
from lpn.networks.attention import Positions, attend
from lpn.networks.blocks import Block, KeysAndValues, Modulation, Tokens, make_blocks
from lpn.networks.layers import linear, matrix, normalise, table
from lpn.networks.tokens import LatentTokens, PairTokens

Cache = list[KeysAndValues]  # one for each block


class SequenceEncoder(Encoder):
    """Reads the posterior off one token that attends to both grids."""

    embedding: GridEmbedding
    summary: Float[Array, "1 width"]
    blocks: tuple[Block, ...]
    head: Float[Array, "width two_latents"]

    def __init__(self, config: AttentionModelConfig, rng: Generator) -> None:
        width = config.encoder.width
        self.embedding = GridEmbedding(config, width, rng, rope=config.encoder.rope)
        self.summary = table(rng, 1, width)
        self.blocks = make_blocks(config.encoder, config, rng)
        self.head = matrix(rng, width, 2 * config.latent_size)

    def __call__(self, x: Canvas, y: Canvas) -> Posterior:
        tokens, positions, present = join(
            self.embedding.placeless(self.summary),
            self.embedding.grid(x, channel=0),
            self.embedding.grid(y, channel=1),
        )
        for block in self.blocks:
            # Of the last block's outputs only the summary is read.
            first = 1 if block is self.blocks[-1] else None
            tokens = block(tokens, positions, present, first=first)
        summary = normalise(tokens[0]).astype(jnp.float32)
        mean, log_variance = jnp.split(linear(summary, self.head), 2)
        return Posterior(mean, log_variance)


class _Context(NamedTuple):
    input: Sequence
    output: Sequence
    shape: Shape
    cells: Integer[Array, " cells"]
    first_block: FirstBlockCache | None


class AutoregressiveDecoder(GridDecoder):
    """The latent and the input attend to each other; rows, columns and cells follow causally."""

    embedding: GridEmbedding
    latent_tokens: LatentTokens | PairTokens
    blocks: tuple[Block, ...]
    shape_head: Float[Array, "2 width max_side"]
    cell_head: Float[Array, "width colours"]
    max_side: int = eqx.field(static=True)
    cell_exponent: float = eqx.field(static=True, default=1.0)

    def __init__(self, config: AttentionModelConfig, rng: Generator, reads_pairs: bool) -> None:
        width = config.decoder.width
        self.embedding = GridEmbedding(config, width, rng, rope=config.decoder.rope)
        self.latent_tokens = (PairTokens if reads_pairs else LatentTokens)(config, width, rng)
        self.blocks = make_blocks(config.decoder, config, rng, modulated=config.modulation)
        self.shape_head = jnp.stack([matrix(rng, width, config.max_side) for _ in range(2)])
        self.cell_head = matrix(rng, width, COLOURS)
        self.max_side = config.max_side

    def condition(self, x: Canvas, y: Canvas) -> _Context:
        shape, order = shape_of(y), jnp.arange(y.size)
        cells = y.at[order // shape[1], order % shape[1]].get(mode="fill", fill_value=OUTSIDE)
        output = join(
            self.embedding.shape(shape, channel=1),
            self._generated_cells(cells[:-1], order[:-1], shape),
        )
        given = self.embedding.grid(x, channel=0)
        cached = can_cache(self.blocks, x.size)
        first_block = cache_first_block(self.blocks[0], given, output) if cached else None
        return _Context(given, output, shape, cells, first_block)

    def predict(self, context: _Context, z: Latent) -> Prediction:
        program = self._program(z)
        tokens, positions = context.output.tokens, context.output.positions
        blocks, start = self.blocks, join(program, context.input)
        if context.first_block is not None:
            blocks = self.blocks[1:]
            start, tokens = context.first_block.finish(self.blocks[0], program, start, tokens)
        first, cache = _read(blocks, start, z)
        mask = output_mask(start.present, len(tokens))
        for block, prefix in zip(blocks, cache, strict=True):
            step = block.checkpointed(_continue)
            tokens = step(block, tokens, positions, prefix, mask, block.modulation(z))
        outputs = normalise(tokens).astype(jnp.float32)
        shape_logits = jnp.stack(
            [linear(first, self.shape_head[0]), linear(outputs[0], self.shape_head[1])]
        )
        cell_logits = linear(outputs[1:], self.cell_head)
        return Prediction(shape_logits, cell_logits, context.shape, context.cells)

    def generate(self, x: Canvas, z: Latent) -> tuple[CellLogits, Shape]:
        prefix = join(self._program(z), self.embedding.grid(x, channel=0))
        first, cache = _read(self.blocks, prefix, z)
        start = len(prefix.present)
        steps = x.size + 1  # The two sizes, and every cell but the last.
        cache = jax.tree.map(lambda heads: jnp.pad(heads, ((0, 0), (0, steps), (0, 0))), cache)
        modulations = [block.modulation(z) for block in self.blocks]

        def advance(cache: Cache, token: Sequence, index: int | Int[Array, ""]) -> tuple:
            mask = jnp.concatenate([prefix.present, jnp.arange(steps) <= index])[None]
            tokens, updated = token.tokens, []
            for block, modulation, stored in zip(self.blocks, modulations, cache, strict=True):
                queries, *new = block.project(tokens, token.positions, modulation)
                keys, values = (
                    jax.lax.dynamic_update_slice_in_dim(old, fresh, start + index, 1)
                    for old, fresh in zip(stored, new, strict=True)
                )
                attended = attend(queries, keys, values, mask, fused=False)
                tokens = block.finish(tokens, attended, modulation)
                updated.append((keys, values))
            return updated, normalise(tokens[0]).astype(jnp.float32)

        def size_token(size: Int[Array, ""], axis: int) -> Sequence:
            both = self.embedding.shape(jnp.stack([size, size]), channel=1)
            return Sequence(*(part[axis : axis + 1] for part in both))

        rows = linear(first, self.shape_head[0]).argmax() + 1
        cache, output = advance(cache, size_token(rows, 0), 0)
        shape = jnp.stack([rows, linear(output, self.shape_head[1]).argmax() + 1])
        cache, output = advance(cache, size_token(shape[1], 1), 1)

        def next_cell(carry: tuple, index: Int[Array, ""]) -> tuple:
            cache, logits = carry
            token = self._generated_cells(logits.argmax()[None], index[None], shape)
            cache, output = advance(cache, token, index + 2)
            logits = linear(output, self.cell_head)
            return (cache, logits), logits

        logits = linear(output, self.cell_head)
        _, rest = jax.lax.scan(next_cell, (cache, logits), jnp.arange(x.size - 1))
        row, column = jnp.indices(x.shape)
        in_order = jnp.concatenate([logits[None], rest])
        return in_order.at[row * shape[1] + column].get(mode="clip"), shape

    def _generated_cells(
        self, colours: Integer[Array, " cells"], order: Int[Array, " cells"], shape: Shape
    ) -> Sequence:
        """An output token carries the position of the cell that it is to predict."""
        positions = jnp.stack(jnp.divmod(order + 1, shape[1]), -1)
        return self.embedding.cells(colours, positions, channel=1)

    def _program(self, z: Latent) -> Sequence:
        program = self.embedding.placeless(self.latent_tokens(z))
        return program._replace(present=self.latent_tokens.present(z))


def _read(
    blocks: tuple[Block, ...], prefix: Sequence, z: Latent
) -> tuple[Float[Array, " width"], Cache]:
    """The first latent token's output, and the cache of the latent and the input."""
    tokens, cache = prefix.tokens, []
    for block in blocks:
        first = 1 if block is blocks[-1] else None
        tokens, stored = block.outputs_and_cache(tokens, prefix.positions, prefix.present, z, first)
        cache.append(stored)
    return normalise(tokens[0]).astype(jnp.float32), cache


def _continue(
    block: Block,
    tokens: Tokens,
    positions: Positions,
    prefix: KeysAndValues,
    mask: Bool[Array, "tokens keys"],
    modulation: Modulation,
) -> Tokens:
    """The block's outputs for the tokens that follow a cached `prefix`."""
    queries, *own = block.project(tokens, positions, modulation)
    keys, values = (jnp.concatenate(parts, 1) for parts in zip(prefix, own, strict=True))
    return block.finish(tokens, attend(queries, keys, values, mask, block.fused), modulation)
