"""Attention over tokens that carry their (row, column)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Integer

from lpn._support.devices import backend
from lpn.networks.fused import accepts, fused_attend
from lpn.networks.layers import precision_of

Positions = Integer[Array, "tokens 2"]
FixedPositions = Integer[np.ndarray, "tokens 2"]
Heads = Float[Array, "heads _tokens size"]
Values = Float[Array, "heads _tokens value_size"]
Mask = Bool[Array, "#queries keys"]


def rotate(x: Float[Array, "heads tokens size"], positions: Positions | FixedPositions) -> Heads:
    """2D RoPE: half of each head turns with the row, and half with the column."""
    # XLA would compute the same sines again in every head, at every step of a search.
    library = np if isinstance(positions, np.ndarray) else jnp
    frequencies = np.geomspace(2.0, 0.05, x.shape[-1] // 4, dtype=np.float32)
    angles = (positions[:, :, None] * frequencies).reshape(len(positions), -1)
    cos, sin = library.cos(angles).astype(x.dtype), library.sin(angles).astype(x.dtype)
    real, imaginary = jnp.split(x, 2, -1)
    return jnp.concatenate([real * cos - imaginary * sin, real * sin + imaginary * cos], -1)


def attend(queries: Heads, keys: Heads, values: Values, mask: Mask, fused: bool) -> Values:
    if uses_kernel(fused) and accepts(queries):
        return fused_attend(queries, keys, values, mask)
    return attend_partly(queries, keys, values, mask).attended


def uses_kernel(fused: bool) -> bool:
    return fused and backend() == "gpu"


class PartlyAttended(NamedTuple):
    """Attention over some of the keys. `log_total` is the log of the softmax's denominator."""

    queries: Heads
    attended: Values
    log_total: Float[Array, "heads _tokens"]

    def completed(self, keys: Heads, values: Values, mask: Mask) -> Values:
        """The attention over those keys and these, at the cost of these alone."""
        if keys.shape[1] == 1:  # Its weight is 1, so it needs no softmax and no matrix product.
            scaled = keys.astype(jnp.float32) * keys.shape[-1] ** -0.5
            attended, log_total = values, (self.queries * scaled).sum(-1) + _bias(mask[:, 0])
        else:
            _, attended, log_total = attend_partly(self.queries, keys, values, mask)
        share = jax.nn.sigmoid(log_total - self.log_total)[..., None].astype(values.dtype)
        return self.attended + share * (attended - self.attended)


def attend_partly(queries: Heads, keys: Heads, values: Values, mask: Mask) -> PartlyAttended:
    logits = _logits(queries, keys, mask)
    top = jax.lax.stop_gradient(logits.max(-1, keepdims=True))
    weights = jnp.exp(logits - top)
    total = weights.sum(-1, keepdims=True)
    # Dividing after the product touches a row of values, not a row of weights.
    attended = jnp.matmul(weights.astype(values.dtype), values, precision=precision_of(values))
    log_total = top[..., 0] + jnp.log(total[..., 0])
    return PartlyAttended(queries, attended / total.astype(values.dtype), log_total)


def _logits(queries: Heads, keys: Heads, mask: Mask) -> Float[Array, "heads queries keys"]:
    scaled, precision = queries * queries.shape[-1] ** -0.5, precision_of(queries)
    logits = jnp.einsum(
        "hqd,hkd->hqk", scaled, keys, precision=precision, preferred_element_type=jnp.float32
    )
    return logits + _bias(mask)


def _bias(seen: Bool[Array, "*shape"]) -> Float[Array, "*shape"]:
    return jnp.where(seen, 0.0, -1e30)


def raster_positions(side: int, before: int = 0) -> FixedPositions:
    """Raster order, after `before` tokens that have no place and so do not turn."""
    cells = np.stack(np.divmod(np.arange(side * side), side), -1)
    return np.pad(cells, ((before, 0), (0, 0)))
