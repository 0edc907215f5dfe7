"""Greedy induction of a decision list, by counting the cells that each rule would fix and break.

A set of cells is a bitset of 32-bit words, so that counting one within every condition is cheap.
Tests are numbered with the conditions first, and then their negations.
"""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, Integer, UInt32

from lpn.rules.cells import Cells
from lpn.rules.vocabulary import ALWAYS, NOTHING, OWN_COLOUR

ERROR_COST = 14.0  # Of a wrong cell: more than any one clue or test costs.
_SHORTLIST, _BEAM, _WORDS_IN_A_BLOCK = 16, 12, 8

Sets = UInt32[Array, "*sets words"]
Index = Int[Array, ""] | int


class Coverage(NamedTuple):
    """The cells where each condition holds, and where each clue is right, or wrong.

    `blocks` counts the blocks of words up to the last real cell; the rest are padding.
    """

    conditions: UInt32[Array, "words conditions"]
    right: UInt32[Array, "clues words"]
    wrong: UInt32[Array, "clues words"]
    blocks: Index

    @classmethod
    def of(cls, x: Cells, targets: Integer[Array, " cells"]) -> "Coverage":
        """Targets are negative at padding."""
        shown = (targets >= 0) & (x.clues >= 0)
        real = (targets >= 0).reshape(-1, 32 * _WORDS_IN_A_BLOCK)
        blocks = jnp.where(real.any(1), jnp.arange(len(real)) + 1, 0).max()
        right, wrong = pack(shown & (targets == x.clues)), pack(shown & (targets != x.clues))
        return cls(jnp.asarray(x.conditions), right, wrong, blocks)

    def count_passing(self, sets: UInt32[Array, "sets words"]) -> Float[Array, "sets signed"]:
        """How many cells of each set pass each test."""

        def add(block: Index, total: Array) -> Array:
            words = (block * _WORDS_IN_A_BLOCK + offset for offset in range(_WORDS_IN_A_BLOCK))
            return total + sum(
                jnp.bitwise_count(self.conditions[w] & sets[:, w, None]).astype(total.dtype)
                for w in words
            )

        zeros = jnp.zeros((len(sets), self.conditions.shape[1]), jnp.int32)
        counts = jax.lax.fori_loop(0, self.blocks, add, zeros)
        return jnp.concatenate([counts, counts[:, ALWAYS, None] - counts], 1).astype(jnp.float32)


class Costs(NamedTuple):
    """Of each clue and test. A test costs `discount` less beside the clue that it asks `about`."""

    clues: Float[Array, " clues"]
    tests: Float[Array, " signed"]
    about: Int[Array, " signed"]
    discount: Float[Array, ""]

    def tests_with(self, clue: Int[Array, "*rules"]) -> Float[Array, "*rules signed"]:
        # Never as cheap as no test, or a rule would gain tests that do nothing.
        discounted = jnp.maximum(self.tests - self.discount, self.tests / 4)
        return jnp.where(self.about == clue[..., None], discounted, self.tests)


class Penalties(NamedTuple):
    """A rule's gain is `(cells fixed - broken * cells broken) * exp(-cost * its cost)`."""

    cost: Float[Array, ""]
    broken: Float[Array, ""]


class RuleArrays(NamedTuple):
    """A decision list of fixed length. Unused rules have the clue NOTHING, and come first."""

    clues: Int[Array, " rules"]
    tests: Int[Array, "rules tests"]


class Refined(NamedTuple):
    """A list, and how many more cells it would get wrong with each other clue or test."""

    rules: RuleArrays
    clue_errors: Float[Array, "rules clues"]
    test_errors: Float[Array, "rules tests signed"]


class _Growth(NamedTuple):
    rules: RuleArrays  # In the order in which they were found.
    ranks: Int[Array, " rules"]  # Their order in the list.
    correct: Sets
    covered: Sets  # Where some rule fires.
    step: Int[Array, ""]
    goes_on: Bool[Array, ""] | bool


def pack(flags: Bool[Array, "*sets cells"]) -> Sets:
    bits = flags.reshape(*flags.shape[:-1], -1, 32).astype(jnp.uint32)
    return (bits << jnp.arange(32, dtype=jnp.uint32)).sum(-1, dtype=jnp.uint32)


