"""Analytic problems: a rotated bowl with ripples, whose optimum is known."""

from typing import Annotated, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import msgspec
import numpy as np
from jaxtyping import Array, Float

from lpn._support.settings import Settings
from lpn.core.domain import Domain
from lpn.core.model import Model
from lpn.core.policy import PriorEncoder, key_of
from lpn.core.tasks import Pair, Task, generated_tasks
from lpn.networks.layers import linear
from lpn.search import Decoder, Latent, Score


class Landscape(Settings, frozen=True):
    """The options of `analytic(...)`.

    Attributes:
        dimension: of the latent.
        conditioning: the bowl's greatest curvature over its least.
        ruggedness: the ripples' height. Above about 0.12 times a curvature they make local optima.
        noise: the standard deviation by which the optimum is displaced at each evaluation.
    """

    dimension: Annotated[int, msgspec.Meta(ge=1, le=4096)] = 10
    conditioning: Annotated[float, msgspec.Meta(ge=1, le=1e12)] = 1.0
    ruggedness: Annotated[float, msgspec.Meta(ge=0, le=1e12)] = 0.0
    noise: Annotated[float, msgspec.Meta(ge=0, le=1e12)] = 0.0

    @property
    def name(self) -> str:
        options = msgspec.structs.asdict(self)
        if not self.noise:
            del options["noise"]
        return f"analytic({', '.join(f'{name}={value:g}' for name, value in options.items())})"

    def model(self) -> Model:
        return _LandscapeModel(PriorEncoder(self.dimension), RippledBowl(self))

    def tasks(self, name: str, count: int, seed: int) -> list[Task]:
        """A task's output is its optimum, from the prior."""

        def draw(rng: np.random.Generator) -> list[Pair]:
            return [Pair(np.float32(0), rng.standard_normal(self.dimension, np.float32))] * 2

        return generated_tasks(name, draw, count, seed)


class RippledBowl(Decoder):
    """The loss is `sum(curvature * u**2 / 2 + r * (1 - cos(2 pi u)))`, for `u = R(z - y)`."""

    rotation: Float[Array, "latent latent"]
    curvatures: Latent
    ruggedness: Score
    noise: float = eqx.field(static=True)

    def __init__(self, landscape: Landscape) -> None:
        size = landscape.dimension
        # The cosine transform of type IV is orthogonal, and mixes all dimensions.
        places = np.arange(size) + 0.5
        angles = np.pi / size * np.outer(places, places)
        self.rotation = jnp.asarray(np.sqrt(2 / size) * np.cos(angles), jnp.float32)
        self.curvatures = jnp.asarray(np.geomspace(1, landscape.conditioning, size), jnp.float32)
        self.ruggedness = jnp.asarray(landscape.ruggedness, jnp.float32)
        self.noise = float(landscape.noise)

    def residuals(self, x: object, y: Latent, z: Latent) -> Float[Array, "2 latent"]:
        if self.noise:  # As a minibatch would, this disturbs both the score and its gradient.
            y += self.noise * jax.random.normal(key_of(z), z.shape, z.dtype)
        u = linear(z - y, self.rotation)
        ripples = 2 * jnp.sqrt(self.ruggedness) * jnp.sin(jnp.pi * u)
        return jnp.stack([jnp.sqrt(self.curvatures) * u, ripples])

    def log_prob(self, x: object, y: Latent, z: Latent) -> Score:
        return -(self.residuals(x, y, z) ** 2).sum() / 2

    def generate(self, x: object, z: Latent) -> Latent:
        return z


class _Optima(Domain, frozen=True):
    tolerance: ClassVar[float] = 0.1


class _LandscapeModel(Model):
    @property
    def domain(self) -> Domain:
        return _Optima()
