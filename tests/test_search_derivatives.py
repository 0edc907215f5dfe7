"""Counted products, and the strategies that use them, against closed forms and SciPy."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.optimize

import lpn
from lpn.search.objective import begin

RNG = np.random.default_rng(0)
# Two pairs of five equations in three unknowns, and one of padding.
A, B = RNG.normal(size=(3, 5, 3)), RNG.normal(size=(3, 5))
SPEC = lpn.Spec(jnp.asarray(A), jnp.asarray(B), jnp.array([True, True, False]))
MATRIX, TARGET = A[:2].reshape(10, 3), B[:2].ravel()
Z, KEY = jnp.array([0.1, -0.2, 0.3]), jax.random.key(0)


class Linear(lpn.Decoder):
    def residuals(self, x, y, z):
        return x @ z - y

    def log_prob(self, x, y, z):
        return -0.5 * jnp.sum(self.residuals(x, y, z) ** 2)


def search(name, budget, decoder=None, z0=Z, spec=SPEC):
    run = eqx.filter_jit(lpn.get_strategy(name).search)
    return run(decoder or Linear(), z0, spec, lpn.Budget(budget, KEY))


def test_products_are_those_of_the_matrices_and_spend_no_evaluation():
    @jax.jit
    def products():
        objective, state = begin(Linear(), Z, SPEC, 1)
        objective = objective.penalised(jnp.ones(3), jnp.full(3, 4.0))
        state, grad, hessian = objective.hessian(state)
        state, curvature = hessian.times(state, jnp.eye(3))
        state, residuals, jacobian = objective.residuals(state)
        state, columns = jacobian.times(state, jnp.eye(3))
        state, downhill = jacobian.transposed_times(state, residuals)
        return state, objective.best_score(state), grad, curvature, residuals, columns, downhill

    state, score, grad, curvature, residuals, columns, downhill = products()
    expected = MATRIX.T @ MATRIX + 4 * np.eye(3)
    np.testing.assert_allclose(-curvature, expected, atol=1e-5)
    np.testing.assert_allclose(columns @ columns.T, expected, atol=1e-5)
    np.testing.assert_allclose(grad, MATRIX.T @ (TARGET - MATRIX @ Z) - 4 * (Z - 1), atol=1e-5)
    np.testing.assert_allclose(-downhill, grad, atol=1e-5)
    np.testing.assert_allclose(-0.5 * residuals @ residuals, score, rtol=1e-5)
    assert (state.evaluations, state.gradients, state.revisits) == (0, 1, 2)
    assert (state.hessian_products, state.jacobian_products) == (3, 4)


def test_flops_count_every_product():
    class Newton(lpn.Strategy):
        def run(self, objective, state, budget):
            state, _, hessian = objective.hessian(state)
            return hessian.times(state, jnp.eye(3))[0]

    product = 2 * MATRIX.size
    newton = eqx.filter_jit(Newton().search)(Linear(), Z, SPEC, lpn.Budget(1, KEY))
    # A gradient and a Hessian product each multiply by the matrix, and by its transpose.
    assert lpn.flops_spent(Linear(), SPEC, newton) == (2 + 3 * 2) * product
    # A step takes the residuals, three columns and an evaluation.
    assert lpn.flops_spent(Linear(), SPEC, search("levenberg-marquardt", 8)) == 8 * 5 * product


def test_levenberg_marquardt_fits_a_curve_as_scipy_does():
    class Decay(lpn.Decoder):
        def residuals(self, x, y, z):
            return z[0] * jnp.exp(-z[1] * x) - y

        def log_prob(self, x, y, z):
            return -0.5 * self.residuals(x, y, z) ** 2

    x = np.linspace(0, 4, 20)
    y = 300 * np.exp(-0.7 * x) + np.random.default_rng(0).normal(size=20)
    expected = scipy.optimize.least_squares(lambda z: z[0] * np.exp(-z[1] * x) - y, [1, 1]).x
    spec = lpn.Spec(jnp.asarray(x), jnp.asarray(y))
    result = search("levenberg-marquardt", 30, Decay(), jnp.ones(2), spec)
    np.testing.assert_allclose(result.z, expected, rtol=1e-4)
    assert np.isnan(result.diagnostics["damping"][0])
    assert float(result.diagnostics["damping"][1]) == pytest.approx(0.1)


def test_levenberg_marquardt_solves_a_large_latent_by_conjugate_gradients():
    rng = np.random.default_rng(0)
    matrix, target = rng.normal(size=(90, 30)), rng.normal(size=90)
    spec = lpn.Spec(jnp.asarray(matrix)[None], jnp.asarray(target)[None])
    result = search("levenberg-marquardt", 4, z0=jnp.zeros(30), spec=spec)
    np.testing.assert_allclose(result.z, np.linalg.lstsq(matrix, target)[0], atol=2e-4)
    assert result.jacobian_products == 4 * 21


def test_a_decoder_without_residuals_is_told_so():
    class Plain(lpn.Decoder):
        def log_prob(self, x, y, z):
            return -jnp.sum(z**2)

    with pytest.raises(lpn.InputError, match="needs residuals, and the decoder Plain has none"):
        search("levenberg-marquardt", 3, Plain())


@pytest.mark.ci
@pytest.mark.parametrize("inner", ["levenberg-marquardt", "lbfgs", "gradient", "sep-cmaes"])
def test_bounds_give_the_bounded_least_squares_solution(inner):
    lower, upper = [0.05, -1, 0.25], [1, 1, 1]
    expected = scipy.optimize.lsq_linear(MATRIX, TARGET, (lower, upper), "bvls")
    assert 0 < np.count_nonzero(expected.active_mask) < 3
    result = search(f"bounded({inner}, lower={lower}, upper={upper})", 400)
    np.testing.assert_allclose(result.z, expected.x, atol=3e-3)
    assert (result.candidates >= jnp.array(lower)).all()


def test_a_grid_decoders_residuals_square_to_its_score():
    decoder, (x, y) = lpn.load("pattern").decoder, lpn.pattern_tasks(1)[0].demonstrations[0]
    arguments = jnp.asarray(x), jnp.asarray(y), jax.random.normal(KEY, (64,))
    residuals, score = jax.jit(lambda *a: (decoder.residuals(*a), decoder.log_prob(*a)))(*arguments)
    np.testing.assert_allclose(-0.5 * residuals @ residuals, score, rtol=1e-5)
