"""The decoder of text: each slot of the latent writes a constant, and then a piece of the row."""

from itertools import pairwise
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, UInt8

import lpn
from lpn.domains.text import choices
from lpn.domains.text.choices import COUNTS, MOST_CONSTANTS, OFFSETS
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
from lpn.domains.text.lattice import Lattice
from lpn.domains.text.symbols import EDGE

Latent = Float[Array, " latent"]
Score = Float[Array, ""]
ByGap = Float[Array, "slots gaps"]

UNREACHABLE = -100.0  # The score of an output that no latent could write.
_TINY = 1e-30
_QUERIES = 3  # Where to start, to stop, and to start again.
_IS_OF_CHOICE = np.repeat(np.eye(len(COUNTS), dtype=bool), COUNTS, 1)


class Plan(NamedTuple):
    """What each slot does with one row.

    Attributes:
        chosen: its likeliest option of each of the `Choices`.
        start: the gap at which its piece starts, or -1 if it finds none.
        stop: the gap at which that stops.
        stops: packed bits for the gaps at which a repeated piece's spans stop.
        resumes: likewise, where they start again.
    """

    chosen: Int[Array | np.ndarray, "*rows slots choices"]
    start: Int[Array | np.ndarray, "*rows slots"]
    stop: Int[Array | np.ndarray, "*rows slots"]
    stops: UInt8[Array | np.ndarray, "*rows slots width"]
    resumes: UInt8[Array | np.ndarray, "*rows slots width"]


class _Row(NamedTuple):
    keys: Float[Array, "gaps width"]
    open: Bool[Array, " gaps"]  # Whether a character follows.


class _Conditioned(NamedTuple):
    """All that does not depend on the latent: the row, and the `Lattice` unpacked."""

    row: _Row
    last: Int[Array, ""]
    pieces: Bool[Array, "2 pieces nodes"]
    options: Float[Array, "pieces options"]
    gaps: Float[Array, "3 pieces gaps"]
    uses: Bool[Array, "2 uses nodes"]
    constants: Float[Array, "uses constants"]


class _Slots(NamedTuple):
    """Log-probabilities. A start is chosen among all gaps, and the rest gap by gap.

    Attributes:
        options: of each option, within its choice.
        start: that the piece starts at each gap.
        missing: that it starts at none.
        found: that it starts at one.
        stop: that a span which reaches a gap stops there.
        go_on: that it does not.
        resume: that a repeated piece which is between spans starts its next one at a gap.
        wait: that it does not.
    """

    options: Float[Array, "slots options"]
    start: ByGap
    missing: Float[Array, " slots"]
    found: Float[Array, " slots"]
    stop: ByGap
    go_on: ByGap
    resume: ByGap
    wait: ByGap

    def of(self, choice: str) -> Float[Array, "slots _options"]:
        first = getattr(OFFSETS, choice)
        return self.options[:, first : first + getattr(COUNTS, choice)]


class _SlotScores(NamedTuple):
    """The log-probabilities that the forward algorithm needs of each slot."""

    pieces: Float[Array, "*slots pieces"]
    uses: Float[Array, "*slots uses"]
    no_constant: Float[Array, "*slots"]
    no_piece: Float[Array, "*slots"]
    found: Float[Array, "*slots"]
    missing: Float[Array, "*slots"]
    condition: Float[Array, "*slots conditions"]


