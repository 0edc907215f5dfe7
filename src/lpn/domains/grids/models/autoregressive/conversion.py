"""Checkpoints of the paper's code (clement-bonnet/lpn): config.yaml and Flax's state.msgpack."""

from pathlib import Path

import jax
import numpy as np

from lpn import InputError, Model, build_model
from lpn.domains.grids.models.autoregressive.config import AutoregressiveConfig
from lpn.domains.grids.models.autoregressive.flaxfile import read_flax_weights
from lpn.domains.grids.models.autoregressive.papers_config import Stack, read_papers_config
from lpn.domains.grids.values import COLOURS

Arrays = dict[str, np.ndarray]


def read_papers_checkpoint(folder: Path) -> Model:
    """The same function as the paper's model, with no training record."""
    theirs = read_papers_config(folder / "config.yaml")
    encoder, decoder = theirs.encoder_transformer, theirs.decoder_transformer
    weights, latent = _Weights(folder / "state.msgpack"), encoder.latent_dim
    ours = _encoder(weights, encoder, latent) | _decoder(weights, decoder, latent)
    if weights.left:
        raise InputError(f"{weights.path}: holds '{min(weights.left)}', which config.yaml lacks")
    config = AutoregressiveConfig(
        latent_size=latent,
        max_side=decoder.max_rows,
        encoder=encoder.ours(),
        decoder=decoder.ours(),
    )

    def converted(path: tuple, _: object) -> jax.Array:
        return jax.device_put(ours[jax.tree_util.keystr(path, simple=True, separator=".")])

    return jax.tree.map_with_path(converted, build_model(config))


class _Weights:
    """Each is taken once and checked, so that a setting that was missed cannot pass unnoticed."""

    def __init__(self, path: Path) -> None:
        self.path, self.left = path, read_flax_weights(path)

    def take(self, name: str, *shape: int) -> np.ndarray:
        array = self.left.pop(name, None)
        if array is None or array.shape != shape:
            raise InputError(f"{self.path}: lacks '{name}' of shape {shape}, as in config.yaml")
        return array


def _encoder(weights: _Weights, stack: Stack, latent: int) -> Arrays:
    halves = [weights.take(f"encoder/Dense_{i}/kernel", stack.width, latent) for i in range(2)]
    return _stack(weights, stack, "encoder", "channels_embed") | {
        "encoder.summary": weights.take("encoder/cls_token/embedding", 1, stack.width),
        "encoder.head": np.hstack(halves),
    }


def _decoder(weights: _Weights, stack: Stack, latent: int) -> Arrays:
    def head(name: str, size: int) -> np.ndarray:
        return weights.take(f"decoder/{name}_logits_proj/kernel", stack.width, size)

    context = weights.take("decoder/context_embed/kernel", latent, stack.width)
    sizes = [head(f"shape_{axis}", stack.max_rows) for axis in ("row", "col")]
    return _stack(weights, stack, "decoder", "input_output_embed") | {
        "decoder.latent_tokens.weight": context[None],
        "decoder.shape_head": np.stack(sizes),
        "decoder.cell_head": head("grid", COLOURS),
    }


def _stack(weights: _Weights, stack: Stack, part: str, channels: str) -> Arrays:
    """What the encoder and the decoder have in common: embeddings and blocks."""

    def table(name: str, entries: int) -> np.ndarray:
        return weights.take(f"{part}/{name}/embedding", entries, stack.width)

    def places(axis: str) -> np.ndarray:
        if stack.scaled_position_embeddings:
            multiples = table(f"pos_{axis}_embed", 1)
            return np.arange(1, stack.max_rows + 1, dtype=np.float32)[:, None] * multiples
        return table(f"pos_{axis}_embed", stack.max_rows)

    sizes = [table(f"grid_shapes_{axis}_embed", stack.max_rows) for axis in ("row", "col")]
    ours = {
        "embedding.colours": table("colors_embed", COLOURS),
        "embedding.channels": table(channels, 2),
        "embedding.sizes": np.stack(sizes),
        "embedding.places": np.stack([places("row"), places("col")]),
    }
    for index in range(stack.num_layers):
        block = _block(weights, stack, f"{part}/TransformerLayer_{index}")
        ours |= {f"blocks.{index}.{name}": array for name, array in block.items()}
    return {f"{part}.{name}": array for name, array in ours.items()}


def _block(weights: _Weights, stack: Stack, layer: str) -> Arrays:
    settings, width = stack.transformer_layer, stack.width
    heads = settings.num_heads, settings.emb_dim_per_head
    attention, hidden = f"{layer}/MultiHeadAttention_0", int(settings.mlp_dim_factor * width)
    projections = [
        weights.take(f"{attention}/{name}/kernel", width, *heads).reshape(width, width)
        for name in ("query", "key", "value")
    ]
    return {
        "qkv": np.hstack(projections),
        "out": weights.take(f"{attention}/out/kernel", *heads, width).reshape(width, width),
        "up": weights.take(f"{layer}/MlpBlock_0/Dense_0/kernel", width, hidden),
        "down": weights.take(f"{layer}/MlpBlock_0/Dense_1/kernel", hidden, width),
    }
