"""The Objective, the combinators, and that `check_strategy` catches what it says it does."""

from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lpn
from lpn.testing import QuadraticDecoder, check_strategy

SPEC = lpn.Spec(jnp.ones((2, 1)), jnp.array([[1.0], [50.0]]), jnp.array([True, False]))
KEY = jax.random.key(0)


class Listed(lpn.Strategy):
    latents: jax.Array

    def run(self, objective, state, budget):
        return objective.score(state, self.latents)[0]


class Recorder(lpn.Strategy):
    """Spends all that it is given, and notes how much that was."""

    spent: list = eqx.field(static=True)

    def run(self, objective, state, budget):
        self.spent.append(budget.evaluations)
        return objective.score(state, jnp.ones((budget.evaluations, 1)))[0]


@eqx.filter_jit
def run(strategy, budget):
    return strategy.search(QuadraticDecoder(cliff=3.0), jnp.zeros(1), SPEC, lpn.Budget(budget, KEY))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([np.nan, np.inf, -2.0, 0.5, 1.25, 2.5, 4.0]), min_size=6, max_size=6)
)
def test_the_result_is_that_of_a_plain_loop(values):
    result = run(Listed(jnp.array(values)[:, None]), 8)
    scores = [-0.5 * (z - 1) ** 2 if z < 3 else -np.inf for z in [0.0, *values]]
    assert result.z[0] == [0.0, *values][np.argmax(scores)]
    np.testing.assert_array_equal(result.trace, np.maximum.accumulate([*scores, -np.inf, -np.inf]))
    assert (result.evaluations, result.non_finite) == (6, scores.count(-np.inf))


def test_a_latent_past_the_budget_is_counted_and_cannot_win():
    result = run(Listed(jnp.array([[0.5], [1.0]])), 1)
    assert (result.z[0], result.evaluations) == (0.5, 2)


def test_a_search_never_returns_worse_than_z0():
    class Contrary(lpn.Strategy):
        def run(self, objective, state, budget):
            return objective.select(objective.score(state, state.z - 1)[0], jnp.asarray(1))

    result = run(Contrary(), 1)
    assert (result.z[0], result.score, *result.pair_scores) == (0, -0.5, -0.5, 0)


def test_the_fallbacks_are_the_best_of_the_first_half_and_eighth():
    result = run(Listed(jnp.arange(1, 17)[:, None] / 16), 16)
    np.testing.assert_array_equal(result.candidates[:, 0], [1, 0.5, 0.125])


def test_a_budget_of_zero_returns_z0():
    result = run(lpn.get_strategy("cmaes"), 0)
    assert (result.z[0], result.evaluations, result.trace.shape) == (0, 0, (1,))


@pytest.mark.parametrize(("budget", "expected"), [(1, [1]), (10, [8, 2]), (100, [75, 25])])
def test_a_chain_divides_its_budget_by_shares(budget, expected):
    spent = []
    assert run(lpn.Chain([Recorder(spent)] * 2, shares=(3, 1)), budget).evaluations == budget
    assert spent == expected


@pytest.mark.parametrize("budget", [1, 5, 23])
def test_restarts_spend_exactly_the_budget(budget):
    assert run(lpn.Restarts(Recorder([]), count=4), budget).evaluations == budget


@pytest.mark.ci
def test_restarts_leave_a_local_optimum():
    class TwoHills(lpn.Decoder):
        def log_prob(self, x, y, z):
            return jnp.maximum(-((z[0] + 1) ** 2) - 1, -((z[0] - 1) ** 2))

    def best(name):
        return lpn.get_strategy(name).search(TwoHills(), -jnp.ones(1), SPEC, lpn.Budget(200, KEY))

    assert best("gradient").score == -1
    assert best("restarts(gradient, count=8)").score > -0.01
    assert best("halving(starts=8, spread=2)").score > -0.01


class Idle(lpn.Strategy):
    def run(self, objective, state, budget):
        return state


class Greedy(lpn.Strategy):
    def run(self, objective, state, budget):
        return objective.score(state, jax.random.normal(budget.key, (100, state.z.size)))[0]


class Peeking(lpn.Strategy):
    def run(self, objective, state, budget):
        latents = jax.random.normal(budget.key, (20, state.z.size))
        best = jax.vmap(objective._pair_scores)(latents).sum(-1).argmax()
        return objective.score(state, latents[best])[0]


class Branching(lpn.Strategy):
    def run(self, objective, state, budget):
        return state if objective.best_score(state) > 0 else state  # noqa: RUF034


class Lying(lpn.Strategy):
    """Answers with a latent that it never scored, which is NaN where z0's score is."""

    def run(self, objective, state, budget):
        return replace(state, z=state.z + 1 + 0 * objective.best_score(state))


class SecretGradient(lpn.Strategy):
    def run(self, objective, state, budget):
        grad = jax.grad(lambda z: objective.score(state, z)[1])(state.z)
        return objective.score(state, state.z + 0.1 * grad)[0]


class SecretHessian(lpn.Strategy):
    def run(self, objective, state, budget):
        state, grad = objective.grad_at_best(state)
        curved = jax.jvp(lambda z: objective.score_and_grad(state, z)[2], (state.z,), (grad,))[1]
        return objective.score(state, state.z - grad * (grad @ grad) / (grad @ curved))[0]


class Forgetful(lpn.Strategy):
    """Drops the state that has its products counted."""

    def run(self, objective, state, budget):
        state, residuals, jacobian = objective.residuals(state)
        _, downhill = jacobian.transposed_times(state, residuals)
        return objective.score(state, state.z - 0.1 * downhill)[0]


class ReadsPadding(lpn.Strategy):
    def run(self, objective, state, budget):
        return objective.score(state, (objective.spec.outputs / objective.spec.inputs).mean(0) / 9)[
            0
        ]


class SharesAcrossTasks(lpn.Strategy):
    def run(self, objective, state, budget):
        largest = eqx.internal.unvmap_max((1000 * jnp.abs(state.z).sum()).astype(int))
        return objective.score(state, state.z + largest / 1e4)[0]


class Annealed(lpn.Stepwise):
    """Claims more than is true of it."""

    anytime, differentiable = property(lambda _: True), property(lambda _: True)

    def step(self, objective, state, memory, budget, index):
        z = jax.lax.stop_gradient(state.z) + 1 / budget.evaluations
        return objective.score(state, z)[0], None


@pytest.mark.ci
@pytest.mark.parametrize(
    ("strategy", "complaint"),
    [
        (Idle(), "improves the score: no gain"),
        (Greedy(), "it spent 100 evaluations of a budget of 1"),
        (Peeking(), "it decoded 20 latents, and counted 1"),
        (Branching(), "TracerBoolConversionError"),
        (Lying(), "(?s)reports true scores: z scores.*ignores nan: with every score NaN"),
        (SecretGradient(), "it took 1 gradients and products, and counted 0"),
        (SecretHessian(), "it took 1 Hessian products, and counted 0"),
        (Forgetful(), "it took 1 gradients and products, and counted 0"),
        (ReadsPadding(), "a masked pair changed the result"),
        (SharesAcrossTasks(), "another task changed the result"),
        (Annealed(), "(?s)its budget changes its path.*the gradient that reaches z0 is"),
    ],
)
def test_check_strategy_says_what_broke(strategy, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_strategy(strategy)
