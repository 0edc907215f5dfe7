"""The adapter for optimizers that live outside JAX."""

import abc
import functools
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from lpn.search.callbacks import call_host
from lpn.search.host_optimizers import HostOptimizers
from lpn.search.objective import Objective
from lpn.search.problem import Budget, Count, Latent
from lpn.search.state import State
from lpn.search.stepwise import Stepwise
from lpn.search.strategy import require


class _Memory(NamedTuple):
    """All that the optimizer has been given, from which it can be rebuilt."""

    z0: Latent
    scores: Float[Array, "generations population"]


class AskTell(Stepwise[_Memory]):
    """Runs an optimizer from outside JAX, such as pycma's. Subclass it and write `optimizer`.

    `optimizer`, `ask` and `tell` are plain Python on NumPy arrays, called from the compiled search
    once a generation. Each task has an optimizer of its own, which must repeat itself given the
    same seed and costs. The global generators of `numpy.random` and `random` are seeded for it.

    Attributes:
        population: how many latents each `ask` gives.
    """

    population: int = eqx.field(static=True, default=16)

    def __check_init__(self) -> None:
        require(self.population >= 1, f"population must be 1 or more, not {self.population}")

    @abc.abstractmethod
    def optimizer(self, z0: Float[np.ndarray, " latent"], seed: int) -> Any:
        """A new optimizer, which minimises.

        Args:
            z0: where it starts.
            seed: for its randomness, from 1 to 2**31 - 1.
        """

    def ask(self, optimizer: Any) -> Any:
        """The next `population` latents from `optimizer`, as a sequence of vectors."""
        return optimizer.ask()

    def tell(self, optimizer: Any, latents: Any, costs: list[float]) -> None:
        """Reports a generation.

        Args:
            optimizer: the task's.
            latents: what `ask` returned.
            costs: minus each latent's score. One that failed costs more than the others.
        """
        optimizer.tell(latents, costs)

    def units(self, z: Latent) -> Latent:
        """How far it first steps in each dimension of `z`, in proportion. Bounds need to know."""
        return jnp.ones_like(z)

    @property
    def evaluations_per_step(self) -> int:
        return self.population

    @property
    def anytime(self) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        generations = -(-budget.evaluations // self.population)
        return state, _Memory(state.z, jnp.zeros((generations, self.population), state.z.dtype))

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Count
    ) -> tuple[State, _Memory]:
        z0, scores, units = memory.z0, memory.scores, self.units(state.z)
        options, rest = eqx.partition(self, eqx.is_array)
        seed = jax.random.randint(budget.key, (), 1, 2**31 - 1, jnp.int32)
        latents = call_host(
            functools.partial(HostOptimizers().ask, rest),
            jax.ShapeDtypeStruct((self.population, z0.size), z0.dtype),
            *jax.lax.stop_gradient((options, z0, seed, scores, index, jnp.asarray(objective.live))),
            vmap_method="sequential",
        )
        state, new = objective.score(state, latents)
        new = objective.with_bound_penalty(latents, new, units)
        return state, _Memory(z0, scores.at[index].set(new))
