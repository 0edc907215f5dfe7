"""Evolution strategies from evosax, through one adapter."""

import abc
import typing
from typing import Any, ClassVar, Literal

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, Population
from lpn_strategies.evosax_algorithms import costs_of, evosax_algorithm, with_step_size
from lpn_strategies.lapack import one_task_at_a_time
from lpn_strategies.units import steps_of

# Only tested ones: of the others, some square `std_init` and some ignore it.
Algorithm = Literal[
    "CMA_ES", "Sep_CMA_ES", "MA_ES", "Rm_ES", "SNES", "CR_FM_NES", "SimpleES", "DiscoveredES"
]
# evosax's state, which is a class of its own for each algorithm.
Distribution = Any


class AbstractEvolution(lpn.Stepwise[Distribution]):
    """Asks, scores and tells, a generation a step. The distribution is of `z / units`."""

    diagnostic_names: ClassVar[tuple[str, ...]] = ("step_size",)

    population: int = eqx.field(static=True, default=16)
    step_size: lpn.Hyperparameter = lpn.hyperparameter(0.15, length=True)

    def __check_init__(self) -> None:
        lpn.require(self.population >= 4, f"population must be 4 or more, not {self.population}")

    @property
    @abc.abstractmethod
    def _name(self) -> str: ...

    @property
    def evaluations_per_step(self) -> int:
        return self.population

    @property
    def anytime(self) -> bool:
        return True

    def start(
        self, objective: Objective, state: State, budget: Budget
    ) -> tuple[State, Distribution]:
        algorithm, params, units = self._algorithm(state.z)
        key = jax.random.fold_in(budget.key, 0)
        return state, algorithm.init(key, (state.z / units).astype(float), params)

    def step(
        self, objective: Objective, state: State, memory: Distribution, budget: Budget, index: Index
    ) -> tuple[State, Distribution]:
        algorithm, params, units = self._algorithm(state.z)
        ask_key, tell_key = jax.random.split(jax.random.fold_in(budget.key, index + 1))
        ask = one_task_at_a_time(algorithm.ask) if self._name == "CMA_ES" else algorithm.ask
        # An accelerator's default precision is too low for a covariance. The decoder keeps it.
        with jax.default_matmul_precision("highest"):
            points, asked = ask(ask_key, memory, params)
        state, points = self._inject(objective, state, asked, points, units)
        state, scores = objective.score(state, points * units)
        scores = objective.with_bound_penalty(points * units, scores, units)
        with jax.default_matmul_precision("highest"):
            told, _ = algorithm.tell(
                tell_key, points, costs_of(scores).astype(float), asked, params
            )
        # An update that is not finite would spoil every later generation.
        finite = jnp.stack([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(told)]).all()
        state = objective.note(state, step_size=jnp.mean(asked.std * units))
        return state, optax.tree.where(finite, told, asked)

    def _inject(
        self,
        objective: Objective,
        state: State,
        distribution: Distribution,
        points: Population,
        units: Latent,
    ) -> tuple[State, Population]:
        return state, points

    def _algorithm(self, z: Latent) -> tuple[Any, Any, Latent]:
        algorithm, params = evosax_algorithm(self._name, self.population, z.size)
        step_size, units = steps_of("step_size", self.step_size, z)
        return algorithm, with_step_size(params, step_size), units


class SepCMAES(AbstractEvolution):
    """CMA-ES with a diagonal covariance, whose own cost stays negligible in large latents.

    It notes its `step_size`. See Ros and Hansen (2008), "A Simple Modification in CMA-ES Achieving
    Linear Time and Space Complexity".

    Attributes:
        population: latents in a generation.
        step_size: the first generation's standard deviation around the start, or one for each
            dimension.
    """

    @property
    def _name(self) -> str:
        return "Sep_CMA_ES"


class Evolution(AbstractEvolution):
    """Any of the tested evosax algorithms, by its evosax name.

    It notes its `step_size`. See Lange (2022), "evosax: JAX-based Evolution Strategies".

    Attributes:
        population: latents in a generation.
        step_size: the first generation's standard deviation around the start, or one for each
            dimension.
        algorithm: CMA_ES, Sep_CMA_ES, MA_ES, Rm_ES, SNES, CR_FM_NES, SimpleES or DiscoveredES.
    """

    algorithm: Algorithm = eqx.field(static=True, default="Sep_CMA_ES")

    def __check_init__(self) -> None:
        tested = typing.get_args(Algorithm)
        lpn.require(self.algorithm in tested, f"algorithm must be one of {', '.join(tested)}")
        lpn.require(
            self.algorithm != "CR_FM_NES" or self.population % 2 == 0,
            f"population must be even for CR_FM_NES, which samples in pairs, not {self.population}",
        )

    @property
    def _name(self) -> str:
        return self.algorithm
