"""Pausing, stopping early, memory, and the contract under any nesting of strategies."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from strategy_cases import EVERY_STRATEGY

import lpn
from lpn.testing import QuadraticDecoder

# Three tasks, each further from its start than the last.
PROGRAMS = jnp.array([[0.01, 0.0, 0.0], [0.5, -0.4, 0.3], [1.5, -2.0, 1.0]])
SPECS = jax.vmap(lambda z: lpn.Spec(jnp.ones((2, 3)), jnp.stack([z - 0.01, z + 0.01])))(PROGRAMS)
START, KEY = jnp.zeros(3), jax.random.key(0)


class Explained(QuadraticDecoder):
    def explains(self, x, y, log_prob):
        return log_prob > -0.03


def task(number, tree=SPECS):
    return jax.tree.map(lambda leaf: leaf[number], tree)


@eqx.filter_jit
def whole(strategy, spec, budget, decoder=None):
    return strategy.search(decoder or Explained(), START, spec, lpn.Budget(budget, KEY))


def in_pieces(strategy, budget, piece, limit=None):
    """Runs every task as a batch, and takes each one's Result as soon as it has finished."""

    def batched(method):
        def call(spec, progress, *rest):
            return method(
                lpn.Search(strategy, Explained(), spec, lpn.Budget(budget, KEY), limit),
                progress,
                *rest,
            )

        return jax.jit(lambda given, *rest: jax.vmap(lambda s, p: call(s, p, *rest))(SPECS, given))

    progress, results = batched(lpn.Search.start)(jnp.zeros((3, 3))), {}
    # Compiled once, so it fails if a Progress ever changes its shapes or types.
    advance = batched(lpn.Search.advance).lower(progress, np.int32(0), np.int32(0)).compile()
    result = batched(lpn.Search.result)
    for begin in np.arange(0, budget, piece, dtype=np.int32):
        progress = advance(progress, begin, begin + np.int32(piece))
        for number in set(np.flatnonzero(progress.finished)) - set(results):
            results[number] = task(number, result(progress)), begin + piece
    return [results[number] for number in range(3)]


def assert_same(first, second):
    for (path, one), other in zip(
        jax.tree.leaves_with_path(first), jax.tree.leaves(second), strict=True
    ):
        np.testing.assert_allclose(one, other, rtol=1e-3, atol=1e-4, err_msg=str(path))


LEAVES = st.sampled_from(
    [
        *("auto(round_length=5)", "gradient", "mutation", "langevin", "halving", "prior-sampling"),
        *("sep-cmaes(population=6)", "particles(count=3)", "levenberg-marquardt(damping=1000)"),
        "own_loop:OwnLoop",
    ]
)
WRAPPERS = ["earliest", "early-stopping", "held-out", "penalised", "bounded"]


def nested(inner):
    return st.one_of(
        st.builds("{}({})".format, st.sampled_from(WRAPPERS), inner),
        st.builds("restarts({}, count={})".format, inner, st.integers(1, 3)),
        st.builds("chain({}, {}, shares=[{}, 2])".format, inner, inner, st.integers(1, 3)),
    )


EXPRESSIONS = nested(st.one_of(nested(LEAVES), nested(nested(LEAVES))))
# Each case compiles for seconds, so shrinking one would take many minutes.
UNSHRUNK = Phase.explicit, Phase.generate
CASES = EXPRESSIONS, st.sampled_from([23, 40, 7, 2, 1]), st.sampled_from([5, 1, 16])


def check_nested(text, budget, piece):
    strategy = lpn.get_strategy(text)
    for number, (batched, _) in enumerate(in_pieces(strategy, budget, piece)):
        alone = whole(strategy, task(number), budget)
        assert alone.evaluations <= budget
        assert alone.evaluations == budget or "early-stopping" in text
        truth = -0.5 * np.sum((np.asarray(alone.z) - SPECS.outputs[number]) ** 2)
        np.testing.assert_allclose(alone.score, truth, rtol=1e-4, atol=1e-6)
        assert alone.score >= alone.initial_score
        assert_same(batched, alone)


