"""What the kinds of grid model have in common."""

from typing import ClassVar

import jax
from jaxtyping import PyTree

from lpn import Architecture
from lpn.extend import Count
from lpn.networks.config import Precision, TransformerConfig

_HIDDEN_MATRICES = {"qkv", "out", "up", "down", "messages"}


class GridArchitecture(Architecture, frozen=True):
    """A model of grids of up to `max_side` each way."""

    domain: ClassVar[str | None] = "grids"

    latent_size: Count
    max_side: Count

    def muon_weights(self, networks: PyTree) -> PyTree:
        """The blocks' matrices; embeddings and heads do better with Adam."""
        return jax.tree.map_with_path(
            lambda path, _: getattr(path[-1], "name", None) in _HIDDEN_MATRICES, networks
        )


class AttentionModelConfig(GridArchitecture, frozen=True):
    """The latent enters as `latent_tokens` slots, each a slice of it, and through `modulation`."""

    free_settings: ClassVar[frozenset[str]] = frozenset(
        {"precision", "fused_attention", "rematerialise"}
    )

    encoder: TransformerConfig
    decoder: TransformerConfig
    latent_tokens: Count = 1
    modulation: bool = False
    precision: Precision = "auto"
    fused_attention: bool = False
    rematerialise: bool = False

    def __post_init__(self) -> None:
        if self.latent_size % self.latent_tokens:
            raise ValueError("latent_size must be a multiple of latent_tokens")

    @property
    def least_arrays(self) -> int:
        return self.encoder.layers + self.decoder.layers
