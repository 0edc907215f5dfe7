"""Counts, as a compiled program runs, the passes that it makes through a decoder."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from lpn.search import Latent
from lpn.search.callbacks import call_host

# A primitive, because no custom derivative lets a callback be both transposed and batched.
_TAP = Primitive("lpn_tap")


def tapped(z: Latent, on_pass: Callable[[int, int], None]) -> Latent:
    """`z` unchanged. At run time, `on_pass(order, count)` counts latents (order 0) and derivatives.

    A gradient or a Jacobian product is one of order 1. A Hessian product is one of order 1 and one
    of order 2. What the compiler finds to be unused is not counted.
    """
    return _TAP.bind(z, on_pass=on_pass, order=0)


def _run(vectors: Any, *, on_pass: Callable[[int, int], None], order: int) -> Any:
    def report(vectors: np.ndarray) -> np.ndarray:
        on_pass(order, vectors.size // vectors.shape[-1])
        return vectors

    form = jax.ShapeDtypeStruct(vectors.shape, vectors.dtype)
    return call_host(report, form, vectors, vmap_method="expand_dims")


def _jvp(tangent: Any, _primal: Any, *, on_pass: Callable[[int, int], None], order: int) -> Any:
    return _TAP.bind(tangent, on_pass=on_pass, order=order + 1)


def _transpose(cotangent: Any, _primal: Any, **params: Any) -> list:
    return [_TAP.bind(ad.instantiate_zeros(cotangent), **params)]


def _batched(arguments: Any, batch_axes: Any, **params: Any) -> tuple[Any, int]:
    return _TAP.bind(jnp.moveaxis(arguments[0], batch_axes[0], 0), **params), 0


_TAP.def_impl(_run)
_TAP.def_abstract_eval(lambda vectors, **_: vectors)
mlir.register_lowering(_TAP, mlir.lower_fun(_run, multiple_results=False), cacheable=False)
ad.defjvp(_TAP, _jvp)
ad.primitive_transposes[_TAP] = _transpose
batching.primitive_batchers[_TAP] = _batched
