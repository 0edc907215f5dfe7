"""Random keys as plain numbers, which can go to the host and into files."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import PyTree


class _KeyData(eqx.Module):
    words: PyTree


def is_key(leaf: object) -> bool:
    return isinstance(leaf, jax.Array) and jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)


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
