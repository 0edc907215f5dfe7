"""The adapter for optimizers outside JAX, against a plain loop."""

import cma
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import lpn
from lpn.testing import QuadraticDecoder

TARGETS, KEY = jnp.array([[1.0, -2.0, 0.5], [0.0, 1.0, 2.0]]), jax.random.key(0)
SEEDS = []


class PyCMA(lpn.AskTell):
    def optimizer(self, z0, seed):
        SEEDS.append(seed)
        options = {"popsize": self.population, "seed": seed, "verbose": -9}
        return cma.CMAEvolutionStrategy(z0, 0.5, options)


def spec_of(target):
    return lpn.Spec(jnp.ones((1, 3)), target[None])


def plain_trace(target, seed, budget):
    optimizer, scores = PyCMA(6).optimizer(np.zeros(3), seed), [-0.5 * np.sum(target**2)]
    while len(scores) <= budget:
        latents = optimizer.ask()
        costs = [0.5 * np.sum((z - target) ** 2) for z in latents]
        optimizer.tell(latents, costs)
        scores += [-cost for cost in costs]
    return np.maximum.accumulate(scores[: budget + 1])


def test_each_task_of_a_batch_follows_a_plain_loop_with_one_optimizer():
    def search(target):
        return PyCMA(6).search(
            QuadraticDecoder(), jnp.zeros(3), spec_of(target), lpn.Budget(50, KEY)
        )

    SEEDS.clear()
    np.random.seed(5)
    traces = np.asarray(jax.jit(jax.vmap(search))(TARGETS).trace)
    assert np.random.random() == np.random.RandomState(5).random()
    assert len(SEEDS) == 2
    for target, trace in zip(np.asarray(TARGETS), traces, strict=True):
        np.testing.assert_allclose(trace, plain_trace(target, SEEDS[0], 50), rtol=1e-4, atol=1e-6)


def test_a_paused_search_goes_on_in_another_program_and_more_than_once():
    search = lpn.Search(PyCMA(6), QuadraticDecoder(), spec_of(TARGETS[0]), lpn.Budget(50, KEY))
    paused = jax.jit(lambda z0: search.advance(search.start(z0), 0, 20))(jnp.zeros(3))
    go_on = jax.jit(lambda progress: search.result(search.advance(progress, 20, 50)).trace)
    first, again = np.asarray(go_on(paused)), np.asarray(go_on(paused))
    np.testing.assert_array_equal(first, again)
    expected = plain_trace(np.asarray(TARGETS[0]), SEEDS[-1], 50)
    np.testing.assert_allclose(first, expected, rtol=1e-4, atol=1e-6)


def test_a_population_of_another_size_is_reported():
    class Short(PyCMA):
        def ask(self, optimizer):
            return optimizer.ask(5)

    arguments = QuadraticDecoder(), jnp.zeros(3), spec_of(TARGETS[0]), lpn.Budget(6, KEY)
    with pytest.raises(Exception, match=r"ask gave shape \(5, 3\), not \(population, latent\)"):
        jax.block_until_ready(eqx.filter_jit(Short(6).search)(*arguments))
