"""CMA-ES with injected gradient steps."""

import equinox as eqx
import jax
import jax.numpy as jnp

import lpn
from lpn_strategies.annotations import Latent, Population, Score
from lpn_strategies.evolution import AbstractEvolution, Distribution


class GradientCMAES(AbstractEvolution):
    """CMA-ES in which one member of each generation is a gradient step from the best so far.

    Use it where the gradient helps but does not lead all the way. It notes its `step_size`. See
    Hansen (2011), "Injecting External Solutions Into CMA-ES".

    Attributes:
        population: latents in a generation.
        step_size: the first generation's standard deviation around the start, or one for each
            dimension.
    """

    population: int = eqx.field(static=True, default=8)
    step_size: lpn.Hyperparameter = lpn.hyperparameter(0.5, length=True)

    @property
    def _name(self) -> str:
        return "CMA_ES"

    def _inject(
        self,
        objective: lpn.Objective,
        state: lpn.State,
        distribution: Distribution,
        points: Population,
        units: Latent,
    ) -> tuple[lpn.State, Population]:
        cma = distribution

        def length(step: Latent) -> Score:
            """In the distribution's own metric, where a typical sample has length 1."""
            return jnp.sqrt(jnp.mean((cma.B.T @ step / cma.D) ** 2)) + 1e-20

        state, grad = objective.grad_at_best(state)
        with jax.default_matmul_precision("highest"):
            uphill = cma.C @ (grad * units)
            offset = state.z / units + cma.std * uphill / length(uphill) - cma.mean
            # A member further out than a sample could be would wreck the step-size control.
            offset *= jnp.minimum(1, 1.2 * cma.std / length(offset))
        return state, points.at[0].set(cma.mean + offset)
