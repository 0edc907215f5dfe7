"""CMA-ES with injected gradient steps."""

from typing import Any

import equinox as eqx
import jax.numpy as jnp

import lpn
from lpn_strategies.evolution import AbstractEvolution, Population, evolve


class GradientCMAES(AbstractEvolution):
    """CMA-ES in which one member of each generation is a gradient step from the best so far."""

    population: int = eqx.field(static=True, default=8)
    step_size: lpn.Hyperparameter = lpn.hyperparameter(0.5)

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        def inject(state: lpn.State, cma: Any, latents: Population) -> tuple[lpn.State, Population]:
            def length(step: Any) -> Any:
                """In the distribution's own metric, where a typical sample has length 1."""
                return jnp.sqrt(jnp.mean((cma.B.T @ step / cma.D) ** 2)) + 1e-20

            state, grad = objective.grad_at_best(state)
            uphill = cma.C @ grad
            offset = state.z + cma.std * uphill / length(uphill) - cma.mean
            # A member further out than a sample could be would wreck the step-size control.
            offset *= jnp.minimum(1, 1.2 * cma.std / length(offset))
            return state, latents.at[0].set(cma.mean + offset)

        return evolve("CMA_ES", self, objective, state, budget, inject)
