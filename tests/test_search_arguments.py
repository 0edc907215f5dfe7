"""Wrong calls to search, and 64-bit mode."""

import inspect

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from strategy_cases import EVERY_ALGORITHM, EVERY_STRATEGY, KEY, OPTIMUM, SPEC, START

import lpn
from lpn.testing import QuadraticDecoder

BUDGET = lpn.Budget(5, KEY)


class Unsummed(lpn.Decoder):
    def log_prob(self, x, y, z):
        return -((x * z - y) ** 2)

    def conditioned_log_prob(self, context, z):  # Past beartype, as a user is.
        return self.log_prob(*context, z)


class Rounding(lpn.Decoder):
    def log_prob(self, x, y, z):
        return -jnp.abs(z.argmax() - y.sum())


def unchecked(function):
    """As a user has it: here beartype would object first."""
    return inspect.unwrap(function)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"decoder": "pattern"}, "decoder must be an lpn.Decoder, not str"),
        ({"z0": {"slope": "steep"}}, "z0 must be an array or a pytree of them, and has 'steep'"),
        ({"z0": jnp.zeros(0)}, "z0 has no numbers"),
        ({"z0": jnp.array([0, jnp.nan, 0])}, "z0 must be finite"),
        ({"z0": jnp.zeros(3, int)}, "z0 must hold floats, not int32"),
        ({"decoder": Unsummed()}, r"log_prob has shape \(3,\), and search needs one number"),
        ({"decoder": Rounding()}, "the decoder's log_prob has none in z: use cmaes"),
        ({"spec": (SPEC.inputs, SPEC.outputs)}, "spec must be an lpn.Spec"),
        ({"spec": lpn.Spec(jnp.ones((0, 3)), jnp.ones((0, 3)))}, "spec has no demonstrations"),
        ({"spec": lpn.Spec(SPEC.inputs, SPEC.outputs, jnp.zeros(3, bool))}, "mask is False"),
        (
            {"spec": lpn.Spec(SPEC.inputs[:2], SPEC.outputs, SPEC.mask)},
            "spec has 3 pairs, and an array",
        ),
        ({"budget": 100}, r"budget must be an lpn.Budget\(evaluations"),
    ],
)
def test_a_wrong_argument_is_named(changes, message, monkeypatch):
    module = inspect.getmodule(lpn.Strategy)
    monkeypatch.setattr(module, "begin_search", unchecked(module.begin_search))
    arguments = {"decoder": QuadraticDecoder(), "z0": START, "spec": SPEC, "budget": BUDGET}
    with pytest.raises(lpn.InputError, match=message):
        unchecked(lpn.Strategy.search)(lpn.get_strategy("gradient"), **arguments | changes)


@pytest.mark.parametrize(
    ("evaluations", "message"),
    [(1e2, "whole number"), (True, "whole number"), (-1, "0 or more"), (3 * 10**9, "at most")],
)
def test_a_wrong_budget_is_refused(evaluations, message):
    with pytest.raises(lpn.InputError, match=f"budget.*{message}"):
        lpn.Budget(evaluations, KEY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("evolution(algorithm=CR_FM_NES, population=7)", "population must be even"),
        ("particles(count=1)", "count must be 2 or more"),
        ("subspace(cmaes, size=0)", "size must be 1 or more"),
        ("subspace(cmaes, round_length=0)", "round_length must be 1 or more"),
        ("bounded(gradient, lower=low)", "lower and upper must be numbers, not 'low'"),
        ("bounded(gradient, lower=1, upper=0)", "lower must not exceed upper"),
        ("bounded(gradient, lower=[0, 0], upper=[1, 1, 1])", "the same length"),
        ("bounded(gradient, lower=[0, 0])", "lower has 2 numbers, and the latent has 3"),
    ],
)
def test_a_wrong_option_is_named(text, message):
    with pytest.raises(lpn.InputError, match=message):
        lpn.get_strategy(text).search(QuadraticDecoder(), START, SPEC, BUDGET)


def test_a_spec_of_unequal_lengths_is_refused_at_once():
    with pytest.raises(lpn.InputError, match=r"spec has 4 pairs, and an array of shape \(3, 2\)"):
        lpn.Spec(jnp.ones((3, 2)), jnp.ones((4, 2)))


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("optimizer", optax.sgd(0.1)),
        ("optimizer", lambda rate: optax.sgd),
        ("schedule", optax.linear_schedule(1, 0, 5)),
    ],
)
def test_optax_takes_functions_and_not_what_they_build(option, value):
    strategy = lpn.get_strategy("optax")
    object.__setattr__(strategy, option, value)  # Past beartype, as a user is.
    with pytest.raises(lpn.InputError, match=f"{option} must be a name, or a function"):
        strategy.__check_init__()
        strategy.search(QuadraticDecoder(), START, SPEC, BUDGET)


@pytest.mark.parametrize("name", ["cmaes", "early-stopping(gradient, tolerance=0.1)"])
def test_a_gradient_through_a_search_needs_a_differentiable_strategy(name):
    @jax.jit
    def found(z0):
        return lpn.get_strategy(name).search(QuadraticDecoder(), z0, SPEC, BUDGET).z

    with pytest.raises(lpn.InputError, match="needs a differentiable strategy"):
        jax.grad(lambda z0: found(z0).sum())(START)
    grad = jax.grad(lambda z0: z0 @ jax.lax.stop_gradient(found(z0)))(START)
    np.testing.assert_allclose(grad, found(START), rtol=1e-5)


def test_a_spec_that_is_found_empty_under_jit_is_no_perfect_fit():
    search = eqx.filter_jit(lpn.get_strategy("earliest(gradient)").search)
    empty = lpn.Spec(SPEC.inputs, SPEC.outputs, jnp.zeros(3, bool))
    result = search(QuadraticDecoder(), START, empty, BUDGET)
    assert (result.score, result.initial_score, result.non_finite) == (-np.inf, -np.inf, 6)


@pytest.mark.ci
@pytest.mark.parametrize("name", EVERY_STRATEGY + EVERY_ALGORITHM)
def test_in_64_bit_mode_a_search_is_as_precise_as_its_problem(name):
    class Insisting(QuadraticDecoder):
        def residuals(self, x, y, z):
            assert z.dtype == y.dtype
            return super().residuals(x, y, z)

    with jax.enable_x64():
        for dtype in (jnp.float32, jnp.float64):
            spec = jax.tree.map(lambda a, t=dtype: a if a.dtype == bool else a.astype(t), SPEC)
            arguments = Insisting(), START, spec, lpn.Budget(20, KEY)
            result = eqx.filter_eval_shape(lpn.get_strategy(name).search, *arguments)
            assert result.z.dtype == result.score.dtype == result.candidates.dtype == dtype


def test_a_float64_search_gets_closer_than_float32_could():
    with jax.enable_x64():
        spec = lpn.Spec(jnp.ones((1, 3)), jnp.array([OPTIMUM / 3]))
        search = eqx.filter_jit(lpn.get_strategy("chain(sep-cmaes, auto, lbfgs)").search)
        result = search(QuadraticDecoder(), START, spec, lpn.Budget(60, KEY))
    np.testing.assert_allclose(np.asarray(result.z), OPTIMUM / 3, rtol=1e-12)
