"""The domains, generators and models that the suite added to grids."""

import itertools
import json
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import lpn
from lpn.domains.functions.curves import Curves, Sinusoids
from lpn.domains.sequences.bars import Bar, BarProgram, Bars
from lpn.domains.sequences.domain import DigitRows
from lpn.domains.sequences.lists import FAMILIES, ListPrograms
from lpn.domains.sequences.scans import _scanned
from lpn.domains.sequences.strings import _TABLES, StringRows, run_programs

STORED = Path(__file__).parent / "formats" / "v2"


@pytest.mark.ci
@pytest.mark.parametrize(
    ("kind", "data", "x", "y"),
    [
        ("curve-perceptrons", Sinusoids(), 1.5, -0.5),
        ("row-attention", ListPrograms(), [1, 2, 3], [3, 2]),
        ("row-scans", StringRows(), [1, 2, 3, 4, 0], [1, 0, 3, 3, 0]),
    ],
)
def test_a_stored_model_fits_its_domain_and_scores_as_it_did(kind, data, x, y):
    model = lpn.load(STORED / f"{kind}.safetensors")
    lpn.testing.check_domain(model.domain, data.draw_tasks(model.domain, "t", 2), model=model)
    score = jax.jit(lambda x, y: model.decoder.log_prob(x, y, model.encoder(x, y).mean))
    expected = json.loads((STORED / "scores.json").read_text())[kind]
    assert score(*map(model.domain.to_arrays, (x, y))) == pytest.approx(expected, rel=1e-4)


def test_sinusoids_are_those_of_maml():
    fitted, inputs = [], []
    for task in Sinusoids().draw_tasks(Curves(), "t", 500):
        x, y = np.array(task.demonstrations).T
        (a, b), (off,), *_ = np.linalg.lstsq(np.stack([np.sin(x), -np.cos(x)], 1), y, rcond=None)
        assert off < 1e-9
        fitted.append((np.hypot(a, b), np.arctan2(b, a)))
        inputs += list(x)
    np.testing.assert_allclose(np.min(fitted, 0), [0.1, 0], atol=0.06)
    np.testing.assert_allclose(np.max(fitted, 0), [5, np.pi], atol=0.06)
    np.testing.assert_allclose([min(inputs), max(inputs)], [-5, 5], atol=0.06)


@pytest.mark.parametrize(
    ("program", "row"),
    [
        (("stay", "stay", 0), "000777700000"),
        (("left 2", "hollow", 0), "070070000000"),
        (("right wall", "grow", 3), "000000033333"),
        (("left wall", "shrink", 0), "077000000000"),
        (("right 1", "fill left", 2), "222222220000"),
        (("left 1", "fill right", 0), "007777777777"),
    ],
)
def test_a_bar_program_moves_then_shapes_then_paints(program, row):
    assert "".join(map(str, BarProgram(*program)(Bar(3, 7, 7)))) == row


def test_each_list_task_has_one_program_of_as_many_steps_as_were_asked_for():
    def fits(steps, task):
        for x, y in task.demonstrations:
            row = x.tolist()
            for step in steps:
                row = step(row)
            if row != y.tolist():
                return False
        return True

    def share_with(count, tasks):
        families = itertools.combinations(FAMILIES, count)
        programs = [steps for some in families for steps in itertools.product(*some)]
        return np.mean([any(fits(steps, task) for steps in programs) for task in tasks])

    longer = ListPrograms(steps=(3, 3)).draw_tasks(DigitRows(), "t", 60)
    assert share_with(3, longer) == 1
    assert share_with(1, longer) + share_with(2, longer) < 0.1  # A few have a shorter form.


def test_a_row_may_be_a_list_of_numpy_integers():
    DigitRows().check(list(np.arange(10)))
    for row in ([np.int64(10)], [True], [1.0]):
        with pytest.raises(ValueError, match="whole numbers from 0 to 9"):
            DigitRows().check(row)


def test_a_scan_with_certain_digits_is_a_rule_of_the_string_task():
    rng, scan = np.random.default_rng(0), jax.jit(_scanned)
    for rule, table in enumerate(_TABLES):
        row = rng.integers(5, size=9, dtype=np.uint8)
        digits, chances = np.eye(5, dtype=np.float32)[row], np.eye(5, dtype=np.float32)[table]
        found = scan(digits, chances.reshape(-1, 5), jnp.ones(7, bool)).argmax(-1)
        assert found.tolist() == run_programs(np.array([[rule]]), row[None, None])[0, 0].tolist()


@pytest.mark.parametrize("data", [Bars(), ListPrograms(steps=(5, 5)), StringRows()])
def test_rows_come_back_from_arrays_as_they_went_in(data):
    domain = DigitRows(longest=12)
    for task in data.draw_tasks(domain, "t", 20):
        for row in itertools.chain(*task.demonstrations):
            assert domain.from_arrays(domain.to_arrays(row)).tolist() == row.tolist()


@pytest.mark.parametrize(
    ("model", "value", "message"),
    [
        ("suite-lists", [1] * 9, "a row has 9 digits, and this model takes 8"),
        ("suite-strings", [1, 7, 1], "a row has a 7, and this model stops at 4"),
        ("suite-lists", [1, 2.5], "expected a list of whole numbers from 0 to 9"),
        ("suite-sinusoid", [1, 2], "expected one finite number"),
    ],
)
def test_a_value_that_a_model_cannot_take_is_named(cli, tmp_path, model, value, message):
    pair = {"input": value, "output": value}
    (tmp_path / "t.json").write_text(json.dumps({"train": [pair], "test": [pair]}))
    finished = cli("search", tmp_path / "t.json", "--model", model)
    assert finished.status and message in " ".join((finished.out + finished.err).split())
