"""An LPN for data that is not grids: each program is a sine wave, and each pair a point on it.

python examples/sine_regression.py runs/sine
"""

import sys

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

import lpn

LATENT, POINTS = 4, 8


class PointEncoder(lpn.Encoder):
    network: eqx.nn.MLP

    def __call__(self, x: jax.Array, y: jax.Array) -> lpn.Posterior:
        mean, log_variance = jnp.split(self.network(jnp.stack([x, y])), 2)
        return lpn.Posterior(mean, log_variance - 4)


class CurveDecoder(lpn.Decoder):
    network: eqx.nn.MLP

    def log_prob(self, x: jax.Array, y: jax.Array, z: jax.Array) -> jax.Array:
        return -0.5 * (self.network(jnp.append(z, x)) - y) ** 2


class Sines(lpn.Source):
    def batch(self, step: int) -> lpn.Batch:
        rng = np.random.default_rng(step)
        amplitude, phase = rng.uniform((0.5, 0), (2, np.pi), (32, 1, 2)).transpose(2, 0, 1)
        x = rng.uniform(-3, 3, (32, POINTS))
        return lpn.Batch(x.astype("float32"), (amplitude * np.sin(x + phase)).astype("float32"))


first, second, third = jax.random.split(jax.random.key(0), 3)
untrained = lpn.Model(
    PointEncoder(eqx.nn.MLP(2, 2 * LATENT, 32, 2, jax.nn.gelu, key=first)),
    CurveDecoder(eqx.nn.MLP(LATENT + 1, "scalar", 32, 2, jax.nn.gelu, key=second)),
)
config = lpn.TrainConfig(steps=1500, optimizer=lpn.OptimizerConfig(learning_rate=1e-2, decay=0.5))
model = lpn.train(config, sys.argv[1], start=untrained, source=Sines())

x = jnp.linspace(-2.5, 2.5, POINTS)
y = 1.5 * jnp.sin(x + 1.0)
posterior = jax.vmap(model.encoder)(x, y)
result = lpn.get_strategy("gradient").search(
    model.decoder,
    posterior.mean.mean(0),
    lpn.Spec(x, y, posterior=posterior),
    lpn.Budget(50, third),
)
unseen = jnp.linspace(-2.4, 2.4, 50)
log_probs = jax.vmap(model.decoder.log_prob, (0, 0, None))(
    unseen, 1.5 * jnp.sin(unseen + 1), result.z
)
print(f"score {result.initial_score:.4f} -> {result.score:.4f}")
print(f"mean squared error on new points: {-2 * log_probs.mean():.4f}")
