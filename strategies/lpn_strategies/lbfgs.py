"""L-BFGS, with a line search that fits a fixed count of evaluations."""

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

import lpn


class LBFGS(lpn.Strategy):
    """Quasi-Newton ascent. A step that fails is tried again at a quarter of its length.

    No step is longer than `max_step`, as a root mean square over the latent's dimensions.
    """

    memory: int = eqx.field(static=True, default=10)
    max_step: lpn.Hyperparameter = lpn.hyperparameter(0.5)

    def __check_init__(self) -> None:
        lpn.require(self.memory >= 1, f"memory must be 1 or more, not {self.memory}")

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        curvature = optax.scale_by_lbfgs(self.memory)

        def aim(z: jax.Array, grad: jax.Array, memory: optax.OptState) -> tuple:
            downhill, memory = curvature.update(-grad, memory, z)
            move = -jnp.asarray(downhill)
            # Where the score is not concave the estimate can point downhill.
            move = jnp.where(move @ grad > 0, move, grad)
            return move * jnp.minimum(
                1, self.max_step / jnp.sqrt(jnp.mean(move**2) + 1e-30)
            ), memory

        def step(carry: tuple, _: None) -> tuple[tuple, None]:
            state, (move, memory) = carry
            z, before = state.z + move, objective.best_score(state)
            state, score, grad = objective.score_and_grad(state, z)
            accepted, retried = aim(z, grad, memory), (move / 4, memory)
            return (state, optax.tree.where(score > before, accepted, retried)), None

        state, grad = objective.grad_at_best(state)
        carry = state, aim(state.z, grad, curvature.init(state.z))
        return jax.lax.scan(step, carry, length=budget.evaluations)[0][0]
