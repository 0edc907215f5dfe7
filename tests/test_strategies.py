"""Each built-in strategy against an answer of its own."""

import typing

import cma
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from strategy_cases import (
    KEY,
    OPTIMUM,
    SPEC,
    START,
    TARGETS,
    climbed,
    search,
)

import lpn
import lpn_strategies
from lpn.testing import QuadraticDecoder
from lpn_strategies import Gradient
from lpn_strategies.evolution import Algorithm


def visited(strategy, budget):
    seen = []
    one_pair = lpn.Spec(jnp.ones((1, 3)), TARGETS[:1])
    spec = SPEC if "encoder" in strategy else one_pair
    search(strategy, budget, spec, QuadraticDecoder(on_call=lambda z: seen.append(np.array(z))))
    jax.effects_barrier()
    return np.array([z for z in seen if z.any()])


def score(z):
    return -0.5 * ((z - TARGETS) ** 2).sum()


@pytest.mark.ci
@pytest.mark.parametrize("algorithm", typing.get_args(Algorithm))
def test_each_evosax_algorithm_converges_beside_a_nan_region(algorithm):
    strategy = lpn.get_strategy("evolution", algorithm=algorithm, step_size=1.0)
    result = search(strategy, 1600, decoder=QuadraticDecoder(cliff=2.5))
    np.testing.assert_allclose(result.z, OPTIMUM, atol=0.1)


def test_gradient_is_the_papers_clipped_adam():
    z, first, second = np.zeros(3), 0, 0
    for step in range(1, 8):
        grad = 3 * (OPTIMUM - z)
        grad /= max(1, np.linalg.norm(grad))
        first, second = 0.9 * first + 0.1 * grad, 0.9 * second + 0.1 * grad**2
        z = z + 0.1 * first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.9**step) + 1e-8)
    result = search("gradient", 7)
    np.testing.assert_allclose(result.z, z, rtol=1e-4)
    assert (result.evaluations, result.gradients) == (7, 8)


def bare_evosax_loop():
    from evosax.algorithms import CMA_ES

    es = CMA_ES(population_size=8, solution=START)
    params, keys = es.default_params.replace(std_min=1e-6), jax.random.split(KEY, 7)
    state, asked = es.init(keys[0], START, params), []
    for key in keys[1:]:
        ask_key, tell_key = jax.random.split(key)
        population, state = es.ask(ask_key, state, params)
        costs = 0.5 * ((population - TARGETS[0]) ** 2).sum(-1)
        state, _ = es.tell(tell_key, population, costs, state, params)
        asked.append(population)
    return np.concatenate(asked)[:43]


@pytest.mark.ci
def test_evolution_follows_a_bare_evosax_loop():
    cmaes = "evolution(algorithm=CMA_ES, population=8, step_size=1.0)"
    with jax.disable_jit():
        np.testing.assert_array_equal(visited(cmaes, 43), bare_evosax_loop())
    # Compiled, XLA fuses operations, which rounds differently on some processors.
    np.testing.assert_allclose(visited(cmaes, 43), bare_evosax_loop(), atol=1e-5)


def test_encoder_sampling_draws_the_mean_of_the_posteriors():
    draws = visited("encoder-sampling", 600)
    np.testing.assert_allclose(draws.mean(0), OPTIMUM + 1, atol=0.07)
    np.testing.assert_allclose(draws.std(0), np.sqrt(0.75 / 3), rtol=0.1)


def test_encoder_sampling_with_fixed_noise_draws_around_the_start():
    draws = visited("encoder-sampling(noise=2.0)", 600)
    np.testing.assert_allclose(draws.mean(0), 0, atol=0.3)
    np.testing.assert_allclose(draws.std(0), 2, rtol=0.1)


def test_lbfgs_solves_a_quadratic_in_a_few_steps():
    np.testing.assert_allclose(search("lbfgs(max_step=5)", 4).z, OPTIMUM, atol=1e-4)


def test_optax_takes_any_optimizer_and_schedule():
    strategy = lpn_strategies.Optax(optax.sgd, 0.1, "linear", clip=1e9)
    np.testing.assert_allclose(search(strategy, 2).z, OPTIMUM * (1 - 0.7 * 0.85), rtol=1e-5)


