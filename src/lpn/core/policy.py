"""The networks of a task that has a reward, and no output to reproduce."""

import abc
from typing import Any, cast

import equinox as eqx
import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree
from jaxtyping import PRNGKeyArray, PyTree

from lpn._support.errors import InputError
from lpn.core.encoder import Encoder
from lpn.core.untrained import trainable
from lpn.search import Decoder, Layout, Posterior, Score

_WEIGHT_NOISE = 0.1


class Policy(Decoder):
    """A decoder whose latent is scored by a reward. Write `reward`, and `sample` or `generate`.

    `x` is one instance of the problem, and an output is any pytree of arrays. Set
    `has_gradient` to True if the reward of `generate` is differentiable in the latent.
    """

    has_gradient = cast(Any, False)

    @abc.abstractmethod
    def reward(self, x: PyTree, output: PyTree) -> Score:
        """How good an `output` is for the instance `x`. Higher is better."""

    def sample(self, x: PyTree, z: PyTree, key: PRNGKeyArray) -> tuple[PyTree, Score]:
        """An output for `x` under the latent `z`, drawn with `key`, and its log-probability.

        Training uses it. By default it is what `generate` gives with noise on the weights, as
        in Salimans et al. (2017), "Evolution Strategies as a Scalable Alternative to Reinforcement
        Learning". That suits a few weights, and a sampler of your own learns far faster with many.
        """
        if type(self).generate is Policy.generate:
            raise InputError(f"{type(self).__name__} needs a method sample or generate")
        weights, rest = eqx.partition(self, trainable(self))
        flat, unflatten = ravel_pytree(weights)
        noisy = jax.lax.stop_gradient(flat + _WEIGHT_NOISE * jax.random.normal(key, flat.shape))
        output = eqx.combine(unflatten(noisy), rest).generate(x, z)
        return output, jax.scipy.stats.norm.logpdf(noisy, flat, _WEIGHT_NOISE).sum()

    def generate(self, x: PyTree, z: PyTree) -> PyTree:
        """The output that the latent `z` stands for, on the instance `x`.

        By default it is a sample whose key is made from `z`. So each new latent is a new draw, and
        the answer is the very output that search scored.
        """
        return self.sample(x, z, key_of(z))[0]

    def log_prob(self, x: PyTree, y: PyTree, z: PyTree) -> Score:
        """The score of `z` is the reward of its output for `x`. There is no `y`."""
        return self.reward(x, self.generate(x, z))


class PriorEncoder(Encoder):
    """Guesses nothing: its posterior is always the standard normal prior.

    Attributes:
        size: of the latent.
    """

    size: int = eqx.field(static=True)

    def __call__(self, x: PyTree, y: PyTree) -> Posterior:
        """The prior, whatever `x` and `y` are."""
        return Posterior(jnp.zeros(self.size, jnp.float32), jnp.zeros(self.size, jnp.float32))


def key_of(z: PyTree) -> PRNGKeyArray:
    """A random key from a latent's bits, so that even nearby latents get unrelated draws."""
    z = jax.lax.stop_gradient(Layout.of(z).flatten(z))
    words = jax.lax.bitcast_convert_type(z.astype(jnp.float32), jnp.uint32)
    keys = jax.vmap(jax.random.fold_in)(jax.random.split(jax.random.key(0), len(z)), words)
    return jax.random.wrap_key_data(jnp.bitwise_xor.reduce(jax.random.key_data(keys), axis=0))
