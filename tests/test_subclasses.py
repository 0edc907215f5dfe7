"""Variants of a built-in strategy."""

import numpy as np
from strategy_cases import search

import lpn
from lpn_strategies import Gradient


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