def test_optax_is_given_the_loss_of_the_latent_that_it_moves():
    z = np.zeros(3)
    for _ in range(2):  # Polyak's step: the loss over the gradient's squared norm.
        grad = (TARGETS - z).sum(0)
        z = z - score(z) / (grad @ grad) * grad
    result = search("optax(optimizer=polyak_sgd, learning_rate=9, clip=1e9)", 2)
    np.testing.assert_allclose(result.z, z, rtol=1e-5)
    assert result.evaluations == 2


@pytest.mark.parametrize("optimizer", ["lbfgs", optax.lbfgs, optax.contrib.sophia])
def test_an_optimizer_that_would_call_the_objective_is_refused(optimizer):
    with pytest.raises(lpn.InputError, match="no function to call"):
        search(lpn_strategies.Optax(optimizer), 2)


def test_sep_cmaes_learns_an_ellipsoids_scales_as_fast_as_the_reference():
    size, budget = 40, 4800
    scales = np.logspace(0, 4, size)

    class Ellipsoid(QuadraticDecoder):
        def log_prob(self, x, y, z):
            return -jnp.sum(scales * (z - y) ** 2)

    def ours(key):
        strategy = lpn.get_strategy("sep-cmaes", step_size=0.5)
        spec = lpn.Spec(jnp.ones((1, size)), jnp.ones((1, size)))
        return -strategy.search(Ellipsoid(), jnp.zeros(size), spec, lpn.Budget(budget, key)).score

    def theirs(seed):
        options = {"CMA_diagonal": True, "CMA_active": False, "popsize": 16, "verbose": -9}
        es = cma.CMAEvolutionStrategy(np.zeros(size), 0.5, options | {"seed": seed})
        return es.optimize(lambda z: scales @ (z - 1) ** 2, maxfun=budget).result.fbest

    losses = jax.jit(jax.vmap(ours))(jax.random.split(KEY, 3))
    assert np.median(losses) < 3 * np.median([theirs(seed) for seed in (1, 2, 3)])


def test_cold_langevin_is_plain_ascent():
    result = search("langevin(learning_rate=0.1, temperature=0, clip=1e9)", 3)
    np.testing.assert_allclose(result.z, OPTIMUM * (1 - 0.7**3), rtol=1e-5)


@pytest.mark.parametrize(
    ("towards", "centre", "precision"),
    [("prior", 0, 1), ("posterior", OPTIMUM + 1, 1 / (0.75 + np.array([2 / 3, 2 / 3, 0])))],
)
def test_a_penalty_gives_the_ridge_solution(towards, centre, precision):
    result = search(f"penalised(lbfgs, towards={towards}, weight=2)", 20)
    expected = (3 * OPTIMUM + 2 * precision * centre) / (3 + 2 * precision)
    np.testing.assert_allclose(result.z, expected, atol=2e-3)
    np.testing.assert_allclose(result.score, score(result.z), rtol=1e-5)


def test_earliest_stops_at_the_first_latent_that_explains_every_pair():
    spec = lpn.Spec(jnp.ones((1, 3)), TARGETS[:1])
    result = search("earliest(gradient, tolerance=0.5)", 60, spec)
    assert result.score == result.trace[np.argmax(result.trace >= -0.5)] < result.trace[-1]


def test_held_out_searches_without_the_first_pair_and_chooses_with_it():
    # Steps of 0.1 towards the mean of the other two pairs, of which the best for all three wins.
    path = [np.array([2.5, -0.5, 0.5]) * (1 - 0.8**step) for step in range(31)]
    result = search("held-out(optax(optimizer=sgd, clip=1e9))", 30)
    np.testing.assert_allclose(result.z, max(path, key=score), rtol=1e-4)


def test_held_out_keeps_the_choice_of_earliest():
    spec = lpn.Spec(jnp.ones((2, 3)), jnp.tile(TARGETS[0], (2, 1)))
    result = search("held-out(earliest(gradient, tolerance=0.5))", 60, spec)
    assert result.score == result.trace[np.argmax(result.trace >= -1)] < result.trace[-1]


