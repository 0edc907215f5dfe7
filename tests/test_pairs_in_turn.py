"""A decoder with costly pairs is searched to the same result, without running its padding."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import lpn
from lpn.testing import QuadraticDecoder


class InTurn(QuadraticDecoder):
    @property
    def has_costly_pairs(self):
        return True


def problem(real):
    x, y = jax.random.normal(jax.random.key(0), (2, 5, 4))
    return jnp.ones(4), lpn.Spec(x, y, jnp.arange(5) < real), lpn.Budget(6, jax.random.key(1))


@pytest.mark.parametrize(
    "name",
    [
        "gradient",
        "levenberg-marquardt",
        "held-out(penalised(gradient))",
        "subspace(gradient, size=2)",
    ],
)
def test_each_task_of_a_batch_gets_what_it_would_with_all_pairs_at_once(name):
    def search(decoder):
        one = jax.vmap(lambda real: lpn.get_strategy(name).search(decoder, *problem(real)))
        return jax.jit(one)(jnp.array([1, 3]))

    in_turn, at_once = search(InTurn()), search(QuadraticDecoder())
    assert (at_once.score > at_once.initial_score).all()
    for field in ("z", "trace", "pair_scores"):
        np.testing.assert_allclose(getattr(in_turn, field), getattr(at_once, field), atol=1e-4)


def test_a_gradient_through_the_search_is_the_same():
    z0, spec, budget = problem(3)

    def slope(decoder):
        def found(z):
            gradient = lpn.get_strategy("gradient")
            return lpn.refine(gradient, decoder, z, spec, budget, through_search=True).sum()

        return jax.jit(jax.grad(found))(z0)

    np.testing.assert_allclose(slope(InTurn()), slope(QuadraticDecoder()), atol=1e-4)


def test_only_the_real_pairs_are_run():
    calls = []
    lpn.get_strategy("mutation").search(InTurn(on_call=calls.append), *problem(2))
    jax.effects_barrier()
    assert len(calls) == 2 * (1 + 6)
