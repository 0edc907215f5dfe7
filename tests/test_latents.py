"""Latents that are pytrees, a model's own distributions, and weights as a latent."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.flatten_util import ravel_pytree
from jax.lax import optimization_barrier as barrier
from strategy_cases import KEY, SPEC, START

import lpn
from lpn.solving.decoding import one_for_each
from lpn.testing import QuadraticDecoder

LAYOUT = lpn.Layout.of({"level": jnp.zeros(()), "slopes": jnp.zeros((2, 1))})


class OnADict(lpn.Decoder):
    def log_prob(self, x, y, z):
        # The barriers keep the compiler from rounding differently in different programs.
        z = barrier(jnp.append(z["level"], z["slopes"]))
        return barrier(QuadraticDecoder().log_prob(x, y, z))


def as_dict(z):
    return {"level": z[..., 0], "slopes": z[..., 1:, None]}


class ByHand(lpn.Decoder):
    def log_prob(self, x, y, z):
        return OnADict().log_prob(x, y, as_dict(z))


DICT_SPEC = lpn.Spec(
    SPEC.inputs,
    SPEC.outputs,
    posterior=lpn.Posterior(as_dict(SPEC.posterior.mean), as_dict(SPEC.posterior.log_variance)),
)


@given(st.lists(st.lists(st.integers(1, 3), max_size=3), min_size=1, max_size=4))
def test_a_layout_orders_numbers_as_jax_does(shapes):
    rng = np.random.default_rng(0)
    tree = {str(n): rng.random(shape, np.float32) for n, shape in enumerate(shapes)}
    layout = lpn.Layout.of(tree)
    expected = np.concatenate([leaf.ravel() for leaf in jax.tree.leaves(tree)])
    two = jax.tree.map(lambda leaf: np.stack([leaf, -leaf]), tree)
    np.testing.assert_array_equal(layout.flatten(two), [expected, -expected])
    assert eqx.tree_equal(layout.unflatten(layout.flatten(two)), two)


@pytest.mark.parametrize(
    "name",
    [
        "gradient",
        "mutation",
        *(
            pytest.param(name, marks=pytest.mark.ci)
            for name in (
                "cmaes",
                "auto",
                "encoder-sampling",
                "chain(cmaes, mutation, auto, gradient)",
            )
        ),
    ],
)
def test_a_dict_of_arrays_is_searched_exactly_as_its_vector_is(name):
    def searches(decoder, starts, spec):
        def one(z0, key):
            return lpn.get_strategy(name).search(decoder, z0, spec, lpn.Budget(24, key))

        return jax.jit(jax.vmap(one))(starts, jax.random.split(KEY))

    starts = jnp.stack([START, START + 1])
    flat = searches(ByHand(), starts, SPEC)
    tree = searches(OnADict(), as_dict(starts), DICT_SPEC)
    assert (flat.score > flat.initial_score).all()
    np.testing.assert_array_equal(tree.trace, flat.trace)
    jax.tree.map(np.testing.assert_array_equal, tree.candidates, as_dict(flat.candidates))


def test_a_dict_is_searched_in_pieces_and_refined():
    strategy, budget = lpn.get_strategy("gradient"), lpn.Budget(6, KEY)

    @jax.jit
    def found(z0):
        search = lpn.Search(strategy, OnADict(), DICT_SPEC, budget)
        pieces = search.result(search.advance(search.advance(search.start(z0), 0, 2), 2, 6)).z
        refined, back = jax.vjp(lambda z: lpn.refine(strategy, OnADict(), z, DICT_SPEC, budget), z0)
        return pieces, refined, back(z0)[0]

    pieces, refined, gradient = map(LAYOUT.flatten, found(as_dict(START + 1)))
    np.testing.assert_allclose(pieces, refined, rtol=1e-6)
    np.testing.assert_array_equal(gradient, START + 1)


def test_a_function_of_a_dict_is_maximized_within_a_dict_of_bounds():
    def bowl(z):
        value = -((z["a"] - 3) ** 2) - ((z["b"] + 1) ** 2).sum()
        return value, {"a": -2 * (z["a"] - 3), "b": -2 * (z["b"] + 1)}

    z0, upper = {"a": 0.0, "b": [[0, 0], [0, 0]]}, {"a": 2, "b": np.inf}
    found = lpn.maximize(bowl, z0, "gradient", 200, gradient=True, upper=upper)
    assert found.z["a"] == 2
    np.testing.assert_allclose(found.z["b"], -np.ones((2, 2)), atol=0.02)


class Corners(lpn.Posterior):
    """Draws only 10 or 12 in each dimension, whatever its `log_variance` says."""

    def sample(self, key):
        return 11 + jax.random.rademacher(key, self.mean.shape, float)

    @property
    def prior(self):
        return lpn.Posterior(jnp.full(3, -50.0), jnp.full(3, -4.0))

    def pool(self, draws, mask):
        return draws.max(0, where=mask[:, None], initial=0)


def latents_scored(name, z0=START):
    """With the posterior above, and a score that is the same everywhere."""

    class Recording(lpn.Strategy):
        def run(self, objective, state, budget):
            state = lpn.get_strategy(name).run(objective, state, budget)
            return objective.propose(state, state.history[1:], jnp.ones(8))

    spec = lpn.Spec(SPEC.inputs, SPEC.outputs, posterior=Corners(*[jnp.zeros((3, 3))] * 2))
    search = eqx.filter_jit(Recording().search)
    return np.asarray(search(QuadraticDecoder(), z0, spec, lpn.Budget(8, KEY)).candidates[1:])


def test_sampling_draws_from_the_models_own_distributions():
    pooled = latents_scored("encoder-sampling")
    assert set(pooled.ravel()) == {10, 12} and pooled.mean() > 11.4
    np.testing.assert_allclose(latents_scored("prior-sampling"), -50, atol=0.6)
    np.testing.assert_allclose(latents_scored("restarts(gradient, count=2)")[4], -50, atol=0.6)


@pytest.mark.ci
def test_cmaes_sizes_its_steps_by_the_draws_and_not_by_an_unused_field():
    # By `mean` and `log_variance`, the start would be 11 away, and steps about 4 long.
    first_generation = latents_scored("cmaes", START + 11)[:4]
    assert 0.15 < (first_generation - 11).std() < 0.7


def test_the_kl_divergence_is_to_the_models_own_prior():
    class Wide(lpn.Posterior):
        @property
        def prior(self):
            return lpn.Posterior(as_dict(jnp.full(3, 2.0)), as_dict(jnp.full(3, np.log(9))))

    posterior = Wide(DICT_SPEC.posterior.mean, DICT_SPEC.posterior.log_variance)
    mean, variance = np.asarray(SPEC.posterior.mean), 0.75
    expected = (np.log(3 / variance**0.5) + (variance + (mean - 2) ** 2) / 18 - 0.5).sum(1)
    spec = lpn.Spec(SPEC.inputs, SPEC.outputs, posterior=posterior)
    np.testing.assert_allclose(spec.kl_to_prior(), expected, rtol=1e-5)


class Affine(lpn.Decoder):
    weight: jax.Array

    def log_prob(self, x, y, z):
        return -((self.weight @ x + z - y) ** 2).sum()


@pytest.mark.parametrize(
    ("name", "budget"), [("gradient", 300), pytest.param("cmaes", 3000, marks=pytest.mark.ci)]
)
def test_a_search_finds_a_low_rank_change_of_weights(name, budget):
    x = jax.random.normal(KEY, (12, 5))
    change = jnp.outer(jnp.arange(5.0) - 1, jnp.array([1, 0, -1, 0.5, 0])) / 2
    adapted = lpn.Adapted(Affine(jnp.eye(5)), rank=1)
    z0, spec = adapted.extend(jnp.zeros(5), lpn.Spec(x, x @ (jnp.eye(5) + change).T + 1))
    assert ravel_pytree(z0)[0].size == 5 + 10
    result = eqx.filter_jit(lpn.get_strategy(name).search)(
        adapted, z0, spec, lpn.Budget(budget, KEY)
    )
    decoder, z = adapted.applied(result.z)
    np.testing.assert_allclose(decoder.weight, np.eye(5) + change, atol=0.1)
    np.testing.assert_allclose(z, 1, atol=0.1)


def test_weights_that_do_not_exist_are_named():
    with pytest.raises(lpn.InputError, match=r"no weight is named 'bias'.*: weight"):
        lpn.Adapted(Affine(jnp.eye(2)), "bias")


class Guess(lpn.Encoder):
    def __call__(self, x, y):
        return lpn.Posterior({"slope": jnp.zeros((1, 1))}, {"slope": jnp.full((1, 1), -60.0)})


class Power(lpn.Decoder):
    exponent: jax.Array

    def generate(self, x, z):
        return z["slope"][0, 0] * x**self.exponent

    def log_prob(self, x, y, z):
        return -((self.generate(x, z) - y) ** 2)


class PowerModel(lpn.Architecture, frozen=True):
    domain = "lines"

    def build(self, key):
        return Guess(), Power(jnp.ones(()))


@pytest.fixture
def power(line):
    """`line` registers the domain."""
    return lpn.build_model(PowerModel())


def test_an_answer_has_the_models_own_latent(power, tmp_path):
    task, strategy = lpn.Task("", (lpn.Pair(1.0, 3.0),), (2.0,)), lpn.get_strategy("gradient")
    for _ in "solved", "read from the journal":
        (answer,) = lpn.solve(power, [task], strategy, 99, journal=tmp_path / "j", resume=True)
        np.testing.assert_allclose(answer.latent["slope"], [[3]], atol=0.02)
    assert lpn.run_latent(power, answer.latent, [10.0]) == pytest.approx([30], abs=0.2)
    (again,) = lpn.solve(power, [task], strategy, 0, start=answer.latent)
    assert again.score == pytest.approx(answer.score, abs=1e-6)
    with pytest.raises(lpn.InputError, match=r"start must have shape \{'slope': \(1, 1\)\}"):
        lpn.solve(power, [task], strategy, 0, start=[1.0, 2.0])


class ProposesFive(lpn.Strategy):
    def run(self, objective, state, budget):
        return objective.propose(state, jnp.full((1, 1), 5.0), jnp.ones(1))


def test_a_deliberation_reads_what_the_proposed_latent_decodes(power, monkeypatch):
    def deliberate(task, views, budget, from_encoder):
        (outcome,) = yield list(map(lpn.Request, power.domain.readings(task, views, budget)))
        outputs = list(outcome.outputs)
        decoded.extend(each.decoded for each in outputs)
        return lpn.vote([outcome._replace(outputs=outputs)])

    decoded = []
    monkeypatch.setattr(PowerModel, "deliberation", lambda self, model: deliberate)
    lpn.solve(power, [lpn.Task("", (lpn.Pair(1.0, 0.0),), (2.0,))], ProposesFive(), 1)
    assert decoded == pytest.approx([10])


def test_solving_runs_the_weights_that_it_found(power):
    squares = lpn.Task("", tuple(lpn.Pair(x, 2 * x * x) for x in (0.5, 1.0, 2.0)), (3.0,))
    (answer,) = lpn.solve(power, [squares], lpn.get_strategy("weights(gradient, scale=0.3)"), 300)
    assert answer.attempts[0][0] == pytest.approx(18, abs=0.5)
    assert answer.before_search == pytest.approx([0], abs=1e-6) and answer.latent is None


def test_a_posterior_is_asked_of_one_pair_at_a_time():
    class Scaled(lpn.Distribution):
        scale: jax.Array

        def sample(self, key):
            return self.scale * jnp.ones(3)

    spec = lpn.Spec(SPEC.inputs, SPEC.outputs, posterior=Scaled(jnp.arange(3.0)))
    by_pair = np.repeat(np.arange(3.0)[:, None], 3, 1)
    np.testing.assert_array_equal(spec.draws(KEY), by_pair)
    np.testing.assert_array_equal(spec.moments().mean, by_pair)
    # A Gaussian draws for all at once, on which every stored result's start depends.
    np.testing.assert_array_equal(SPEC.draws(KEY), SPEC.posterior.sample(KEY))


def test_a_posterior_that_draws_in_its_own_way_does_not_get_the_gaussians_kl():
    with pytest.raises(lpn.InputError, match="Corners needs a kl_to_prior"):
        Corners(START, START).kl_to_prior()


def test_a_code_that_is_ruled_out_is_never_drawn_and_spoils_nothing():
    posterior = jax.vmap(lpn.Categorical)(jnp.log(jnp.array([[[0.5, 0.5, 0]]] * 3)))
    spec = lpn.Spec(SPEC.inputs, SPEC.outputs, posterior=posterior)
    np.testing.assert_allclose(spec.kl_to_prior(), np.log(1.5), rtol=1e-5)
    z = spec.pool(spec.draws(KEY))
    assert np.isfinite(z).all() and z[0, 2] < -100


def test_a_matrix_with_a_row_for_each_task_is_still_one_latent():
    matrix, vector = (lambda: np.zeros((2, 3))), (lambda: np.zeros(3))
    assert [each.shape for each in one_for_each(np.ones((2, 3)), 2, matrix)] == [(2, 3)] * 2
    assert [each.shape for each in one_for_each(np.ones((2, 3)), 2, vector)] == [(3,)] * 2


def test_ttt_refuses_a_start_that_it_would_ignore(power):
    task = lpn.Task("", (lpn.Pair(1.0, 3.0),), (2.0,))
    for start in {"init": "prior"}, {"start": {"slope": [[1.0]]}}:
        with pytest.raises(lpn.InputError, match="starts at the encoder"):
            lpn.solve(power, [task], lpn.get_strategy("ttt"), **start)


def test_a_task_keeps_its_key_when_its_floats_widen(line):
    tasks = [
        lpn.Task("", (lpn.Pair(kind(1.5), kind(3)),), (kind(2),)) for kind in (np.float32, float)
    ]
    narrow, wide = lpn.solve(line, tasks, budget=0, init="prior")
    np.testing.assert_array_equal(narrow.latent, wide.latent)


@pytest.mark.ci
def test_weights_are_searched_on_a_model_that_deliberates():
    task = lpn.Task("", (lpn.Pair(("a b",), "b"), lpn.Pair(("c d",), "d")), (("e f",),))
    (answer,) = lpn.solve(lpn.load("text"), [task], lpn.get_strategy("weights(gradient)"), 3)
    assert answer.error is None and answer.score > answer.initial_score


@pytest.mark.parametrize("noise", [0, pytest.param(0.02, marks=pytest.mark.ci)])
def test_views_share_the_weights_and_each_has_its_own_latent(power, monkeypatch, noise):
    # In the second view x is doubled and y halved, so the slopes differ and the exponent does not.
    def readings(self, task, views, budget):
        x, y = np.float32(task.demonstrations).T
        query = np.float32(task.queries[0])
        return [
            lpn.Reading(x, y, np.ones(2, bool), (query,)),
            lpn.Reading(2 * x, y / 2, np.ones(2, bool), (2 * query,), lambda value: 2 * value),
        ]

    monkeypatch.setattr(type(power.domain), "readings", readings)
    squares = lpn.Task("", (lpn.Pair(0.5, 0.5), lpn.Pair(1.0, 2.0)), (1.5,))
    strategy = lpn.get_strategy("shared-weights", weight_rate=0.03, to_prior=0, noise=noise)
    (answer,) = lpn.solve(power, [squares], strategy, 300)
    assert answer.attempts[0] == pytest.approx([4.5, 4.5], abs=0.1)
    assert answer.evaluations == 600 and answer.trace.shape == (301,)