class TextDecoder(lpn.Decoder):
    """Its score is log p(output | row, z), summed over the paths of the output's lattice."""

    reader: Reader
    ask: eqx.nn.MLP  # From a slot's latent to its options' logits, and its queries of the gaps.
    shortcut: eqx.nn.Linear  # Gives search a gradient where that of `ask` vanishes.

    def __init__(self, slot_size: int, width: int, hidden: int, key: PRNGKeyArray) -> None:
        first, second, third = jax.random.split(key, 3)
        self.reader = Reader(3 * width // 2, width, first)
        outputs = choices.OPTIONS + _QUERIES * (width + 1)
        self.ask = eqx.nn.MLP(slot_size, outputs, hidden, 2, jax.nn.silu, key=second)
        self.shortcut = eqx.nn.Linear(slot_size, outputs, use_bias=False, key=third)

    def log_prob(self, x: Gaps, y: Lattice, z: Latent) -> Score:
        return self.conditioned_log_prob(self.condition(x, y), z)

    def log_prob_and_metrics(
        self, x: Gaps, y: Lattice, z: Latent
    ) -> tuple[Score, dict[str, Score]]:
        score = self.log_prob(x, y, z)
        reachable = (score != UNREACHABLE).astype(score.dtype)
        return score * reachable, {
            "exact": (score > -np.log(2)) * reachable,
            "reachable": reachable,
        }

    def explains(self, x: Gaps, y: Lattice, log_prob: Score) -> Bool[Array, ""]:
        return log_prob > -0.05

    @jax.default_matmul_precision("highest")
    def condition(self, x: Gaps, y: Lattice) -> _Conditioned:
        return _Conditioned(
            self._read(x),
            jnp.asarray(y.last),
            incidence(y.pieces.nodes),
            unpacked(y.options, choices.PIECE_OPTIONS),
            unpacked(y.gaps, len(x)).swapaxes(0, 1),
            incidence(y.uses.nodes),
            jax.nn.one_hot(y.constants, MOST_CONSTANTS, dtype=jnp.float32),
        )

    @eqx.filter_jit  # A search calls it in several places, and traces it once.
    @jax.default_matmul_precision("highest")
    def conditioned_log_prob(self, context: _Conditioned, z: Latent) -> Score:
        slots = self._slots(context.row, z)
        condition, constant = slots.of("condition"), slots.of("constant")

        def one_slot(reached: Reached, slot: _SlotScores) -> tuple[Reached, None]:
            written = jnp.logaddexp(
                follow(reached, context.uses, slot.uses), reached + slot.no_constant
            )

            def after_constant(write_if: int, skip_if: int) -> Reached:
                writes = jnp.logaddexp(slot.condition[choices.ALWAYS], slot.condition[write_if])
                return jnp.logaddexp(written + writes, reached + slot.condition[skip_if])

            if_found = after_constant(write_if=choices.IF_FOUND, skip_if=choices.IF_MISSING)
            if_missing = after_constant(write_if=choices.IF_MISSING, skip_if=choices.IF_FOUND)
            empty = jnp.logaddexp(if_found + slot.found + slot.no_piece, if_missing + slot.missing)
            return jnp.logaddexp(follow(if_found, context.pieces, slot.pieces), empty), None

        by_slot = _SlotScores(
            pieces=_piece_log_probs(slots, context),
            uses=constant @ context.constants.T,
            no_constant=constant[:, 0],
            no_piece=slots.of("mode")[:, choices.NOTHING],
            found=slots.found,
            missing=slots.missing,
            condition=condition,
        )
        reached, _ = jax.lax.scan(one_slot, at_start().astype(slots.found.dtype), by_slot)
        score = reached[context.last]
        return jnp.where(score < NEVER / 2, UNREACHABLE, score)

    @jax.default_matmul_precision("highest")
    def generate(self, x: Gaps, z: Latent) -> Plan:
        """The likeliest of each choice. `Program` turns it into text."""
        slots = self._slots(self._read(x), z)
        start, found = slots.start.argmax(1), slots.found > slots.missing
        later = jnp.arange(len(x)) > start[:, None]
        ends = jnp.where(later, slots.stop + _sum_before(slots.go_on * later), NEVER)
        # Past the cell's end, a stop is certain but too late.
        ends = jnp.where(_sum_before((later & (slots.stop == 0)) * 1.0) > 0, NEVER, ends)
        chosen = _by_choice(slots.options).argmax(2) - np.array(OFFSETS)
        return Plan(
            chosen,
            jnp.where(found, start, -1),
            ends.argmax(1),
            jnp.packbits(slots.stop > -np.log(2), axis=1, bitorder="little"),
            jnp.packbits(slots.resume > -np.log(2), axis=1, bitorder="little"),
        )

    def _read(self, x: Gaps) -> _Row:
        return _Row(self.reader(x), jnp.not_equal(x[:, 1], EDGE))

    def _slots(self, row: _Row, z: Latent) -> _Slots:
        slots = z.reshape(-1, self.shortcut.in_features)
        out = jax.vmap(self.ask)(slots) + 0.2 * jax.vmap(self.shortcut)(slots)
        logits, queries = jnp.split(out, [choices.OPTIONS], 1)
        queries = queries.reshape(len(out), _QUERIES, -1).swapaxes(0, 1)
        start, stop, resume = 0.5 * queries[..., 1:] @ row.keys.T
        missing, stop_bias, resume_bias = 3 * queries[..., :1] - 2
        start = jnp.where(row.open, start, NEVER)
        found = jax.nn.logsumexp(start, 1, keepdims=True)
        total = jnp.logaddexp(found, missing)
        stop, resume = stop + stop_bias, resume + resume_bias
        stops, resumes = jax.nn.log_sigmoid(stop), jax.nn.log_sigmoid(resume)
        return _Slots(
            _log_softmax_by_choice(3 * logits),
            start - total,
            (missing - total)[:, 0],
            (found - total)[:, 0],
            jnp.where(row.open, jnp.minimum(stops, -1e-9), 0),
            jnp.where(row.open, stops - stop, 0),
            jnp.where(row.open, resumes, -50),
            jnp.where(row.open, resumes - resume, 0),
        )


def _by_choice(options: Float[Array, "slots options"]) -> Float[Array, "slots choices options"]:
    return jnp.where(_IS_OF_CHOICE, options[:, None], -jnp.inf)


def _log_softmax_by_choice(logits: Float[Array, "slots options"]) -> Float[Array, "slots options"]:
    """All choices at once, which compiles faster than one by one."""
    logits -= jax.lax.stop_gradient(_by_choice(logits).max(2)) @ _IS_OF_CHOICE
    return logits - jnp.log(jnp.exp(logits) @ _IS_OF_CHOICE.T) @ _IS_OF_CHOICE


def _sum_before(values: ByGap) -> ByGap:
    """The exclusive cumulative sum over gaps."""
    return jnp.cumsum(values, 1) - values


def _piece_log_probs(slots: _Slots, context: _Conditioned) -> Float[Array, "slots pieces"]:
    """Of each slot finding its start, and writing each piece."""
    pointers, starts, stops = context.gaps
    modes = context.options[:, : COUNTS.mode]
    is_span, is_repeat = modes[:, choices.SPAN] > 0, modes[:, choices.REPEAT] > 0
    total = jnp.log(jnp.exp(slots.start) @ pointers.T + _TINY)
    chances = jnp.exp(slots.options)
    for first, end in pairwise(OFFSETS[1:-1]):  # The piece's choices, after its mode.
        allowed = context.options[:, first:end]
        total += jnp.log(chances[:, first:end] @ allowed.T + ~allowed.any(1) + _TINY)

    gone, waited = _sum_before(slots.go_on), _sum_before(slots.wait)
    spans = (slots.stop + gone) @ stops.T - (gone + slots.go_on) @ starts.T
    again = (slots.resume + waited) @ (starts * (1 - pointers)).T - waited @ stops.T
    again += slots.wait.sum(1, keepdims=True) + slots.of("mode")[:, choices.REPEAT, None]
    mode = slots.of("mode") @ modes.T
    # A repeated piece that finds no second start writes a plain span.
    copied = spans + jnp.where(is_repeat, again, jnp.logaddexp(mode, again))
    return total + jnp.where(is_span | is_repeat, copied, mode)
