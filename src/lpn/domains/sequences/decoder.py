"""What the decoders of digit rows share."""

import abc

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Integer

from lpn import Decoder, Latent, Score
from lpn.domains.sequences.domain import SYMBOLS
from lpn.networks.layers import one_hot

Row = Integer[Array, " longest"]
Logits = Float[Array, "longest symbols"]


class RowDecoder(Decoder):
    """Gives every symbol of the output at once."""

    longest: eqx.AbstractVar[int]

    @abc.abstractmethod
    def logits(self, x: Row, z: Latent) -> Logits: ...

    def log_prob(self, x: Row, y: Row, z: Latent) -> Score:
        return self.log_prob_and_metrics(x, y, z)[0]

    def log_prob_and_metrics(self, x: Row, y: Row, z: Latent) -> tuple[Score, dict[str, Score]]:
        logits = self.logits(x, z)
        exact = (logits.argmax(-1) == y).all().astype(jnp.float32)
        return (jax.nn.log_softmax(logits) * one_hot(y, SYMBOLS)).sum(), {"exact": exact}

    def generate(self, x: Row, z: Latent) -> Row:
        return self.logits(x, z).argmax(-1)

    def explains(self, x: Row, y: Row, log_prob: Score) -> Bool[Array, ""]:
        """Within 0.02 of 0, which is certainty."""
        return log_prob >= -0.02
