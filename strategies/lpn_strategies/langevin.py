"""Langevin dynamics: gradient steps with noise, which can leave a local optimum."""

import jax
import jax.numpy as jnp

import lpn


class Langevin(lpn.Strategy):
    """Unadjusted Langevin steps with a clipped gradient, cooled from `temperature` to 0."""

    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(1.0)
    temperature: lpn.Hyperparameter = lpn.hyperparameter(0.01, zero_allowed=True)
    clip: lpn.Hyperparameter = lpn.hyperparameter(1.0)

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        def step(carry: tuple, given: tuple) -> tuple[tuple, None]:
            (state, z, grad), (key, temperature) = carry, given
            z += self.learning_rate * grad / jnp.maximum(1, jnp.linalg.norm(grad) / self.clip)
            z += jnp.sqrt(2 * self.learning_rate * temperature) * jax.random.normal(key, z.shape)
            state, _, grad = objective.score_and_grad(state, z)
            return (state, z, grad), None

        state, grad = objective.grad_at_best(state)
        steps = budget.evaluations
        temperatures = self.temperature * (1 - jnp.arange(1, steps + 1) / steps)
        given = jax.random.split(budget.key, steps), temperatures
        return jax.lax.scan(step, (state, state.z, grad), given)[0][0]
