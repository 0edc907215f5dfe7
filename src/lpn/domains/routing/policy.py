"""A policy that builds a tour city by city, in a way that its latent varies.

It is a small attention model, after Kool, van Hoof and Welling (2019), "Attention, Learn to Solve
Routing Problems!", with a latent as in Chalumeau et al. (2023), "Combinatorial Optimization with
Policy Adaptation using Latent Space Search".
"""

from contextlib import AbstractContextManager
from typing import ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

import lpn
from lpn.domains.routing.domain import CITIES, Layout

Latent = Float[Array, " latent"]
Order = Int[Array, " cities"]
Score = Float[Array, ""]
Spacing = Float[Array, "cities cities"]
Tokens = Float[Array, "cities width"]

_HEADS, _NEIGHBOURS = 4, 2
_FEW_CITIES, _CAUTION = 50, 4.0


class RoutingConfig(lpn.Architecture, frozen=True, tag="tour-policy"):
    """The sizes of the policy.

    Attributes:
        width: of a city's embedding; a multiple of 4.
        layers: of attention among the cities.
        latent_per_city: the latent has so many numbers for each of 20 cities, from west to east.
    """

    domain: ClassVar[str | None] = "routing"

    width: int = 64
    layers: int = 3
    latent_per_city: int = 2

    def __post_init__(self) -> None:
        if min(self.width, self.layers, self.latent_per_city) < 1 or self.width % _HEADS:
            raise ValueError(f"sizes must be positive, and width a multiple of {_HEADS}")

    def build(self, key: PRNGKeyArray) -> tuple[lpn.Encoder, lpn.Decoder]:
        return lpn.PriorEncoder(CITIES * self.latent_per_city), TourPolicy(self, key)

    @property
    def least_arrays(self) -> int:
        return self.layers


class _Block(eqx.Module):
    """Attention, in which each head learns how much to prefer nearby cities; then a perceptron."""

    qkv: eqx.nn.Linear
    out: eqx.nn.Linear
    perceptron: eqx.nn.MLP
    nearness: Float[Array, " heads"]

    def __init__(self, width: int, key: PRNGKeyArray) -> None:
        keys = jax.random.split(key, 3)
        self.qkv = eqx.nn.Linear(width, 3 * width, key=keys[0])
        self.out = eqx.nn.Linear(width, width, key=keys[1])
        self.perceptron = eqx.nn.MLP(width, width, 2 * width, 1, key=keys[2])
        self.nearness = jnp.linspace(0, 3, _HEADS, dtype=jnp.float32)

    def __call__(self, tokens: Tokens, spacing: Spacing) -> Tokens:
        heads = jax.vmap(self.qkv)(_normalised(tokens)).reshape(len(tokens), 3, _HEADS, -1)
        bias = -self.nearness[:, None, None] * spacing
        attended = jax.nn.dot_product_attention(*heads.swapaxes(0, 1), bias=bias)
        tokens += jax.vmap(self.out)(attended.reshape(tokens.shape))
        return tokens + jax.vmap(self.perceptron)(_normalised(tokens))


class _Embedded(NamedTuple):
    """All that does not depend on the latent."""

    layout: Layout
    remoteness: Spacing  # What a step from one city to another loses.
    rank: Order  # From west to east.
    hidden: Float[Array, "cities half"]
    roles: Float[Array, "cities roles"]


class _Roles(NamedTuple):
    """What a city adds to the choice of the next: as the `current` one, `unvisited`, or `next`."""

    current: Float[Array, "cities half"]
    unvisited: Float[Array, "cities half"]
    next: Float[Array, "cities half"]


