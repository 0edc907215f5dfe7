"""A few rows of a random matrix that is too large to hold."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.random import threefry2x32_p
from jaxtyping import Array, Float, PRNGKeyArray

from lpn_strategies.annotations import Index


def normal_rows(
    key: PRNGKeyArray, first: Index, count: int, size: int
) -> Float[Array, "{count} {size}"]:
    """`count` rows from row `first` of `jax.random.normal(key, (many, size), "float32")`.

    JAX hashes each element's place, and has no call for part of an array. A key for each row would
    be simpler, but the suite's reference records were measured with these draws.
    """
    rows = (first + jnp.arange(count)).astype(jnp.uint32)
    if jax.random.key_impl(key) != "threefry2x32":
        keys = jax.vmap(jax.random.fold_in, (None, 0))(key, rows)
        return jax.vmap(lambda key: jax.random.normal(key, (size,), jnp.float32))(keys)
    # Past 2**32 elements these places are not JAX's, but they are still all different.
    high, row = jnp.divmod(rows[:, None], np.uint32((2**32 - 1) // size))
    low = row * size + jnp.arange(size, dtype=jnp.uint32)
    left, right = threefry2x32_p.bind(*jnp.broadcast_arrays(*jax.random.key_data(key), high, low))
    one_to_two = ((left ^ right) >> 9 | np.float32(1).view(np.uint32)).view(jnp.float32)
    least = np.nextafter(np.float32(-1), np.float32(0))
    uniform = jnp.maximum(least, (one_to_two - 1) * (1 - least) + least)
    return np.float32(np.sqrt(2)) * jax.lax.erf_inv(uniform)
