"""Small parts. Weights are f32 and are cast to the type of what they meet."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Integer
from numpy.random import Generator

from lpn._support.devices import backend
from lpn.networks.config import Precision


def normal(rng: Generator, shape: tuple[int, ...], scale: float) -> Float[Array, "..."]:
    """Drawn by NumPy: compiling JAX's generator for every weight takes far longer."""
    return jax.device_put(rng.standard_normal(shape, np.float32) * np.float32(scale))


def matrix(
    rng: Generator, inputs: int, outputs: int, scale: float = 1.0
) -> Float[Array, "inputs outputs"]:
    return normal(rng, (inputs, outputs), scale / inputs**0.5)


def table(rng: Generator, entries: int, width: int) -> Float[Array, "entries width"]:
    return normal(rng, (entries, width), width**-0.5)


def zeros(shape: tuple[int, ...]) -> Float[Array, "..."]:
    """Like `one_hot`, float32 even under `jax_enable_x64`."""
    return jnp.zeros(shape, jnp.float32)


def one_hot(index: Integer[Array, "*batch"], classes: int) -> Float[Array, "*batch classes"]:
    return jax.nn.one_hot(index, classes, dtype=jnp.float32)


def precision_of(x: Array) -> jax.lax.Precision | None:
    """Unless told, a TPU multiplies float32 in bfloat16, and a GPU in TensorFloat-32.

    A CPU is exact anyway. If told, the newest JAX sums a vector's product there term by term.
    """
    return None if x.dtype == jnp.bfloat16 or backend() == "cpu" else jax.lax.Precision.HIGHEST


def linear(
    x: Float[Array, "*batch inputs"], weight: Float[Array, "inputs outputs"]
) -> Float[Array, "*batch outputs"]:
    return jnp.matmul(x, weight.astype(x.dtype), precision=precision_of(x))


def contract(subscripts: str, *operands: Array | np.ndarray) -> Float[Array, "..."]:
    """`einsum`, in the type of its last operand."""
    cast = [jnp.asarray(each, operands[-1].dtype) for each in operands]
    return jnp.einsum(subscripts, *cast, precision=precision_of(cast[-1]))


def lookup(
    entries: Float[Array, "entries width"], index: Integer[Array, "*batch"]
) -> Float[Array, "*batch width"]:
    """Zero beyond the table. As a product, its gradient needs no scatter."""
    return linear(one_hot(index, len(entries)), entries)


def normalise(x: Float[Array, "*batch width"]) -> Float[Array, "*batch width"]:
    """Layer norm without scale or bias."""
    centred = x.astype(jnp.float32) - x.astype(jnp.float32).mean(-1, keepdims=True)
    # With keepdims, XLA would not see that a score and its gradient begin with the same pass.
    scale = jax.lax.rsqrt((centred**2).mean(-1) + 1e-6)
    return (centred * scale[..., None]).astype(x.dtype)


def rms_normalise(x: Float[Array, "*batch width"]) -> Float[Array, "*batch width"]:
    """In float32, whatever it is given."""
    x = x.astype(jnp.float32)
    # This makes the gradient's sum a dot product, which a CPU does ten times as fast.
    return contract("...w,...->...w", x, jax.lax.rsqrt((x * x).mean(-1) + 1e-6))


def gated_silu(x: Float[Array, "*batch twice"]) -> Float[Array, "*batch width"]:
    gate, value = jnp.split(x, 2, -1)
    return jax.nn.silu(gate) * value


def compute_dtype(precision: Precision) -> np.dtype:
    if precision == "auto":
        precision = "float32" if backend() == "cpu" else "bfloat16"
    return jnp.dtype(precision)
