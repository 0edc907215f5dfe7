"""`gumbel` on programs that are few enough to run one by one."""

import dataclasses
import itertools

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from strategy_cases import KEY, search

import lpn
from lpn.search.layout import Layout

SYMBOLS, SLOTS, BUDGET = 12, 4, 203
TABLES = np.random.default_rng(0).permuted(np.tile(np.arange(SYMBOLS), (6, 1)), axis=1)


class Substitutions(lpn.Decoder):
    def log_prob(self, x, y, z):
        symbol = jax.nn.one_hot(x, SYMBOLS)
        for shares in jax.nn.softmax(jnp.concatenate(jax.tree.leaves(z))):
            symbol = shares @ (symbol @ jax.nn.one_hot(TABLES, SYMBOLS))
        return jnp.log(symbol[y] + 0.01)


def run(program):
    symbols = np.arange(SYMBOLS)
    for code in program:
        symbols = TABLES[code][symbols]
    return symbols


def true_score(program, outputs):
    return np.log((run(program) == outputs) + 0.01).sum()


@jax.jit
@jax.vmap
def searched(outputs):
    z0 = {"first": 9 * jnp.eye(6)[:1], "rest": 9 * jnp.eye(6)[1:SLOTS]}
    spec = lpn.Spec(jnp.arange(SYMBOLS), outputs)
    return lpn.get_strategy("gumbel").search(Substitutions(), z0, spec, lpn.Budget(BUDGET, KEY))


def programs_of(result):
    return np.concatenate(jax.tree.leaves(result.z), axis=1).argmax(-1)


def test_it_finds_most_programs_in_a_sixth_of_the_evaluations_that_list_them_all():
    programs = list(itertools.product(range(len(TABLES)), repeat=SLOTS))
    outputs = np.stack([run(program) for program in programs[40::81]])
    result = searched(outputs)
    found = [(run(p) == y).all() for p, y in zip(programs_of(result), outputs, strict=True)]
    assert np.mean(found) >= 0.75 and (result.evaluations == BUDGET).all()


def test_where_a_blend_scores_best_the_answer_and_its_score_are_still_a_programs():
    outputs = np.random.default_rng(1).integers(SYMBOLS, size=(16, SYMBOLS))
    result = searched(outputs)
    scores = [true_score(p, y) for p, y in zip(programs_of(result), outputs, strict=True)]
    assert (result.trace[:, -1] > result.score + 1).all()
    np.testing.assert_allclose(result.score, scores, rtol=1e-5)


def test_a_vector_is_refused_since_it_has_no_rows_to_round():
    with pytest.raises(lpn.InputError, match=r"such as \(slots, codes\).* has shape \(3,\)"):
        search("gumbel", 5)


@pytest.mark.ci
def test_a_larger_budget_only_adds_to_the_path_in_either_precision():
    def trace(budget, dtype):
        spec, z0 = lpn.Spec(jnp.arange(SYMBOLS), run([3, 1, 4])), jnp.zeros((3, 6), dtype)
        arguments = Substitutions(), z0, spec, lpn.Budget(budget, KEY)
        result = eqx.filter_jit(lpn.get_strategy("gumbel(round_length=3)").search)(*arguments)
        assert result.z.dtype == dtype
        return result.trace

    with jax.enable_x64():
        np.testing.assert_allclose(trace(22, "f4"), trace(40, "f4")[:23], rtol=1e-5)
        trace(1, "f8")


class Flattening(lpn.Decoder):
    inner: lpn.Decoder

    def log_prob(self, x, y, z):
        return self.inner.log_prob(x, y, z.ravel())


class InRows(lpn.Wrapper):
    strategy: lpn.Strategy

    def adapt(self, objective, z):
        layout, decoder = Layout.of(z.reshape(2, -1)), Flattening(objective.decoder)
        return dataclasses.replace(objective, layout=layout, decoder=decoder)


@pytest.mark.ci
def test_it_keeps_the_contract_but_cannot_gain_on_a_bowl_whose_top_is_no_program():
    with pytest.raises(AssertionError) as broken:
        lpn.testing.check_strategy(InRows(lpn.get_strategy("gumbel(round_length=5)")))
    (fault,) = str(broken.value).splitlines()[1:]
    assert fault.startswith("- improves the score: no gain")


def test_it_lowers_for_tpu():
    exported = jax.export.export(searched, platforms=["tpu"])(np.zeros((2, SYMBOLS), np.int32))
    assert "stablehlo.while" in exported.mlir_module()
