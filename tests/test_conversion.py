"""Checkpoints from elsewhere.

formats/papers-code was trained and saved by clement-bonnet/lpn at 0adfe56, and its answers.json is
what that code computes from it.
"""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import equinox as eqx
import jax.numpy as jnp
import numpy as np
import pytest

import lpn
from lpn.domains.grids.canvas import to_canvases
from lpn.experiments.versus import versus

THEIRS = Path(__file__).parent / "formats" / "papers-code"
OURS = Path(__file__).parent / "formats" / "v1" / "slots.safetensors"


def same_weights(first, second):
    return eqx.tree_equal((first.encoder, first.decoder), (second.encoder, second.decoder))


def test_a_converted_checkpoint_answers_as_the_papers_code_does(cli, tmp_path):
    assert cli("convert", THEIRS, "-o", tmp_path / "m.safetensors").status == 0
    model = lpn.load(tmp_path / "m.safetensors")

    @eqx.filter_jit
    def run(x, y):
        posterior = model.encoder(x, y)
        z = posterior.mean
        return posterior, model.decoder.log_prob(x, y, z), *model.decoder.generate(x, z)

    for case in json.loads((THEIRS / "answers.json").read_text()):
        pair = to_canvases([np.array(case[name], np.uint8) for name in "xy"], 4)
        posterior, log_prob, logits, (rows, columns) = run(*jnp.asarray(pair))
        np.testing.assert_allclose(posterior.mean, case["mean"], atol=1e-4)
        np.testing.assert_allclose(posterior.log_variance, case["log_variance"], atol=1e-4)
        assert log_prob == pytest.approx(case["log_prob"], abs=1e-4)
        assert np.argmax(logits, -1)[:rows, :columns].tolist() == case["generated"]


def test_it_is_read_without_flax():
    code = f"import sys, lpn; sys.modules['flax'] = None; lpn.load({str(THEIRS)!r})"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_convert_replaces_no_file(cli, tmp_path):
    (tmp_path / "mine").write_text("mine")
    assert cli("convert", THEIRS, "-o", tmp_path / "mine").status == 2
    assert (tmp_path / "mine").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("config.yaml", b"variational: true", b"variational: false", "with variational: false"),
        ("config.yaml", b"dropout_rate: 0.0", b"activation: relu", "other than silu"),
        ("config.yaml", b"num_layers: 2", b"num_layers: 1", "which config.yaml lacks"),
        ("config.yaml", b"num_heads: 3", b"num_heads: 3000000", "of shape"),
        ("config.yaml", b"seed: 0", b"seed: !!python/name:os.getcwd", "is no config"),
        ("config.yaml", b"decoder_transformer", b"other", "is no config"),
        ("state.msgpack", b"params", b"paramz", "no Flax checkpoint"),
        ("state.msgpack", b"float32", b"object_", "no array of floats"),
        ("state.msgpack", b"kernel", b"", "damaged"),
    ],
)
def test_a_checkpoint_that_would_not_run_the_same_is_refused(tmp_path, name, old, new, message):
    shutil.copytree(THEIRS, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes((THEIRS / name).read_bytes().replace(old, new))
    with pytest.raises(lpn.InputError, match=message):
        lpn.load(tmp_path)


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Puts files in the real client's cache, as user/repo, and takes the client offline."""
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repo, commit = tmp_path / "models--user--repo", "a" * 40
    (repo / "refs").mkdir(parents=True)
    (repo / "refs" / "main").write_text(commit)

    def put(source, name):
        target = repo / "snapshots" / commit / name
        target.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copy)(source, target)

    return put


def test_a_repository_with_one_checkpoint_needs_no_path(cached):
    cached(THEIRS, "run-1--checkpoint")
    assert same_weights(lpn.load("hf://user/repo"), lpn.load(THEIRS))


