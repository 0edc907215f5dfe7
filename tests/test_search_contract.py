"""The Objective, the combinators, and that `check_strategy` catches what it says it does."""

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


@pytest.mark.parametrize(
    ("strategy", "complaint"),
    [
        (Idle(), "improves the score: no gain"),
        (Greedy(), "it spent 100 evaluations of a budget of 1"),
        (Peeking(), "it decoded 20 latents, and counted 1"),
        (Branching(), "TracerBoolConversionError"),
    ],
)
def test_check_strategy_says_what_broke(strategy, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_strategy(strategy)
