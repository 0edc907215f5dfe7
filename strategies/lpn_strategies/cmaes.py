"""CMA-ES, set up for a latent space and for budgets that are small beside its size."""

import math
from typing import Any, ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, Float, PRNGKeyArray

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, Population, Score
from lpn_strategies.evolution import Distribution
from lpn_strategies.evosax_algorithms import costs_of, evosax_algorithm
from lpn_strategies.lapack import one_task_at_a_time

Scores = Float[Array, " population"]

_LARGEST_FULL = 100  # Dimensions. A larger covariance costs more than most decoders.
_HURRY = 30  # Evaluations for each dimension, after which a run is plain CMA-ES.
_SMALL_POPULATION = 8
_TO_BEST, _TARGET_SUCCESS, _SUCCESS_RATE = 0.2, 0.6, 0.3
_ON_PLATEAU = 1.35


class _Run(NamedTuple):
    distribution: Distribution
    scores: Scores  # Of the last generation.
    stalled: Index  # Generations since the run's best latent.


class _Memory(NamedTuple):
    run: _Run
    first: _Run
    restarts: Index


class CMAES(lpn.Stepwise[_Memory]):
    """CMA-ES, which takes its settings from the posterior and the budget. It needs no gradient.

    Its update is evosax's, after Hansen (2016), "The CMA Evolution Strategy: A Tutorial". Above 100
    dimensions the covariance is diagonal, and begins in the posterior's shape.

    That update needs many generations, so a run begins in a hurry, which fades over 30 evaluations
    a dimension. Its mean then also moves away from the worse latents (Arnold, 2006, "Weighted
    Multirecombination Evolution Strategies"), and towards the best one and the prior. Its step
    size follows whether a generation beats the last (Loshchilov, 2014, "A Computationally
    Efficient Limited Memory CMA-ES for Large Scale Optimization"). A run that stalls begins
    again, with longer steps. It notes its `step_size`.

    Attributes:
        population: latents in a generation. By default it grows with the budget, from 4 to the
            usual 4 + 3 ln(size).
        step_size: the first generation's standard deviation around the start.
        scale: with no `step_size`, that is this share of the distance from the start to a draw
            from the posterior, in each dimension; or of 1, where there is no posterior.
        to_prior: the strength of the pull towards 0. Without a posterior there is none.
    """

    diagnostic_names: ClassVar[tuple[str, ...]] = ("step_size",)

    population: int | None = eqx.field(static=True, default=None)
    step_size: lpn.Hyperparameter | None = lpn.hyperparameter(None)
    scale: lpn.Hyperparameter = lpn.hyperparameter(0.35)
    to_prior: lpn.Hyperparameter = lpn.hyperparameter(0.4, zero_allowed=True)

    def __check_init__(self) -> None:
        enough = self.population is None or self.population >= 4
        lpn.require(enough, f"population must be 4 or more, not {self.population}")

    @property
    def anytime(self) -> bool:
        return self.population is not None

    def evaluations_per_step_of(self, z: Latent, budget: Budget) -> int:
        usual = 4 + int(3 * math.log(z.size))
        return self.population or max(4, min(math.isqrt(budget.evaluations) // 4, usual))

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        algorithm, params = self._algorithm(state.z, budget)
        z, score = state.z.astype(float), objective.best_score(state).astype(float)
        step_size = jnp.asarray(self._first_step_size(objective.spec, state.z), float)
        distribution = algorithm.init(budget.key, z, params).replace(
            std=step_size, best_solution=z, best_fitness=-score
        )
        if z.size > _LARGEST_FULL and objective.spec.posterior is not None:
            distribution = distribution.replace(C=_uncertainties(objective.spec).astype(float))
        scores = jnp.full(algorithm.population_size, -jnp.inf, state.z.dtype)
        first = _Run(distribution, scores, jnp.asarray(0))
        return state, _Memory(first, first, jnp.asarray(0))

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Index
    ) -> tuple[State, _Memory]:
        algorithm, params = self._algorithm(state.z, budget)
        key, run = jax.random.fold_in(budget.key, index), memory.run
        latents, asked = _ask(algorithm, params, run.distribution, key, index)
        state, scores = objective.score(state, latents)
        scores = objective.with_bound_penalty(latents, scores)
        if self.diagnostic_names:
            state = objective.note(state, step_size=asked.std)
        with jax.default_matmul_precision("highest"):
            told, _ = algorithm.tell(key, latents, costs_of(scores).astype(float), asked, params)
            hurry = _hurry(asked, len(latents))
            mean = self._hurried_mean(objective.spec, told, latents - asked.mean, scores, hurry)
        std = told.std * jnp.exp(_SUCCESS_RATE * hurry * _success(scores, run.scores))
        # On a plateau steps grow instead, though not until nothing near the start could be found.
        longest = jnp.maximum(jnp.maximum(4 * memory.first.distribution.std, 1), asked.std)
        std = jnp.where(_flat(scores), jnp.minimum(_ON_PLATEAU * asked.std, longest), std)
        told = told.replace(mean=mean, std=std)
        stalled = jnp.where(told.best_fitness < asked.best_fitness, 0, run.stalled + 1)
        return state, _restarted_if_stuck(memory._replace(run=_Run(told, scores, stalled)))

    def _algorithm(self, z: Latent, budget: Budget) -> tuple[Any, Any]:
        name = "CMA_ES" if z.size <= _LARGEST_FULL else "Sep_CMA_ES"
        return evosax_algorithm(name, self.evaluations_per_step_of(z, budget), z.size)

    def _first_step_size(self, spec: lpn.Spec, z: Latent) -> lpn.Hyperparameter:
        if self.step_size is not None:
            return self.step_size
        if spec.posterior is None:
            return self.scale
        variance = spec.average(jnp.exp(spec.posterior.log_variance))
        distance = jnp.sqrt(jnp.mean(variance + (z - spec.average(spec.posterior.mean)) ** 2))
        return self.scale * jnp.where((distance > 0) & jnp.isfinite(distance), distance, 1)

    def _hurried_mean(
        self, spec: lpn.Spec, told: Distribution, moves: Population, scores: Scores, hurry: Score
    ) -> Latent:
        ranks = 1 + jnp.argsort(jnp.argsort(-scores))
        badness = jnp.maximum(jnp.log(2 * ranks / (len(scores) + 1)), 0)
        mean = told.mean - hurry * badness @ moves / badness.sum()
        mean += hurry * _TO_BEST * (told.best_solution - mean)
        if spec.posterior is None:
            return mean
        # The natural gradient of the prior's log-density, so it vanishes as the search converges.
        # An encoder whose latents are far larger than the prior's was not trained towards it.
        excess = jnp.fmax(spec.average(spec.posterior.mean**2).mean() - 1, 0)
        pull = hurry * self.to_prior * told.std**2 * jnp.exp(-excess)
        return mean / (1 + pull)


def _uncertainties(spec: lpn.Spec) -> Latent:
    """Each dimension's share of the posterior's variance, where the mean share is 1."""
    posterior = spec.require_posterior("cmaes")
    apart = posterior.mean - spec.average(posterior.mean)
    variances = spec.average(jnp.exp(posterior.log_variance) + apart**2)
    return jnp.nan_to_num(variances / variances.mean(), nan=1)


@jax.default_matmul_precision("highest")
def _ask(
    algorithm: Any, params: Any, distribution: Distribution, key: PRNGKeyArray, index: Index
) -> tuple[Population, Distribution]:
    def factorised(key: PRNGKeyArray, stale: Distribution) -> Distribution:
        return algorithm.ask(key, stale, params)[1]

    size = algorithm.num_dims
    noise = jax.random.normal(key, (algorithm.population_size, size))
    if distribution.C.ndim == 1:
        asked = factorised(key, distribution)
        return asked.mean + asked.std * noise * asked.D, asked
    # A covariance changes so slowly that its factors serve for several generations.
    due = index % max(size // 8, 1) == 0
    asked = jax.lax.cond(
        due, one_task_at_a_time(factorised), lambda _, stale: stale, key, distribution
    )
    return asked.mean + asked.std * (noise * asked.D) @ asked.B.T, asked


def _hurry(distribution: Distribution, population: int) -> Score:
    """From 1 down to 0. Whoever asks for a large population wants a patient search."""
    spent = distribution.generation_counter * (population / (_HURRY * distribution.mean.size))
    return jnp.maximum(1 - spent, 0) * min(_SMALL_POPULATION / population, 1) ** 2


def _flat(scores: Scores) -> Bool[Array, ""]:
    """Whether most of them tie for the best, so that their ranks say nothing."""
    ranked = jnp.sort(scores)
    return (ranked[-1] == ranked[len(scores) // 2 - 1]) & jnp.isfinite(ranked[-1])


def _success(scores: Scores, last: Scores) -> Score:
    """Above 0 where this generation gains fast on the last, so that steps should grow."""
    wins = jnp.mean((scores[:, None] >= last) & jnp.isfinite(scores)[:, None])
    return jnp.isfinite(last).any() * (wins - _TARGET_SUCCESS)


def _restarted_if_stuck(memory: _Memory) -> _Memory:
    run, first = memory.run, memory.first
    patience = 20 + 60 * run.distribution.mean.size // len(run.scores)
    sound = jnp.isfinite(run.distribution.mean).all() & jnp.isfinite(run.distribution.C).all()
    stuck = (run.stalled > patience) | ~(sound & jnp.isfinite(run.distribution.std))
    longer = first.distribution.std * 2 ** jnp.minimum(memory.restarts + 1, 2)
    again = first._replace(distribution=first.distribution.replace(std=longer))
    return _Memory(optax.tree.where(stuck, again, run), first, memory.restarts + stuck)
