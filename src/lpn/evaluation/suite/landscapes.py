"""Analytic problems: a rotated bowl with ripples, whose optimum is known."""

from typing import Annotated, ClassVar

import jax.numpy as jnp
import msgspec
import numpy as np
from jaxtyping import Array, Float

from lpn._support.settings import Settings
from lpn.core.domain import Domain
from lpn.core.encoder import Encoder
from lpn.core.model import Model
from lpn.core.tasks import Pair, generated_tasks
from lpn.evaluation.suite.problem import SuiteProblem
from lpn.networks.layers import linear
from lpn.search import Decoder, Latent, Posterior, Score


class Landscape(Settings, frozen=True):
    """The knobs of `analytic(...)`.

    Attributes:
        dimension: of the latent.
        conditioning: the bowl's greatest curvature over its least.
        ruggedness: the ripples' height. Above about 0.12 times a curvature they make local optima.
    """

    dimension: Annotated[int, msgspec.Meta(ge=1, le=4096)] = 10
    conditioning: Annotated[float, msgspec.Meta(ge=1, le=1e12)] = 1.0
    ruggedness: Annotated[float, msgspec.Meta(ge=0, le=1e12)] = 0.0

    def problem(self, tuning: tuple[int, int], test: tuple[int, int]) -> SuiteProblem:
        """Each split is a count and a seed. A task's output is its optimum, from the prior."""

        def draw(rng: np.random.Generator) -> list[Pair]:
            return [Pair(np.float32(0), rng.standard_normal(self.dimension, np.float32))] * 2

        knobs = ", ".join(f"{k}={v:g}" for k, v in msgspec.structs.asdict(self).items())
        return SuiteProblem(
            f"analytic({knobs})",
            _LandscapeModel(_PriorEncoder(), RippledBowl(self)),
            generated_tasks("tuning", draw, *tuning),
            generated_tasks("test", draw, *test),
            init="prior",
            budgets=(10, 30, 90, 270, 810),
            model_name="analytic",
            description="A rotated bowl with ripples, whose optimum is known.",
        )


class RippledBowl(Decoder):
    """The loss is `sum(curvature * u**2 / 2 + r * (1 - cos(2 pi u)))`, for `u = R(z - y)`."""

    rotation: Float[Array, "latent latent"]
    curvatures: Latent
    ruggedness: Score

    def __init__(self, knobs: Landscape) -> None:
        # The cosine transform of type IV is orthogonal, and mixes all dimensions.
        places = np.arange(knobs.dimension) + 0.5
        angles = np.pi / knobs.dimension * np.outer(places, places)
        self.rotation = jnp.asarray(np.sqrt(2 / knobs.dimension) * np.cos(angles), jnp.float32)
        self.curvatures = jnp.asarray(np.geomspace(1, knobs.conditioning, knobs.dimension), "f4")
        self.ruggedness = jnp.asarray(knobs.ruggedness, jnp.float32)

    def residuals(self, x: object, y: Latent, z: Latent) -> Float[Array, "2 latent"]:
        u = linear(z - y, self.rotation)
        ripples = 2 * jnp.sqrt(self.ruggedness) * jnp.sin(jnp.pi * u)
        return jnp.stack([jnp.sqrt(self.curvatures) * u, ripples])

    def log_prob(self, x: object, y: Latent, z: Latent) -> Score:
        return -(self.residuals(x, y, z) ** 2).sum() / 2

    def generate(self, x: object, z: Latent) -> Latent:
        return z


class _PriorEncoder(Encoder):
    def __call__(self, x: object, y: Latent) -> Posterior:
        return Posterior(jnp.zeros_like(y), jnp.zeros_like(y))


class _Optima(Domain, frozen=True):
    tolerance: ClassVar[float] = 0.1


class _LandscapeModel(Model):
    @property
    def domain(self) -> Domain:
        return _Optima()
