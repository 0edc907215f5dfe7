"""The command line in real processes: killed, on several devices, and on several hosts."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

SMALL = Path(__file__).parent / "formats" / "v1" / "config.toml"


def start(*arguments, **environment):
    command = [sys.executable, "-m", "lpn", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=os.environ | environment, **pipes)


def finish(*processes):
    try:
        outputs = [process.communicate(timeout=900) for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert not any(process.returncode for process in processes), outputs
    return outputs[0]


def on_two_hosts(*arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    hosts = "--coordinator", address, "--processes", 2, "--process-id"
    return finish(*(start(*arguments, *hosts, index) for index in range(2)))


WAYS = {
    "one device": lambda *arguments: finish(start(*arguments)),
    "eight devices": lambda *arguments: finish(start(*arguments, JAX_NUM_CPU_DEVICES="8")),
    "two hosts": on_two_hosts,
}


def metrics(folder):
    path = folder / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def kill_when(condition, process):
    while process.poll() is None and not condition():
        time.sleep(0.01)
    process.kill()
    process.communicate()
    assert process.returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("preset", "steps"),
    [
        pytest.param(SMALL, 600, marks=pytest.mark.ci),
        pytest.param("pattern-tiny", 200, marks=pytest.mark.slow),
    ],
)
def test_a_run_killed_twice_ends_with_the_same_weights(tmp_path, preset, steps):
    train = "train", preset, "--steps", steps, "--checkpoint-every", 10, "--set", "log_every=5"
    finish(start(*train, "--out", tmp_path / "whole"))
    again = *train, "--out", tmp_path / "killed", "--resume"
    for step in (25, 95):
        kill_when(
            lambda step=step: any(r["step"] >= step for r in metrics(tmp_path / "killed")),
            start(*again),
        )
    finish(start(*again))
    whole, killed = (
        safetensors.numpy.load_file(tmp_path / name / "model.safetensors")
        for name in ("whole", "killed")
    )
    assert all(np.array_equal(whole[name], killed[name]) for name in whole)
    assert [r.get("loss") for r in metrics(tmp_path / "killed")] == [
        r.get("loss") for r in metrics(tmp_path / "whole")
    ]


@pytest.mark.slow
def test_losses_do_not_depend_on_the_devices(tmp_path):
    settings = "--set", "data.batch=5", "--set", "phases.0.budget=1"
    for name, way in WAYS.items():
        way("train", SMALL, *settings, "--out", tmp_path / name)
    one, *others = (
        [r.get("loss", r.get("validation_reconstruction")) for r in metrics(tmp_path / n)]
        for n in WAYS
    )
    assert len(one) == 5
    np.testing.assert_allclose(others, [one, one], rtol=1e-4)


@pytest.mark.slow
def test_answers_do_not_depend_on_the_devices(tmp_path):
    search = "search", "--model=pattern", "--strategy=gradient", "--budget=10", "--limit=19"
    search += ("--json",)
    results = [way(*search, "--output", tmp_path / name)[0] for name, way in WAYS.items()]
    assert len({(tmp_path / name).read_text() for name in WAYS}) == 1
    scores = [json.loads(result)["mean_score"] for result in results]
    np.testing.assert_allclose(scores, scores[0], rtol=1e-4)


@pytest.mark.ci
def test_a_killed_search_continues_without_compiling_again(tmp_path, monkeypatch):
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR")
    search = "search", "--model=pattern", "--strategy=mutation", "--budget=200"
    search += "--output", tmp_path / "s.json"
    cache = {"XDG_CACHE_HOME": str(tmp_path)}
    kill_when(lambda: any(tmp_path.glob("*.progress")), start(*search, **cache))
    compiled = set((tmp_path / "lpn" / "xla").iterdir())
    assert "reusing" in finish(start(*search, **cache))[1]
    assert len(json.loads((tmp_path / "s.json").read_text())) == 32
    assert compiled and set((tmp_path / "lpn" / "xla").iterdir()) == compiled