def test_halving_spends_no_evaluation_on_its_start():
    np.testing.assert_allclose(search("halving", 1).z, 0.2 * np.sign(OPTIMUM), rtol=1e-4)


def test_halving_drops_the_worse_half_after_each_share():
    # With tiny steps, a latent shows which start it belongs to. z0's own gradient is not listed.
    seen = visited("halving(starts=4, learning_rate=1e-5, spread=2)", 36)
    owners = np.linalg.norm(seen[:, None] - seen[:4], axis=-1).argmin(1)
    first, second = np.argsort(((seen[:4] - TARGETS[0]) ** 2).sum(-1))[:2].tolist()
    assert owners.tolist() == [0, 1, 2, 3] * 3 + [first, second] * 6 + [first] * 12


def test_auto_is_rounds_of_annealed_adam():
    z, first, second, path = np.zeros(3), 0, 0, [np.zeros(3)]
    for step in range(10):
        grad, heat = (TARGETS[0] - z) / np.linalg.norm(TARGETS[0] - z), 1 - step % 4 / 4
        first, second = 0.6 * first + 0.4 * grad, 0.9 * second + 0.1 * grad**2
        adam = first / (1 - 0.6 ** (step + 1)) / np.sqrt(second / (1 - 0.9 ** (step + 1)))
        distance = np.abs(TARGETS[0] - z)
        z = z + min(0.7 * heat, distance @ distance / (distance @ abs(adam))) * (
            adam - 0.2 * heat * z
        )
        if step and step % 4 == 0:
            best = min(path, key=lambda z: np.linalg.norm(TARGETS[0] - z))
            z = 0.5 * best + 0.3 * jax.random.normal(jax.random.fold_in(KEY, step), (3,))
        path.append(z)
    np.testing.assert_allclose(visited("auto(round_length=4)", 10), path[1:], atol=1e-4)


def test_auto_with_a_tolerance_answers_with_the_first_latent_within_it():
    result = search("auto(tolerance=0.5)", 60, lpn.Spec(jnp.ones((1, 3)), TARGETS[:1]))
    assert result.score == result.trace[np.argmax(result.trace >= -0.5)] < result.trace[-1]


@pytest.mark.parametrize("top", [-50, 0, 0.004, 50])
def test_auto_climbs_a_bowl_whatever_its_top_scores(top):
    class Lifted(lpn.Decoder):
        def log_prob(self, x, y, z):
            return top - jnp.sum((z - y) ** 2)

    spec = lpn.Spec(jnp.ones((1, 3)), TARGETS[:1])
    search, budget = eqx.filter_jit(lpn.get_strategy("auto").search), lpn.Budget(32, KEY)
    result = search(Lifted(), TARGETS[0] + 0.1, spec, budget)
    np.testing.assert_allclose(result.z, TARGETS[0], atol=0.03)
    assert top != 0 or result.trace[1] > 0.1 * result.trace[0]  # A whole step would overshoot.


class Line(lpn.Decoder):
    def log_prob(self, x, y, z):
        return -0.5 * (z[0] * x[0] + z[1] * x[1] - y) ** 2


@pytest.mark.parametrize("scale", [1e-3, 0.03, 1, 30, 1e3])
@pytest.mark.parametrize("scales_the_latent", [False, True])
def test_auto_fits_a_line_at_any_scale(scale, scales_the_latent):
    x = jnp.stack([jnp.linspace(-1, 2, 8), jnp.ones(8)], 1) * (1 if scales_the_latent else scale)
    line = jnp.array([2.0, -0.7]) * (scale if scales_the_latent else 1)
    search = eqx.filter_jit(lpn.Strategy.search)
    arguments = Line(), jnp.zeros(2), lpn.Spec(x, x @ line), lpn.Budget(200, KEY)
    result = search(lpn.get_strategy("auto"), *arguments)
    assert np.linalg.norm(result.z - line) < 0.03 * np.linalg.norm(line)


