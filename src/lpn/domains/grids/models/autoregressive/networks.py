"""The paper's encoder and decoder (appendix G): a token for each cell, generated one by one."""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, Integer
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
    causal_mask,
    join,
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
from lpn.networks.attention import Heads, attend
from lpn.networks.blocks import Block, KeysAndValues, Modulation, Tokens, make_blocks
from lpn.networks.layers import linear, matrix, normalise, table
from lpn.networks.tokens import LatentTokens, PairTokens


class _Stored(NamedTuple):
    """A block's key-value cache. Both products sum along the last axis, which a CPU does best."""

    keys: Float[Array, "heads tokens size"]
    values: Float[Array, "heads size tokens"]

    def with_token(self, key: Heads, value: Heads, place: Int[Array, ""]) -> "_Stored":
        return _Stored(
            jax.lax.dynamic_update_slice_in_dim(self.keys, key, place, 1),
            jax.lax.dynamic_update_slice_in_dim(self.values, value.mT, place, 2),
        )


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
            apply = block.summary if block is self.blocks[-1] else block
            tokens = apply(tokens, positions, present)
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
        # Padding comes last, so being causal is enough to hide it.
        output = output._replace(present=jnp.ones_like(output.present))
        given = self.embedding.grid(x, channel=0)
        cached = can_cache(self.blocks, x.size)
        first_block = cache_first_block(self.blocks[0], output, given) if cached else None
        return _Context(given, output, shape, cells, first_block)

    def predict(self, context: _Context, z: Latent) -> Prediction:
        program = self._program(z)
        # The input comes last, since nothing reads the last block's results for it.
        whole = join(program, context.output, context.input)
        outputs = range(len(program.tokens), len(program.tokens) + len(context.output.tokens))
        for block in self.blocks:
            if block is self.blocks[0] and context.first_block is not None:
                tokens = context.first_block.finish(block, program, whole)
            else:
                step, is_last = block.checkpointed(_apply), block is self.blocks[-1]
                tokens = step(block, whole, outputs, block.modulation(z), is_last)
            whole = whole._replace(tokens=tokens)
        results = normalise(whole.tokens).astype(jnp.float32)
        rows, columns = results[0], results[outputs.start]
        shape_logits = jnp.stack(
            [linear(rows, self.shape_head[0]), linear(columns, self.shape_head[1])]
        )
        cell_logits = linear(results[outputs.start + 1 :], self.cell_head)
        return Prediction(shape_logits, cell_logits, context.shape, context.cells)

    def generate(self, x: Canvas, z: Latent) -> tuple[CellLogits, Shape]:
        prefix = join(self._program(z), self.embedding.grid(x, channel=0))
        first, stored = _read(self.blocks, prefix, z)
        start = len(prefix.present)
        steps = x.size + 1  # The two sizes, and every cell but the last.
        stored = jax.tree.map(lambda heads: jnp.pad(heads, ((0, 0), (0, steps), (0, 0))), stored)
        cache = [_Stored(keys, values.mT) for keys, values in stored]
        modulations = [block.modulation(z) for block in self.blocks]

        def advance(cache: list[_Stored], token: Sequence, index: Int[Array, ""]) -> tuple:
            mask = jnp.concatenate([prefix.present, jnp.arange(steps) <= index])[None]
            tokens, updated = token.tokens, []
            for block, modulation, stored in zip(self.blocks, modulations, cache, strict=True):
                queries, key, value = block.project(tokens, token.positions, modulation)
                stored = stored.with_token(key, value, start + index)
                attended = attend(queries, stored.keys, stored.values.mT, mask, fused=False)
                tokens = block.finish(tokens, attended, modulation)
                updated.append(stored)
            return updated, normalise(tokens[0]).astype(jnp.float32)

        def step(carry: tuple, index: Int[Array, ""]) -> tuple:
            cache, shape, colour = carry
            cell = self._generated_cells(colour[None], index[None] - 2, shape)
            choices = join(self.embedding.shape(shape, channel=1), cell)
            token = Sequence(*(part[jnp.minimum(index, 2)][None] for part in choices))
            cache, output = advance(cache, token, index)
            columns = linear(output, self.shape_head[1]).argmax() + 1
            shape = jnp.where(index == 0, shape.at[1].set(columns), shape)
            logits = linear(output, self.cell_head)
            return (cache, shape, logits.argmax()), logits

        rows = linear(first, self.shape_head[0]).argmax() + 1
        # One loop for the sizes and the cells compiles the blocks once. The 1s are placeholders.
        carry = cache, jnp.stack([rows, 1]), jnp.ones_like(rows)
        (_, shape, _), logits = jax.lax.scan(step, carry, jnp.arange(steps))
        row, column = jnp.indices(x.shape)
        return logits[1:].at[row * shape[1] + column].get(mode="clip"), shape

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
) -> tuple[Float[Array, " width"], list[KeysAndValues]]:
    """The first latent token's output, and the cache of the latent and the input."""
    tokens, cache = prefix.tokens, []
    for block in blocks:
        first = 1 if block is blocks[-1] else None
        tokens, stored = block.outputs_and_cache(tokens, prefix.positions, prefix.present, z, first)
        cache.append(stored)
    return normalise(tokens[0]).astype(jnp.float32), cache


def _apply(
    block: Block, whole: Sequence, outputs: range, modulation: Modulation, is_last: bool
) -> Tokens:
    """The block's results for the program and the `outputs`, and unless it `is_last` the input."""
    tokens, positions, present = whole
    first = outputs.stop if is_last else None
    queries, keys, values = block.project(tokens, positions, modulation, first)
    mask = causal_mask(present, outputs, outputs.stop)
    attended = attend(queries[:, : outputs.stop], keys, values, mask, block.fused)
    if not is_last:

        def without_outputs(x: Array) -> Array:
            return jnp.concatenate([x[:, : outputs.start], x[:, outputs.stop :]], 1)

        keys, values, mask = map(without_outputs, (keys, values, present[None]))
        of_input = attend(queries[:, outputs.stop :], keys, values, mask, block.fused)
        attended = jnp.concatenate([attended, of_input], 1)
    return block.finish(tokens[:first], attended, modulation)
