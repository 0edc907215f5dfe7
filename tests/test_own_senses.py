"""`lpn.register_sense`."""

import runpy
from pathlib import Path

import equinox as eqx
import jax.numpy as jnp
import msgspec
import pytest
from rule_cases import RECOLOUR, ROW, drawn, grid, words

import lpn
from lpn.rules.senses import SENSES
from lpn.rules.vocabulary import vocabulary_of

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def own_senses():
    before = dict(SENSES)
    yield
    SENSES.clear()
    SENSES.update(before)
    vocabulary_of.cache_clear()


def test_a_registered_sense_can_be_named_in_a_program(own_senses):
    @lpn.register_sense
    def arithmetic(scene):
        yield lpn.Clue("its colour plus {}", [(scene.grid + n) % 10 for n in (1, 2)], (1, 2))
        yield lpn.Condition("the cell's colour is odd", scene.grid % 2 == 1)

    program = lpn.Program.parse("where the cell's colour is odd: its colour plus 2")
    assert drawn(program.run(grid("012 389"))) == "032 581"
    derived = lpn.Program.parse("where its colour plus 1 is ink: grey")
    assert drawn(derived.run(grid("009"))) == "559"


def yielding(feature, name="mine"):
    def sense(scene):
        yield feature(scene) if callable(feature) else feature

    sense.__name__ = name
    return sense


@pytest.mark.parametrize(
    ("sense", "message"),
    [
        (lambda scene: [], "a function that yields"),
        (yielding(3), "a Clue or Condition"),
        (yielding(lpn.Clue("new", 1), "rays"), "already registered"),
        (yielding(lpn.Clue("red", 1)), "'red' must be new"),
        (yielding(lpn.Clue("twice", 1, (1, 2))), "'twice' must be new"),
        (yielding(lpn.Condition("the nearest ink is ink", True)), "must be new"),
        (yielding(lpn.Clue("a: b", 1)), "no colon"),
        (yielding(lpn.Condition("this and that", True)), "'and'"),
    ],
)
def test_a_faulty_sense_is_refused_and_leaves_no_trace(own_senses, sense, message):
    before = dict(SENSES)
    with pytest.raises((lpn.InputError, TypeError), match=message):
        lpn.register_sense(sense)
    assert before == SENSES


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        (lambda scene: lpn.Clue("too high", scene.grid + 5), "'too high' .* no colour"),
        (lambda scene: lpn.Clue("misshapen", scene.grid.T), "mine: 'misshapen'"),
        (lambda scene: lpn.Clue("row {}", 1, range(len(scene.grid))), "the same clues"),
    ],
)
def test_a_sense_that_goes_wrong_on_some_grid_is_named(own_senses, feature, message):
    lpn.register_sense(yielding(feature))
    with pytest.raises(lpn.InputError, match=message):
        words().perceive(lpn.Scene.of(grid("1234 5678 0000")))


@pytest.mark.ci
def test_a_sense_that_raises_on_one_task_costs_only_that_task(own_senses):
    lpn.register_sense(yielding(lambda scene: lpn.Clue("the second row", scene.grid[1])))
    row, recolour = lpn.solve(lpn.load("rules"), [ROW, RECOLOUR], budget=0)
    assert "test_own_senses.py, line" in row.error
    assert "the sense 'mine' fails on a 1x93 grid: IndexError" in row.error
    assert drawn(recolour.attempts[0][0]) == drawn(RECOLOUR.solutions[0])


def logits(model):
    """By word, before they are normalised."""
    prior, vocabulary = model.encoder.prior, vocabulary_of(model.decoder.senses)
    tables = {"clues": vocabulary.clues, "conditions": vocabulary.conditions}
    return {
        (field, name): value
        for field, table in (tables | {"negations": vocabulary.conditions}).items()
        for name, value in zip(
            table.names, getattr(prior, field).logits(table).tolist(), strict=True
        )
    }


def edit(name):
    """Reverses what a sense yields, and puts a new clue first."""
    sense = SENSES[name]

    def edited(scene):
        yield lpn.Clue("something new", 1)
        yield from reversed(list(sense(scene)))

    SENSES[name] = edited
    vocabulary_of.cache_clear()


@pytest.mark.parametrize(
    "stored", ["rules", FORMATS / "v2" / "rules.safetensors", FORMATS / "v3" / "rules.safetensors"]
)
def test_stored_weights_keep_their_meaning_when_a_built_in_sense_is_edited(own_senses, stored):
    before = logits(lpn.load(stored))
    edit("palette")
    after = logits(lpn.load(stored))
    assert len(set(before.values())) > 20 and len(after) > len(before)
    assert {word: after[word] for word in before} == before


def test_saved_weights_keep_their_meaning_when_ones_own_sense_is_edited(own_senses, tmp_path):
    @lpn.register_sense
    def mine(scene):
        yield from (lpn.Clue("one", 1), lpn.Clue("two", 2))

    config = msgspec.structs.replace(lpn.read_config("rules").model, senses=("mine", "lines"))
    model = lpn.build_model(config)
    weights = jnp.arange(len(model.encoder.prior.clues.ideas), dtype=jnp.float32)
    model = eqx.tree_at(lambda each: each.encoder.prior.clues.ideas, model, weights)
    lpn.save(model, tmp_path / "m.safetensors")
    edit("mine")
    after = logits(lpn.load(tmp_path / "m.safetensors"))
    assert [after["clues", name] for name in ("one", "two", "something new")] == [3, 4, 0]


def test_a_version_2_file_has_the_weights_that_it_was_saved_with():
    """Each of its clues' ideas has its number for a weight."""
    found = logits(lpn.load(FORMATS / "v3" / "rules.safetensors"))
    names = "the background", "red", "the commonest ink", "the rarest ink"
    assert [found["clues", name] for name in names] == [2, 3, 4, 5]


def test_programs_that_name_a_retired_feature_run_with_its_plugin(own_senses, registries):
    """Each task is from ARC's training set, and its program is as an earlier model printed it."""
    programs = {
        "045e512c": "everywhere: the largest shape repeated towards each other one",
        "2bcee788": "everywhere: an object mirrored towards its mark\n"
        "everywhere, unless its own colour is ink: green",
        "77fdfe62": "add a border of -2\neverywhere, unless the cell's colour is the background: "
        "the input's corner in its quarter",
        "1fad071e": "put it on a canvas of 1 by 5\nwhere the cell's number is within the count of "
        "large parts in blue: blue\neverywhere: the background",
    }
    runpy.run_path(str(FORMATS.parents[1] / "examples" / "retired_features.py"))
    tasks = {task.id: task for task in lpn.read_tasks("arc1:training")}
    for name, text in programs.items():
        output = lpn.Program.parse(text).run(tasks[name].queries[0])
        assert drawn(output) == drawn(tasks[name].solutions[0])
    bent = lpn.Program.parse("where the cell's part has 1 bend(s): red")
    assert drawn(bent.run(grid("1101 1001"))) == "2201 2001"
    behind = lpn.Program.parse("everywhere: the mark behind the object that faces it")
    assert drawn(behind.run(grid("000 210 110")))[4:7] == "212"
