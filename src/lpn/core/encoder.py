"""The half of a model that reads examples."""

import abc

import equinox as eqx
import jax
from jaxtyping import PyTree

from lpn.search import Distribution, Spec
from lpn.search.distributions import repeated


class Encoder(eqx.Module):
    """Guesses the latent program behind one pair."""

    @abc.abstractmethod
    def __call__(self, x: PyTree, y: PyTree) -> Distribution:
        """q(z | x, y), as an `lpn.Posterior` or any other `lpn.Distribution`.

        Args:
            x: one input, as the domain's `to_arrays` gives it.
            y: its output, as `target_arrays` gives it.
        """


def encoded(encoder: Encoder, pairs: Spec) -> Spec:
    posterior = jax.vmap(encoder)(pairs.inputs, pairs.outputs)
    return Spec(pairs.inputs, pairs.outputs, pairs.mask, posterior)


def latent_shapes(encoder: Encoder, x: PyTree, y: PyTree, pairs: int = 1) -> PyTree:
    """Of the latent of so many `pairs` like `x` and `y`. It runs nothing."""

    def pooled(x: PyTree, y: PyTree) -> PyTree:
        spec = encoded(encoder, Spec(*repeated((x, y), pairs)))
        return spec.pool(spec.draws(jax.random.key(0)))

    return jax.eval_shape(pooled, x, y)
