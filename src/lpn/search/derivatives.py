"""Matrices of derivatives that are never built, only multiplied by, and counted."""

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from lpn.search.problem import Flag
from lpn.search.state import State, add_counts

_Product = Callable[[Array], Array]


class Derivative(eqx.Module):
    """A Hessian or a Jacobian at one latent, from `objective.hessian` or `objective.residuals`.

    A product spends no evaluation, and is counted in the State. Use it within the step that made
    it: it holds functions, so a loop cannot carry it.
    """

    _forward: _Product
    _backward: _Product
    _counter: str = eqx.field(static=True)
    _live: Flag | bool

    def times(
        self, state: State, vectors: Float[Array, "*many columns"]
    ) -> tuple[State, Float[Array, "*many rows"]]:
        """The matrix times one of `vectors` or each of several, at one product a vector."""
        return self._apply(self._forward, state, vectors)

    def transposed_times(
        self, state: State, vectors: Float[Array, "*many rows"]
    ) -> tuple[State, Float[Array, "*many columns"]]:
        """`times`, with the transposed matrix."""
        return self._apply(self._backward, state, vectors)

    def _apply(self, product: _Product, state: State, vectors: Array) -> tuple[State, Array]:
        vectors, several = vectors.astype(state.z.dtype), vectors.ndim > 1
        results = (jax.vmap(product) if several else product)(vectors)
        count = (len(vectors) if several else 1) * self._live
        return add_counts(state, **{self._counter: count}), finite_or_zero(results)


def finite_or_zero(vectors: Float[Array, "*many size"]) -> Float[Array, "*many size"]:
    return jnp.where(jnp.isfinite(vectors).all(-1, keepdims=True), vectors, 0)
