"""The distribution of a discrete program, whose latent is a row of logits for each choice."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from lpn._support.errors import InputError
from lpn.search.distributions import Distribution, Mask, Moments, for_all_pairs, masked_mean

Logits = Float[Array, "... _codes"]

_NEVER = -1e4


class Categorical(Distribution):
    """Independent choices of one code each, as a posterior or a prior.

    A draw is logits too. Its argmax over the codes is a sample of the choices, and its softmax is
    their Gumbel-softmax relaxation, through which a gradient passes.

    Attributes:
        logits: with the codes along the last axis, as in `(slots, codes)`.
        temperature: of the relaxation, by which a draw is divided. It changes no probability.
    """

    logits: Logits
    temperature: Float[Array, "..."]

    def __init__(self, logits: ArrayLike, temperature: ArrayLike = 1.0) -> None:
        self.logits, self.temperature = jnp.asarray(logits, float), jnp.asarray(temperature, float)

    @for_all_pairs
    def sample(self, key: PRNGKeyArray) -> Logits:
        """The log-probabilities plus Gumbel noise from `key`, over the temperature."""
        return self._centre + jax.random.gumbel(key, self.logits.shape) / self._temperatures

    def moments(self) -> Moments:
        """They are exact, unless a subclass draws in a way of its own."""
        if type(self).sample is not Categorical.sample:
            return super().moments()
        mean = self._centre + np.euler_gamma / self._temperatures
        return Moments(mean, jnp.broadcast_to(math.pi**2 / 6 / self._temperatures**2, mean.shape))

    @property
    def prior(self) -> Distribution:
        """Every code is equally likely. A subclass may return another Categorical."""
        return Categorical(jnp.zeros_like(self.logits), self.temperature)

    def kl_to_prior(self) -> Float[Array, ""]:
        """Of one pair's choices from the prior's, summed over the choices."""
        if not isinstance(prior := self.prior, Categorical):
            raise InputError(f"{type(self).__name__} needs a kl_to_prior method for its prior")
        ours, theirs = self._log_probabilities, prior._log_probabilities
        return (jnp.exp(ours) * (ours - theirs)).sum()

    def pool(self, draws: Logits, mask: Mask) -> Logits:
        """One draw from the mean of the log-probabilities of the pairs that `mask` marks.

        It takes the noise of one of the `draws`: the mean of several is too narrow for a Gumbel's.
        """
        noise = draws - self._centre
        return masked_mean(self._centre, mask) + noise[mask.argmax()]

    @property
    def _log_probabilities(self) -> Logits:
        """Finite, as a latent must be, even where a code is ruled out."""
        return jnp.maximum(jax.nn.log_softmax(self.logits), _NEVER)

    @property
    def _centre(self) -> Logits:
        return self._log_probabilities / self._temperatures

    @property
    def _temperatures(self) -> Float[Array, "..."]:
        """In a Spec there is one for each pair, which must line up with the logits' first axis."""
        return jnp.expand_dims(self.temperature, range(self.temperature.ndim, self.logits.ndim))
