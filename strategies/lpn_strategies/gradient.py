"""Gradient ascent (the paper's equation 5), with the optimizer that its code uses."""

from typing import Any

import jax
import optax

import lpn


class Gradient(lpn.Strategy):
    """The paper's gradient ascent: clip the gradient, then take a step of Adam."""

    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.1)
    clip: lpn.Hyperparameter = lpn.hyperparameter(1.0)

    @property
    def differentiable(self) -> bool:
        return True

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        adam = optax.adam(self.learning_rate, b1=0.9, b2=0.9, eps_root=1e-8)
        optimizer = optax.chain(optax.clip_by_global_norm(self.clip), adam)
        return ascend(optimizer, objective, state, budget.evaluations)


def ascend(
    optimizer: optax.GradientTransformation, objective: lpn.Objective, state: lpn.State, steps: int
) -> lpn.State:
    def step(carry: tuple, _: None) -> tuple[tuple, None]:
        state, z, grad, moments = carry
        move: Any
        move, moments = optimizer.update(-grad, moments, z)
        state, _score, grad = objective.score_and_grad(state, z + move)
        return (state, z + move, grad, moments), None

    state, grad = objective.grad_at_best(state)
    return jax.lax.scan(step, (state, state.z, grad, optimizer.init(state.z)), length=steps)[0][0]
