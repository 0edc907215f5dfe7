"""Gradient ascent (the paper's equation 5), with the optimizer that its code uses."""

import abc
from typing import NamedTuple

import jax.numpy as jnp
import optax

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, Score


class Climber(NamedTuple):
    z: Latent
    score: Score
    grad: Latent
    moments: optax.OptState


class AbstractAscent(lpn.Stepwise[Climber]):
    """Follows the gradient with an optax transformation."""

    @abc.abstractmethod
    def _transformation(self, steps: int) -> optax.GradientTransformationExtraArgs: ...

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Climber]:
        state, grad = objective.grad_at_best(state)
        moments = self._transformation(budget.evaluations).init(state.z)
        return state, Climber(state.z, objective.best_score(state), grad, moments)

    def step(
        self, objective: Objective, state: State, memory: Climber, budget: Budget, index: Index
    ) -> tuple[State, Climber]:
        update = self._transformation(budget.evaluations).update
        move, moments = update(-memory.grad, memory.moments, memory.z, value=-memory.score)
        z = memory.z + jnp.asarray(move)
        state, score, grad = objective.score_and_grad(state, z)
        return state, Climber(z, score, grad, moments)


class Gradient(AbstractAscent):
    """The paper's gradient ascent: clip the gradient, then take a step of Adam.

    Use it to follow the paper, and to train through the search. See Macfarlane and Bonnet,
    "Searching Latent Program Spaces", and Kingma and Ba (2015), "Adam: A Method for Stochastic
    Optimization".

    Attributes:
        learning_rate: Adam's.
        clip: the largest norm of a gradient.
    """

    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.1)
    clip: lpn.Hyperparameter = lpn.hyperparameter(1.0)

    @property
    def differentiable(self) -> bool:
        return True

    @property
    def anytime(self) -> bool:
        return True

    def _transformation(self, steps: int) -> optax.GradientTransformationExtraArgs:
        adam = optax.adam(self.learning_rate, b1=0.9, b2=0.9, eps_root=1e-8)
        return optax.chain(optax.clip_by_global_norm(self.clip), adam)
