import json
import shutil
import tracemalloc
from pathlib import Path

import jax
import jax.numpy as jnp
import msgspec
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from own_model import train_with_muon
from small_models import CONFIGS, scrambled

import lpn
from lpn.core.checkpoint import bundled_models
from lpn.rules.vocabulary import vocabulary_of

# Written by the first release. They must keep opening, so never regenerate them.
STORED = Path(__file__).parent / "formats" / "v1"


def same_weights(first, second):
    return all(map(np.array_equal, jax.tree.leaves(first), jax.tree.leaves(second)))


@pytest.mark.parametrize("name", CONFIGS)
def test_a_saved_model_comes_back_whole(name, tmp_path):
    model = scrambled(CONFIGS[name])
    lpn.save(model, tmp_path / "m.safetensors")
    loaded = lpn.load(tmp_path / "m.safetensors")
    assert same_weights(model, loaded) and loaded.card.config == CONFIGS[name]
    lpn.save(model, tmp_path / "half.safetensors", half=True)
    rounded = jax.tree.map(lambda w: np.asarray(w).astype("float16").astype("float32"), model)
    assert same_weights(rounded, lpn.load(tmp_path / "half.safetensors"))


@pytest.mark.parametrize("scale", [1e7, 1e-9])
def test_weights_beyond_16_bits_survive_a_half_precision_file(tmp_path, scale):
    model = jax.tree.map(lambda w: w * scale, lpn.load(STORED / "slots.safetensors"))
    lpn.save(model, tmp_path / "m.safetensors", half=True)
    loaded = lpn.load(tmp_path / "m.safetensors")
    for saved, found in zip(*map(jax.tree.leaves, (model, loaded)), strict=True):
        np.testing.assert_allclose(found, saved, atol=1e-3 * np.abs(saved).max())


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 255), st.booleans())
def test_a_damaged_model_is_named_or_has_its_weights(tmp_path_factory, place, byte, cut):
    whole = (STORED / "slots.safetensors").read_bytes()
    index, path = int(place * len(whole)), tmp_path_factory.getbasetemp() / "damaged.safetensors"
    path.write_bytes(whole[:index] if cut else whole[:index] + bytes([byte]) + whole[index + 1 :])
    try:
        assert same_weights(lpn.load(path), lpn.load(STORED / "slots.safetensors"))
    except lpn.InputError as error:
        assert str(error).startswith(f"{path}: ")


class InMillimetres(lpn.Decoder):
    metres: jax.Array

    def log_prob(self, x, y, z):
        return z.sum()

    def to_stored(self, arrays):
        return {"millimetres": 1000 * arrays["metres"]}

    def from_stored(self, arrays):
        if (arrays["millimetres"] < 0).any():
            raise ValueError("a length is negative")
        return {"metres": arrays["millimetres"] / 1000}


def test_a_module_chooses_its_stored_form(tmp_path):
    def model(*metres):
        return lpn.Model(lpn.PriorEncoder(1), InMillimetres(jnp.array(metres)))

    lpn.save(model(2.0), path := tmp_path / "model.safetensors")
    assert safetensors.numpy.load_file(path) == {"decoder.millimetres": 2000}
    assert lpn.load(path, like=model(0.0)).decoder.metres == 2
    lpn.save(model(-1.0), path)
    with pytest.raises(lpn.InputError, match=r"model\.safetensors: a length is negative"):
        lpn.load(path, like=model(0.0))


def test_an_unfinished_run_names_its_weights_so_far(tmp_path):
    lpn.save(lpn.load("pattern"), tmp_path / "latest.safetensors")
    with pytest.raises(lpn.InputError, match=r"unfinished.*latest\.safetensors"):
        lpn.load(tmp_path)


def test_other_safetensors_files_are_told_apart(tmp_path):
    for header, message in [
        (None, "another kind of file"),
        ({"format": "lpn model", "version": "3"}, "needs a newer lpn"),
    ]:
        safetensors.numpy.save_file({"w": np.zeros(1)}, tmp_path / "m.safetensors", header)
        with pytest.raises(lpn.InputError, match=message):
            lpn.load(tmp_path / "m.safetensors")
    with pytest.raises(lpn.InputError, match="this is an lpn training checkpoint"):
        lpn.load(STORED / "run" / "checkpoint.safetensors")


@pytest.mark.ci
@pytest.mark.parametrize("name", ["paper", "one-pass", "slots"])
def test_a_version_1_model_scores_as_it_did(name):
    expected = json.loads((STORED / "scores.json").read_text())[name]
    x = jnp.arange(16, dtype=jnp.uint8).reshape(4, 4) % 7

    def score(model):
        return model.decoder.log_prob(x, x.T, model.encoder(x, x.T).mean)

    assert jax.jit(score)(lpn.load(STORED / f"{name}.safetensors")) == pytest.approx(
        expected, rel=1e-4
    )


