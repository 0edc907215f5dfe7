"""The encoder of text: it cuts one output into slots, softly, and describes each."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

import lpn
from lpn.domains.text.choices import COUNTS, MOST_CONSTANTS, PIECE_OPTIONS
from lpn.domains.text.graphs import (
    NEVER,
    Gaps,
    Reached,
    Reader,
    at_start,
    follow,
    incidence,
    unpacked,
)
from lpn.domains.text.lattice import NODES, TRAITS, Lattice

_COST_WEIGHT = 2.5
_NO_PIECE = -3.0  # The log-weight of a slot with a constant alone, before the output's end.


class TextEncoder(lpn.Encoder):
    """Weighs the paths of a lattice, and tells each slot's latent what it would have written."""

    reader: Reader
    weigh_piece: eqx.nn.MLP
    weigh_use: eqx.nn.MLP
    describe: eqx.nn.Linear
    others: eqx.nn.Linear
    conclude: eqx.nn.MLP
    slots: int = eqx.field(static=True)

    def __init__(
        self, slots: int, slot_size: int, width: int, hidden: int, key: PRNGKeyArray
    ) -> None:
        keys, self.slots = jax.random.split(key, 6), slots
        self.reader = Reader(width, width, keys[0])
        self.weigh_piece = eqx.nn.MLP(
            TRAITS + COUNTS.mode, "scalar", 32, 1, jax.nn.silu, key=keys[1]
        )
        self.weigh_use = eqx.nn.MLP(TRAITS, "scalar", 32, 1, jax.nn.silu, key=keys[2])
        facts = 4 * width + PIECE_OPTIONS + MOST_CONSTANTS + 2 * TRAITS + slots
        self.describe = eqx.nn.Linear(facts, hidden, key=keys[3])
        self.others = eqx.nn.Linear(hidden, hidden, key=keys[4])
        self.conclude = eqx.nn.MLP(hidden, 2 * slot_size, hidden, 1, jax.nn.silu, key=keys[5])

    @eqx.filter_jit  # Starting and searching both call it, and trace it once.
    @jax.default_matmul_precision("highest")
    def __call__(self, x: Gaps, y: Lattice) -> lpn.Posterior:
        y = jax.tree.map(jnp.asarray, y)
        options, keys = unpacked(y.options, PIECE_OPTIONS), self.reader(x)
        pieces, uses = self._shares(y, options[:, : COUNTS.mode])
        pointers, starts, stops = unpacked(y.gaps, len(x)).swapaxes(0, 1)
        later = starts * (1 - pointers)
        first, later, stops = pieces @ (starts - later), pieces @ later, pieces @ stops
        inside = jnp.maximum(jnp.cumsum(first + later - stops, 1) - first - later, 0)
        places = [
            each / (0.5 + each.sum(1, keepdims=True)) @ keys
            for each in (first, later, stops, inside)
        ]
        facts = [
            *places,
            2 * pieces @ options,
            4 * uses @ jax.nn.one_hot(y.constants, MOST_CONSTANTS, dtype=uses.dtype),
            pieces @ y.pieces.traits,
            uses @ y.uses.traits,
            jnp.eye(self.slots, dtype=uses.dtype),
        ]
        hidden = jax.nn.silu(2 * jax.vmap(self.describe)(jnp.concatenate(facts, 1)))
        hidden += self.others(hidden.mean(0))
        mean, log_variance = jnp.split(jax.vmap(self.conclude)(hidden), 2, 1)
        return lpn.Posterior(2 * mean.ravel(), log_variance.ravel() - 3)

    def _shares(self, y: Lattice, modes: Float[Array, "pieces modes"]) -> tuple[Array, Array]:
        """How likely each slot is to write each piece, and each constant. Slots fill in order."""
        piece_edges, use_edges = incidence(y.pieces.nodes), incidence(y.uses.nodes)
        ended = jnp.arange(NODES) == y.last

        def one_slot(reached: Reached, weights: tuple[Array, Array]) -> tuple[Reached, None]:
            piece_weights, use_weights = weights
            written = follow(reached, use_edges, use_weights)
            with_piece = follow(jnp.logaddexp(reached, written), piece_edges, piece_weights)
            without = jnp.where(ended, jnp.logaddexp(reached, written), written + _NO_PIECE)
            return jnp.logaddexp(with_piece, without), None

        def log_total(weights: tuple[Array, Array]) -> Float[Array, ""]:
            reached, _ = jax.lax.scan(one_slot, at_start().astype(weights[0].dtype), weights)
            total = reached[y.last]
            return jnp.where(total > NEVER / 2, total, 0)

        pieces = jax.vmap(self.weigh_piece)(jnp.concatenate([y.pieces.traits, modes], 1))
        uses = jax.vmap(self.weigh_use)(jnp.asarray(y.uses.traits))
        weights = (
            jnp.tile(2 * learned - _COST_WEIGHT * edges.traits[:, 0], (self.slots, 1))
            for learned, edges in ((pieces, y.pieces), (uses, y.uses))
        )
        # An edge's share of all paths is the derivative of their log-total by its log-weight.
        return jax.grad(log_total)(tuple(weights))
