"""cmaes and its baselines, against closed forms and other libraries."""

import cma
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import multivariate_normal
from strategy_cases import KEY, OPTIMUM, search

import lpn
from lpn_strategies import gaussian_process
from lpn_strategies.auto_parts import Annealing, Polyak, Pull, Restarts


def results(name, loss, z0, budget, posterior=None, seeds=5):
    class Function(lpn.Decoder):
        def log_prob(self, x, y, z):
            return -loss(z)

    spec = lpn.Spec(jnp.ones(1), jnp.ones(1), posterior=posterior)

    def one(key):
        return lpn.get_strategy(name).search(Function(), z0, spec, lpn.Budget(budget, key))

    return jax.jit(jax.vmap(one))(jax.random.split(KEY, seeds))


def sphere(z):
    return jnp.sum((z - 1) ** 2)


def gaussian(mean, deviation):
    return lpn.Posterior(mean[None], 2 * jnp.log(deviation)[None])


@pytest.mark.ci
@pytest.mark.parametrize(
    ("name", "posterior", "expected"),
    [
        ("cmaes", None, 0.35),
        ("cmaes(scale=2)", gaussian(jnp.full(2, 3.0), jnp.full(2, 4.0)), 10),
        ("cmaes(step_size=0.1)", gaussian(jnp.full(2, 3.0), jnp.full(2, 4.0)), 0.1),
    ],
)
def test_the_first_step_is_a_share_of_the_distance_to_the_posterior(name, posterior, expected):
    steps = results(name, sphere, jnp.zeros(2), 4, posterior, 1).diagnostics["step_size"]
    assert steps[0, 4] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("size", "budget", "population"), [(32, 30, 4), (32, 1024, 8), (32, 10**6, 14), (1, 10**6, 4)]
)
def test_the_population_grows_with_the_budget_up_to_the_usual(size, budget, population):
    arguments = jnp.zeros(size), lpn.Budget(budget, KEY)
    assert lpn.get_strategy("cmaes").evaluations_per_step_of(*arguments) == population


def pycmas_median(loss, z0, step_size, budget):
    def best(seed):
        optimizer = cma.CMAEvolutionStrategy(z0, step_size, {"seed": seed, "verbose": -9})
        return optimizer.optimize(loss, maxfun=budget).result.fbest

    return np.median([best(seed) for seed in range(1, 6)])


@pytest.mark.ci
def test_cmaes_mends_a_poor_step_size_far_sooner_than_pycma():
    ours = -results("cmaes(step_size=0.01)", sphere, jnp.zeros(64), 400).score
    assert np.median(ours) < pycmas_median(lambda z: np.sum((z - 1) ** 2), [0] * 64, 0.01, 400) / 3


@pytest.mark.ci
def test_cmaes_learns_a_rotated_ellipsoid_about_as_fast_as_pycma():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(16, 16)))[0]

    def loss(z):
        return np.logspace(0, 4, 16) @ (rotation @ z) ** 2

    ours = -results("cmaes(step_size=0.5)", loss, jnp.ones(16), 6600).score
    assert np.median(ours) < pycmas_median(loss, np.ones(16), 0.5, 5500)


def test_cmaes_leaves_a_plateau():
    def loss(z):
        return jnp.minimum(jnp.floor(sphere(z)), 2)

    assert (results("cmaes(step_size=0.001)", loss, jnp.full(2, -0.5), 600).score == 0).all()


@pytest.mark.ci
@pytest.mark.parametrize(
    "far_away",
    [lambda z: 3, lambda z: jnp.nan, lambda z: 3 + sphere(z)],
    ids=["flat", "failing", "a worse bowl"],
)
def test_cmaes_finds_a_narrow_bowl_that_its_first_steps_overshoot(far_away):
    def loss(z):
        near = sphere(z * 1e4)
        return jnp.where(near < 50, near / 20, far_away(z))

    assert (results("cmaes", loss, jnp.zeros(2), 1500).score > -1e-4).all()


