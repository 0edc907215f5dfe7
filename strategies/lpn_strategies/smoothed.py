"""Ascent on the score averaged over noise, which prefers a wide optimum to a narrow one."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import PyTree

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, Score

LATENT_ADAM = optax.scale_by_adam(b1=0.6, b2=0.9)


class _Memory(NamedTuple):
    z: Latent
    moments: optax.OptState


class Smoothed(lpn.Stepwise[_Memory]):
    """Annealed Adam that takes each gradient at a noisy copy of the latent. The last step answers.

    Use it where a large latent fits the demonstrations in many ways, and most of those miss the
    query. It goes on after they fit, until they also fit under noise. See Hinton and van Camp
    (1993), "Keeping Neural Networks Simple by Minimizing the Description Length of the Weights".
    The last evaluation only scores the answer, so a budget of 1 leaves the latent where it is.

    Attributes:
        learning_rate: the first step in each dimension, from which it falls to 0.
        noise: the standard deviation of what is added to each copy. The last step has none.
        to_prior: the strength of the pull towards the prior's mean.
    """

    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.13, length=True)
    noise: lpn.Hyperparameter = lpn.hyperparameter(0.25, zero_allowed=True, length=True)
    to_prior: lpn.Hyperparameter = lpn.hyperparameter(0.2, zero_allowed=True)

    def needs_history(self, first: bool) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        return state, _Memory(state.z, LATENT_ADAM.init(state.z))

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Index
    ) -> tuple[State, _Memory]:
        copy = noisy_copy(memory.z, self.noise, budget, index)
        state, _, grad = objective.score_and_grad(state, copy)
        annealing = 1 - index / budget.evaluations
        away = memory.z - objective.prior.moments().mean
        move, moments = direction(grad, memory.moments, away, self.to_prior * annealing)
        z = objective.clipped(memory.z + self.learning_rate * annealing * move)
        return state, _Memory(z, moments)

    def finish(self, objective: Objective, state: State, memory: _Memory, budget: Budget) -> State:
        scores, last = objective.history_scores(state), state.evaluations
        return objective.select(state, jnp.where(jnp.isfinite(scores[last]), last, scores.argmax()))


def noisy_copy(z: PyTree, noise: lpn.Hyperparameter, budget: Budget, index: Index) -> PyTree:
    """What the step of this `index` scores in place of `z`. For the last step it is `z` itself."""
    draw = optax.tree.random_like(jax.random.fold_in(budget.key, index), z)
    return optax.tree.add_scale(z, noise * (index + 1 < budget.evaluations), draw)


def direction(
    grad: PyTree, moments: optax.OptState, away: PyTree, pull: Score
) -> tuple[PyTree, optax.OptState]:
    """Adam's for the unit gradient, less `pull` times how far `away` the latent is from the prior.

    A gradient shrinks by orders of magnitude as the pairs come to fit, and would stall plain Adam.
    """
    unit = optax.tree.scale(1 / (optax.tree.norm(grad) + 1e-20), grad)
    uphill, moments = LATENT_ADAM.update(unit, moments)
    return optax.tree.add_scale(uphill, -pull, away), moments
