"""Levenberg-Marquardt. Optimistix has one, but its solvers cannot pass on a count of products."""

from typing import ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, Score
from lpn_strategies.lapack import one_task_at_a_time

Residuals = Float[Array, " residuals"]
Damping = Float[Array, ""]


class _Iterate(NamedTuple):
    """Of conjugate gradients."""

    state: State
    move: Latent
    residual: Latent
    direction: Latent
    shift: Damping


class LevenbergMarquardt(lpn.Stepwise[Damping]):
    """Damped Gauss-Newton steps, for a decoder with residuals.

    Use it to fit curves and other least-squares problems in few evaluations. The damping, which it
    notes, falls after a step that gains and rises after one that does not. See Marquardt (1963),
    "An Algorithm for Least-Squares Estimation of Nonlinear Parameters".

    Attributes:
        damping: the first, as a multiple of the curvature. More gives shorter, safer steps.
        products: the most Jacobian products in a step. A latent with no more dimensions than this
            has its step solved exactly, at one product each; a larger one by conjugate gradients.
    """

    diagnostic_names: ClassVar[tuple[str, ...]] = ("damping",)

    damping: lpn.Hyperparameter = lpn.hyperparameter(0.1)
    products: int = eqx.field(static=True, default=21)

    def __check_init__(self) -> None:
        lpn.require(self.products >= 3, f"products must be 3 or more, not {self.products}")

    @property
    def anytime(self) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Damping]:
        return state, jnp.asarray(self.damping, state.z.dtype)

    def step(
        self, objective: Objective, state: State, memory: Damping, budget: Budget, index: Index
    ) -> tuple[State, Damping]:
        damping, before = memory, objective.best_score(state)
        state, residuals, jacobian = objective.residuals(state)
        solve = self._exactly if state.z.size <= self.products else self._by_conjugate_gradients
        state, move = solve(state, jacobian, residuals, damping)
        state, score = objective.score(state, state.z + move)
        state = objective.note(state, damping=damping)
        return state, jnp.clip(jnp.where(score > before, damping / 5, damping * 4), 1e-12, 1e12)

    def _exactly(
        self, state: State, jacobian: lpn.Derivative, residuals: Residuals, damping: Damping
    ) -> tuple[State, Latent]:
        identity = jnp.eye(state.z.size, dtype=state.z.dtype)
        state, columns = jacobian.times(state, identity)
        # Marquardt's scaling, so that the units of each dimension do not matter.
        lengths = jnp.linalg.norm(columns, axis=1)
        lengths = jnp.where(lengths > 0, lengths, 1)
        columns /= lengths[:, None]
        with jax.default_matmul_precision("highest"):
            # The floor keeps the matrix invertible where the demonstrations leave a freedom.
            damping = jnp.maximum(damping, 8 * jnp.finfo(columns.dtype).eps)
            solve = one_task_at_a_time(jnp.linalg.solve)
            move = solve(columns @ columns.T + damping * identity, -columns @ residuals)
        return state, move / lengths

    def _by_conjugate_gradients(
        self, state: State, jacobian: lpn.Derivative, residuals: Residuals, damping: Damping
    ) -> tuple[State, Latent]:
        def iterate(_: Index | int, last: _Iterate) -> _Iterate:
            direction, squared = last.direction, jnp.sum(last.residual**2)
            state, image = jacobian.times(last.state, direction)
            state, curved = jacobian.transposed_times(state, image)
            # The curvature along the gradient, the first direction, is the damping's unit.
            curvature = _ratio(jnp.sum(image**2), jnp.sum(direction**2))
            shift = jnp.where(last.shift > 0, last.shift, damping * curvature)
            curved += shift * direction
            length = _ratio(squared, jnp.sum(direction * curved))
            residual = last.residual - length * curved
            conjugate = residual + _ratio(jnp.sum(residual**2), squared) * direction
            return _Iterate(state, last.move + length * direction, residual, conjugate, shift)

        state, uphill = jacobian.transposed_times(state, -residuals)
        first = _Iterate(state, jnp.zeros_like(uphill), uphill, uphill, jnp.zeros_like(damping))
        last = jax.lax.fori_loop(0, (self.products - 1) // 2, iterate, first)
        return last.state, last.move


def _ratio(above: Score, below: Score) -> Score:
    """0 once the iteration has converged."""
    return jnp.where(below > 0, above / below, 0)
