"""A new strategy. Use it as `--strategy examples/write_a_strategy.py:SignAscent`."""

import jax
import jax.numpy as jnp

import lpn


class SignAscent(lpn.Strategy):
    """Steps along the gradient's sign, less far each time."""

    step_size: lpn.Hyperparameter = lpn.hyperparameter(0.3)

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        def step(carry: tuple, size: jax.Array) -> tuple[tuple, None]:
            state, z, grad = carry
            z = z + size * jnp.sign(grad)
            state, _, grad = objective.score_and_grad(state, z)
            return (state, z, grad), None

        state, grad = objective.grad_at_best(state)
        sizes = self.step_size * jnp.linspace(1, 0, budget.evaluations, endpoint=False)
        return jax.lax.scan(step, (state, state.z, grad), sizes)[0][0]


if __name__ == "__main__":
    lpn.testing.check_strategy(SignAscent())
    tasks = lpn.pattern_tasks(8)
    answers = lpn.solve(lpn.load("pattern"), tasks, SignAscent(), budget=50, init="prior")
    print("accuracy:", lpn.score_answers(tasks, answers).top1)
