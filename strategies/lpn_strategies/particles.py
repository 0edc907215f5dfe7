"""Stein variational gradient descent."""

import math
from typing import ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Population


class _Swarm(NamedTuple):
    latents: Population
    moments: optax.OptState
    scored: Population  # Each particle's last latent with a finite score.
    scores: Float[Array, " population"]


class Particles(lpn.Stepwise[_Swarm]):
    """Latents that climb together and repel each other, and then vote on the answer.

    Use it where several programs fit the demonstrations. The particles approximate the posterior,
    and each is proposed with a weight in proportion to its likelihood, so that one which is stuck
    has no say. It notes their `spread`. See Liu and Wang (2016), "Stein Variational Gradient
    Descent: A General Purpose Bayesian Inference Algorithm".

    Attributes:
        count: how many particles. A step spends an evaluation on each.
        spread: their first standard deviation around the start.
        learning_rate: of Adam, with which each moves.
        temperature: what the score is divided by. Lower fits more closely, and higher keeps the
            particles further apart and nearer the prior.
    """

    diagnostic_names: ClassVar[tuple[str, ...]] = ("spread",)

    count: int = eqx.field(static=True, default=8)
    spread: lpn.Hyperparameter = lpn.hyperparameter(0.5)
    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.3)
    temperature: lpn.Hyperparameter = lpn.hyperparameter(0.1)

    def __check_init__(self) -> None:
        lpn.require(self.count >= 2, f"count must be 2 or more, not {self.count}")

    @property
    def evaluations_per_step(self) -> int:
        return self.count

    @property
    def anytime(self) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Swarm]:
        z = state.z
        latents = z + self.spread * jax.random.normal(budget.key, (self.count, z.size), z.dtype)
        scores = jnp.full(self.count, -jnp.inf, z.dtype)
        return state, _Swarm(latents, self._adam.init(latents), latents, scores)

    def step(
        self, objective: Objective, state: State, memory: _Swarm, budget: Budget, index: Index
    ) -> tuple[State, _Swarm]:
        state, scores, grads = objective.score_and_grad(state, memory.latents)
        # Only a latent with a score may vote. A particle that failed backs off towards its last.
        finite = jnp.isfinite(scores)
        scored = jnp.where(finite[:, None], memory.latents, memory.scored)
        scores = jnp.where(finite, scores, memory.scores)
        latents = (memory.latents + scored) / 2
        mean, variance = objective.prior.moments()
        uphill = _stein_direction(latents, grads / self.temperature - (latents - mean) / variance)
        moves, moments = self._adam.update(-uphill, memory.moments)
        state = objective.note(state, spread=jnp.sqrt(scored.var(0).mean()))
        return state, _Swarm(latents + jnp.asarray(moves), moments, scored, scores)

    def finish(self, objective: Objective, state: State, memory: _Swarm, budget: Budget) -> State:
        return objective.propose(state, memory.scored, jax.nn.softmax(memory.scores))

    @property
    def _adam(self) -> optax.GradientTransformation:
        return optax.adam(self.learning_rate, b1=0.6, b2=0.9)


@jax.default_matmul_precision("highest")
def _stein_direction(latents: Population, grads: Population) -> Population:
    """Each is drawn by its neighbours' gradients, and pushed away from the neighbours."""
    count = len(latents)
    distances = jax.lax.map(lambda z: jnp.sum((latents - z) ** 2, -1), latents)
    bandwidth = jnp.median(distances[jnp.triu_indices(count, 1)]) / math.log(count) + 1e-20
    kernel = jnp.exp(-distances / bandwidth)
    repulsion = 2 / bandwidth * (kernel.sum(1, keepdims=True) * latents - kernel @ latents)
    return (kernel @ grads + repulsion) / count
