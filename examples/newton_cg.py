"""A second-order strategy. Use it as `--strategy examples/newton_cg.py:NewtonCG`."""

import equinox as eqx
import jax
import jax.numpy as jnp

import lpn


class NewtonCG(lpn.Stepwise[jax.Array]):
    """Newton steps by conjugate gradients, shortened to a radius that adapts.

    Attributes:
        products: Hessian products in a step.
        radius: the longest first step.
    """

    diagnostic_names = ("radius",)

    products: int = eqx.field(static=True, default=5)
    radius: lpn.Hyperparameter = lpn.hyperparameter(2.0)

    def start(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> tuple:
        return state, jnp.asarray(self.radius, state.z.dtype)

    def step(
        self,
        objective: lpn.Objective,
        state: lpn.State,
        memory: jax.Array,
        budget: lpn.Budget,
        index: jax.Array,
    ) -> tuple:
        radius, before = memory, objective.best_score(state)
        state, grad, hessian = objective.hessian(state)

        def iterate(carry: tuple, _: None) -> tuple[tuple, None]:
            state, move, left, direction = carry
            state, curved = hessian.times(state, direction)
            curvature = -direction @ curved
            # Where the score is not concave, go as far as the radius allows and stop iterating.
            far = radius / (jnp.linalg.norm(direction) + 1e-20)
            length = jnp.where(curvature > 0, left @ left / curvature, far)
            rest = jnp.where(curvature > 0, left + length * curved, 0)
            turned = rest + rest @ rest / (left @ left + 1e-30) * direction
            return (state, move + length * direction, rest, turned), None

        carry = state, jnp.zeros_like(grad), grad, grad
        state, move, _, _ = jax.lax.scan(iterate, carry, length=self.products)[0]
        length = jnp.minimum(jnp.linalg.norm(move), radius)
        move *= length / (jnp.linalg.norm(move) + 1e-20)
        state, score = objective.score(state, state.z + move)
        state = objective.note(state, radius=radius)
        return state, jnp.where(score > before, jnp.maximum(radius, 2 * length), length / 4)


class Rosenbrock(lpn.Decoder):
    def log_prob(self, x: jax.Array, y: jax.Array, z: jax.Array) -> jax.Array:
        return -((y - z[0]) ** 2) - x * (z[1] - z[0] ** 2) ** 2


if __name__ == "__main__":
    spec, budget = lpn.Spec(jnp.array([100.0]), jnp.ones(1)), lpn.Budget(50, jax.random.key(0))
    result = NewtonCG(products=2).search(Rosenbrock(), jnp.array([-1.2, 1.0]), spec, budget)
    print(f"{result.evaluations} evaluations and {result.hessian_products} Hessian products")
    print(f"distance from the optimum: {jnp.linalg.norm(result.z - 1):.6f}")
