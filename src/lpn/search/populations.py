"""Runs the decoder on several latents, a few at a time."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from equinox.internal import unvmap_max
from jaxtyping import Array, Float, PyTree

from lpn._support.devices import backend
from lpn.search.pairs import map_where
from lpn.search.problem import Count, Decoder, Latent

# Latents scored at once. A CPU gains nothing from more than one, and loses its cache.
_ACCELERATOR_CHUNK = 8


class TakesPopulations(Decoder):
    """A decoder that is mapped over a whole population at once, and skips a latent of NaNs."""


def over_population(
    function: Callable[[Latent], PyTree],
    latents: Float[Array, "new latent"],
    wanted: Count | None = None,
) -> PyTree:
    """Maps `function`. It skips what comes after the first `wanted`, and leaves zeros there."""
    chunk = min(len(latents), 1 if backend() == "cpu" else _ACCELERATOR_CHUNK)
    if wanted is not None:
        return _over_first(function, latents, unvmap_max(wanted), chunk)
    if len(latents) == 1:
        return jax.tree.map(lambda leaf: leaf[None], function(latents[0]))
    return jax.lax.map(function, latents, batch_size=chunk if chunk > 1 else None)


def _over_first(
    function: Callable[[Latent], PyTree],
    latents: Float[Array, "new latent"],
    wanted: Count,
    chunk: int,
) -> PyTree:
    count, size = latents.shape
    latents = jnp.where((jnp.arange(count) < wanted)[:, None], latents, 0)
    chunks = jnp.pad(latents, ((0, -count % chunk), (0, 0))).reshape(-1, chunk, size)
    decode = jax.vmap(function) if chunk > 1 else lambda z: over_population(function, z)
    results = map_where(decode, chunk * jnp.arange(len(chunks)) < wanted, chunks)
    return jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[2:])[:count], results)