def test_a_repository_with_several_needs_one_named(cached):
    for name in ("a/model.safetensors", "a/checkpoint.safetensors", "b/model.safetensors"):
        cached(OURS, name)
    with pytest.raises(lpn.InputError, match=r"several.*a/model.safetensors, b/model"):
        lpn.load("hf://user/repo")
    for address in ("hf://user/repo/a", "hf://user/repo@main/b/model.safetensors"):
        assert same_weights(lpn.load(address), lpn.load(OURS))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The real client with an empty cache, whose requests are answered here, from `hub.files`."""
    client = pytest.importorskip("huggingface_hub")
    http = client.utils._http.httpx2
    hub = SimpleNamespace(files={}, downloads=[], paths=[], up=True)
    commit = "b" * 40

    def answer(request):
        hub.paths.append(path := request.url.path)
        if not hub.up:
            raise http.ConnectError("no network")
        if "/tree/" in path:
            rows = [
                {"type": "file", "path": name, "size": 1, "oid": "c" * 40} for name in hub.files
            ]
            return http.Response(200, json=rows)
        if path.startswith("/api/"):
            rows = [{"rfilename": name} for name in hub.files]
            return http.Response(200, json={"id": "user/repo", "sha": commit, "siblings": rows})
        content = hub.files[name := path.partition(f"{commit}/")[2]].read_bytes()
        hub.downloads += [name] * (request.method == "GET")
        headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(content).hexdigest()}
        return http.Response(200, headers=headers, content=content)

    monkeypatch.setattr(client.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(client.constants, "HF_HUB_OFFLINE", False)
    client.set_client_factory(lambda: http.Client(transport=http.MockTransport(answer)))
    yield hub
    client.set_client_factory(client.utils._http.default_client_factory)


@pytest.mark.parametrize(
    ("address", "listing"),
    [
        ("hf://user/repo", "models/user/repo"),
        ("hf://models/user/repo@v2/run[1]/", "models/user/repo/revision/v2"),
        ("hf://datasets/user/repo@refs/pr/3/run[1]", "datasets/user/repo/revision/refs/pr/3"),
        ("hf://spaces/user/repo@new%2Fidea", "spaces/user/repo/revision/new/idea"),
        ("https://huggingface.co/user/repo/tree/v2", "models/user/repo/revision/v2"),
    ],
)
def test_only_the_checkpoint_is_downloaded_and_then_opens_offline(hub, address, listing):
    needed = {f"run[1]/{name}": THEIRS / name for name in ("config.yaml", "state.msgpack")}
    hub.files = needed | {"run[1]/code.py": OURS}
    assert same_weights(lpn.load(address), lpn.load(THEIRS))
    assert f"/api/{listing}" in hub.paths and sorted(hub.downloads) == list(needed)
    hub.up, hub.paths = False, []
    assert same_weights(lpn.load(address), lpn.load(THEIRS)) and len(hub.paths) == 1


def test_offline_an_address_never_means_another_checkpoint(hub):
    hub.files = {"model.safetensors": OURS, "old/model.safetensors": OURS}
    lpn.load("hf://user/repo/old")
    hub.up = False
    with pytest.raises(lpn.InputError, match=r"missing \(model\.safetensors\)"):
        lpn.load("hf://user/repo")


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("hf://user", "namespace/name"),
        ("hf://buckets/user/repo", "is a bucket"),
        ("hf://user/other", "cannot download"),
        ("hf://user/repo/elsewhere", "holds no model.safetensors or state.msgpack"),
    ],
)
def test_a_wrong_address_gets_one_message(cached, address, message):
    cached(OURS, "small.safetensors")
    with pytest.raises(lpn.InputError, match=message):
        lpn.load(address)


def test_the_hub_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(lpn.InputError, match="needs the hub extra"):
        lpn.load("hf://user/repo")


def test_versus_needs_a_checkout(tmp_path):
    with pytest.raises(lpn.InputError, match="is no checkout"):
        versus(tmp_path, tasks=1, repeats=1, on_progress=print)
