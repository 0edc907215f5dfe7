"""A general model of digit rows: a relation network reads a pair, and attention runs a program."""

from typing import ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Integer, PRNGKeyArray
from numpy.random import Generator

from lpn import Architecture, Encoder, Latent, Posterior
from lpn.domains.sequences.decoder import Logits, Row, RowDecoder
from lpn.domains.sequences.domain import END, SYMBOLS
from lpn.extend import Count
from lpn.networks.blocks import Block, make_blocks
from lpn.networks.config import TransformerConfig
from lpn.networks.layers import linear, lookup, matrix, normal, normalise, one_hot
from lpn.networks.perceptron import Perceptron
from lpn.networks.randomness import numpy_rng


class RowAttentionConfig(Architecture, frozen=True, tag="row-attention"):
    """A small transformer whose latent scales and shifts its layers.

    Attributes:
        latent_size: of the program.
        longest: the most digits in a row.
        width: of the encoder.
        decoder: its blocks.
    """

    domain: ClassVar[str | None] = "digit-rows"
    # What the blocks ask of a model. Without a type, they are no settings.
    latent_tokens = 0
    fused_attention = rematerialise = False

    latent_size: Count = 32
    longest: Count = 8
    width: Count = 32
    decoder: TransformerConfig = TransformerConfig(2, 2, 16, 2.0, gated=True)

    def __post_init__(self) -> None:
        if self.decoder.convolution:
            raise ValueError("a row has no convolution, which is for grids")

    def build(self, key: PRNGKeyArray) -> tuple[Encoder, RowDecoder]:
        rng = numpy_rng(key)
        return RelationEncoder(self, rng), AttentionDecoder(self, rng)

    @property
    def least_arrays(self) -> int:
        return self.decoder.layers


def _places(row: Row) -> Integer[Array, "longest 2"]:
    """Counted from the row's start and from its end."""
    place = jnp.arange(len(row))
    return jnp.stack([place, (place - (row != END).sum()) % len(row)], -1)


def _described(row: Row) -> Float[Array, "longest features"]:
    """Each symbol, its places, and whether it repeats each neighbour."""
    repeats = jnp.stack([row == jnp.roll(row, 1), row == jnp.roll(row, -1)], -1)
    places = one_hot(_places(row), len(row)).reshape(len(row), -1)
    return jnp.concatenate([one_hot(row, SYMBOLS), places, repeats.astype(jnp.float32)], -1)


class RelationEncoder(Encoder):
    """Looks at every place of the input beside every place of the output, and averages."""

    sides: Float[Array, "2 features width"]
    symbol_pairs: Float[Array, "symbols symbols width"]
    place_pairs: Float[Array, "longest longest width"]
    mix: Float[Array, "width width"]
    head: Perceptron
    log_variance: Float[Array, " latent"]

    def __init__(self, config: RowAttentionConfig, rng: Generator) -> None:
        width, longest = config.width, config.longest
        self.sides = normal(rng, (2, SYMBOLS + 2 * longest + 2, width), 0.3)
        self.symbol_pairs = normal(rng, (SYMBOLS, SYMBOLS, width), 0.5)
        self.place_pairs = normal(rng, (longest, longest, width), 0.5)
        self.mix = matrix(rng, width, width)
        self.head = Perceptron(rng, 2 * width, 4 * width, 4 * width, config.latent_size)
        self.log_variance = jnp.full(config.latent_size, -4.0, jnp.float32)

    def __call__(self, x: Row, y: Row) -> Posterior:
        beside_x = lookup(self.symbol_pairs.reshape(SYMBOLS, -1), x).reshape(len(x), SYMBOLS, -1)
        relations = jax.vmap(lookup, (0, None))(beside_x, y) + self.place_pairs
        relations += linear(_described(x), self.sides[0])[:, None]
        relations += linear(_described(y), self.sides[1])
        relations = jax.nn.relu(relations)
        # Pooled by output place first, so that it can tell where each output came from.
        by_place = jax.nn.relu(linear(normalise(relations.mean(0)), self.mix))
        pooled = jnp.concatenate([normalise(relations.mean((0, 1))), normalise(by_place.mean(0))])
        return Posterior(self.head(pooled), self.log_variance)


class AttentionDecoder(RowDecoder):
    embedding: Float[Array, "features width"]
    blocks: tuple[Block, ...]
    head: Float[Array, "width symbols"]
    longest: int = eqx.field(static=True)

    def __init__(self, config: RowAttentionConfig, rng: Generator) -> None:
        self.longest, width = config.longest, config.decoder.width
        self.embedding = normal(rng, (SYMBOLS + 2 * self.longest + 2, width), 0.5)
        self.blocks = make_blocks(config.decoder, config, rng, modulated=True)
        self.head = matrix(rng, width, SYMBOLS, 0.3)

    def logits(self, x: Row, z: Latent) -> Logits:
        tokens = linear(_described(x), self.embedding)
        for block in self.blocks:
            tokens = block(tokens, _places(x), jnp.ones(len(x), bool), z)
        return linear(normalise(tokens), self.head)
