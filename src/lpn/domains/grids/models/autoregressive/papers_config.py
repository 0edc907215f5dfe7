"""The config.yaml of the paper's code, with its names and defaults. Its `_target_`s are ignored."""

from pathlib import Path

import msgspec
import yaml

from lpn import InputError
from lpn.extend import Count, Natural, Positive
from lpn.networks.config import TransformerConfig


class Layer(msgspec.Struct, frozen=True):
    num_heads: Count = 8
    emb_dim_per_head: Count = 16
    mlp_dim_factor: Positive = 4.0
    use_bias: bool = False
    activation: str = "silu"


class Stack(msgspec.Struct, frozen=True):
    """The settings of either its encoder or its decoder."""

    transformer_layer: Layer = Layer()
    num_layers: Natural = 2
    max_rows: Count = 30
    max_cols: Count = 30
    latent_dim: Count = 32
    variational: bool = False
    scaled_position_embeddings: bool = False
    next_position_embeddings: bool = True
    next_position_embeddings_new_input_embeds: bool = False
    latent_projection_bias: bool = False
    logits_projection_bias: bool = False

    @property
    def width(self) -> int:
        return self.ours().width

    def ours(self) -> TransformerConfig:
        layer = self.transformer_layer
        sizes = layer.num_heads, layer.emb_dim_per_head, layer.mlp_dim_factor
        return TransformerConfig(self.num_layers, *sizes)


class PapersConfig(msgspec.Struct, frozen=True):
    encoder_transformer: Stack
    decoder_transformer: Stack


def read_papers_config(path: Path) -> PapersConfig:
    """Refuses the options that our networks do not have. None of the paper's results uses one."""
    try:
        config = msgspec.convert(yaml.safe_load(path.read_bytes()), PapersConfig, strict=False)
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None
    except (yaml.YAMLError, msgspec.ValidationError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: is no config of the paper's code: {cause}") from None
    if options := _unsupported(config.encoder_transformer, config.decoder_transformer):
        raise InputError(f"{path}: lpn cannot run a model with {options[0]}")
    return config


def _unsupported(encoder: Stack, decoder: Stack) -> list[str]:
    layers = encoder.transformer_layer, decoder.transformer_layer
    sides = {encoder.max_rows, encoder.max_cols, decoder.max_rows, decoder.max_cols}
    used = {
        "variational: false": not encoder.variational,
        "use_bias": any(layer.use_bias for layer in layers),
        "latent_projection_bias": encoder.latent_projection_bias,
        "logits_projection_bias": decoder.logits_projection_bias,
        "an activation other than silu": any(layer.activation != "silu" for layer in layers),
        "max_rows and max_cols that are not all equal": len(sides) > 1,
        "next_position_embeddings: false": not decoder.next_position_embeddings,
        "new_input_embeds": decoder.next_position_embeddings_new_input_embeds,
        "a decoder of no layers": not decoder.num_layers,
    }
    return [option for option, is_used in used.items() if is_used]
