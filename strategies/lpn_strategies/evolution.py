"""Evolution strategies from evosax, through one adapter."""

import functools
import typing
from collections.abc import Callable
from typing import Any, Literal

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

import lpn

# Only tested ones: of the others, some square `std_init` and some ignore it.
Algorithm = Literal[
    "CMA_ES", "Sep_CMA_ES", "MA_ES", "Rm_ES", "SNES", "CR_FM_NES", "SimpleES", "DiscoveredES"
]
Population = Float[Array, "population latent"]
Injection = Callable[[lpn.State, Any, Population], tuple[lpn.State, Population]]


class AbstractEvolution(lpn.Strategy):
    """Generations of `population` latents, at first spread by `step_size` around the start."""

    population: int = eqx.field(static=True, default=16)
    step_size: lpn.Hyperparameter = lpn.hyperparameter(0.15)

    def __check_init__(self) -> None:
        lpn.require(self.population >= 4, f"population must be 4 or more, not {self.population}")


class CMAES(AbstractEvolution):
    """CMA-ES, which learns a full covariance. Above some 100 dimensions, use sep-cmaes."""

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        return evolve("CMA_ES", self, objective, state, budget)


class SepCMAES(AbstractEvolution):
    """CMA-ES with a diagonal covariance, whose own cost stays negligible in large latents."""

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        return evolve("Sep_CMA_ES", self, objective, state, budget)


class Evolution(AbstractEvolution):
    """Any of the tested evosax algorithms, by its evosax name."""

    algorithm: Algorithm = eqx.field(static=True, default="Sep_CMA_ES")

    def __check_init__(self) -> None:
        tested = typing.get_args(Algorithm)
        lpn.require(self.algorithm in tested, f"algorithm must be one of {', '.join(tested)}")

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        return evolve(self.algorithm, self, objective, state, budget)


def evolve(
    name: str,
    options: AbstractEvolution,
    objective: lpn.Objective,
    state: lpn.State,
    budget: lpn.Budget,
    inject: Injection | None = None,
) -> lpn.State:
    """Asks, scores and tells. A last, partial generation is scored but not told."""
    algorithm, defaults = _algorithm(name, options.population, state.z.size)
    params = defaults.replace(std_init=jnp.asarray(options.step_size, jnp.float32))

    sample = algorithm.ask
    if name == "CMA_ES" and jax.default_backend() == "cpu":
        # A batched eigendecomposition waits on XLA's thread pool, and deadlocks when several CPU
        # devices are using all of it.
        sample = jax.custom_batching.sequential_vmap(sample)

    def ask(state: lpn.State, distribution: Any, key: PRNGKeyArray) -> tuple:
        latents, distribution = sample(key, distribution, params)
        if inject:
            state, latents = inject(state, distribution, latents)
        return state, distribution, latents

    def generation(carry: tuple, key: PRNGKeyArray) -> tuple[tuple, None]:
        ask_key, tell_key = jax.random.split(key)
        state, distribution, latents = ask(carry[0], carry[1], ask_key)
        state, scores = objective.score(state, latents)
        distribution, _ = algorithm.tell(tell_key, latents, _costs(scores), distribution, params)
        return (state, distribution), None

    generations, left_over = divmod(budget.evaluations, options.population)
    keys = jax.random.split(budget.key, generations + 2)
    carry = state, algorithm.init(keys[0], state.z, params)
    state, distribution = jax.lax.scan(generation, carry, keys[1:-1])[0]
    if left_over:
        state, _, latents = ask(state, distribution, keys[-1])
        state, _ = objective.score(state, latents[:left_over])
    return state


def _costs(scores: Float[Array, " population"]) -> Float[Array, " population"]:
    """evosax minimises, and not all of it copes with infinities: failures rank just last."""
    finite = jnp.isfinite(scores)
    return jnp.where(finite, -scores, 2 * jnp.abs(scores).max(where=finite, initial=0) + 1)


@functools.cache
def _algorithm(name: str, population: int, size: int) -> tuple[Any, Any]:
    with jax.ensure_compile_time_eval():
        # Importing evosax starts the XLA backend, so it waits until it is needed.
        from evosax import algorithms

        algorithm = getattr(algorithms, name)(population_size=population, solution=jnp.zeros(size))
        params = algorithm.default_params
    if hasattr(params, "std_min"):  # Without a floor, CMA-ES turns NaN once it has converged.
        params = params.replace(std_min=max(params.std_min, 1e-6))
    return algorithm, params