@pytest.mark.parametrize(
    "provenance", [False, True], ids=["alone", "with another lpn's provenance"]
)
def test_a_version_1_run_folder_resumes(tmp_path, provenance):
    shutil.copytree(STORED / "run", tmp_path / "run")
    if provenance:
        shutil.copy(STORED.with_name("v3") / "provenance.json", tmp_path / "run")
    steps = []
    config = lpn.read_config(STORED / "config.toml")
    model = lpn.train(
        config, tmp_path / "run", resume=True, on_log=lambda r: steps.append(r["step"])
    )
    assert set(steps) == {3, 4}
    expected = json.loads((STORED / "scores.json").read_text())["trained head"]
    assert float(jnp.abs(model.decoder.head).sum()) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", bundled_models())
def test_a_bundled_model_says_how_it_was_trained(name):
    model = lpn.load(name)
    recipes = {"pattern-paper": "pattern-quick", "arc-rearc": "arc", "arc": "arc-large"}
    recipe = recipes.get(name, name)
    preset = {"arc": "arc-objects", "arc-rearc": "arc"}.get(name, name)
    assert model.card.lineage[0].command.startswith(f"lpn train {recipe} ")
    trained = lpn.read_config(preset).model
    if getattr(trained, "fused_attention", False):  # Older GPUs have no such kernel.
        model = lpn.load(name, fused_attention=True)
    assert model.card.config == trained


@pytest.mark.ci
def test_a_version_1_in_context_model_scores_as_it_did():
    model, tasks = lpn.load(STORED / "in-context.safetensors"), lpn.pattern_tasks(1, side=4, size=2)
    expected = json.loads((STORED / "scores.json").read_text())["in-context"]
    assert lpn.solve(model, tasks, budget=0)[0].score == pytest.approx(expected, rel=1e-4)


def test_a_stored_rules_model_gives_each_condition_the_cost_that_it_did():
    stored = STORED.with_name("v2")
    expected = json.loads((stored / "scores.json").read_text())["rules"]
    model = lpn.load(stored / "rules.safetensors")
    costs = jax.jit(lambda prior: -prior.learned()[1])(model.encoder.prior)
    names = vocabulary_of(model.decoder.senses).conditions.names
    # The probability of the features that have been retired since is shared among the rest.
    savings = [cost - float(costs[names.index(name)]) for name, cost in expected.items()]
    assert min(savings) > 0 and max(savings) < 0.01 and np.ptp(savings) < 1e-3


@pytest.mark.ci
@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_stored_muon_run_ends_as_it_would_have(version, tmp_path):
    stored = STORED.with_name(version)
    shutil.copytree(stored / "muon-run", tmp_path / "run")
    with pytest.warns(UserWarning, match="it has no provenance.json"):
        model = train_with_muon(tmp_path / "run", resume=True)
    expected = json.loads((stored / "scores.json").read_text())["muon weights"]
    np.testing.assert_allclose([model.encoder.up, model.encoder.other], expected, rtol=1e-4)
    assert json.loads((tmp_path / "run" / "config.json").read_text())["version"] == int(version[1])


def with_card(path, **changes):
    model = lpn.load(STORED / "slots.safetensors")
    lpn.save(
        lpn.Model(model.encoder, model.decoder, msgspec.structs.replace(model.card, **changes)),
        path,
    )
    return path


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("earliest", "strategy", "marker.py:X"),
        ("earliest", "strategy", "restarts(chain(gradient, marker.py:X))"),
        ("earliest", "strategy", 'restarts(strategy="marker.py\\u003aX")'),
        ("chain", "strategies", ["gradient", "marker.py:X"]),
    ],
)
def test_a_card_cannot_name_code(cli, tmp_path, monkeypatch, name, option, value):
    monkeypatch.chdir(tmp_path)
    Path("marker.py").write_text("open('ran', 'w').close()")
    path = with_card(tmp_path / "m.safetensors", search={name: {option: value}})
    with pytest.warns(UserWarning, match=f"ignored search.{name}.{option}"):
        assert lpn.load(path).card.search == {name: {}}
    cli("search", "--model", path, "--strategy", name, "--budget", 0)
    assert not Path("ran").exists()
    assert "Running" in cli("search", "--strategy", "marker.py:X").err and Path("ran").exists()


def test_a_card_claims_no_memory_that_its_file_does_not_fill(tmp_path):
    config = msgspec.structs.replace(CONFIGS["slots"], width=4000)
    path = with_card(tmp_path / "m.safetensors", config=config)
    tracemalloc.start()
    try:
        with pytest.raises(lpn.InputError, match="of shape"):
            lpn.load(path)
        assert tracemalloc.get_traced_memory()[1] < 4000**2
    finally:
        tracemalloc.stop()
