"""What the last release stored still opens. It wrote these files itself, so never regenerate them.

The formats that it shares with earlier releases, and the suite's records, are in formats/v*.
"""

import json
import shutil
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest

import lpn

STORED = Path(__file__).parent / "formats" / "c91f4ba"
GRID = np.arange(16, dtype=np.uint8).reshape(4, 4) % 7
TASKS = {
    "cellular": lpn.Task("a", (lpn.Pair(GRID, GRID.T),), (GRID,)),
    "text-slots": lpn.Task("a", (lpn.Pair(("Ada King, 1815",), "KING 15"),), (("Bo Li, 1990",),)),
    "tour-policy": lpn.Task("a", (), (np.random.default_rng(0).random((8, 2)),)),
}


def expected(name):
    return json.loads((STORED / "expected.json").read_text())[name]


@pytest.mark.ci
@pytest.mark.parametrize("kind", TASKS)
def test_a_models_latent_scores_as_it_did(kind):
    model, found = lpn.load(STORED / f"{kind}.safetensors"), expected(kind)
    (answer,) = lpn.solve(model, [TASKS[kind]], budget=0, start=np.array(found["latent"]))
    assert answer.initial_score == pytest.approx(found["score"], rel=1e-4)


@pytest.mark.ci
def test_a_stopped_run_ends_as_it_would_have(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    config, steps = lpn.read_config(STORED.with_name("v1") / "config.toml"), []
    with pytest.warns(UserWarning, match="lpn has changed"):
        model = lpn.train(config, run, resume=True, on_log=lambda row: steps.append(row["step"]))
    assert set(steps) == {3, 4}
    assert float(jnp.abs(model.decoder.head).sum()) == pytest.approx(expected("head"), rel=1e-4)


@pytest.mark.ci
def test_a_searchs_saved_progress_is_kept_and_computed_again(tmp_path):
    journal = Path(shutil.copy(STORED / "progress.jsonl", tmp_path))
    model, before = lpn.load(STORED / "tour-policy.safetensors"), journal.read_bytes()
    (answer,) = lpn.solve(model, [TASKS["tour-policy"]], budget=0, journal=journal)
    assert answer.score == pytest.approx(expected("progress"), rel=1e-4)
    assert journal.read_bytes().startswith(before)
