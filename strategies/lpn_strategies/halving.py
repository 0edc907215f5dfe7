"""Multi-start gradient ascent with successive halving."""

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

import lpn


class Halving(lpn.Strategy):
    """Climbs from several starts, and drops the worse half after each equal share of the budget.

    The first start is the best latent so far; the others lie around it, `spread` away.
    """

    starts: int = eqx.field(static=True, default=4)
    spread: lpn.Hyperparameter = lpn.hyperparameter(1.0)
    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.2)

    def __check_init__(self) -> None:
        lpn.require(self.starts >= 1, f"starts must be 1 or more, not {self.starts}")

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        adam = optax.adam(self.learning_rate, b2=0.9)

        def step(carry: tuple, _: None) -> tuple[tuple, None]:
            state, (latents, moments, best) = carry
            state, scores, grads = objective.score_and_grad(state, latents)
            moves, moments = jax.vmap(adam.update)(-grads, moments)
            return (state, (latents + moves, moments, jnp.maximum(best, scores))), None

        # Fewer starts where the budget could not give each a few steps.
        count = max(1, min(self.starts, budget.evaluations // 8))
        noise = jax.random.normal(budget.key, (count, state.z.size)).at[0].set(0)
        latents = state.z + self.spread * noise
        climbers = latents, jax.vmap(adam.init)(latents), jnp.full(count, -jnp.inf, jnp.float32)
        left = budget.evaluations
        for rounds_left in range(count.bit_length(), 0, -1):
            steps = left // rounds_left // count
            state, climbers = jax.lax.scan(step, (state, climbers), length=steps)[0]
            left, count = left - steps * count, count // 2
            kept = jnp.argsort(-climbers[2])[:count]
            climbers = jax.tree.map(lambda each, kept=kept: each[kept], climbers)
        return state
