"""Every registered strategy, and a small problem whose answer is known."""

import typing

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

import lpn
from lpn.testing import QuadraticDecoder
from lpn_strategies.evolution import Algorithm

WRAPPED = {
    "chain": "chain(mutation, gradient)",
    "restarts": "restarts(gradient, count=3)",
    "penalised": "penalised(gradient, towards=posterior)",
    "earliest": "earliest(gradient)",
    "held-out": "held-out(gradient)",
    "early-stopping": "early-stopping(gradient, tolerance=0.1)",
    "bounded": "bounded(gradient, lower=-4, upper=0.5)",
    "subspace": "subspace(gradient, size=3, round_length=16)",
}
OF_WEIGHTS = "weights", "shared-weights", "ttt"  # These need a whole model.
OF_LOGITS = ("gumbel",)  # It refuses a vector, so test_gumbel.py holds it to the contract.
EVERY_STRATEGY = [
    WRAPPED.get(name, name) for name in lpn.strategy_names() if name not in OF_WEIGHTS + OF_LOGITS
]
EVERY_ALGORITHM = [f"evolution(algorithm={name})" for name in typing.get_args(Algorithm)]

TARGETS = jnp.array([[1.0, -2.0, 0.5], [2.0, -1.0, 0.5], [3.0, 0.0, 0.5]])
OPTIMUM = np.array([2.0, -1.0, 0.5])
POSTERIOR = lpn.Posterior(TARGETS + 1, jnp.log(jnp.full((3, 3), 0.75)))
SPEC = lpn.Spec(jnp.ones((3, 3)), TARGETS, posterior=POSTERIOR)
START = jnp.zeros(3)
KEY = jax.random.key(0)


def search(strategy, budget, spec=SPEC, decoder=None):
    strategy = lpn.get_strategy(strategy) if isinstance(strategy, str) else strategy
    arguments = decoder or QuadraticDecoder(), START, spec, lpn.Budget(budget, KEY)
    return eqx.filter_jit(strategy.search)(*arguments)


def climbed(name, size, budget):
    """The share of the way up a bowl that is left, and the failed evaluations, for five seeds."""
    top = jnp.ones((2, size))
    spec = lpn.Spec(top, top, posterior=lpn.Posterior(0.8 * top, -2 * top))

    def one(key):
        strategy, start = lpn.get_strategy(name), jnp.full(size, -0.5)
        return strategy.search(QuadraticDecoder(), start, spec, lpn.Budget(budget, key))

    result = jax.jit(jax.vmap(one))(jax.vmap(jax.random.key)(jnp.arange(5)))
    return (result.score / result.initial_score).max(), result.non_finite.sum()
