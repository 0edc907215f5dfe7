"""The default strategy. docs/strategies.md says how its recipe was chosen."""

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

import lpn
from lpn_strategies.selection import earliest_that_explains


class Auto(lpn.Strategy):
    """Short rounds of annealed Adam, held back from overfitting. Start here.

    Each step is also pulled towards the prior. A round ends with tiny steps, and the next begins
    at `keep` times the best latent so far, plus noise. A larger budget only adds to the same path,
    and the answer is its first latent that explains every demonstration within `tolerance`.
    """

    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.7)
    to_prior: lpn.Hyperparameter = lpn.hyperparameter(0.2, zero_allowed=True)
    keep: lpn.Hyperparameter = lpn.hyperparameter(0.5, zero_allowed=True)
    noise: lpn.Hyperparameter = lpn.hyperparameter(0.3, zero_allowed=True)
    tolerance: lpn.Hyperparameter = lpn.hyperparameter(0.02, zero_allowed=True)
    round_length: int = eqx.field(static=True, default=32)

    def __check_init__(self) -> None:
        lpn.require(self.round_length >= 1, "round_length must be 1 or more")

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        adam = optax.scale_by_adam(b1=0.6, b2=0.9)

        def step(carry: tuple, index: jax.Array) -> tuple[tuple, None]:
            state, z, grad, moments = carry
            place = index % self.round_length
            heat = 1 - place / self.round_length
            uphill, moments = adam.update(grad / (jnp.linalg.norm(grad) + 1e-20), moments)
            z += self.learning_rate * heat * (jnp.asarray(uphill) - self.to_prior * heat * z)
            noise = jax.random.normal(jax.random.fold_in(budget.key, index), z.shape)
            z = jnp.where((place == 0) & (index > 0), self.keep * state.z + self.noise * noise, z)
            state, _, grad = objective.score_and_grad(state, z)
            return (state, z, grad, moments), None

        state, grad = objective.grad_at_best(state)
        carry = state, state.z, grad, adam.init(state.z)
        state = jax.lax.scan(step, carry, jnp.arange(budget.evaluations))[0][0]
        return earliest_that_explains(objective, state, self.tolerance)