class TourPolicy(lpn.Policy):
    """Search takes the likeliest city at each step, and training samples one."""

    embed: eqx.nn.Linear
    blocks: tuple[_Block, ...]
    to_hidden: eqx.nn.Linear
    to_roles: eqx.nn.Linear
    read_latent: eqx.nn.Linear
    shift_roles: eqx.nn.Linear
    to_query: eqx.nn.Linear

    def __init__(self, config: RoutingConfig, key: PRNGKeyArray) -> None:
        width, half, keys = config.width, config.width // 2, iter(jax.random.split(key, 7))
        self.embed = eqx.nn.Linear(2 + _NEIGHBOURS, width, key=next(keys))
        self.blocks = tuple(_Block(width, k) for k in jax.random.split(next(keys), config.layers))
        self.to_hidden = eqx.nn.Linear(width, half, key=next(keys))
        self.to_roles = eqx.nn.Linear(width, 3 * half, key=next(keys))
        self.read_latent = eqx.nn.Linear(config.latent_per_city, half, key=next(keys))
        self.shift_roles = eqx.nn.Linear(half, 3 * half, key=next(keys))
        self.to_query = eqx.nn.Linear(half, half, key=next(keys))

    def reward(self, x: Layout, output: Order) -> Score:
        return -jnp.asarray(x.distances)[output, jnp.roll(output, -1)].sum()

    def generate(self, x: Layout, z: Latent) -> Order:
        return self._likeliest(self.condition(x, None), z)

    def sample(self, x: Layout, z: Latent, key: PRNGKeyArray) -> tuple[Order, Score]:
        cities = self.condition(x, None)
        roles, count = self._roles(cities, z), len(cities.rank)
        noise = jax.random.gumbel(key, (count - 1, count), jnp.float32)
        order = self._walk(cities, jax.lax.stop_gradient(roles), noise)
        # Scored again, all steps at once, which is cheaper than a gradient through the loop.
        visits = order[:, None] == jnp.arange(count)
        left = jnp.arange(count - 1)[:, None] < visits.argmax(0)
        logits = jax.vmap(self._logits, (None, None, 0, 0))(cities, roles, visits[:-1], left)
        return order, jnp.where(visits[1:], jax.nn.log_softmax(logits), 0).sum()

    def condition(self, x: Layout, y: None) -> _Embedded:
        points = jnp.asarray(x.points)
        # Neighbours are about 1 apart, however many cities there are.
        spacing = jnp.linalg.norm(points[:, None] - points, axis=-1) * len(points) ** 0.5
        nearest = -jax.lax.top_k(-spacing, 1 + _NEIGHBOURS)[0][:, 1:]
        with _full_precision():
            tokens = jax.vmap(self.embed)(jnp.concatenate([4 * points, nearest], 1))
            for block in self.blocks:
                tokens = block(tokens, spacing)
            tokens, rank = _normalised(tokens), points[:, 0].argsort().argsort()
            hidden, roles = jax.vmap(self.to_hidden)(tokens), jax.vmap(self.to_roles)(tokens)
        return _Embedded(x, _remoteness(spacing), rank, hidden, roles)

    def conditioned_log_prob(self, context: _Embedded, z: Latent) -> Score:
        return self.reward(context.layout, self._likeliest(context, z))

    def _likeliest(self, cities: _Embedded, z: Latent) -> Order:
        count = len(cities.rank)
        return self._walk(cities, self._roles(cities, z), jnp.zeros((count - 1, 1), jnp.float32))

    def _roles(self, cities: _Embedded, z: Latent) -> _Roles:
        """Each city reads its own part of the latent, so that search can combine local changes."""
        own = z.astype(jnp.float32).reshape(CITIES, -1)[cities.rank % CITIES]
        with _full_precision():
            hidden = jax.nn.relu(cities.hidden + jax.vmap(self.read_latent)(own))
            return _Roles(*jnp.split(cities.roles + jax.vmap(self.shift_roles)(hidden), 3, 1))

    def _walk(self, cities: _Embedded, roles: _Roles, noise: Float[Array, "steps _next"]) -> Order:
        """From the westernmost city, always to the one whose logit plus noise is highest."""

        def step(at: tuple[Array, Array], noise: Array) -> tuple[tuple[Array, Array], Array]:
            current, left = at
            chosen = (self._logits(cities, roles, current, left) + noise).argmax()
            current = jnp.arange(len(left)) == chosen
            return (current, left & ~current), chosen

        first = cities.rank == 0
        return jnp.append(first.argmax(), jax.lax.scan(step, (first, ~first), noise)[1])

    def _logits(
        self,
        cities: _Embedded,
        roles: _Roles,
        current: Bool[Array, " cities"],
        left: Bool[Array, " cities"],
    ) -> Float[Array, " cities"]:
        here, others = current.astype(jnp.float32), left.astype(jnp.float32)
        with _full_precision():
            place = here @ roles.current
            state = place + others @ roles.unvisited * jax.lax.rsqrt(others.sum())
            query = place + self.to_query(jax.nn.relu(state))
            logits = roles.next @ query * len(query) ** -0.5 - here @ cities.remoteness
        return jnp.where(left, logits, -1e30)


def _remoteness(spacing: Spacing) -> Spacing:
    """Among many cities, what was learned on few passes some by, and must come back for them.

    So the more there are, the more nearly the latent only chooses among the nearest. A logarithm
    compares distances by their ratio, which holds in a dense cluster as well as between clusters.
    """
    caution = _CAUTION * max(len(spacing) - _FEW_CITIES, 0) ** 0.5
    return 3 * spacing + caution * jnp.log(spacing + 1e-6)


def _full_precision() -> AbstractContextManager:
    """Unless told, a TPU multiplies float32 in bfloat16, and a GPU in TensorFloat-32."""
    return jax.default_matmul_precision("highest")


def _normalised(tokens: Tokens) -> Tokens:
    centred = tokens - tokens.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5)
