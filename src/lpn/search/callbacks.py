"""Calls to Python from a compiled search, which keep 64-bit floats whole."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PyTree


def call_host(
    function: Callable[..., np.ndarray],
    result: jax.ShapeDtypeStruct,
    *arguments: PyTree,
    vmap_method: str,
) -> Array:
    """`jax.pure_callback`, on NumPy arrays.

    Under `jax.enable_x64`, JAX may call back in another thread, which would round to float32. So
    such floats travel as pairs of 32-bit words.
    """
    leaves, structure = jax.tree.flatten(arguments)
    wide, wide_result = [each.dtype == jnp.float64 for each in leaves], result.dtype == jnp.float64

    def on_host(*words: Array) -> np.ndarray:
        arrays = [
            np.array(each).view(np.float64)[..., 0] if is_wide else np.asarray(each)
            for each, is_wide in zip(words, wide, strict=True)
        ]
        returned = function(*jax.tree.unflatten(structure, arrays))
        return returned[..., None].view(np.uint32) if wide_result else returned

    words = (
        jax.lax.bitcast_convert_type(each, jnp.uint32) if is_wide else each
        for each, is_wide in zip(leaves, wide, strict=True)
    )
    shape = jax.ShapeDtypeStruct((*result.shape, 2), jnp.uint32) if wide_result else result
    returned = jax.pure_callback(on_host, shape, *words, vmap_method=vmap_method)
    return jax.lax.bitcast_convert_type(returned, jnp.float64) if wide_result else returned
