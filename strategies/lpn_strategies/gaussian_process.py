"""A Gaussian process with a Matérn 5/2 kernel, and a length scale for each dimension."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.linalg import solve_triangular
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from lpn_strategies.annotations import Latent, Score

Points = Float[Array, "_points latent"]

_NOISE = 0.005  # A variance, beside the scores' own of 1.
_JITTER = 1e-3


class Observations(NamedTuple):
    """A row counts only if its score is finite."""

    latents: Float[Array, "rows latent"]
    scores: Float[Array, " rows"]

    @property
    def known(self) -> Bool[Array, " rows"]:
        return jnp.isfinite(self.scores)


def negative_log_likelihood(lengths: Latent, seen: Observations) -> Score:
    """Up to a constant."""
    root, whitened = _factorised(lengths, seen)
    return whitened @ whitened / 2 + jnp.log(jnp.diag(root)).sum()


def posterior_draws(
    lengths: Latent, seen: Observations, points: Points, count: int, key: PRNGKeyArray
) -> Float[Array, "{count} _points"]:
    """Each row is one function's standardised values at the `points`."""
    root, whitened = _factorised(lengths, seen)
    cross = jnp.where(seen.known[:, None], _kernel(lengths, seen.latents, points), 0)
    cross = solve_triangular(root, cross, lower=True)
    covariance = _kernel(lengths, points, points) - cross.T @ cross + _JITTER * jnp.eye(len(points))
    noise = jax.random.normal(key, (count, len(points)))
    return whitened @ cross + noise @ jnp.linalg.cholesky(covariance).T


def _factorised(
    lengths: Latent, seen: Observations
) -> tuple[Float[Array, "rows rows"], Float[Array, " rows"]]:
    """The covariance's Cholesky factor, and the standardised scores divided by it."""
    known, identity = seen.known, jnp.eye(len(seen.scores))
    count, scores = jnp.maximum(known.sum(), 1), jnp.where(known, seen.scores, 0)
    centred = known * (scores - scores.sum() / count)
    standardised = centred / (jnp.sqrt(centred @ centred / count) + 1e-30)
    covariance = _kernel(lengths, seen.latents, seen.latents) + _NOISE * identity
    root = jnp.linalg.cholesky(jnp.where(known[:, None] & known, covariance, identity))
    return root, solve_triangular(root, standardised, lower=True)


def _kernel(lengths: Latent, some: Points, others: Points) -> Float[Array, "_some _others"]:
    some, others = some / lengths, others / lengths
    squares = (some**2).sum(1)[:, None] + (others**2).sum(1) - 2 * some @ others.T
    distances = jnp.sqrt(5 * jnp.maximum(squares, 1e-10))
    return (1 + distances + distances**2 / 3) * jnp.exp(-distances)
