"""The half of a model that reads examples."""

import abc

import equinox as eqx
from jaxtyping import PyTree

from lpn.search import Posterior


class Encoder(eqx.Module):
    """Guesses the latent program behind one pair."""

    @abc.abstractmethod
    def __call__(self, x: PyTree, y: PyTree) -> Posterior:
        """q(z | x, y), with a mean and log-variance of shape `(latent,)`.

        Args:
            x: one input, as the domain's `to_arrays` gives it.
            y: its output, as `target_arrays` gives it.
        """
