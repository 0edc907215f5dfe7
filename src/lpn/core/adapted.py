"""Weights as a latent."""

import fnmatch
from dataclasses import replace
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, PRNGKeyArray, PyTree

from lpn._support.errors import InputError, whole
from lpn.core.untrained import trainable
from lpn.search import Decoder, Distribution, Moments, Score, Spec
from lpn.search.distributions import Mask, repeated, standard_normal
from lpn.search.problem import Flag


class AdaptedLatent(NamedTuple):
    """The latent `z`, and the `change` to each chosen weight by its name."""

    z: PyTree
    change: dict[str, PyTree]


class Adapted(Decoder):
    """A decoder whose latent is a pair: z, and a change to some of its weights.

    Any strategy then searches both. `extend` gives the start and the spec for that, and `applied`
    the changed decoder. The change starts at 0, and its prior is the standard normal.

    Attributes:
        decoder: the one to change.
        names: which of its weights, by their paths, as in "blocks.*" or "*.up|*.down".
        rank: if set, a matrix changes by a product of two thin ones, after Hu et al. (2021), "LoRA:
            Low-Rank Adaptation of Large Language Models". A smaller array still changes whole.
        scale: how far a weight moves for a change of 1.
    """

    decoder: Decoder
    names: str = eqx.field(static=True, default="*")
    rank: int | None = eqx.field(static=True, default=None)
    scale: ArrayLike = 1.0

    def __check_init__(self) -> None:
        if self.rank is not None:
            whole("rank", self.rank, least=1)
        if not self._chosen():
            known = ", ".join(list(_weights(self.decoder))[:5]) or "none"
            raise InputError(f"no weight is named '{self.names}'. The decoder's begin: {known}")

    def extend(self, z0: PyTree, spec: Spec) -> tuple[AdaptedLatent, Spec]:
        """The start `z0` and the posterior of the `spec`, each with no change to the weights."""
        change = {name: self._no_change(weight) for name, weight in self._chosen().items()}
        if spec.posterior is not None:
            unknown = repeated(standard_normal(change), len(spec.mask))
            spec = replace(spec, posterior=_WithChange(spec.posterior, unknown))
        return AdaptedLatent(z0, change), spec

    def applied(self, z: tuple) -> tuple[Decoder, PyTree]:
        """The decoder with the change in `z` made to its weights, and the latent to give it."""
        return self._changed(z).applied(z[0])

    def log_prob(self, x: PyTree, y: PyTree, z: tuple) -> Score:
        """That of the changed decoder."""
        return self._changed(z).log_prob(x, y, z[0])

    def generate(self, x: PyTree, z: AdaptedLatent) -> PyTree:
        """That of the changed decoder."""
        return self._changed(z).generate(x, z.z)

    def residuals(self, x: PyTree, y: PyTree, z: tuple) -> Array:
        """Those of the changed decoder."""
        return self._changed(z).residuals(x, y, z[0])

    def explains(self, x: PyTree, y: PyTree, log_prob: Score) -> Flag:
        """What the decoder says."""
        return self.decoder.explains(x, y, log_prob)

    def offers(self, method: str) -> bool:
        """What the decoder says."""
        return self.decoder.offers(method)

    @property
    def has_gradient(self) -> bool:
        """What the decoder says."""
        return self.decoder.has_gradient

    @property
    def has_costly_pairs(self) -> bool:
        """What the decoder says."""
        return self.decoder.has_costly_pairs

    def _changed(self, z: tuple) -> Decoder:
        _, changes = z

        def changed(path: tuple, weight: Any) -> Any:
            if (change := changes.get(_name(path))) is None:
                return weight
            return weight + (self.scale * _in_full(change)).astype(weight.dtype)

        return jax.tree.map_with_path(changed, self.decoder)

    def _chosen(self) -> dict[str, Array]:
        weights = _weights(self.decoder)
        patterns = self.names.split("|")
        return {name: weights[name] for each in patterns for name in fnmatch.filter(weights, each)}

    def _no_change(self, weight: Array) -> PyTree:
        if self.rank is not None and weight.ndim >= 2:
            *stack, rows, columns = weight.shape
            if self.rank * (rows + columns) < rows * columns:
                return jnp.zeros((*stack, rows, self.rank)), jnp.zeros((*stack, self.rank, columns))
        return jnp.zeros_like(weight)


def _in_full(change: PyTree) -> Array:
    if not isinstance(change, tuple):
        return change
    left, right = change
    # With both factors at 0, neither would have a gradient.
    left += jax.random.normal(jax.random.key(0), left.shape, left.dtype)
    return left @ right / left.shape[-1] ** 0.5


def _weights(decoder: Decoder) -> dict[str, Array]:
    weights = eqx.filter(decoder, trainable(decoder))
    return {_name(path): weight for path, weight in jax.tree.leaves_with_path(weights)}


def _name(path: tuple) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


class _WithChange(Distribution):
    z: Distribution
    change: Distribution

    def sample(self, key: PRNGKeyArray) -> AdaptedLatent:
        z_key, change_key = jax.random.split(key)
        return AdaptedLatent(self.z.sample(z_key), self.change.sample(change_key))

    def moments(self) -> Moments:
        return Moments(*map(AdaptedLatent, self.z.moments(), self.change.moments()))

    @property
    def prior(self) -> Distribution:
        return _WithChange(self.z.prior, self.change)

    def pool(self, draws: AdaptedLatent, mask: Mask) -> AdaptedLatent:
        return AdaptedLatent(self.z.pool(draws.z, mask), self.change.pool(draws.change, mask))
