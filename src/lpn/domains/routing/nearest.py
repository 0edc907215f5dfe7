"""Nearest neighbour's tours, which no answer may be longer than."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

Distances = Float[Array, "cities cities"]
Order = Int[Array, " cities"]


def at_most_nearest_neighbours(distances: Float[ArrayLike, "cities cities"], tour: Order) -> Order:
    """The `tour`, unless always going to the nearest city gives a shorter one from some start."""
    distances, cities = jnp.asarray(distances), jnp.arange(len(tour))
    greedy = jax.vmap(_nearest_neighbour, (None, 0))(distances, cities)
    tours = jnp.concatenate([tour[None], greedy])
    return tours[distances[tours, jnp.roll(tours, -1, 1)].sum(1).argmin()]


def _nearest_neighbour(distances: Distances, start: Int[Array, ""]) -> Order:
    cities = jnp.arange(len(distances))

    def step(at: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        current, left = at
        left &= cities != current
        return (jnp.where(left, distances[current], jnp.inf).argmin(), left), current

    return jax.lax.scan(step, (start, jnp.ones(len(cities), bool)), length=len(cities))[1]
