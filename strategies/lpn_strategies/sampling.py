"""Search without gradients: draw latents, and keep the best (the paper's section 4.2)."""

import jax
import jax.numpy as jnp

import lpn


class PriorSampling(lpn.Strategy):
    """Independent draws from the prior."""

    scale: lpn.Hyperparameter = lpn.hyperparameter(1.0)

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        noise = jax.random.normal(budget.key, (budget.evaluations, state.z.size))
        return objective.score(state, self.scale * noise)[0]


class EncoderSampling(lpn.Strategy):
    """Independent draws from the encoder's posterior, each averaged over the pairs.

    A `noise` above 0 draws around the start instead, as the paper's code does with 0.5.
    """

    noise: lpn.Hyperparameter = lpn.hyperparameter(0.0, zero_allowed=True)

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        spec = objective.spec
        posterior = spec.require_posterior("encoder-sampling")
        # The average of one draw for each pair is itself Gaussian.
        mean = spec.average(posterior.mean)
        spread = jnp.sqrt(spec.average(jnp.exp(posterior.log_variance)) / spec.mask.sum())
        noise = jax.random.normal(budget.key, (budget.evaluations, state.z.size))
        fixed = jnp.asarray(self.noise)
        latents = jnp.where(fixed > 0, state.z + fixed * noise, mean + spread * noise)
        return objective.score(state, latents)[0]
