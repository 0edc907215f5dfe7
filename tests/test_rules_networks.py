import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from rule_cases import GAPS, drawn, words
from scipy import special

import lpn
from lpn.rules.cells import Packed, to_targets
from lpn.rules.decoder import IndexedRule
from lpn.rules.induction import Coverage, pack, passing


@pytest.fixture(scope="module")
def model():
    return lpn.load("rules")


@pytest.fixture(scope="module")
def seen():
    """One demonstration: as a table, as the decoder's pair, and its output's cells."""
    x, y = GAPS.demonstrations[1]
    table = words().perceive(lpn.Scene.of(x))
    return table, jax.device_put((Packed.of(table).cells(), to_targets([y]))), y.ravel()


def test_counting_bits_equals_counting_cells():
    rng = np.random.default_rng(0)
    conditions, sets = rng.random((7, 512)) < 0.4, rng.random((5, 512)) < 0.6
    conditions[0] = True
    signed = np.concatenate([conditions, ~conditions])

    @jax.jit
    def counted(conditions, sets):
        packed = pack(sets)
        coverage = Coverage(pack(conditions).T, packed, packed, blocks=2)
        return coverage.count_passing(packed), passing(coverage.conditions, jnp.array([2, 11, 0]))

    counts, cells = counted(conditions, sets)
    assert np.array_equal(counts, sets.astype(int) @ signed.T)
    bits = np.unpackbits(np.asarray(cells).view(np.uint8), bitorder="little")
    assert np.array_equal(bits, conditions[2] & ~conditions[4])


def test_a_packed_table_gives_back_its_conditions(seen):
    table, places = seen[0], np.array([7, 0, 8, 7])
    packed = Packed.of(table)
    assert all(np.array_equal(packed.holds(n), each) for n, each in enumerate(table.conditions))
    some = packed.at(places)
    assert np.array_equal(some.clues, table.clues[:, places])
    assert np.array_equal(some.holds(slice(None)), table.conditions[:, places])


def slow_losses(decoder, table, targets, z):
    """For each cell, goes down the list with the chance that no rule has fired yet."""
    clues, tests = (special.softmax(each, -1) for each in decoder.logits(z.astype(float)))
    losses = []
    for shown, holds, target in zip(table.clues.T, table.conditions.T, targets, strict=True):
        right, undecided = 0.0, 1.0
        for clue, chosen in zip(clues, tests, strict=True):
            passes = np.prod(chosen @ np.concatenate([holds, ~holds]))
            right += undecided * passes * clue[shown == target].sum()
            undecided *= 1 - passes * clue[shown >= 0].sum()
        right += undecided * (shown[words().clues.names.index("its own colour")] == target)
        losses.append(-np.log(1e-4 + (1 - 1e-4) * right))
    return np.array(losses)


@pytest.mark.parametrize("spread", [1, 5])
def test_a_random_latents_score_and_residuals_equal_a_slow_count(model, seen, spread):
    (table, pair, targets), decoder = seen, model.decoder
    z = spread * np.random.default_rng(0).standard_normal(decoder.latent(()).shape, np.float32)
    losses = slow_losses(decoder, table, targets, z)
    score, residuals = jax.device_get(scored(decoder, *pair, z))
    assert score == pytest.approx(-np.log1p(losses.sum()), rel=1e-3)
    halves = np.square(residuals) / 2
    assert halves.sum() == pytest.approx(-score, rel=1e-4)
    shares = np.pad(losses / losses.sum(), (0, len(halves) - len(losses)))
    np.testing.assert_allclose(halves / halves.sum(), shares, rtol=1e-2, atol=1e-5)


@eqx.filter_jit
def scored(decoder, x, y, z):
    z = jnp.asarray(z)
    return decoder.log_prob(x, y, z), decoder.residuals(x, y, z)


def test_a_sure_latent_generates_what_its_program_gives(model, seen):
    (table, (cells, _), _), x = seen, GAPS.demonstrations[1].input
    clue, test = words().clues.names.index, words().conditions.names.index
    negated = len(table.conditions)
    border = test("the cell is on the border"), negated + test("the cell is in row 1")
    z = model.decoder.latent(
        (
            IndexedRule(clue("yellow"), (test("the cell is in an enclosed gap"),)),
            IndexedRule(clue("red"), border),
            IndexedRule(clue("the cell to the west")),
        )
    )
    program = lpn.Program.parse(
        "where the cell is in an enclosed gap: yellow\n"
        "where the cell is on the border, unless the cell is in row 1: red\n"
        "everywhere: the cell to the west"
    )
    generated = eqx.filter_jit(lambda decoder, *rest: decoder.generate(*rest))(
        model.decoder, cells, jnp.asarray(z)
    )
    expected = "000000000 203333302 204440302 204033302 203330032 200000032 222222222"
    assert drawn(program.run(x)) == expected
    assert drawn(np.asarray(generated)[: x.size].reshape(x.shape)) == expected


def test_the_score_and_its_gradient_ask_every_device_for_full_precision(model, seen):
    score = jax.value_and_grad(lambda z: model.decoder.log_prob(*seen[1], z))
    lowered = jax.export.export(jax.jit(score), platforms=["tpu"])(model.decoder.latent(()))
    products = [line for line in lowered.mlir_module().splitlines() if "dot_general %" in line]
    assert products and all("precision = [HIGHEST, HIGHEST]" in line for line in products)
