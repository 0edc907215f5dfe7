"""Meta-trains a small optimizer, by taking gradients through `search`.

python examples/learned_optimizer.py
"""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

import lpn

LATENT, BUDGET, TASKS = 8, 10, 32


class Memory(NamedTuple):
    z: jax.Array
    grad: jax.Array
    momentum: jax.Array


class Learned(lpn.Stepwise[Memory]):
    """A network turns each dimension's gradient, momentum and the step's number into its move."""

    network: eqx.nn.MLP

    @property
    def differentiable(self) -> bool:
        return True

    def start(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> tuple:
        state, grad = objective.grad_at_best(state)
        return state, Memory(state.z, grad, jnp.zeros_like(grad))

    def step(
        self,
        objective: lpn.Objective,
        state: lpn.State,
        memory: Memory,
        budget: lpn.Budget,
        index: jax.Array,
    ) -> tuple:
        z, grad, momentum = memory.z, memory.grad, memory.momentum
        features = jnp.stack([grad, momentum, jnp.full_like(z, index / BUDGET)], -1)
        gains = jax.vmap(self.network)(jnp.tanh(features))
        # Small gains at first, so that the untrained optimizer climbs and has a gradient.
        momentum = jax.nn.sigmoid(gains[:, 0]) * momentum + 0.1 * jnp.exp(gains[:, 1]) * grad
        state, _, grad = objective.score_and_grad(state, z + momentum)
        return state, Memory(z + momentum, grad, momentum)


def log_error(strategy: lpn.Strategy, key: jax.Array) -> jax.Array:
    """The mean log of what is left to gain, over random quadratics with unequal curvatures."""

    def one(key: jax.Array) -> jax.Array:
        first, second = jax.random.split(key)
        x = jax.random.uniform(first, (1, LATENT), minval=0.5, maxval=2.0)
        spec = lpn.Spec(x, x * jax.random.normal(second, (LATENT,)))
        decoder, budget = lpn.testing.QuadraticDecoder(), lpn.Budget(BUDGET, key)
        return jnp.log(1e-8 - strategy.search(decoder, jnp.zeros(LATENT), spec, budget).score)

    return jax.vmap(one)(jax.random.split(key, TASKS)).mean()


adam = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(0.01))


@eqx.filter_jit
def improve(
    strategy: Learned, moments: optax.OptState, key: jax.Array
) -> tuple[Learned, optax.OptState]:
    updates, moments = adam.update(eqx.filter_grad(log_error)(strategy, key), moments)
    return eqx.apply_updates(strategy, updates), moments


if __name__ == "__main__":
    build_key, train_key, test_key = jax.random.split(jax.random.key(0), 3)
    learned = Learned(eqx.nn.MLP(3, 2, 16, 1, jnp.tanh, key=build_key))
    test = eqx.filter_jit(lambda strategy: jnp.exp(log_error(strategy, test_key)))
    untrained, moments = test(learned), adam.init(eqx.filter(learned, eqx.is_array))
    for key in jax.random.split(train_key, 300):
        learned, moments = improve(learned, moments, key)
    rates = (0.1, 0.2, 0.3, 0.5, 1.0)
    tuned = min(test(lpn.get_strategy("gradient", learning_rate=rate)) for rate in rates)
    print(f"error on new tasks: untrained {untrained:.2g}, gradient at its best rate {tuned:.2g}")
    print(f"trained: {test(learned):.2g}")
