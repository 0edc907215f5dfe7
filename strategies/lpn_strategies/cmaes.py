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
from lpn_strategies.evosax_algorithms import evosax_algorithm, with_step_size
from lpn_strategies.lapack import one_task_at_a_time
from lpn_strategies.mixture import mixture_moments
from lpn_strategies.units import Steps, steps_of

Scores = Float[Array, " population"]

_LARGEST_FULL = 100  # Dimensions. A larger covariance costs more than most decoders.
_HURRY = 30  # Evaluations for each dimension, after which a run is plain CMA-ES.
_SMALL_POPULATION = 8
_TO_BEST, _TARGET_SUCCESS, _SUCCESS_RATE = 0.2, 0.6, 0.3
_ON_PLATEAU = 1.35
_FAR_OFF = 1000.0  # How many times too long or too short a step may be, for one run to mend it.


class _Run(NamedTuple):
    distribution: Distribution  # Of `z / units`.
    scores: Scores  # Of the last generation.
    best: Score  # Without the start's: a run that closes in on its start has not stalled.
    stalled: Index  # Generations since that score.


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
    again, with longer steps or, if it never beat the start, sometimes far shorter ones. It notes
    its `step_size`.

    Attributes:
        population: latents in a generation. By default it grows with the budget, from 4 to the
            usual 4 + 3 ln(size).
        step_size: the first generation's standard deviation around the start, or one for each
            dimension.
        scale: with no `step_size`, that is this share of the distance from the start to a draw
            from the posterior, in each dimension; or of 1, where there is no posterior.
        to_prior: the strength of the pull towards the prior. Without a posterior there is none.
    """

    diagnostic_names: ClassVar[tuple[str, ...]] = ("step_size",)

    population: int | None = eqx.field(static=True, default=None)
    step_size: lpn.Hyperparameter | None = lpn.hyperparameter(None, length=True)
    scale: lpn.Hyperparameter = lpn.hyperparameter(0.35, length=True)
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
        step_size, units = self._first_steps(objective.spec, state.z)
        z, score = (state.z / units).astype(float), objective.best_score(state).astype(float)
        distribution = algorithm.init(budget.key, z, params).replace(
            std=step_size, best_solution=z, best_fitness=-score
        )
        if z.size > _LARGEST_FULL and objective.spec.posterior is not None:
            distribution = distribution.replace(C=_uncertainties(objective.spec).astype(float))
        scores = jnp.full(algorithm.population_size, -jnp.inf, state.z.dtype)
        first = _Run(distribution, scores, scores.max(), jnp.asarray(0))
        return state, _Memory(first, first, jnp.asarray(0))

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Index
    ) -> tuple[State, _Memory]:
        algorithm, params = self._algorithm(state.z, budget)
        key, run = jax.random.fold_in(budget.key, index), memory.run
        spec, first_std = objective.spec, memory.first.distribution.std
        units = self._first_steps(spec, state.z).units
        points, asked = _ask(algorithm, params, run.distribution, key, index)
        state, scores = objective.score(state, points * units)
        scores = objective.with_bound_penalty(points * units, scores, units)
        if self.diagnostic_names:
            state = objective.note(state, step_size=asked.std * units.mean())
        params = with_step_size(params, first_std)
        with jax.default_matmul_precision("highest"):
            told, _ = algorithm.tell(key, points, -scores.astype(float), asked, params)
            hurry = _hurry(asked, len(points))
            mean = self._hurried_mean(objective, told, points - asked.mean, scores, hurry, units)
        std = told.std * jnp.exp(_SUCCESS_RATE * hurry * _success(scores, run.scores))
        # On a plateau steps grow instead, though not until nothing near the start could be found.
        longest = jnp.maximum(_longest_step(objective, run, first_std, units), asked.std)
        std = jnp.where(_flat(scores), jnp.minimum(_ON_PLATEAU * asked.std, longest), std)
        told = told.replace(mean=mean, std=std)
        if spec.posterior is None:
            told = _backed_off_if_lost(asked, told, scores)
        stalled = jnp.where(scores.max() > run.best, 0, run.stalled + 1)
        run = _Run(told, scores, jnp.maximum(run.best, scores.max()), stalled)
        return state, _restarted_if_stuck(memory._replace(run=run))

    def _algorithm(self, z: Latent, budget: Budget) -> tuple[Any, Any]:
        name = "CMA_ES" if z.size <= _LARGEST_FULL else "Sep_CMA_ES"
        return evosax_algorithm(name, self.evaluations_per_step_of(z, budget), z.size)

    def _first_steps(self, spec: lpn.Spec, z: Latent) -> Steps:
        if self.step_size is not None:
            return steps_of("step_size", self.step_size, z)
        scale, units = steps_of("scale", self.scale, z)
        if spec.posterior is None:
            return Steps(scale, units)
        means, variances = spec.moments()
        mean, variance = spec.pool(means), spec.average(variances)
        distance = jnp.sqrt(jnp.mean(variance + (z - mean) ** 2))
        return Steps(scale * jnp.where((distance > 0) & jnp.isfinite(distance), distance, 1), units)

    def _hurried_mean(
        self,
        objective: Objective,
        told: Distribution,
        moves: Population,
        scores: Scores,
        hurry: Score,
        units: Latent,
    ) -> Latent:
        ranks = 1 + jnp.argsort(jnp.argsort(-scores))
        badness = jnp.maximum(jnp.log(2 * ranks / (len(scores) + 1)), 0)
        mean = told.mean - hurry * badness @ moves / badness.sum()
        mean += hurry * _TO_BEST * (told.best_solution - mean)
        spec, prior = objective.spec, objective.prior.moments()
        if spec.posterior is None:
            return mean
        # The natural gradient of the prior's log-density, so it vanishes as the search converges.
        # An encoder whose latents are far larger than the prior's was not trained towards it.
        distances = (spec.moments().mean - prior.mean) ** 2 / prior.variance
        excess = jnp.fmax(spec.average(distances).mean() - 1, 0)
        pull = hurry * self.to_prior * told.std**2 * jnp.exp(-excess) * units**2 / prior.variance
        return (mean + pull * prior.mean / units) / (1 + pull)


def _uncertainties(spec: lpn.Spec) -> Latent:
    """Each dimension's share of the posterior's variance, where the mean share is 1."""
    variances = mixture_moments(spec, "cmaes").variance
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


def _longest_step(objective: Objective, run: _Run, first: Score, units: Latent) -> Score:
    """A few first steps, or the prior's size. With no prior to go by, ever more as a run stalls."""
    if objective.spec.posterior is None:
        return 4 * first * _FAR_OFF ** (run.stalled / _patience(run))
    return jnp.maximum(4 * first, objective.prior.moments().variance.mean() ** 0.5 / units.mean())


