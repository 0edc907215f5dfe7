"""A search does not depend on the units in which its problem is written."""

import cma
import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategy_cases import EVERY_ALGORITHM, search

import lpn
from lpn.evaluation.hyperparameters import every_option

# The top lies beyond the box in one dimension.
TOP, START = np.array([0.3, -0.7, 2.2]), np.array([0.9, 0.4, -0.5])
LOWER, UPPER = np.array([-1.0, -2.0, -1.0]), np.array([1.0, 1.0, 2.0])
LENGTHS = {
    "cmaes": "step_size",
    "pycma": "step_size",
    "gradient-cmaes": "step_size",
    "differential-evolution": "spread",
    "turbo": "radius",
    "mutation": "scale",
    "auto": "learning_rate",
} | dict.fromkeys(EVERY_ALGORITHM, "step_size")


def visited(strategy, units, budget=100, *, box=True, gradient=False):
    """What it scores on one problem, which it is given in these `units`, without them."""
    seen = []

    def bowl(z):
        seen.append(z / units)
        error = z / units - TOP
        return (-error @ error, -2 * error / units) if gradient else -error @ error

    bounds = {"lower": LOWER * units, "upper": UPPER * units} if box else {}
    lpn.maximize(bowl, START * units, strategy, budget, gradient=gradient, **bounds)
    return np.array(seen)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.floats(-20, 20), min_size=3, max_size=3))
def test_a_box_sets_the_units_of_cmaes(exponents):
    units = 10 ** np.array(exponents)
    np.testing.assert_allclose(visited("cmaes", units), visited("cmaes", np.ones(3)), atol=1e-5)


@pytest.mark.ci
@pytest.mark.parametrize(
    ("name", "gradient"), [*((name, name == "gradient-cmaes") for name in LENGTHS), ("auto", True)]
)
def test_a_box_or_a_step_for_each_dimension_sets_the_units(name, gradient):
    units = 2.0 ** np.array([-40, 30, 0])  # Powers of two, so that nothing rounds differently.

    def path(units, steps):
        options = {LENGTHS[name]: (steps * units).tolist()} if steps else {}
        return visited(lpn.get_strategy(name, **options), units, gradient=gradient)

    for steps in (None, 0.25):
        expected = path(np.ones(3), steps)
        assert ((expected - TOP) ** 2).sum(1).min() < 0.8 * ((START - TOP) ** 2).sum()
        np.testing.assert_allclose(path(units, steps), expected, atol=1e-6)


@pytest.mark.ci
@pytest.mark.parametrize("name", ["cmaes", "sep-cmaes", "evolution(algorithm=Rm_ES)"])
def test_one_step_size_sets_the_units_to_the_end_of_a_long_search(name):
    small, usual, large = (
        visited(lpn.get_strategy(name, step_size=unit / 4), unit, 2000, box=False)
        for unit in (2.0**-60, 1.0, 2.0**60)
    )
    assert np.abs(usual - TOP).max(1).min() < 1e-5
    np.testing.assert_allclose(small, usual, atol=1e-9)
    np.testing.assert_allclose(large, usual, atol=1e-9)


@pytest.mark.ci
def test_a_step_size_that_is_given_is_kept_in_a_box_even_if_it_equals_the_default():
    unset, same = (
        visited(name, np.full(3, 64.0))[1] - START for name in ("mutation", "mutation(scale=0.2)")
    )
    np.testing.assert_allclose((unset / same)[1:], 64 * 1.5)  # The first is cut at its bound.


@pytest.mark.ci
@pytest.mark.parametrize(
    ("best", "z0", "step_size"),
    [
        ([1e-9, 2e-9, 3e-9], [0, 0, 0], 1e-9),
        ([1e-9, 2e-9, 3e-9], [0, 0, 0], 0.5),
        ([1e9, 2e9, 3e9], [0, 0, 0], 0.5),
        ([3e-4, 2000, 0.3], [1e-3, 500, 0.5], 0.5),
        ([3e-14, 2e9, 0.3], [1e-13, 5e8, 0.5], [1e-13, 1e9, 0.3]),
    ],
)
def test_in_any_units_cmaes_gets_there_about_as_soon_as_pycma(best, z0, step_size):
    def loss(z):
        return np.sum((z / best - 1) ** 2)

    def ours(seed):
        strategy = lpn.get_strategy("cmaes", step_size=step_size)
        trace = lpn.maximize(lambda z: -loss(z), z0, strategy, 2000, seed=seed).trace
        assert trace[-1] > -1e-8
        return np.argmax(trace > -1e-8)

    def pycmas(seed):
        options = {"CMA_stds": np.broadcast_to(step_size, 3), "seed": seed, "verbose": -9}
        optimizer = cma.CMAEvolutionStrategy(z0, 1, options)
        while optimizer.best.f > 1e-8 and optimizer.countevals < 2000:
            optimizer.tell(*optimizer.ask_and_eval(loss))
        return optimizer.countevals

    ours_needs, pycma_needs = (np.median([run(n) for n in (1, 2, 3)]) for run in (ours, pycmas))
    assert ours_needs < 1.5 * pycma_needs


def test_new_bounds_do_not_recompile():
    compiled = []

    def listener(event, duration_secs, **_):
        compiled.append(event)

    visited("cmaes", np.ones(3))
    jax.monitoring.register_event_duration_secs_listener(listener)
    try:
        visited("cmaes", np.array([3.0, 1e-3, 7.0]))
        assert not compiled
        jax.jit(lambda x: x + 1)(0)
        assert compiled
    finally:
        jax.monitoring.unregister_event_duration_listener(listener)


@pytest.mark.parametrize("name", [name for name in LENGTHS if name not in EVERY_ALGORITHM[1:]])
def test_steps_for_another_size_of_latent_are_refused(name):
    with pytest.raises(
        lpn.InputError, match=f"{LENGTHS[name]} has 2 numbers, and the latent has 3"
    ):
        search(lpn.get_strategy(name, **{LENGTHS[name]: [1, 2]}), 8)


def test_steps_and_bounds_are_recorded_as_they_were_written():
    options = every_option(lpn.get_strategy("bounded(mutation(scale=[0.1, 2]), lower=[0, 1e-9])"))
    assert options == {"strategy.scale": [0.1, 2], "lower": [0, 1e-9], "upper": 3}
