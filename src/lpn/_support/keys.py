"""Random keys as plain numbers, which can go to the host and into files."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import PRNGKeyArray, PyTree


class _KeyData(eqx.Module):
    words: PyTree


def is_key(leaf: object) -> bool:
    return isinstance(leaf, jax.Array) and jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def seeded_key(seed: int) -> PRNGKeyArray:
    """`jax.random.key(seed)`. That compiles, which is a noticeable part of a small command."""
    options = jax.config.values
    if options["jax_default_prng_impl"] != "threefry2x32" or options["jax_random_seed_offset"]:
        return jax.random.key(seed)
    words = divmod(seed % 2 ** (64 if options["jax_enable_x64"] else 32), 2**32)
    return jax.random.wrap_key_data(jax.device_put(np.array(words, np.uint32)))


def without_keys(tree: PyTree) -> PyTree:
    return jax.tree.map(
        lambda leaf: _KeyData(jax.random.key_data(leaf)) if is_key(leaf) else leaf, tree
    )


def with_keys(tree: PyTree) -> PyTree:
    """Undoes `without_keys`."""
    return jax.tree.map(
        lambda part: jax.random.wrap_key_data(part.words) if isinstance(part, _KeyData) else part,
        tree,
        is_leaf=lambda part: isinstance(part, _KeyData),
    )
