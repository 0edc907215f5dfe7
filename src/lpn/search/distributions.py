"""A model's distributions over latents: its posterior, its prior, and how pairs are pooled."""

import abc
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray, PyTree

from lpn._support.errors import InputError
from lpn.search.layout import Layout

Mask = Bool[Array, " pairs"]
F = TypeVar("F", bound=Callable)

_DRAWS_FOR_MOMENTS = 256


def for_all_pairs(sample: F) -> F:
    """Marks a `sample` that can draw for all pairs at once. One that overrides it is unmarked."""
    vars(sample)["for_all_pairs"] = True
    return sample


class Moments(NamedTuple):
    """The `mean` and the `variance` of each number of a latent, both shaped like a draw."""

    mean: PyTree
    variance: PyTree


class Distribution(eqx.Module):
    """A distribution over latents: what an encoder returns, or a prior. Write `sample`.

    In a Spec, each of a posterior's arrays has a leading axis of pairs. Only `pool` sees that.
    """

    @abc.abstractmethod
    def sample(self, key: PRNGKeyArray) -> PyTree:
        """One latent, drawn with `key`."""

    def draws(self, key: PRNGKeyArray, count: int) -> PyTree:
        """So many latents as `count`, along a new first axis, drawn with `key`."""
        return jax.vmap(self.sample)(jax.random.split(key, count))

    def moments(self) -> Moments:
        """Where draws lie, by which strategies size their steps. By default it is estimated."""
        draws = self.draws(jax.random.key(0), _DRAWS_FOR_MOMENTS)
        means = jax.tree.map(lambda each: each.mean(0), draws)
        return Moments(means, jax.tree.map(lambda each: each.var(0), draws))

    @property
    def prior(self) -> "Distribution":
        """Of one pair's posterior: the model's prior. By default it is the standard normal."""
        return standard_normal(jax.eval_shape(lambda: self.sample(jax.random.key(0))))

    def kl_to_prior(self) -> Float[Array, "..."]:
        """Of one pair's posterior: the KL divergence to the prior, which training needs."""
        raise InputError(f"{type(self).__name__} has no kl_to_prior method")

    def pool(self, draws: PyTree, mask: Mask) -> PyTree:
        """One latent from the `draws` of all pairs, of which `mask` marks the real ones.

        By default it is their mean.
        """
        return masked_mean(draws, mask)

    def pooled(self, mask: Mask) -> "Distribution":
        """Of all pairs' posteriors: the distribution of what `pool` gives with this `mask`."""
        return _Pooled(self, mask)


class Posterior(Distribution):
    """The paper's posterior, a diagonal Gaussian. It can serve as a prior too.

    Attributes:
        mean: a latent, which is a vector or any other pytree of floats.
        log_variance: in the same shape.
    """

    mean: PyTree
    log_variance: PyTree

    @for_all_pairs
    def sample(self, key: PRNGKeyArray) -> PyTree:
        """One latent, drawn with `key`."""
        layout = Layout.of(self.mean)
        mean, log_variance = layout.flatten(self.mean), layout.flatten(self.log_variance)
        noise = jax.random.normal(key, mean.shape, jnp.promote_types(mean.dtype, "f4"))
        return layout.unflatten(mean + jnp.exp(log_variance / 2) * noise)

    def draws(self, key: PRNGKeyArray, count: int) -> PyTree:
        """So many latents as `count`, along a new first axis, drawn with `key`."""
        if not _is_gaussian(self):
            return super().draws(key, count)
        return repeated(self, count).sample(key)

    def moments(self) -> Moments:
        """They are exact, unless a subclass draws in a way of its own."""
        if not _is_gaussian(self):
            return super().moments()
        return Moments(self.mean, jax.tree.map(jnp.exp, self.log_variance))

    def kl_to_prior(self) -> Float[Array, "..."]:
        """The KL divergence to a Gaussian prior. For vectors, there may be a row for each pair."""
        prior = self.prior
        if not (_is_gaussian(self) and isinstance(prior, Posterior) and _is_gaussian(prior)):
            name = type(self).__name__
            raise InputError(f"{name} needs a kl_to_prior method: it or its prior is no Gaussian")
        terms = jax.tree.map(_kl, self.mean, self.log_variance, prior.mean, prior.log_variance)
        return terms.sum(-1) if eqx.is_array(terms) else Layout.of(terms).flatten(terms).sum()

    def pooled(self, mask: Mask) -> Distribution:
        """Of all pairs' posteriors: the distribution of what `pool` gives with this `mask`."""
        if not _is_gaussian(self) or type(self).pool is not Distribution.pool:
            return super().pooled(mask)
        mean, variance = masked_mean(self.moments(), mask)
        return Posterior(mean, jax.tree.map(lambda each: jnp.log(each / mask.sum()), variance))


def draw_each(posterior: Distribution, key: PRNGKeyArray, pairs: int) -> PyTree:
    if hasattr(type(posterior).sample, "for_all_pairs"):
        return posterior.sample(key)
    return eqx.filter_vmap(lambda one, key: one.sample(key))(
        posterior, jax.random.split(key, pairs)
    )


def standard_normal(like: PyTree) -> Posterior:
    zeros = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), like)
    return Posterior(zeros, zeros)


def repeated(tree: PyTree, count: int) -> PyTree:
    return jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (count, *jnp.shape(leaf))), tree)


def masked_mean(values: PyTree, mask: Mask) -> PyTree:
    def mean(leaf: Array) -> Array:
        return jnp.where(mask.reshape(-1, *[1] * (leaf.ndim - 1)), leaf, 0).sum(0) / count

    count = jnp.maximum(mask.sum(), 1)
    return jax.tree.map(mean, values)


def flattened(distribution: Distribution, layout: Layout) -> Distribution:
    """The same distribution, over vectors."""
    if layout.is_vector:
        return distribution
    if type(distribution) is Posterior:  # So that its draws are those of a flat model.
        return Posterior(*map(layout.flatten, (distribution.mean, distribution.log_variance)))
    return _Flattened(distribution, layout)


def _is_gaussian(posterior: Posterior) -> bool:
    return type(posterior).sample is Posterior.sample


def _kl(mean: Array, log_variance: Array, prior_mean: Array, prior_log_variance: Array) -> Array:
    distance = (mean - prior_mean) ** 2 / jnp.exp(prior_log_variance)
    log_ratio = log_variance - prior_log_variance
    return 0.5 * (distance + jnp.exp(log_ratio) - 1 - log_ratio)


class _Pooled(Distribution):
    posterior: Distribution
    mask: Mask

    def sample(self, key: PRNGKeyArray) -> PyTree:
        return self.posterior.pool(draw_each(self.posterior, key, len(self.mask)), self.mask)


class _Flattened(Distribution):
    inner: Distribution
    layout: Layout

    def sample(self, key: PRNGKeyArray) -> PyTree:
        return self.layout.flatten(self.inner.sample(key))

    def moments(self) -> Moments:
        return Moments(*map(self.layout.flatten, self.inner.moments()))

    @property
    def prior(self) -> Distribution:
        return flattened(self.inner.prior, self.layout)

    def pool(self, draws: PyTree, mask: Mask) -> PyTree:
        return self.layout.flatten(self.inner.pool(self.layout.unflatten(draws), mask))