@pytest.mark.ci
@settings(max_examples=3, deadline=None, derandomize=True, phases=UNSHRUNK)
@given(*CASES)
@example("early-stopping(chain(gradient, restarts(particles(count=3), count=2)))", 40, 5)
def test_any_nesting_keeps_the_contract_alone_and_paused_in_a_batch(text, budget, piece):
    check_nested(text, budget, piece)


@pytest.mark.slow
@settings(max_examples=30, deadline=None, derandomize=True, phases=UNSHRUNK)
@given(*CASES)
def test_many_nestings_keep_the_contract(text, budget, piece):
    check_nested(text, budget, piece)


@pytest.mark.ci
@pytest.mark.parametrize("limit", [0, 13])
def test_a_limit_gives_the_result_of_that_budget(limit):
    strategy = lpn.get_strategy("sep-cmaes(population=6)")
    (limited, _), alone = (
        in_pieces(strategy, 30, 30, jnp.asarray(limit))[2],
        whole(strategy, task(2), limit),
    )
    assert limited.evaluations == limit
    assert_same(
        (limited.candidates[: len(alone.candidates)], limited.trace[: limit + 1]),
        (alone.candidates, alone.trace),
    )


def test_a_limit_holds_when_one_piece_is_the_whole_budget():
    search = lpn.Search(lpn.get_strategy("mutation"), Explained(), task(2), lpn.Budget(9, KEY), 3)
    assert jax.jit(lambda z: search.advance(search.start(z), 0, 9))(START).state.evaluations == 3


def test_a_limit_is_refused_where_the_path_depends_on_the_budget():
    with pytest.raises(lpn.InputError, match="Langevin is not"):
        lpn.Search(lpn.get_strategy("langevin"), Explained(), task(0), lpn.Budget(9, KEY), 3)


def test_early_stopping_gives_the_earliest_answer_and_runs_the_decoder_no_further():
    calls, strategy = [], lpn.get_strategy("early-stopping(auto)")
    counting = Explained(on_call=lambda z: calls.append(1))
    for number, (stopped, finished_at) in enumerate(in_pieces(strategy, 200, 4)):
        full = whole(lpn.get_strategy("auto(tolerance=0.03)", rescale=False), task(number), 200)
        first = np.argmax(full.trace >= full.score)
        np.testing.assert_allclose(stopped.z, full.z, atol=1e-5)
        assert stopped.evaluations == first <= finished_at <= first + 4 < 40
        calls.clear()
        jax.block_until_ready(whole(strategy, task(number), 200, counting))
        jax.effects_barrier()
        assert first <= len(calls) <= 2 * (first + 2)  # Two pairs; z0 and its gradient.


def test_nothing_stops_unless_the_decoder_says_what_explains():
    strategy = lpn.get_strategy("early-stopping(gradient)")
    assert whole(strategy, task(0), 30, QuadraticDecoder()).evaluations == 30


def working_bytes(strategy, budget, size):
    spec = lpn.Spec(jnp.ones((1, size)), jnp.ones((1, size)))
    search = jax.jit(lambda z: strategy.search(Explained(), z, spec, lpn.Budget(budget, KEY)))
    return search.lower(jnp.zeros(size)).compile().memory_analysis().temp_size_in_bytes


@pytest.mark.parametrize("name", ["auto", "sep-cmaes", "prior-sampling", "held-out(gradient)"])
def test_memory_does_not_grow_with_budget_times_latent(name):
    assert working_bytes(lpn.get_strategy(name), 100_000, 40_000) < 50e6


def test_a_strategy_with_its_own_loop_pays_for_the_history_only_if_it_reads_it():
    class Walk(lpn.Strategy):
        reads: bool = eqx.field(static=True)

        def run(self, objective, state, budget):
            def step(_, state):
                return objective.score(state, state.z + 0.1)[0]

            state = jax.lax.fori_loop(0, budget.evaluations, step, state)
            return objective.select(state, state.evaluations) if self.reads else state

    assert (
        working_bytes(Walk(False), 1000, 1000) < 1e5 < 4e6 < working_bytes(Walk(True), 1000, 1000)
    )


def test_every_built_in_strategy_can_be_paused():
    assert [name for name in EVERY_STRATEGY if not lpn.get_strategy(name).pausable] == []