@pytest.mark.ci
def test_cmaes_leaves_a_start_that_fails():
    def loss(z):
        return jnp.where(z @ z < 1.5, jnp.nan, 10 + sphere(z))

    assert (results("cmaes", loss, jnp.zeros(2), 1000).score > -10.001).all()


def test_cmaes_begins_again_with_longer_steps_and_stays_finite():
    found = results("cmaes(population=8, step_size=0.1)", sphere, jnp.zeros(2), 4000, seeds=1)
    steps = found.diagnostics["step_size"][0]
    assert np.isclose(steps, 0.2).sum() == 1 and np.isclose(steps, 0.4).any()
    assert found.non_finite == 0 and found.score > -1e-9


def test_in_a_large_latent_cmaes_searches_where_the_posterior_is_wide():
    posterior = gaussian(jnp.zeros(2000), jnp.where(jnp.arange(2000) < 5, 1, 1e-3))

    def loss(z):
        return sphere(z[:5]) + z[5:] @ z[5:]

    assert np.median(results("cmaes", loss, jnp.zeros(2000), 200, posterior).score) > -0.5


def test_cmaes_pulls_towards_the_prior_only_where_the_posterior_is_near_it():
    def free_part(centre):
        posterior = gaussian(jnp.full(40, centre), jnp.ones(40))
        found = results("cmaes(step_size=0.5)", lambda z: sphere(z[:20]), start, 200, posterior)
        return found.z[:, 20:].mean()

    start = jnp.full(40, 5.0)
    assert free_part(0.0) < 2 and free_part(5.0) == pytest.approx(5, abs=1)


@pytest.mark.ci
@pytest.mark.parametrize(
    "name", ["turbo", "pycma", "differential-evolution", "differential-evolution(base=random)"]
)
def test_a_baseline_finds_the_top_of_a_bowl(name):
    np.testing.assert_allclose(search(name, 800).z, OPTIMUM, atol=0.05)


def test_turbos_model_saves_evaluations():
    turbo, mutation = (
        np.median(-results(name, sphere, jnp.zeros(4), 64).score)
        for name in ("turbo(batch=4)", "mutation(scale=0.3)")
    )
    assert turbo < mutation / 2


def test_the_gaussian_process_has_the_textbooks_likelihood_and_posterior():
    rng = np.random.default_rng(0)
    x, y, lengths = rng.normal(size=(9, 2)), rng.normal(size=6), np.array([0.7, 2.0])
    distances = np.sqrt(5) * np.linalg.norm((x[:, None] - x) / lengths, axis=-1)
    kernel = (1 + distances + distances**2 / 3) * np.exp(-distances)
    known, standardised = kernel[:6, :6] + 0.005 * np.eye(6), (y - y.mean()) / y.std()
    seen = gaussian_process.Observations(jnp.array(x[:7]), jnp.append(y, -jnp.inf))
    found = gaussian_process.negative_log_likelihood(jnp.array(lengths), seen)
    expected = -multivariate_normal(cov=known).logpdf(standardised) - 3 * np.log(2 * np.pi)
    assert found == pytest.approx(expected, rel=1e-3)
    draws = gaussian_process.posterior_draws(jnp.array(lengths), seen, jnp.array(x[6:]), 4000, KEY)
    gain = kernel[6:, :6] @ np.linalg.inv(known)
    np.testing.assert_allclose(draws.mean(0), gain @ standardised, atol=0.05)
    np.testing.assert_allclose(np.cov(draws.T), kernel[6:, 6:] - gain @ kernel[:6, 6:], atol=0.05)


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (Annealing(0.1, round_length=4), 0.1 * (1 + 0.75 + 0.5 + 0.25 + 1)),
        (Pull(0.1, to_prior=0.5), 0.1 * sum(0.95**step for step in range(5))),
        (Polyak(0.1), 0.5),
        (Restarts(0.1, keep=2, noise=1e-9, round_length=4), 0.8),
    ],
)
def test_each_of_autos_parts_runs_alone(part, expected):
    spec = lpn.Spec(jnp.ones((1, 3)), jnp.full((1, 3), 9.0))
    np.testing.assert_allclose(search(part, 5, spec).z, expected, rtol=1e-4)
