"""The settings of the paper's two models."""

from typing import ClassVar

import jax
from jaxtyping import PRNGKeyArray

from lpn.domains.grids.models.autoregressive.in_context import EmbeddingEncoder
from lpn.domains.grids.models.autoregressive.networks import AutoregressiveDecoder, SequenceEncoder
from lpn.domains.grids.models.config import AttentionModelConfig
from lpn.networks.randomness import numpy_rng


class SequenceModelConfig(AttentionModelConfig, frozen=True):
    """The base of the paper's two models, which have a token for each cell."""

    reads_pairs: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.encoder.convolution or self.decoder.convolution:
            raise ValueError("convolution needs the one-pass model")
        if not self.decoder.layers:
            raise ValueError("the decoder needs at least 1 layer")

    def most_inputs(self, elements: int) -> int:
        if jax.default_backend() == "cpu":
            return max(8, 800 // elements)  # More would overflow its cache.
        return 4000 * 900 // elements**2  # Attention takes memory by the square of the cells.

    def build(self, key: PRNGKeyArray) -> tuple[SequenceEncoder, AutoregressiveDecoder]:
        rng = numpy_rng(key)
        encoder = EmbeddingEncoder(self, rng) if self.reads_pairs else SequenceEncoder(self, rng)
        return encoder, AutoregressiveDecoder(self, rng, self.reads_pairs)


class AutoregressiveConfig(SequenceModelConfig, frozen=True, tag="autoregressive"):
    """The paper's model (appendix G)."""


class InContextConfig(SequenceModelConfig, frozen=True, tag="in-context"):
    """The paper's baseline (appendix H.1): a token for each pair, in place of the latent's."""

    reads_pairs: ClassVar[bool] = True
    default_strategy: ClassVar[str | None] = "ttt"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.modulation or self.latent_tokens != 1:
            raise ValueError("modulation and latent_tokens need a latent, which it does not have")
