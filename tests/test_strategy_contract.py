"""What every registered strategy must do."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from strategy_cases import (
    EVERY_ALGORITHM,
    EVERY_STRATEGY,
    KEY,
    SPEC,
    START,
    TARGETS,
    WRAPPED,
    climbed,
    search,
)

import lpn
import lpn_strategies
from lpn.testing import QuadraticDecoder, check_strategy

QUICK = ["auto", "gradient", "cmaes", "mutation", "levenberg-marquardt", "particles"]


@pytest.mark.parametrize(
    "name",
    QUICK
    + [pytest.param(name, marks=pytest.mark.ci) for name in EVERY_STRATEGY if name not in QUICK],
)
def test_keeps_the_contract(name):
    check_strategy(lpn.get_strategy(name))


@pytest.mark.parametrize("name", [n for n in EVERY_STRATEGY if "posterior" not in n])
def test_only_encoder_sampling_needs_the_posterior(name):
    def trace():
        arguments = QuadraticDecoder(), START, lpn.Spec(SPEC.inputs, TARGETS), lpn.Budget(9, KEY)
        return eqx.filter_eval_shape(lpn.get_strategy(name).search, *arguments).trace

    if name == "encoder-sampling":
        with pytest.raises(lpn.InputError, match="needs the encoder's posterior"):
            trace()
    else:
        assert trace().shape == (10,)


def test_a_sweep_runs_under_vmap():
    def final(rate):
        return search(lpn_strategies.Gradient(rate), 1).z

    np.testing.assert_allclose(jax.vmap(final)(jnp.array([0.1, 0.3]))[:, 0], [0.1, 0.3], rtol=1e-4)


def test_the_gradient_through_the_search_matches_finite_differences():
    @jax.jit
    def loss(z0):
        arguments = lpn.get_strategy("gradient(clip=1e9)"), QuadraticDecoder(), z0, SPEC
        return (lpn.refine(*arguments, lpn.Budget(8, KEY), through_search=True) ** 2).sum()

    z0 = jnp.array([1.0, 0.2, 1.4])
    differences = [(loss(z0 + step) - loss(z0 - step)) / 2e-2 for step in 1e-2 * np.eye(3)]
    np.testing.assert_allclose(jax.grad(loss)(z0), differences, rtol=5e-3)


def test_no_gradient_goes_through_cmaes():
    arguments = lpn.get_strategy("cmaes"), QuadraticDecoder(), START, SPEC, lpn.Budget(8, KEY)
    with pytest.raises(lpn.InputError, match="CMAES is not"):
        lpn.refine(*arguments, through_search=True)


@pytest.mark.parametrize("name", ["cmaes", "gradient-cmaes", "lbfgs", "particles"])
def test_a_strategys_own_algebra_is_in_full_precision_and_the_decoders_is_not(name):
    class Marked(lpn.Decoder):
        def log_prob(self, x, y, z):
            return jnp.sum(jnp.ones((77, 3)) @ z)

    run = jax.jit(lambda: lpn.get_strategy(name).search(Marked(), START, SPEC, lpn.Budget(20, KEY)))
    products = [line for line in run.lower().as_text().splitlines() if "dot_general" in line]
    assert {("77x" in line, "HIGHEST" in line) for line in products} == {
        (True, False),
        (False, True),
    }


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 2, 32, 256])
@pytest.mark.parametrize("name", EVERY_STRATEGY + EVERY_ALGORITHM[2:])
def test_climbs_a_bowl(name, size):
    # With their defaults, since the options above are meant to end the climb short of the top.
    name = {
        WRAPPED[each]: f"{each}(gradient)" for each in ("bounded", "early-stopping", "subspace")
    }.get(name, name)
    if name == WRAPPED["earliest"]:  # Even by default it stops short, once within 0.1 of the top.
        name = "earliest(gradient, tolerance=0.01)"
    left, failed = climbed(name, size, 3200)
    # These two learn nothing from one draw to the next, and the third little, in a large latent.
    slow = size > 2 and name in ("prior-sampling", "encoder-sampling", "mutation")
    slow |= size > 2 and name == "differential-evolution"  # Its 16 members soon agree.
    assert left < (0.9 if slow else 0.02 if size < 256 else 0.3) and not failed


@pytest.mark.parametrize("name", ["cmaes", "gradient-cmaes", "levenberg-marquardt", "turbo"])
def test_no_factorisation_is_batched_over_tasks_which_can_deadlock_cpu_devices(name):
    def one(z0):
        return lpn.get_strategy(name).search(QuadraticDecoder(), z0, SPEC, lpn.Budget(20, KEY)).z

    program = jax.jit(jax.vmap(one)).lower(jnp.zeros((77, 3))).as_text()
    calls = [line for line in program.splitlines() if "custom_call @lapack" in line]
    assert calls and not any("77x" in line for line in calls)
