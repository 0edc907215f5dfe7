"""How a program enters a decoder as tokens: as a latent, or as the pairs that show it."""

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float
from numpy.random import Generator

from lpn._support.errors import InputError
from lpn.networks.config import SharedSettings
from lpn.networks.layers import linear, matrix, precision_of, table
from lpn.search import Latent

_MOST_PAIRS = 32


class LatentTokens(eqx.Module):
    """Cuts the latent into slots, and makes a token of each."""

    weight: Float[Array, "slots slice width"]

    def __init__(self, config: SharedSettings, width: int, rng: Generator) -> None:
        slots = config.latent_tokens
        weight = matrix(rng, config.latent_size, width, slots**0.5)
        self.weight = weight.reshape(slots, -1, width)

    def __call__(self, z: Latent) -> Float[Array, "slots width"]:
        slices = z.reshape(len(self.weight), -1)
        return jnp.einsum("sz,szw->sw", slices, self.weight, precision=precision_of(z))

    def present(self, z: Latent) -> Bool[Array, " slots"]:
        return jnp.ones(len(self.weight), bool)


class PairTokens(eqx.Module):
    """Makes a token of each embedding that `pack_pairs` joined, marked with its place."""

    weight: Float[Array, "embedding width"]
    places: Float[Array, "most width"]

    def __init__(self, config: SharedSettings, width: int, rng: Generator) -> None:
        self.weight = matrix(rng, config.latent_size, width)
        self.places = table(rng, _MOST_PAIRS, width)

    def __call__(self, z: Latent) -> Float[Array, "pairs width"]:
        embeddings = z.reshape(-1, len(self.weight) + 1)[:, 1:]
        if len(embeddings) > _MOST_PAIRS:
            raise InputError(f"an in-context model reads up to {_MOST_PAIRS} pairs at once")
        return linear(embeddings, self.weight) + self.places[: len(embeddings)]

    def present(self, z: Latent) -> Bool[Array, " pairs"]:
        return z[:: len(self.weight) + 1] > 0


def pack_pairs(embeddings: Float[Array, "pairs size"], shown: Bool[Array, " pairs"]) -> Latent:
    """The shown embeddings, each after a 1, and then zeros in place of the others."""
    rows = jnp.where(shown[:, None], jnp.pad(embeddings, ((0, 0), (1, 0)), constant_values=1), 0)
    return rows[jnp.argsort(~shown, stable=True)].ravel()
