"""Langevin dynamics: gradient steps with noise, which can leave a local optimum."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent


class _Memory(NamedTuple):
    z: Latent
    grad: Latent
    temperatures: Float[Array, " steps"]


class Langevin(lpn.Stepwise[_Memory]):
    """Unadjusted Langevin steps with a clipped gradient, cooled from `temperature` to 0.

    Use it where plain ascent stops in shallow local optima. See Roberts and Tweedie (1996),
    "Exponential convergence of Langevin distributions and their discrete approximations".

    Attributes:
        learning_rate: what the gradient is multiplied by.
        temperature: the first; the noise's variance is twice this times the learning rate.
        clip: the largest norm of a gradient.
    """

    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(1.0)
    temperature: lpn.Hyperparameter = lpn.hyperparameter(0.01, zero_allowed=True)
    clip: lpn.Hyperparameter = lpn.hyperparameter(1.0)

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        state, grad = objective.grad_at_best(state)
        steps = budget.evaluations
        temperatures = self.temperature * (1 - jnp.arange(1, steps + 1, dtype=grad.dtype) / steps)
        return state, _Memory(state.z, grad, temperatures)

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Index
    ) -> tuple[State, _Memory]:
        z, grad, temperature = memory.z, memory.grad, jnp.maximum(memory.temperatures[index], 0)
        noise = jax.random.normal(jax.random.fold_in(budget.key, index), z.shape, z.dtype)
        z += self.learning_rate * grad / jnp.maximum(1, jnp.linalg.norm(grad) / self.clip)
        z += jnp.sqrt(2 * self.learning_rate * temperature) * noise
        state, _, grad = objective.score_and_grad(state, z)
        return state, memory._replace(z=z, grad=grad)