def test_particles_spread_over_the_posterior_and_are_weighted_by_likelihood():
    result = search("particles(count=40, temperature=1, learning_rate=0.05)", 8000)
    # With a unit prior and three unit-variance pairs, the posterior's precision is 4.
    particles = np.asarray(result.candidates[1:])
    np.testing.assert_allclose(particles.mean(0), 0.75 * OPTIMUM, atol=0.05)
    np.testing.assert_allclose(particles.std(0), 0.5, rtol=0.25)
    likelihoods = np.exp([0, *map(score, particles)]) * (np.arange(41) > 0)
    np.testing.assert_allclose(result.weights, likelihoods / likelihoods.sum(), rtol=1e-3)


def test_particles_vote_for_both_of_two_equally_good_latents():
    class TwoHills(lpn.Decoder):
        def log_prob(self, x, y, z):
            return -((z[0] ** 2 - 1) ** 2) - jnp.sum(z[1:] ** 2)

    result = search("particles(count=16)", 800, decoder=TwoHills())
    assert result.weights @ (result.candidates[:, 0] > 0.7) > 0.2
    assert result.weights @ (result.candidates[:, 0] < -0.7) > 0.2


@pytest.mark.ci
@pytest.mark.parametrize(("algorithm", "size"), [("Rm_ES", 32), ("CR_FM_NES", 2)])
def test_the_mended_algorithms_reach_the_top_of_a_bowl(algorithm, size):
    left, failed = climbed(f"evolution(algorithm={algorithm})", size, 3200)
    assert left < 1e-4 and not failed


@pytest.mark.parametrize("scale", [1e-3, 100, 1e3])
def test_auto_fits_a_line_whose_slope_and_intercept_differ_in_size(scale):
    x, line = (
        jnp.stack([scale * jnp.linspace(-1, 1, 8), jnp.ones(8)], 1),
        jnp.array([2, -0.7 * scale]),
    )
    arguments = Line(), jnp.zeros(2), lpn.Spec(x, x @ line), lpn.Budget(1000, KEY)
    result = eqx.filter_jit(lpn.Strategy.search)(lpn.get_strategy("auto"), *arguments)
    np.testing.assert_allclose(result.z, line, rtol=0.02)


def test_prior_sampling_says_at_once_that_many_dimensions_defeat_it():
    spec = lpn.Spec(*jnp.ones((2, 1, 256)))
    search = lpn.get_strategy("prior-sampling").search
    with pytest.warns(UserWarning, match="256 dimensions"):
        jax.eval_shape(
            search, lpn.testing.QuadraticDecoder(), jnp.zeros(256), spec, lpn.Budget(8, KEY)
        )


def test_a_variant_can_have_its_own_run_around_the_built_in_one():
    class Shifted(Gradient):
        shift: lpn.Hyperparameter = lpn.hyperparameter(0.5)

        def run(self, objective, state, budget):
            state, _ = objective.score(state, state.z + self.shift * np.float32([4, -2, 1]))
            return super().run(objective, state, lpn.Budget(budget.evaluations - 1, budget.key))

    result = search(lpn.Chain([Shifted()]), 3)
    np.testing.assert_allclose(result.z, [2, -1, 0.5])
    assert result.evaluations == 3 and not Shifted().pausable


def test_a_variant_can_override_the_step():
    class Walking(Gradient):
        def step(self, objective, state, carried, budget, index):
            return objective.score(state, state.z + np.float32([1, 0, 0]))[0], carried

    assert Walking().pausable
    np.testing.assert_array_equal(search(Walking(), 5).z, [2, 0, 0])


def test_smoothed_leaves_a_narrow_optimum_for_a_wide_one_that_gradient_never_finds():
    class TwoPeaks(lpn.Decoder):
        def log_prob(self, x, y, z):
            return jnp.logaddexp(-((z[0] / 0.02) ** 2), -0.1 - (z[0] - 2) ** 2)

    def answer(name):
        arguments = TwoPeaks(), jnp.array([0.03]), lpn.Spec(jnp.zeros(1)), lpn.Budget(200, KEY)
        return jax.jit(lambda: lpn.get_strategy(name).search(*arguments).z[0])()

    assert answer("gradient(learning_rate=0.003)") == pytest.approx(0, abs=0.01)
    assert answer("smoothed(learning_rate=0.03, to_prior=0, noise=0)") == pytest.approx(0, abs=0.01)
    assert answer("smoothed(learning_rate=0.03, to_prior=0)") == pytest.approx(2, abs=0.1)
