"""A model of curves: one perceptron reads a point, and another draws the curve."""

from typing import ClassVar

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray
from numpy.random import Generator

from lpn import Architecture, Decoder, Encoder, Latent, Posterior, Score
from lpn.extend import Count, Positive
from lpn.networks.perceptron import Perceptron
from lpn.networks.randomness import numpy_rng

Number = Float[Array, ""]


class CurveConfig(Architecture, frozen=True, tag="curve-perceptrons"):
    """Two perceptrons of three hidden layers.

    Attributes:
        latent_size: of the program.
        width: of a hidden layer.
        noise: the standard deviation of an output around the decoder's curve.
    """

    domain: ClassVar[str | None] = "real-curves"

    latent_size: Count = 8
    width: Count = 48
    noise: Positive = 0.1

    def build(self, key: PRNGKeyArray) -> tuple[Encoder, Decoder]:
        rng = numpy_rng(key)
        return CurveEncoder(self, rng), CurveDecoder(self, rng)


class CurveEncoder(Encoder):
    network: Perceptron
    log_variance: Float[Array, " latent"]

    def __init__(self, config: CurveConfig, rng: Generator) -> None:
        self.network = Perceptron(rng, 2, *[config.width] * 3, config.latent_size)
        self.log_variance = jnp.full(config.latent_size, -4.0, jnp.float32)

    def __call__(self, x: Number, y: Number) -> Posterior:
        return Posterior(self.network(jnp.stack([x, y])), self.log_variance)


class CurveDecoder(Decoder):
    network: Perceptron
    noise: float = eqx.field(static=True)

    def __init__(self, config: CurveConfig, rng: Generator) -> None:
        self.network = Perceptron(rng, 1 + config.latent_size, *[config.width] * 3, 1)
        self.noise = config.noise

    def generate(self, x: Number, z: Latent) -> Number:
        return self.network(jnp.append(z, x))[0]

    def residuals(self, x: Number, y: Number, z: Latent) -> Number:
        return (self.generate(x, z) - y) / self.noise

    def log_prob(self, x: Number, y: Number, z: Latent) -> Score:
        return -(self.residuals(x, y, z) ** 2) / 2
