"""The loss of a task with a reward: the expected best of a few outputs."""

from math import comb

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from lpn._support.errors import wrong_type
from lpn.core.model import Model
from lpn.core.policy import Policy
from lpn.search import Score, Spec
from lpn.search.distributions import repeated
from lpn.training.loss import Metrics, TrainingStep

Rewards = Float[Array, " samples"]


def reward_loss(
    model: Model, task: Spec, step: TrainingStep, key: PRNGKeyArray
) -> tuple[Metrics, Metrics]:
    """The terms `policy` and `kl`, and the metrics `reward` and `best_reward`.

    `policy` is minus the expected best reward, and its gradient is the policy gradient.

    Args:
        model: whose decoder is a Policy.
        task: its one instance, with the encoder's posterior.
        step: gives the inner loop, and the phase's `samples` and `best_of`.
        key: for the latents, the search and the outputs.
    """
    if not isinstance(policy := model.decoder, Policy):
        raise wrong_type("the decoder", "an lpn.Policy for this loss", policy)
    latent_key, search_key, output_key = jax.random.split(key, 3)
    draw = jax.vmap(lambda key: task.pool(task.draws(key)))
    latents = draw(jax.random.split(latent_key, step.samples))
    if step.budget:
        first = jax.tree.map(lambda leaf: leaf[0], latents)
        latents = repeated(step.refine(policy, first, task, search_key), step.samples)
    x = jax.tree.map(lambda leaf: leaf[0], task.inputs)
    objective, rewards = expected_best(policy, x, latents, step.best_of, output_key)
    terms = {"kl": task.kl_to_prior(), "policy": -objective}
    return terms, {"reward": rewards.mean(), "best_reward": rewards.max()}


def expected_best(
    policy: Policy, x: PyTree, latents: PyTree, best_of: int, key: PRNGKeyArray
) -> tuple[Score, Rewards]:
    """An estimate whose gradient is unbiased too, and the reward of each latent's output."""
    if policy.has_gradient:
        rewards = jax.vmap(policy.log_prob, (None, None, 0))(x, None, latents)
        return mean_of_best(rewards, best_of), rewards
    keys = jax.random.split(key, len(jax.tree.leaves(latents)[0]))
    outputs, log_probs = jax.vmap(policy.sample, (None, 0, 0))(x, latents, keys)
    rewards = jax.lax.stop_gradient(jax.vmap(policy.reward, (None, 0))(x, outputs))
    surrogate = (advantages(rewards, best_of) * log_probs).sum()
    return mean_of_best(rewards, best_of) + surrogate - jax.lax.stop_gradient(surrogate), rewards


def mean_of_best(rewards: Rewards, best_of: int) -> Score:
    """The mean over all subsets of that size of their best reward."""
    count = len(rewards)
    shares = [comb(rank, best_of - 1) / comb(count, best_of) for rank in range(count)]
    return (jnp.sort(rewards) * np.array(shares, np.float32)).sum()


def advantages(rewards: Rewards, best_of: int) -> Rewards:
    """REINFORCE's weights. A subset's winner is credited with its lead over the runner-up.

    So only outputs that beat the others are learned from, and latents specialise, as in Grinsztajn
    et al. (2023), "Winner Takes It All". Alone, an output is compared with the others' mean.
    """
    count = len(rewards)
    if best_of == 1:
        return (rewards - rewards.mean()) / (count - 1)
    shares = [comb(rank, best_of - 2) / comb(count, best_of) for rank in range(count)]
    leads = jnp.maximum(rewards[:, None] - jnp.sort(rewards), 0)
    return (leads * np.array(shares, np.float32)).sum(1)
