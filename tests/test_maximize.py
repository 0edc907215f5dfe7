import threading

import cma
import jax.numpy as jnp
import numpy as np
import pytest

import lpn

TOP = np.array([0.3, -0.2, 0.1])


class Bowl:
    def __init__(self):
        self.arguments = []

    def __call__(self, z):
        self.arguments.append(z.copy())
        return -((z - TOP) ** 2).sum(-1)

    def with_gradient(self, z):
        return self(z), -2 * (z - TOP)


def run(function, **options):
    """One compiled program for all its callers. The budget ends in the middle of a generation."""
    return lpn.maximize(function, np.zeros(3), "cmaes", 603, **options)


def test_the_result_is_what_the_calls_add_up_to():
    result = run(bowl := Bowl())
    scores = Bowl()(np.array(bowl.arguments))
    assert len(scores) == result.evaluations + 1 == 604
    assert np.array_equal(result.trace, np.maximum.accumulate(scores))
    assert np.array_equal(result.z, bowl.arguments[scores.argmax()])
    assert result.z == pytest.approx(TOP, abs=1e-4)


def test_a_batched_function_gets_the_same_vectors_a_generation_at_a_time():
    run(single := Bowl())
    run(batched := Bowl(), batched=True)
    assert [len(each) for each in batched.arguments] == [1, *[6] * 100, 3]
    assert np.array_equal(np.concatenate(batched.arguments), single.arguments)


@pytest.mark.ci
@pytest.mark.parametrize(
    "strategy",
    [
        "auto",
        "mutation",
        "prior-sampling",
        "sep-cmaes",
        "restarts(cmaes, count=2)",
        "chain(prior-sampling, mutation)",
        "subspace(cmaes, size=2)",
        "penalised(mutation, towards=prior)",
    ],
)
def test_strategies_without_a_gradient_call_once_for_each_evaluation(strategy):
    result = lpn.maximize(bowl := Bowl(), np.full(3, 3.0), strategy, 50)
    assert len(bowl.arguments) == result.evaluations + 1 == 51
    assert result.score > result.initial_score


@pytest.mark.parametrize("strategy", ["lbfgs", pytest.param("auto", marks=pytest.mark.ci)])
def test_a_given_gradient_is_used(strategy):
    result = lpn.maximize((bowl := Bowl()).with_gradient, np.zeros(3), strategy, 30, gradient=True)
    assert len(bowl.arguments) == 1 + result.evaluations + result.revisits
    assert result.z == pytest.approx(TOP, abs=0.02)


@pytest.mark.parametrize("kind", [KeyError, KeyboardInterrupt, StopIteration])
def test_an_exception_reaches_the_caller_with_the_best_so_far(kind, caplog):
    bowl = Bowl()

    def failing(z):
        if len(bowl.arguments) == 40:
            raise kind
        return bowl(z)

    with pytest.raises(kind) as raised:
        run(failing)
    best = max(bowl.arguments, key=Bowl())
    assert np.array_equal(raised.value.best_so_far.z, best)
    assert raised.value.best_so_far.score == Bowl()(best)
    assert not caplog.records


def test_a_nan_is_counted_and_never_wins():
    bowl = Bowl()
    result = run(lambda z: bowl(z) + (np.nan if z[0] > 0.2 else 0))
    assert result.non_finite == sum(z[0] > 0.2 for z in bowl.arguments) > 0
    assert 0.15 < result.z[0] <= 0.2


def test_it_says_so_when_it_hands_back_the_start():
    with pytest.warns(UserWarning, match="nothing that was tried beat z0"):
        assert not run(lambda z: 1.0).z.any()


def test_the_function_runs_in_the_callers_thread_and_may_use_jax():
    def function(z):
        assert threading.get_ident() == caller
        assert jnp.ones(1).dtype == jnp.float32
        return -jnp.abs(jnp.asarray(z) - TOP).sum()

    caller = threading.get_ident()
    assert run(function).score > -0.01


def test_bounds_are_kept():
    result = run(bowl := Bowl(), lower=-0.1, upper=[0.2, 1, 1])
    assert (np.array(bowl.arguments) >= -0.1).all()
    assert result.z == pytest.approx([0.2, -0.1, 0.1], abs=1e-3)


@pytest.mark.ci
@pytest.mark.parametrize(
    "strategy", ["cmaes", "sep-cmaes", "evolution", "pycma", "differential-evolution(weight=0.8)"]
)
def test_a_distribution_that_strays_beyond_the_bounds_comes_back(strategy):
    top = np.linspace(-1.5, 1.5, 10)
    box = {"lower": -1, "upper": 1, "batched": True}
    for seed in range(3):
        result = lpn.maximize(
            lambda z: -((z - top) ** 2).sum(1), np.zeros(10), strategy, 3000, seed=seed, **box
        )
        assert result.z == pytest.approx(top.clip(-1, 1), abs=0.01)


def test_a_noisy_score_is_unbiased_and_its_answer_is_better():
    def errors(seed, **options):
        rng, bowl = np.random.default_rng(seed), Bowl()
        result = run(lambda z: bowl(z) + 0.05 * rng.normal(), seed=seed, **options)
        assert len(bowl.arguments) == result.evaluations + 1 == len(result.trace) == 604
        return result.score - Bowl()(result.z), -Bowl()(result.z)

    bias, loss = np.mean([errors(seed, noisy=True) for seed in range(12)], 0)
    lucky_bias, lucky_loss = np.mean([errors(seed) for seed in range(12)], 0)
    assert abs(bias) < 0.01 < 0.1 < lucky_bias
    assert loss < lucky_loss


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (Bowl(), {"strategy": "gradient"}, "needs a gradient"),
        (Bowl(), {"lower": 1}, "z0 must lie from lower"),
        (Bowl(), {"upper": [1, None, 1]}, "upper must be 1 or 3 numbers"),
        (Bowl(), {"noisy": True, "budget": 10}, "needs a budget of 64"),
        (Bowl(), {"gradient": True, "budget": 0}, r"return \(value, gradient\)"),
        (lambda z: None, {}, "must be one number"),
        (Bowl().with_gradient, {}, "give gradient=True"),
        (lambda z: z, {}, "must be one number"),
    ],
)
def test_a_wrong_call_gets_one_message(function, options, message):
    with pytest.raises(lpn.InputError, match=message):
        lpn.maximize(function, np.zeros(3), **{"budget": 603} | options)


@pytest.mark.ci
def test_an_optimizer_from_outside_jax_works_too():
    class PyCMA(lpn.AskTell):
        def optimizer(self, z0, seed):
            options = {"popsize": self.population, "seed": seed, "verbose": -9}
            return cma.CMAEvolutionStrategy(z0, 0.3, options)

    # So large that JAX runs the search in yet another thread.
    result = lpn.maximize(lambda z: -z @ z, np.ones(100), PyCMA(), 3000)
    assert result.score > result.initial_score / 10
