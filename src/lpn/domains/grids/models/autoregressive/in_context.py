"""The in-context baseline's encoder, whose pairs are joined and not averaged (equation 10)."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray
from numpy.random import Generator

from lpn import Distribution, InputError, Moments
from lpn.domains.grids.models.autoregressive.networks import SequenceEncoder
from lpn.domains.grids.models.base import Canvas
from lpn.domains.grids.models.config import AttentionModelConfig
from lpn.networks.tokens import pack_pairs


class Embedding(Distribution):
    """A pair's embedding, with no noise and no prior."""

    mean: Float[Array, "*pairs size"]

    def sample(self, key: PRNGKeyArray) -> Float[Array, "*pairs size"]:
        return self.mean

    def moments(self) -> Moments:
        return Moments(self.mean, jnp.zeros_like(self.mean))

    @property
    def prior(self) -> Distribution:
        """Every search asks for it."""
        raise InputError(
            "an in-context model has no latent to search, and no prior: "
            "use the strategy ttt, from the encoder and with no inner loop in training"
        )

    def kl_to_prior(self) -> Float[Array, ""]:
        return jnp.zeros(())

    def pool(
        self, draws: Float[Array, "pairs size"], mask: Bool[Array, " pairs"]
    ) -> Float[Array, " latent"]:
        return pack_pairs(draws, mask)


class EmbeddingEncoder(SequenceEncoder):
    """An LPN's, so that the two models differ in nothing else. Its variance goes unused."""

    def __init__(self, config: AttentionModelConfig, rng: Generator) -> None:
        super().__init__(config, rng)

    def __call__(self, x: Canvas, y: Canvas) -> Embedding:  # pyright: ignore[reportIncompatibleMethodOverride]
        return Embedding(super().__call__(x, y).mean)