def passing(
    conditions: UInt32[Array, "words conditions"], tests: Int[Array, "*rules tests"]
) -> UInt32[Array, "*rules words"]:
    """The cells that pass all of a rule's tests."""
    negated, condition = jnp.divmod(tests, conditions.shape[1])
    holds = jnp.moveaxis(conditions[:, condition], 0, -1)
    each = jnp.where(negated[..., None] > 0, ~holds, holds)
    return functools.reduce(jnp.bitwise_and, jnp.unstack(each, axis=-2))


def _size(sets: Sets) -> Float[Array, "*sets"]:
    return jnp.bitwise_count(sets).astype(jnp.int32).sum(-1).astype(jnp.float32)


def greedy_list(
    coverage: Coverage, costs: Costs, penalties: Penalties, rules: int, tests: int
) -> RuleArrays:
    """Adds the best rule, above the others or beneath them, until none fixes a cell."""
    known = coverage.right | coverage.wrong

    def add(state: _Growth) -> _Growth:
        found, correct, step = state.rules, state.correct, state.step
        # A rule on top reaches every cell, and one at the bottom those that no rule covers.
        reach = jnp.stack([~jnp.zeros_like(state.covered), ~state.covered])[:, None]
        fixes = (coverage.right & ~correct & reach).reshape(-1, len(correct))
        breaks = (coverage.wrong & correct & reach).reshape(-1, len(correct))
        row, chosen, useful = _best_rule(coverage, costs, penalties, fixes, breaks, tests)
        beneath, clue = jnp.divmod(row, len(known))
        clue = jnp.where(useful, clue, NOTHING)
        fires = passing(coverage.conditions, chosen) & known[clue] & reach[beneath, 0]
        correct = (correct & ~fires) | (coverage.right[clue] & fires)
        found = RuleArrays(found.clues.at[step].set(clue), found.tests.at[step].set(chosen))
        ranks = state.ranks.at[step].set(jnp.where(useful, jnp.where(beneath, step, -step), -rules))
        goes_on = useful & (_size(known[OWN_COLOUR] & ~correct) > 0) & (step + 1 < rules)
        return _Growth(found, ranks, correct, state.covered | fires, step + 1, goes_on)

    unused = RuleArrays(
        jnp.full(rules, NOTHING, jnp.int32), jnp.full((rules, tests), ALWAYS, jnp.int32)
    )
    ranks, correct = jnp.full(rules, -rules, jnp.int32), coverage.right[OWN_COLOUR]
    start = _Growth(unused, ranks, correct, jnp.zeros_like(correct), jnp.int32(0), True)
    end = jax.lax.while_loop(lambda state: state.goes_on, add, start)
    order = jnp.argsort(end.ranks)
    return RuleArrays(end.rules.clues[order], end.rules.tests[order])


