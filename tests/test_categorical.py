import jax
import jax.numpy as jnp
import numpy as np
import pytest
from own_model import Constants
from scipy import special, stats

import lpn

LOGITS = np.random.default_rng(0).normal(size=(3, 2, 4)).astype("float32")  # pairs, slots, codes
KEY = jax.random.key(0)


def by_pair(logits):
    return jax.vmap(lambda each: lpn.Categorical(each, 0.5))(logits)


def frequencies(draws):
    return np.eye(4)[np.argmax(draws, -1)].mean(0)


def test_a_draws_argmax_is_an_exact_sample_and_the_moments_are_those_of_draws():
    posterior = by_pair(LOGITS)
    draws = np.asarray(posterior.draws(KEY, 20_000))
    np.testing.assert_allclose(frequencies(draws), special.softmax(LOGITS, -1), atol=0.015)
    mean, variance = posterior.moments()
    np.testing.assert_allclose(mean, draws.mean(0), atol=0.07)
    np.testing.assert_allclose(variance, draws.var(0), rtol=0.06)


def test_pooling_is_an_exact_sample_from_the_real_pairs_mean_logits():
    pooled = by_pair(LOGITS).pooled(jnp.array([False, True, True]))
    expected = special.softmax(LOGITS[1:].mean(0), -1)
    np.testing.assert_allclose(frequencies(pooled.draws(KEY, 20_000)), expected, atol=0.015)


def test_the_kl_is_scipys_to_the_uniform_prior_or_to_a_subclasss():
    class Skewed(lpn.Categorical):
        @property
        def prior(self):
            return lpn.Categorical(jnp.arange(4))

    chances = special.softmax(LOGITS[0], -1)
    for kind, prior in (lpn.Categorical, np.ones(4)), (Skewed, np.exp(np.arange(4))):
        expected = stats.entropy(chances, prior[None], axis=-1).sum()
        assert kind(LOGITS[0], 3.0).kl_to_prior() == pytest.approx(expected, rel=1e-5)


class Signs(lpn.Encoder):
    weight: jax.Array
    temperature: lpn.Schedule

    def __call__(self, x, y):
        return lpn.Categorical(y[:, None] * self.weight, self.temperature.value)


class Signed(lpn.Decoder):
    def log_prob(self, x, y, z):
        return -jnp.sum((jax.nn.softmax(z) @ jnp.array([-1.0, 1.0]) - jnp.sign(y)) ** 2)


@pytest.mark.ci
def test_an_encoder_learns_codes_through_the_relaxation_and_an_inner_loop(tmp_path):
    start = lpn.Model(Signs(jnp.zeros(2), lpn.Schedule(2.0, 0.5)), Signed())
    optimizer = lpn.OptimizerConfig(learning_rate=0.1, warmup=0)
    config = lpn.TrainConfig(steps=60, optimizer=optimizer, phases=(lpn.Phase(budget=1),))
    model = lpn.train(config, tmp_path, start=start, source=Constants())
    chances = jax.nn.softmax(model.encoder(None, jnp.array([-1.0, 1.0])).logits)
    assert np.diag(chances).min() > 0.95
