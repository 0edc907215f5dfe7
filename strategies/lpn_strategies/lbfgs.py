"""L-BFGS, with a line search that fits a fixed count of evaluations."""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent


class _Memory(NamedTuple):
    move: Latent
    curvature: optax.OptState


class LBFGS(lpn.Stepwise[_Memory]):
    """Quasi-Newton ascent. A step that fails is tried again at a quarter of its length.

    Use it to converge closely on a smooth score. See Liu and Nocedal (1989), "On the limited
    memory BFGS method for large scale optimization".

    Attributes:
        memory: how many past steps estimate the curvature.
        max_step: the longest step, as a root mean square over the latent's dimensions.
    """

    memory: int = eqx.field(static=True, default=10)
    max_step: lpn.Hyperparameter = lpn.hyperparameter(0.5)

    def __check_init__(self) -> None:
        lpn.require(self.memory >= 1, f"memory must be 1 or more, not {self.memory}")

    @property
    def anytime(self) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        state, grad = objective.grad_at_best(state)
        curvature = optax.scale_by_lbfgs(self.memory).init(state.z)
        return state, self._next_move(state.z, grad, curvature)

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Index
    ) -> tuple[State, _Memory]:
        z, before = state.z + memory.move, objective.best_score(state)
        state, score, grad = objective.score_and_grad(state, z)
        # If accepted, `state.z` is z, or the point within the bounds that was scored for it.
        accepted = self._next_move(state.z, grad, memory.curvature)
        retried = memory._replace(move=memory.move / 4)
        return state, optax.tree.where(score > before, accepted, retried)

    @jax.default_matmul_precision("highest")
    def _next_move(self, z: Latent, grad: Latent, curvature: optax.OptState) -> _Memory:
        downhill, curvature = optax.scale_by_lbfgs(self.memory).update(-grad, curvature, z)
        move = -jnp.asarray(downhill, z.dtype)
        # Where the score is not concave the estimate can point downhill.
        move = jnp.where(move @ grad > 0, move, grad)
        length = jnp.sqrt(jnp.mean(move**2) + 1e-30)
        return _Memory(move * jnp.minimum(1, self.max_step / length), curvature)
