"""What the encoder and the decoder share: reading a row's gaps, and walking a lattice."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, UInt8

from lpn.domains.text.features import SIZES
from lpn.domains.text.lattice import NODES

Gaps = UInt8[Array | np.ndarray, "gaps facts"]
Reached = Float[Array, " nodes"]  # The log-weight of having written the output up to each node.

NEVER = -1e9  # Stands for log 0. It is finite, so that no gradient is NaN.

_FACT_OF = np.repeat(np.eye(len(SIZES), dtype=np.float32), SIZES, 1)
_VALUE_OF = np.concatenate([np.arange(size, dtype=np.float32) for size in SIZES])


class Reader(eqx.Module):
    """A vector for each gap, from its facts alone."""

    embed: eqx.nn.Linear
    mix: eqx.nn.Linear

    def __init__(self, hidden: int, width: int, key: PRNGKeyArray) -> None:
        first, second = jax.random.split(key)
        self.embed = eqx.nn.Linear(sum(SIZES), hidden, key=first)
        self.mix = eqx.nn.Linear(hidden, width, key=second)

    def __call__(self, gaps: Gaps) -> Float[Array, "gaps width"]:
        one_hot = (jnp.asarray(gaps, jnp.float32) @ _FACT_OF == _VALUE_OF).astype(jnp.float32)
        hidden = 3 * jax.vmap(self.embed)(one_hot)
        mixed = jax.vmap(self.mix)(jax.nn.silu(hidden)) + hidden[:, : self.mix.out_features]
        return mixed * jax.lax.rsqrt((mixed**2).mean(-1, keepdims=True) + 1e-6)  # RMS norm


def unpacked(
    bits: UInt8[Array | np.ndarray, "*rows width"], count: int
) -> Float[Array, "*rows count"]:
    return jnp.unpackbits(bits, axis=-1, count=count, bitorder="little").astype(jnp.float32)


def incidence(nodes: Int[Array | np.ndarray, "edges 2"]) -> Bool[Array, "2 edges nodes"]:
    """Which node each edge leaves, and which it enters."""
    return jnp.arange(NODES) == nodes.T[..., None]


def at_start() -> Reached:
    return jnp.full(NODES, NEVER, jnp.float32).at[0].set(0)


def follow(
    reached: Reached, edges: Bool[Array, "2 edges nodes"], weights: Float[Array, " edges"]
) -> Reached:
    """One step of the forward algorithm, along every edge."""
    leaves, enters = edges
    along = jnp.where(leaves, reached, 0).sum(1) + weights
    # A log-sum-exp over the edges that enter each node.
    best = jax.lax.stop_gradient(jnp.where(enters, along[:, None], NEVER).max(0))
    shares = jnp.exp(jnp.minimum(along - jnp.where(enters, best, 0).sum(1), 1))
    return best + jnp.log(jnp.maximum(jnp.where(enters, shares[:, None], 0).sum(0), 0.5))