def _backed_off_if_lost(asked: Distribution, told: Distribution, scores: Scores) -> Distribution:
    """Where all latents fail, or tie below the best one, steps are too long for what is near it."""
    lost = (_flat(scores) | jnp.isneginf(scores).all()) & (-scores.max() > asked.best_fitness)
    nearer = asked.replace(mean=asked.best_solution, std=asked.std / _ON_PLATEAU)
    return optax.tree.where(lost, nearer, told)


def _patience(run: _Run) -> int:
    return 20 + 60 * run.distribution.mean.size // len(run.scores)


def _restarted_if_stuck(memory: _Memory) -> _Memory:
    run, first, restarts = memory
    sound = jnp.isfinite(run.distribution.mean).all() & jnp.isfinite(run.distribution.C).all()
    stuck = (run.stalled > _patience(run)) | ~(sound & jnp.isfinite(run.distribution.std))
    # A run that stayed below the start may have stepped over all that is near it, or the start may
    # be a local optimum. So such runs take turns, and the short ones go through three sizes.
    overstepped = (-run.best > first.distribution.best_fitness) & (restarts % 2 == 0)
    shorter, longer = _FAR_OFF ** -(1.0 + restarts // 2 % 3), 2 ** jnp.minimum(restarts + 1, 2)
    std = first.distribution.std * jnp.where(overstepped, shorter, longer)
    again = first._replace(distribution=first.distribution.replace(std=std))
    return _Memory(optax.tree.where(stuck, again, run), first, restarts + stuck)