def _best_rule(
    coverage: Coverage, costs: Costs, penalties: Penalties, fixes: Sets, breaks: Sets, tests: int
) -> tuple[Int[Array, ""], Int[Array, " tests"], Bool[Array, ""]]:
    """A beam search that adds a test at a time.

    It gives the rule's row of `fixes`, its tests, and whether it gains anything.
    """
    rows = _shortlist(fixes, breaks, jnp.exp(-penalties.cost * jnp.tile(costs.clues, 2)))
    chosen = jnp.full((len(rows), tests), ALWAYS, jnp.int32)
    weight = jnp.exp(-penalties.cost * costs.clues[rows % len(costs.clues)])
    finalists = []
    for depth in range(tests):
        cells = passing(coverage.conditions, chosen)
        both = jnp.concatenate([fixes[rows] & cells, breaks[rows] & cells])
        fixed, broken = jnp.split(coverage.count_passing(both), 2)
        test_costs = costs.tests_with(rows % len(costs.clues))
        weights = weight[:, None] * jnp.exp(-penalties.cost * test_costs)
        gain, test = _row_maxima((fixed - penalties.broken * broken) * weights)
        finalists.append((gain, rows, chosen.at[:, depth].set(test)))
        if depth < tests - 1:
            # Half of the beam favours precision. The other half keeps more of the fixed cells,
            # which may pay only after a further test.
            precision = fixed / (fixed + broken + 1e-6)
            promises = jnp.stack([precision, jnp.sqrt(jnp.sqrt(precision))]) * fixed * weights
            promise, test = _row_maxima(promises.at[..., ALWAYS].set(0))
            promise = promise.at[1].set(jnp.where(test[0] == test[1], 0, promise[1]))
            parents = jax.lax.top_k(promise, _BEAM // 2)[1]
            test, parents = jnp.take_along_axis(test, parents, 1).ravel(), parents.ravel()
            rows, weight = rows[parents], weights[parents, test]
            chosen = chosen[parents].at[:, depth].set(test)
    gains, rows, chosen = map(jnp.concatenate, zip(*finalists, strict=True))
    best = gains.argmax()
    return rows[best], chosen[best], gains[best] > 0


def _shortlist(fixes: Sets, breaks: Sets, weight: Array) -> Int[Array, " shortlist"]:
    """The rows that fix cells most precisely, and those that fix the most."""
    fixed, broken = _size(fixes), _size(breaks)
    # Of rows that fix and break the same cells, as a hash tells, only the cheapest stays.
    odd = 2 * jnp.arange(fixes.shape[1], dtype=jnp.uint32) * jnp.uint32(2654435761) + 1
    mixed = fixes * odd + breaks * (odd * odd + 2)
    hashes = ((mixed ^ (mixed >> 15)) * odd).sum(-1)
    weight *= 1 - 1e-6 * jnp.arange(len(weight))
    repeats = ((hashes[:, None] == hashes) & (weight[:, None] < weight)).any(1)
    precision, value = fixed / (fixed + broken + 1e-6), fixed * weight * ~repeats
    precise = jax.lax.top_k(value * jnp.sqrt(precision), _SHORTLIST // 2)[1]
    broad = jax.lax.top_k((value * precision**0.05).at[precise].set(-1), _SHORTLIST // 2)[1]
    return jnp.concatenate([precise, broad])


def _row_maxima(values: Array) -> tuple[Array, Array]:
    """The largest positive value of each row, roughly, and its index.

    With the index in a float's last bits it is a `max`, which a CPU vectorises, unlike `argmax`.
    """
    low = (1 << values.shape[-1].bit_length()) - 1
    bits = jax.lax.bitcast_convert_type(jnp.maximum(values, 0).astype(jnp.float32), jnp.int32)
    best = ((bits & ~low) | (low - jnp.arange(values.shape[-1], dtype=jnp.int32))).max(-1)
    return jax.lax.bitcast_convert_type(best & ~low, jnp.float32), low - (best & low)


def refine_list(coverage: Coverage, costs: Costs, found: RuleArrays) -> Refined:
    """Coordinate descent: swaps each test and clue for the cheapest, wrong cells included."""
    (rules, tests), known = found.tests.shape, coverage.right | coverage.wrong

    def revise(rule: Index, state: Refined) -> Refined:
        found = state.rules
        fires = passing(coverage.conditions, found.tests) & known[found.clues]
        # The cells that the rules beneath this one get right, and those that none above takes.
        correct, reach = coverage.right[OWN_COLOUR], ~jnp.zeros_like(fires[0])
        for other in reversed(range(rules)):
            below = jnp.where(other > rule, fires[other], 0)
            correct = (correct & ~below) | (coverage.right[found.clues[other]] & below)
            reach &= ~jnp.where(other < rule, fires[other], 0)
        fixes, breaks = coverage.right & ~correct & reach, coverage.wrong & correct & reach
        clue = found.clues[rule]

        def revise_test(step: Index, carry: tuple[Array, Array]) -> tuple[Array, Array]:
            chosen, test_errors = carry
            slot = tests - 1 - step % tests
            cells = passing(coverage.conditions, chosen.at[slot].set(ALWAYS))
            fixed, broken = coverage.count_passing(jnp.stack([fixes[clue], breaks[clue]]) & cells)
            errors = broken - fixed
            test = (ERROR_COST * errors + costs.tests_with(clue)).argmin().astype(jnp.int32)
            return chosen.at[slot].set(test), test_errors.at[rule, slot].set(errors - errors[test])

        start = found.tests[rule], state.test_errors
        chosen, test_errors = jax.lax.fori_loop(0, tests, revise_test, start)
        cells = passing(coverage.conditions, chosen)
        errors = _size(breaks & cells) - _size(fixes & cells)
        clue = (ERROR_COST * errors + costs.clues).argmin().astype(jnp.int32)
        found = RuleArrays(found.clues.at[rule].set(clue), found.tests.at[rule].set(chosen))
        return Refined(found, state.clue_errors.at[rule].set(errors - errors[clue]), test_errors)

    clue_errors = jnp.ones((rules, len(known)), jnp.float32)
    test_errors = jnp.ones((rules, tests, len(costs.tests)), jnp.float32)
    first_used = (found.clues == NOTHING).sum()
    return jax.lax.fori_loop(first_used, rules, revise, Refined(found, clue_errors, test_errors))
