import math

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lpn
from lpn.evaluation.suite import targets
from lpn.evaluation.suite.standings import standings

LOSSES = st.lists(st.floats(1e-5, 1e4), min_size=1, max_size=30)


@settings(derandomize=True, max_examples=60)
@given(st.lists(LOSSES, min_size=1, max_size=5))
def test_running_times_from_the_short_record_are_those_of_the_whole_curves(curves):
    curves = [np.minimum.accumulate([float(f"{x:.5g}") for x in curve]) for curve in curves]
    runs, hits = list(map(targets.loss_curve, curves)), 0
    for target, found in zip(targets.TARGETS, targets.expected_running_times(runs), strict=True):
        spent = sum(min(len(curve), (curve > target).sum() + 1) for curve in curves)
        successes = sum(curve[-1] <= target for curve in curves)
        expected = spent / successes if successes else math.inf
        assert found == (expected, successes)
        hits += sum(curve[:3].min() <= target for curve in curves)
    share = hits / len(curves) / len(targets.TARGETS)
    assert targets.share_reached(runs, np.array([3])) == pytest.approx([share])


def test_the_ranking_weighs_problems_alike_and_pairs_its_tasks():
    mixed = np.arange(400) % 2 * 1.0
    better = np.where(np.arange(400) < 16, 1.0, mixed)
    large = {"a": mixed, "b": better, "only here": mixed}
    first, second = standings([large, {"a": np.ones(4), "b": np.ones(4)}])
    assert (first["strategy"], first["accuracy"], second["accuracy"]) == ("b", 0.76, 0.75)
    half_width = 1.96 * 0.5 / math.sqrt(400) / 2
    assert second["accuracy_high"] == pytest.approx(0.75 + half_width, abs=0.003)
    assert second["accuracy_high"] > first["accuracy"] and second["clearly_behind"]
    assert (second["rank_low"], second["rank_high"], first["clearly_behind"]) == (2, 2, False)


def test_strategies_that_cannot_be_told_apart_share_a_rank():
    best = np.arange(100) % 2 * 1.0
    close, far = np.roll(best, 1) * (np.arange(100) > 3), best * (np.arange(100) > 49)
    ranking = standings([{"far": far, "close": close, "best": best}])
    found = [(row["strategy"], row["rank"], row["rank_high"]) for row in ranking]
    assert found == [("best", 1, 2), ("close", 1, 2), ("far", 3, 3)]


def test_an_interval_at_none_or_all_has_a_width():
    every, none = standings([{"every": np.ones(10), "none": np.zeros(10)}])
    assert (every["accuracy_low"], none["accuracy_high"]) == pytest.approx((0.7225, 0.2775), 1e-3)


def test_the_analytic_family_has_its_optimum_and_its_conditioning():
    problem = lpn.suite_problem("analytic(dimension=6, conditioning=50)")
    optimum, decoder = jax.numpy.array(problem.test_tasks[0].solutions[0]), problem.model.decoder
    curvatures = np.linalg.eigvalsh(-jax.hessian(decoder.log_prob, 2)(0, optimum, optimum))
    np.testing.assert_allclose(curvatures, np.geomspace(1, 50, 6), rtol=1e-4)
    rugged = lpn.suite_problem("analytic(dimension=1, ruggedness=1)").model.decoder
    line = np.linspace(-2.5, 2.5, 101, dtype=np.float32)[:, None]
    scores = jax.vmap(rugged.log_prob, (None, None, 0))(0, jax.numpy.zeros(1), line)
    assert scores[50] == scores.max() == 0
    assert ((scores[1:-1] > scores[2:]) & (scores[1:-1] > scores[:-2])).sum() == 5


def test_noise_displaces_the_optimum_anew_for_each_latent():
    decoder = lpn.suite_problem("analytic(dimension=4, noise=0.5)").model.decoder
    nearby = jax.random.normal(jax.random.key(0), (2000, 4)) * 1e-6
    both = jax.vmap(jax.value_and_grad(decoder.log_prob, 2), (None, None, 0))
    scores, grads = both(0, jax.numpy.zeros(4), nearby)
    assert (scores.mean(), grads.std()) == pytest.approx((-4 * 0.25 / 2, 0.5), rel=0.05)
