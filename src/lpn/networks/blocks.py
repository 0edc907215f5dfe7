"""The pre-norm attention block that serves every encoder and decoder."""

import math
from collections.abc import Callable
from typing import TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float
from numpy.random import Generator

from lpn.networks.attention import Heads, Positions, attend, rotate
from lpn.networks.config import SharedSettings, TransformerConfig
from lpn.networks.layers import contract, gated_silu, linear, matrix, normal, normalise, zeros
from lpn.search import Latent

T = TypeVar("T")
Tokens = Float[Array, "_tokens width"]
Modulation = Float[Array, "2 2 width"] | None  # (attention, MLP) x (scale, shift)
KeysAndValues = tuple[Heads, Heads]


class Block(eqx.Module):
    """It comes in two halves, `project` and `finish`, so that a cache can sit between them."""

    qkv: Float[Array, "width three_widths"]
    out: Float[Array, "width width"]
    up: Float[Array, "width up"]
    down: Float[Array, "hidden width"]
    kernel: Float[Array, "3 3 width"] | None
    modulator: Float[Array, "latent four_widths"] | None
    config: TransformerConfig = eqx.field(static=True)
    registers: int = eqx.field(static=True)
    fused: bool = eqx.field(static=True)
    rematerialise: bool = eqx.field(static=True)

    def __init__(
        self,
        config: TransformerConfig,
        model: SharedSettings,
        rng: Generator,
        *,
        modulated: bool = False,
    ) -> None:
        width = config.width
        hidden = max(1, int(config.mlp_factor * width))
        self.qkv = matrix(rng, width, 3 * width)
        self.out = matrix(rng, width, width, 0.5)
        self.up = matrix(rng, width, hidden * (2 if config.gated else 1))
        self.down = matrix(rng, hidden, width, 0.5)
        self.kernel = None
        if config.convolution:
            self.kernel = normal(rng, (3, 3, width), 0.1)
        self.modulator = zeros((model.latent_size, 4 * width)) if modulated else None
        self.config, self.registers = config, model.latent_tokens
        self.fused, self.rematerialise = model.fused_attention, model.rematerialise

    def __call__(
        self,
        tokens: Tokens,
        positions: Positions,
        present: Bool[Array, " tokens"],
        z: Latent | None = None,
        first: int | None = None,
    ) -> Tokens:
        """Attends among the `present` tokens, and returns all of them or the `first` few."""
        return self.outputs_and_cache(tokens, positions, present, z, first)[0]

    def outputs_and_cache(
        self,
        tokens: Tokens,
        positions: Positions,
        present: Bool[Array, " tokens"],
        z: Latent | None,
        first: int | None,
    ) -> tuple[Tokens, KeysAndValues]:
        """What a call returns, and the keys and values that later tokens need."""

        def apply(tokens: Tokens, modulation: Modulation) -> tuple[Tokens, KeysAndValues]:
            queries, keys, values = self.project(tokens, positions, modulation, first)
            attended = attend(queries, keys, values, present[None], self.fused)
            return self.finish(tokens[:first], attended, modulation, present), (keys, values)

        return self.checkpointed(apply)(tokens, self.modulation(z))

    def summary(
        self, tokens: Tokens, positions: Positions, present: Bool[Array, " tokens"]
    ) -> Tokens:
        """The first token's result alone, for which no other token needs a key or a value.

        Its query is taken back through the keys' weights, and attends to the tokens themselves.
        """
        if self.config.rope:  # A key's turn depends on its token, so it cannot be moved.
            return self(tokens, positions, present, first=1)
        normed, heads = normalise(tokens), self.config.heads
        to_query, to_key, to_value = self.qkv.reshape(len(self.qkv), 3, heads, -1).swapaxes(0, 1)
        query = contract("whd,w->hd", to_query, normed[0])
        # `attend` divides by the root of the width, where a head's size is wanted.
        probes = contract("whd,hd->hw", to_key, query)[None] * heads**0.5
        (mixed,) = attend(probes, normed[None], normed[None], present[None], fused=False)
        return self.finish(tokens[:1], contract("whd,hw->hd", to_value, mixed)[:, None], None)

    def checkpointed(self, function: Callable[..., T]) -> Callable[..., T]:
        return eqx.filter_checkpoint(function) if self.rematerialise else function

    def modulation(self, z: Latent | None) -> Modulation:
        if self.modulator is None or z is None:
            return None
        return (linear(z, self.modulator) * (2 / len(z) ** 0.5)).reshape(2, 2, -1)

    def project(
        self, tokens: Tokens, positions: Positions, modulation: Modulation, first: int | None = None
    ) -> tuple[Heads, Heads, Heads]:
        """The queries of all tokens or of the `first` few, and the keys and values of all."""
        normed, width = _modulated_norm(tokens, modulation, 0), self.config.width
        if first is None:
            parts = jnp.split(linear(normed, self.qkv), 3, -1)
        else:
            keys_and_values = jnp.split(linear(normed, self.qkv[:, width:]), 2, -1)
            parts = linear(normed[:first], self.qkv[:, :width]), *keys_and_values
        queries, keys, values = (
            part.reshape(len(part), self.config.heads, -1).swapaxes(0, 1) for part in parts
        )
        if self.config.rope:
            queries, keys = rotate(queries, positions[:first]), rotate(keys, positions)
        return queries, keys, values

    def finish(
        self,
        tokens: Tokens,
        attended: Heads,
        modulation: Modulation,
        present: Bool[Array, " _tokens"] | None = None,
    ) -> Tokens:
        tokens += linear(attended.swapaxes(0, 1).reshape(tokens.shape), self.out)
        hidden = _modulated_norm(tokens, modulation, 1)
        if self.kernel is not None:
            assert present is not None
            hidden += _convolve(jnp.where(present[:, None], hidden, 0), self.kernel, self.registers)
        hidden = linear(hidden, self.up)
        activation = gated_silu if self.config.gated else jax.nn.silu
        return tokens + linear(activation(hidden), self.down)


def make_blocks(
    config: TransformerConfig,
    model: SharedSettings,
    rng: Generator,
    *,
    modulated: bool = False,
) -> tuple[Block, ...]:
    return tuple(Block(config, model, rng, modulated=modulated) for _ in range(config.layers))


def _modulated_norm(tokens: Tokens, modulation: Modulation, half: int) -> Tokens:
    if modulation is None:
        return normalise(tokens)
    scale, shift = modulation[half].astype(tokens.dtype)
    return normalise(tokens) * (1 + scale) + shift


def _convolve(tokens: Tokens, kernel: Float[Array, "3 3 width"], before: int) -> Tokens:
    """A depthwise 3x3 convolution over the square of tokens that ends the sequence."""
    side = math.isqrt(len(tokens) - before)
    image = jnp.pad(tokens[before:].reshape(side, side, -1), ((1, 1), (1, 1), (0, 0)))
    kernel = kernel.astype(tokens.dtype)
    shifted = [image[i : i + side, j : j + side] * kernel[i, j] for i in range(3) for j in range(3)]
    return jnp.pad(sum(shifted[1:], shifted[0]).reshape(side * side, -1), ((before, 0), (0, 0)))
