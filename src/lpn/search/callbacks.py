"""Calls to Python from a compiled search, which keep 64-bit numbers whole."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PyTree

# JAX copies a larger argument on its pool of threads, for which the devices that fill it would
# wait for ever. Its limit is 100 kB, so this holds for calls of one task at a time.
_MOST_ELEMENTS = 2**13


def call_host(
    function: Callable[..., np.ndarray],
    result: jax.ShapeDtypeStruct,
    *arguments: PyTree,
    vmap_method: str,
) -> Array:
    """`jax.pure_callback`, on NumPy arrays.

    Under `jax.enable_x64`, JAX may call back in another thread, which would cut a float or an
    integer to 32 bits. So wider ones travel as pairs of 32-bit words.
    """
    leaves, structure = jax.tree.flatten(arguments)
    forms, wide = [(each.shape, each.dtype) for each in leaves], result.dtype.itemsize == 8

    def on_host(*parts: list[Array]) -> np.ndarray:
        flat = (np.concatenate(each, -1) for each in parts)
        arrays = [
            each.view(dtype).reshape(each.shape[:-1] + shape)
            for each, (shape, dtype) in zip(flat, forms, strict=True)
        ]
        returned = function(*jax.tree.unflatten(structure, arrays))
        return returned[..., None].view(np.uint32) if wide else returned

    shape = jax.ShapeDtypeStruct((*result.shape, 2), jnp.uint32) if wide else result
    returned = jax.pure_callback(on_host, shape, *map(_in_parts, leaves), vmap_method=vmap_method)
    return jax.lax.bitcast_convert_type(returned, result.dtype) if wide else returned


def _in_parts(array: Array) -> list[Array]:
    if array.dtype.itemsize == 8:
        array = jax.lax.bitcast_convert_type(array, jnp.uint32)
    return jnp.split(array.ravel(), list(range(_MOST_ELEMENTS, array.size, _MOST_ELEMENTS)))
