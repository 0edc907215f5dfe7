"""A strategy inside your own jitted loop, with the tasks spread over every device."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

import lpn


class Line(lpn.Decoder):
    """The latent is a slope and an intercept."""

    def log_prob(self, x: jax.Array, y: jax.Array, z: jax.Array) -> jax.Array:
        return -((z[0] * x + z[1] - y) ** 2)


strategy = lpn.get_strategy("lbfgs")
x = jnp.linspace(-1, 1, 5)


def track(lines: jax.Array, key: jax.Array) -> jax.Array:
    """Follows a drifting line, starting each search where the last one ended."""

    def step(z: jax.Array, line: jax.Array) -> tuple[jax.Array, jax.Array]:
        spec = lpn.Spec(x, line[0] * x + line[1])
        found = strategy.search(Line(), z, spec, lpn.Budget(10, key)).z
        return found, found

    return jax.lax.scan(step, jnp.zeros(2), lines)[1]


tasks = 4 * jax.device_count()
by_task = NamedSharding(Mesh(np.array(jax.devices()), ("tasks",)), PartitionSpec("tasks"))
lines = jax.device_put(0.3 * jax.random.normal(jax.random.key(0), (tasks, 6, 2)).cumsum(1), by_task)
found = jax.jit(jax.vmap(track))(lines, jax.random.split(jax.random.key(1), tasks))
print(f"largest error: {jnp.abs(found - lines).max():.4f}")
