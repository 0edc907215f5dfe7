"""The paper's local search (appendix B.11)."""

import jax
from jaxtyping import PRNGKeyArray

import lpn


class Mutation(lpn.Strategy):
    """Adds Gaussian noise to the best latent so far, and keeps what scores better."""

    scale: lpn.Hyperparameter = lpn.hyperparameter(0.2)

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        def step(state: lpn.State, key: PRNGKeyArray) -> tuple[lpn.State, None]:
            mutant = state.z + self.scale * jax.random.normal(key, state.z.shape)
            return objective.score(state, mutant)[0], None

        return jax.lax.scan(step, state, jax.random.split(budget.key, budget.evaluations))[0]
