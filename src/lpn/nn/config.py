"""The settings that determine a model's architecture."""

from typing import Literal

from lpn.settings import Count, Natural, Positive, Settings


class TransformerConfig(Settings, frozen=True):
    """A stack of pre-norm attention blocks. The defaults are the paper's."""

    layers: Natural
    heads: Count
    head_size: Count
    mlp_factor: Positive = 4.0
    gated: bool = False
    rope: bool = False
    convolution: bool = False

    def __post_init__(self) -> None:
        if self.rope and self.head_size % 4:
            raise ValueError("rope needs a head_size that is a multiple of 4")

    @property
    def width(self) -> int:
        return self.heads * self.head_size


class AttentionModelConfig(Settings, frozen=True, tag_field="kind", kw_only=True):
    """The latent enters as `latent_tokens` slots, each a slice of it, and through `modulation`."""

    latent_size: Count
    max_side: Count
    encoder: TransformerConfig
    decoder: TransformerConfig
    latent_tokens: Count = 1
    modulation: bool = False
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    fused_attention: bool = False
    rematerialise: bool = False

    def __post_init__(self) -> None:
        if self.latent_size % self.latent_tokens:
            raise ValueError("latent_size must be a multiple of latent_tokens")


class SequenceModelConfig(AttentionModelConfig, frozen=True, kw_only=True):
    """The base of the paper's two models, which have a token for each cell."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.encoder.convolution or self.decoder.convolution:
            raise ValueError("convolution needs the one-pass model")
        if not self.decoder.layers:
            raise ValueError("the decoder needs at least 1 layer")


class AutoregressiveConfig(SequenceModelConfig, frozen=True, tag="autoregressive", kw_only=True):
    """The paper's model (appendix G)."""


class InContextConfig(SequenceModelConfig, frozen=True, tag="in-context", kw_only=True):
    """The paper's baseline (appendix H.1): a token for each pair, in place of the latent's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.modulation or self.latent_tokens != 1:
            raise ValueError("modulation and latent_tokens need a latent, which it does not have")


class OnePassConfig(AttentionModelConfig, frozen=True, tag="one-pass", kw_only=True):
    """Predicts every cell at once, from tokens of `patch` x `patch` cells."""

    patch: Count = 2
    clues: bool = True
    loops: Count = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decoder.layers < 2:
            raise ValueError("the decoder needs at least 2 layers")


class SlotConfig(Settings, frozen=True, tag_field="kind", tag="slots"):
    """A small convolutional model whose latent is `slots` vectors, each pasted at its own place."""

    latent_size: Count
    max_side: Count
    slots: Count = 16
    width: Count = 32
    kernel: Count = 7

    def __post_init__(self) -> None:
        if self.latent_size % self.slots:
            raise ValueError("latent_size must be a multiple of slots")


ModelConfig = AutoregressiveConfig | InContextConfig | OnePassConfig | SlotConfig
