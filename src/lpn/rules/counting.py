"""A rule list from counting the cells that each rule would mend and break.

A set of cells is a vector of 32-bit words, so that counting one within every condition is cheap.
A test is a condition or, from the number of conditions on, its negation.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, UInt32

from lpn.rules.vocabulary import ALWAYS, NOTHING, OWN_COLOUR

ERROR_COST = 14.0  # Of a wrong cell, in nats: more than any one choice costs.
_SHORTLIST, _BEAM, _WORDS_AT_ONCE = 16, 12, 8

Sets = UInt32[Array, "*sets words"]


class Evidence(NamedTuple):
    """The cells where each condition holds, and where each clue is right, or wrong."""

    conditions: UInt32[Array, "words conditions"]
    right: UInt32[Array, "clues words"]
    wrong: UInt32[Array, "clues words"]
    blocks: Any = None  # Of words that hold real cells, if not all do.

    def cells(self, tests: Int[Array, "*rules tests"]) -> UInt32[Array, "*rules words"]:
        """Where all the tests hold."""
        negated, condition = jnp.divmod(tests, self.conditions.shape[1])
        holds = jnp.moveaxis(self.conditions[:, condition], 0, -1)
        each = jnp.where(negated[..., None] > 0, ~holds, holds)
        return functools.reduce(jnp.bitwise_and, jnp.unstack(each, axis=-2))

    def count(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, sets: UInt32[Array, "sets words"]
    ) -> Float[Array, "sets signed"]:
        """How many cells of each set pass each test."""

        def add(block: Any, total: Array) -> Array:
            words = (block * _WORDS_AT_ONCE + offset for offset in range(_WORDS_AT_ONCE))
            return total + sum(
                jnp.bitwise_count(self.conditions[w] & sets[:, w, None]).astype(total.dtype)
                for w in words
            )

        zeros = jnp.zeros((len(sets), self.conditions.shape[1]), jnp.int32)
        blocks = sets.shape[1] // _WORDS_AT_ONCE if self.blocks is None else self.blocks
        passing = jax.lax.fori_loop(0, blocks, add, zeros)
        return jnp.concatenate([passing, passing[:, ALWAYS, None] - passing], 1).astype(jnp.float32)


class Costs(NamedTuple):
    """In nats. A test costs `discount` less in a rule with the clue that it is `about`."""

    clues: Float[Array, " clues"]
    tests: Float[Array, " signed"]
    about: Any
    discount: Float[Array, ""]

    def tests_with(self, clue: Int[Array, "*rules"]) -> Float[Array, "*rules signed"]:
        # Never as cheap as no test, or a rule would gain tests that do nothing.
        discounted = jnp.maximum(self.tests - self.discount, self.tests / 4)
        return jnp.where(self.about == clue[..., None], discounted, self.tests)


class Temper(NamedTuple):
    """How a greedy search weighs a rule: each nat of cost, and each broken cell."""

    thrift: Any
    caution: Any


class RuleList(NamedTuple):
    """The first rule that fires colours a cell. Idle rules take NOTHING, and come first."""

    clues: Int[Array, " rules"]
    tests: Int[Array, "rules tests"]


def evidence_of(clues: Array, conditions: Array, targets: Array) -> Evidence:
    """Targets are negative at padding."""
    shown, real = (clues >= 0) & (targets >= 0), (targets >= 0).reshape(-1, 32 * _WORDS_AT_ONCE)
    blocks = jnp.where(real.any(1), jnp.arange(len(real)) + 1, 0).max()
    return Evidence(
        conditions, pack(shown & (clues == targets)), pack(shown & (clues != targets)), blocks
    )


def pack(flags: Bool[Array, "*sets cells"]) -> Sets:
    bits = flags.reshape(*flags.shape[:-1], -1, 32).astype(jnp.uint32)
    return (bits << jnp.arange(32, dtype=jnp.uint32)).sum(-1, dtype=jnp.uint32)


def size(sets: Sets) -> Float[Array, "*sets"]:
    return jnp.bitwise_count(sets).astype(jnp.int32).sum(-1).astype(jnp.float32)


def greedy_list(
    evidence: Evidence, costs: Costs, temper: Temper, rules: int, tests: int
) -> RuleList:
    """Adds the best rule, above the others or beneath them, until none mends a cell."""
    known = evidence.right | evidence.wrong

    def add(carry: tuple) -> tuple:
        found, rank, good, claimed, step, _ = carry
        open_cells = jnp.stack([~jnp.zeros_like(claimed), ~claimed])[:, None]
        mends = (evidence.right & ~good & open_cells).reshape(-1, len(good))
        breaks = (evidence.wrong & good & open_cells).reshape(-1, len(good))
        row, chosen, useful = _best_rule(evidence, costs, temper, mends, breaks, tests)
        beneath, clue = jnp.divmod(row, len(known))
        clue = jnp.where(useful, clue, NOTHING)
        fires = evidence.cells(chosen) & known[clue] & open_cells[beneath, 0]
        good = (good & ~fires) | (evidence.right[clue] & fires)
        found = RuleList(found.clues.at[step].set(clue), found.tests.at[step].set(chosen))
        rank = rank.at[step].set(jnp.where(useful, jnp.where(beneath, step, -step), -rules))
        unfinished = size(known[OWN_COLOUR] & ~good) > 0
        return (
            found,
            rank,
            good,
            claimed | fires,
            step + 1,
            useful & unfinished & (step + 1 < rules),
        )

    idle = RuleList(
        jnp.full(rules, NOTHING, jnp.int32), jnp.full((rules, tests), ALWAYS, jnp.int32)
    )
    good = evidence.right[OWN_COLOUR]
    start = idle, jnp.full(rules, -rules, jnp.int32), good, jnp.zeros_like(good), jnp.int32(0), True
    found, rank, *_ = jax.lax.while_loop(lambda carry: carry[-1], add, start)
    order = jnp.argsort(rank)
    return RuleList(found.clues[order], found.tests[order])


def _best_rule(
    evidence: Evidence, costs: Costs, temper: Temper, mends: Array, breaks: Array, tests: int
) -> tuple:
    """A beam search that adds a test at a time. It gives a row of `mends`, and tests."""
    rows = _shortlist(mends, breaks, jnp.exp(-temper.thrift * jnp.tile(costs.clues, 2)))
    chosen = jnp.full((len(rows), tests), ALWAYS, jnp.int32)
    worth = jnp.exp(-temper.thrift * costs.clues[rows % len(costs.clues)])
    finalists = []
    for depth in range(tests):
        passing = evidence.cells(chosen)
        up, down = jnp.split(
            evidence.count(jnp.concatenate([mends[rows] & passing, breaks[rows] & passing])), 2
        )
        worths = worth[:, None] * jnp.exp(
            -temper.thrift * costs.tests_with(rows % len(costs.clues))
        )
        gain, test = _row_maxima((up - temper.caution * down) * worths)
        finalists.append((gain, rows, chosen.at[:, depth].set(test)))
        if depth < tests - 1:
            # A test that keeps many mended cells may pay only after a further one.
            purity = up / (up + down + 1e-6)
            promises = jnp.stack([purity, jnp.sqrt(jnp.sqrt(purity))]) * up * worths
            promise, test = _row_maxima(promises.at[..., ALWAYS].set(0))
            promise = promise.at[1].set(jnp.where(test[0] == test[1], 0, promise[1]))
            parents = jax.lax.top_k(promise, _BEAM // 2)[1]
            test, parents = jnp.take_along_axis(test, parents, 1).ravel(), parents.ravel()
            rows, worth = rows[parents], worths[parents, test]
            chosen = chosen[parents].at[:, depth].set(test)
    gains, rows, chosen = map(jnp.concatenate, zip(*finalists, strict=True))
    best = gains.argmax()
    return rows[best], chosen[best], gains[best] > 0


def _shortlist(mends: Array, breaks: Array, worth: Array) -> Int[Array, " shortlist"]:
    """Distinct clues that mend the most, and those that do so most cleanly."""
    up, down = size(mends), size(breaks)
    odd = 2 * jnp.arange(mends.shape[1], dtype=jnp.uint32) * jnp.uint32(2654435761) + 1
    mixed = mends * odd + breaks * (odd * odd + 2)
    hashes = ((mixed ^ (mixed >> 15)) * odd).sum(-1)
    worth *= 1 - 1e-6 * jnp.arange(len(worth))
    repeats = ((hashes[:, None] == hashes) & (worth[:, None] < worth)).any(1)
    purity, value = up / (up + down + 1e-6), up * worth * ~repeats
    clean = jax.lax.top_k(value * jnp.sqrt(purity), _SHORTLIST // 2)[1]
    broad = jax.lax.top_k((value * purity**0.05).at[clean].set(-1), _SHORTLIST // 2)[1]
    return jnp.concatenate([clean, broad])


def _row_maxima(values: Array) -> tuple[Array, Array]:
    """The largest positive value of each row, roughly, and its index.

    With the index in a float's last bits it is a `max`, which a CPU vectorises, unlike `argmax`.
    """
    low = (1 << values.shape[-1].bit_length()) - 1
    bits = jax.lax.bitcast_convert_type(jnp.maximum(values, 0).astype(jnp.float32), jnp.int32)
    best = ((bits & ~low) | (low - jnp.arange(values.shape[-1], dtype=jnp.int32))).max(-1)
    return jax.lax.bitcast_convert_type(best & ~low, jnp.float32), low - (best & low)


def polish(evidence: Evidence, costs: Costs, found: RuleList) -> tuple[RuleList, Array, Array]:
    """Swaps each clue and test in turn for the one that costs least, wrong cells included.

    It also gives how many more cells each alternative would have got wrong.
    """
    (rules, tests), known = found.tests.shape, evidence.right | evidence.wrong

    def revise(rule: Any, carry: tuple) -> tuple:
        found, clue_errors, test_errors = carry
        fires = evidence.cells(found.tests) & known[found.clues]
        good, free = evidence.right[OWN_COLOUR], ~jnp.zeros_like(fires[0])
        for other in reversed(range(rules)):
            below = jnp.where(other > rule, fires[other], 0)
            good = (good & ~below) | (evidence.right[found.clues[other]] & below)
            free &= ~jnp.where(other < rule, fires[other], 0)
        mends, breaks = evidence.right & ~good & free, evidence.wrong & good & free
        clue, chosen = found.clues[rule], found.tests[rule]

        def revise_test(slot: Any, carry: tuple) -> tuple:
            chosen, test_errors = carry
            slot = tests - 1 - slot % tests
            passing = evidence.cells(chosen.at[slot].set(ALWAYS))
            up, down = evidence.count(jnp.stack([mends[clue], breaks[clue]]) & passing)
            test = (ERROR_COST * (down - up) + costs.tests_with(clue)).argmin().astype(jnp.int32)
            extra = down - up - (down - up)[test]
            return chosen.at[slot].set(test), test_errors.at[rule, slot].set(extra)

        chosen, test_errors = jax.lax.fori_loop(0, tests, revise_test, (chosen, test_errors))
        passing = evidence.cells(chosen)
        errors = size(breaks & passing) - size(mends & passing)
        clue = (ERROR_COST * errors + costs.clues).argmin().astype(jnp.int32)
        found = RuleList(found.clues.at[rule].set(clue), found.tests.at[rule].set(chosen))
        return found, clue_errors.at[rule].set(errors - errors[clue]), test_errors

    unknown = (
        jnp.ones((rules, len(known)), jnp.float32),
        jnp.ones((rules, tests, len(costs.tests)), jnp.float32),
    )
    return jax.lax.fori_loop((found.clues == NOTHING).sum(), rules, revise, (found, *unknown))
