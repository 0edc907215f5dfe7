import errno
import json
import os
import signal
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

import equinox as eqx
import jax
import jax.numpy as jnp
import msgspec
import numpy as np
import optax
import pytest
from own_model import Constants, Mixer, Plain

import lpn
from lpn.core.encoder import Encoder
from lpn.evaluation.tables import data_frame
from lpn.testing import QuadraticDecoder
from lpn.training.optimizer import make_optimizer
from lpn.training.setup import (
    card_under,
    fresh_state,
    keeping_network_of,
    open_source,
    phase_loss,
    starting_model,
)

TINY = ("pattern", "--set", "model.width=4", "--set", "model.kernel=3", "--set", "data.batch=2")


class Linear(Encoder):
    weight: jax.Array

    def __call__(self, x, y):
        return lpn.Posterior(self.weight * y, jnp.full_like(y, -30.0))


def train(folder, source=None, resume=False, on_log=None, **settings):
    optimizer = lpn.OptimizerConfig(learning_rate=0.05, warmup=0, decay=0.5)
    defaults = {"steps": 60, "log_every": 10, "checkpoint_every": 20, "optimizer": optimizer}
    config, model = lpn.TrainConfig(**defaults | settings), lpn.Model(Linear(jnp.zeros(2)), Plain())
    return lpn.train(
        config, folder, start=model, source=source or Constants(), resume=resume, on_log=on_log
    )


def logged(folder, name):
    rows = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [row[name] for row in rows if name in row]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def task_loss(weight, y, phase=None, vectors=None, **settings):
    model = lpn.Model(Linear(weight), QuadraticDecoder())
    loss = phase_loss(lpn.TrainConfig(steps=1, **settings), phase or lpn.Phase(), model)
    of_program_1 = loss.at(jnp.array(0), jnp.array(1))
    return of_program_1((model, vectors), lpn.Spec(jnp.ones_like(y), y), jax.random.key(0))


def test_the_loss_is_leave_one_out_reconstruction_plus_kl():
    metrics = task_loss(jnp.ones(1), jnp.array([[1.0], [2.0], [6.0]]), kl_weight=0.1)
    reconstruction = np.mean([(4 - 1) ** 2, (3.5 - 2) ** 2, (1.5 - 6) ** 2]) / 2
    kl = (np.mean([1, 4, 36]) + 29) / 2
    assert metrics["loss"] == pytest.approx(reconstruction + 0.1 * kl, rel=1e-5)


@pytest.mark.parametrize("scale", [0.01, 1.0, 100.0])
def test_a_knee_divides_a_tasks_gradient_by_how_far_its_loss_is_beyond_it(scale):
    def value_and_slope(**settings):
        y = scale * jnp.array([[1.0], [2.0], [6.0]])
        return jax.value_and_grad(lambda w: task_loss(w, y, **settings)["loss"])(jnp.ones(1))

    plain, slope = value_and_slope(kl_weight=0.0)
    _, bent_slope = value_and_slope(kl_weight=0.0, loss_knee=0.5)
    np.testing.assert_allclose(bent_slope, slope / (1 + plain / 0.5), rtol=1e-4)


@pytest.mark.parametrize("name", ["lbfgs(max_step=9)", "cmaes"])
def test_the_inner_loop_sees_only_the_other_pairs_and_the_encoder_keeps_its_gradient(name):
    def reconstruction(weight):
        y = jnp.array([[1.0], [2.0], [6.0]])
        return task_loss(weight, y, lpn.Phase(strategy=name, budget=480))["reconstruction"]

    value, grad = eqx.filter_jit(jax.value_and_grad(reconstruction))(jnp.zeros(1))
    others, errors = np.array([4, 3.5, 1.5]), np.array([3, 1.5, -4.5])
    assert value == pytest.approx(np.mean(errors**2) / 2, rel=1e-2)
    assert grad[0] == pytest.approx(np.mean(errors * others), rel=1e-2)


def test_a_decoders_metrics_are_only_logged_whatever_their_names(tmp_path):
    def trained(decoder):
        rows, folder = [], tmp_path / type(decoder).__name__
        config, start = (
            lpn.TrainConfig(steps=4, log_every=2),
            lpn.Model(Linear(jnp.zeros(2)), decoder),
        )
        model = lpn.train(config, folder, start=start, source=Constants(), on_log=rows.append)
        return model.encoder.weight, [row for row in rows if "loss" in row][-1]

    weight, row = trained(Plain())
    names = [*row, "stop_requests", "naming", "decoder_loss"]

    class Talkative(Plain):
        def log_prob_and_metrics(self, x, y, z):
            return self.log_prob(x, y, z), {name: 7 + z[0] - z[0] for name in names}

    same_weight, longer_row = trained(Talkative())
    np.testing.assert_allclose(same_weight, weight, rtol=1e-5)
    del row["seconds"]
    assert {name: longer_row[name] for name in row} == pytest.approx(row, rel=1e-5)
    assert longer_row["decoder_reconstruction"] == pytest.approx(7)
    assert list(longer_row.values()).count(pytest.approx(7)) >= len(names)


def test_a_folder_named_as_an_optional_package_is_not_taken_for_it(tmp_path, monkeypatch):
    for package in ("tensorboard", "pandas"):
        (tmp_path / package).mkdir()
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            monkeypatch.delitem(sys.modules, name)
        folder = module_from_spec(PathFinder.find_spec(package, [str(tmp_path)]))
        folder.__path__ = [str(tmp_path / package)]
        monkeypatch.setitem(sys.modules, package, folder)
    assert train(tmp_path / "run").encoder.weight.min() > 0.5
    assert not list((tmp_path / "run").glob("events.*"))
    with pytest.raises(lpn.InputError, match="needs pandas"):
        data_frame([])


def test_a_hint_gives_the_decoder_the_programs_vector_and_naming_is_a_cross_entropy():
    vectors = jnp.array([[0.2], [0.6]])  # Scaled up by 5, they are at 1 and 3.
    metrics = task_loss(jnp.ones(1), jnp.ones((2, 1)), lpn.Phase(hint=1.0), vectors)
    assert metrics["reconstruction"] == pytest.approx((3 - 1) ** 2 / 2)
    assert metrics["naming"] == pytest.approx(np.log(1 + np.exp(2)), rel=1e-4)


def test_a_users_own_model_trains_and_loads_and_accumulation_changes_nothing(tmp_path):
    model = train(tmp_path / "whole", steps=150)
    np.testing.assert_allclose(model.encoder.weight, 1, atol=0.05)
    assert np.array_equal(
        lpn.load(tmp_path / "whole", like=model).encoder.weight, model.encoder.weight
    )
    assert model.card.lineage[0].pairs == 150 * 15
    train(tmp_path / "parts", steps=150, accumulate=3)
    np.testing.assert_allclose(
        *(logged(tmp_path / n, "loss") for n in ("whole", "parts")), rtol=1e-4
    )


def test_a_gpus_groups_of_tasks_change_nothing(tmp_path, monkeypatch):
    train(tmp_path / "whole")
    splits, split = [], lpn.training.step._split
    monkeypatch.setattr("lpn.training.step.backend", lambda: "gpu")
    monkeypatch.setattr("lpn.training.step._split", lambda b, n: splits.append(n) or split(b, n))
    jax.clear_caches()
    train(tmp_path / "groups", accumulate=2)
    jax.clear_caches()
    assert splits == [2, 3]  # Five tasks are padded to two parts of three.
    np.testing.assert_allclose(
        *(logged(tmp_path / n, "gradient_norm") for n in ("whole", "groups")), rtol=1e-4
    )


def test_phases_change_the_inner_loop(tmp_path):
    phases = lpn.Phase(share=2), lpn.Phase(share=1, strategy="lbfgs(max_step=9)", budget=3)
    train(tmp_path, phases=phases, steps=6, log_every=1)
    assert [loss < 1e-6 for loss in logged(tmp_path, "reconstruction")] == [False] * 4 + [True] * 2


@pytest.mark.ci
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_first_and_the_resumed_run_is_the_same_run(tmp_path, number):
    def interrupt(row):
        if row["step"] == 30:
            signal.raise_signal(number)

    with pytest.raises(lpn.LpnError, match="stopped and saved at step 32"):
        train(tmp_path / "cut", on_log=interrupt)
    resumed, whole = train(tmp_path / "cut", resume=True), train(tmp_path / "whole")
    assert np.array_equal(resumed.encoder.weight, whole.encoder.weight)
    assert resumed.card.lineage[0].data_hash == whole.card.lineage[0].data_hash
    assert logged(tmp_path / "cut", "step") == [10, 20, 30, 40, 50, 60]


@pytest.mark.ci
@pytest.mark.parametrize("broken_step", [25, 39])
def test_a_non_finite_loss_leaves_the_last_good_checkpoint(tmp_path, broken_step):
    with pytest.raises(lpn.LpnError, match="not finite"):
        train(tmp_path / "a", Constants(broken_step))
    like = lpn.Model(Linear(jnp.zeros(2)), Plain())
    assert lpn.load(tmp_path / "a" / "latest.safetensors", like=like).card.lineage[0].steps == 20
    assert np.array_equal(*(train(tmp_path / n, resume=True).encoder.weight for n in "ab"))


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def fill(row):
        if row["step"] == 30:
            saved.update(contents(tmp_path))
            monkeypatch.setattr(os, "fsync", full)

    saved = {}
    with pytest.raises(lpn.LpnError, match=r"checkpoint\.safetensors: cannot write: No space left"):
        train(tmp_path, on_log=fill)
    assert contents(tmp_path).keys() == saved.keys() - {".lock"}
    assert contents(tmp_path)["checkpoint.safetensors"] == saved["checkpoint.safetensors"]


def test_refusals_destroy_nothing(tmp_path):
    train(tmp_path)
    checkpoint = tmp_path / "checkpoint.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    before = contents(tmp_path)
    for options, message in [
        ({}, "already holds a run"),
        ({"resume": True, "kl_weight": 0.5}, "the run has kl_weight = 0.0001, not 0.5"),
        ({"resume": True}, "checkpoint.safetensors: cut short"),
    ]:
        with pytest.raises(lpn.InputError, match=message):
            train(tmp_path, **options)
        assert contents(tmp_path) == before


def test_training_goes_on_from_a_bundled_model_on_the_users_files(cli, tmp_path):
    lpn.write_tasks(tmp_path / "t.json", lpn.pattern_tasks(8))
    source = "--from", "pattern", "--tasks", tmp_path / "t.json", "--set", "data.batch=2"
    assert cli("train", "pattern", *source, "--steps", 2, "--out", tmp_path / "run").status == 0
    before, after = lpn.load("pattern"), lpn.load(tmp_path / "run")
    assert after.card.lineage[:-1] == before.card.lineage and after.card.lineage[-1].pairs == 8
    assert after.card.training_seconds > before.card.training_seconds
    assert 0 < np.abs(after.decoder.head - before.decoder.head).max() < 0.01


@pytest.mark.ci
def test_a_preset_goes_on_training_another_size_of_its_network(cli, tmp_path):
    tiny = lpn.load("pattern-tiny")
    data = "--set", "data.side=4", "--set", "data.size=2", "--set", "data.batch=2"
    options = "--from", "pattern-tiny", *data, "--set", "model.precision=float32", "--steps", 2
    done = cli("train", "pattern-quick", *options, "--out", tmp_path / "run")
    assert done.status == 0 and "keep their own" in done.err
    after = lpn.load(tmp_path / "run")
    assert after.card.config == msgspec.structs.replace(tiny.card.config, precision="float32")


def test_a_cellular_model_gets_a_vector_for_each_program_in_the_users_files(tmp_path):
    lpn.write_tasks(tmp_path / "t.json", lpn.pattern_tasks(3, side=4, size=2))
    data = {"kind": "files", "paths": [str(tmp_path / "t.json")], "pairs": 2, "sides": [4]}
    config, model = lpn.read_config("arc", {"data": data}), lpn.load("arc-rearc")
    state = fresh_state(config, model, open_source(config, model), optax.identity())
    assert state.weights[1].shape == (3, 256)


@pytest.mark.parametrize("preset", ["arc", "arc-programs"])
def test_a_smaller_preset_leaves_the_arc_models_network_and_search_alone(preset):
    arc = lpn.load("arc")
    config = lpn.read_config(preset, keeping_network_of(arc, lpn.read_config(preset)))
    card = card_under(config, starting_model(config, arc).card)
    assert msgspec.structs.asdict(card) == msgspec.structs.asdict(arc.card)
    assert keeping_network_of(lpn.load("arc-rearc"), lpn.read_config(preset)) == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("patern",), "Did you mean pattern"),
        (("none.toml",), "none.toml: cannot read"),
        (
            (*TINY, "--set", "optimizer.lerning_rate=1"),
            "optimizer: unknown setting 'lerning_rate'. Did you mean learning_rate?",
        ),
        ((*TINY, "--set", "data.pairs=1"), "data.pairs: Expected `int` >= 2"),
        ((*TINY, "--set", "phases.3.budget=1"), "cannot set 'phases.3.budget'"),
        ((*TINY, "--set", "data.side=12"), "exceeds model.max_side"),
        (
            (*TINY, "--set", "phases.0.strategy=cmaes", "--set", "phases.0.through_search=true"),
            "CMAES is not",
        ),
        ((*TINY, "--set", "search.cmaes.populaton=8"), "Did you mean population?"),
        ((*TINY, "--from", "pattern"), "the starting model has model.kernel = 7"),
    ],
)
def test_a_wrong_config_gets_one_message_and_no_folder(cli, tmp_path, arguments, message):
    done = cli("train", *arguments, "--out", tmp_path / "run")
    assert done.status == 2 and message in done.err
    assert not (tmp_path / "run").exists()


def test_a_config_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "c.toml").write_bytes(b"\xef\xbb\xbfsteps = 5\r\n[optimizer]\r\nclip = 2\r\n")
    expected = lpn.TrainConfig(steps=5, optimizer=lpn.OptimizerConfig(clip=2.0))
    assert msgspec.to_builtins(lpn.read_config(tmp_path / "c.toml")) == msgspec.to_builtins(
        expected
    )


@pytest.mark.ci
def test_a_config_takes_an_optax_transformation_and_a_strategy_object(tmp_path):
    phases = (lpn.Phase(strategy=lpn.get_strategy("gradient"), budget=0),)
    settings = {"optimizer": optax.sgd(0.1), "phases": phases, "steps": 1, "kl_weight": 0.0}
    y = Constants().batch(0).outputs
    for resume in (False, True):
        model = train(tmp_path / "sgd", resume=resume, **settings)
        np.testing.assert_allclose(model.encoder.weight, 0.1 * (y**2).mean((0, 1)), rtol=1e-5)
    exact = lpn.Phase(strategy=lpn.get_strategy("lbfgs", max_step=9.0), budget=3)
    with pytest.raises(lpn.InputError, match="cannot resume"):
        train(tmp_path / "sgd", resume=True, **settings | {"phases": (exact,)})
    other = lpn.Phase(strategy=lpn.get_strategy("gradient", learning_rate=9.0), budget=0)
    with pytest.warns(UserWarning, match=r"phases\.0\.strategy has changed"):
        train(tmp_path / "sgd", resume=True, **settings | {"phases": (other,)})
    with pytest.warns(UserWarning, match="the optimizer has changed"):
        train(tmp_path / "sgd", resume=True, **settings | {"optimizer": optax.sgd(0.2)})
    train(tmp_path / "exact", phases=(exact,), steps=1)
    assert logged(tmp_path / "exact", "reconstruction")[0] < 1e-6


@pytest.mark.ci
@pytest.mark.parametrize("budget", [0, 2])
def test_masked_pairs_change_nothing_whatever_they_hold(tmp_path, budget):
    class Noise(lpn.Source):
        def __init__(self, padded):
            self.padded = padded

        def batch(self, step):
            x, y = np.random.default_rng(step).normal(size=(2, 5, 3, 2)).astype("float32")
            if not self.padded:
                return lpn.Batch(x, y)
            x, y = (np.insert(each, [0, 2], np.nan, 1) for each in (x, y))
            return lpn.Batch(x, y, mask=np.isfinite(y[..., 0]))

    settings = {"steps": 5, "phases": (lpn.Phase(budget=budget),)}
    plain, padded = (train(tmp_path / str(p), Noise(p), **settings) for p in (False, True))
    np.testing.assert_allclose(plain.encoder.weight, padded.encoder.weight, rtol=1e-4)
    assert logged(tmp_path / "True", "loss") == pytest.approx(logged(tmp_path / "False", "loss"))
    assert padded.card.lineage[0].pairs == 5 * 15


def test_muon_takes_a_users_matrices_by_any_name_and_every_weight_decays():
    matrix = jnp.array([[3.0, 1.0], [1.0, 0.5]])
    weights = lpn.Model(Mixer(matrix, matrix), Plain()), matrix

    def updates(grads, weight_decay):
        config = lpn.OptimizerConfig("muon", 1.0, 0, weight_decay=weight_decay)
        optimizer = make_optimizer(config, 9)
        return jax.tree.leaves(optimizer.update(grads, optimizer.init(weights), weights)[0])

    up, other, vectors = updates(weights, 0.0)
    np.testing.assert_allclose(vectors, vectors[0, 0], rtol=1e-4)  # Adam's first step is a sign.
    assert np.array_equal(up, other) and np.linalg.cond(other) < 2 < np.linalg.cond(matrix)
    for update in updates(jax.tree.map(jnp.zeros_like, weights), 0.1):
        np.testing.assert_allclose(update, -0.1 * matrix, rtol=1e-5)


@pytest.mark.ci
def test_a_run_that_ran_out_of_memory_resumes_with_more_accumulation(tmp_path):
    with pytest.raises(lpn.LpnError, match="not finite"):
        train(tmp_path / "cut", Constants(25))
    resumed, whole = train(tmp_path / "cut", resume=True, accumulate=2), train(tmp_path / "whole")
    np.testing.assert_allclose(resumed.encoder.weight, whole.encoder.weight, rtol=1e-4)


def test_errors_name_arguments_in_python_and_flags_in_commands(cli, tmp_path):
    folder = tmp_path / "--resume out"
    train(folder, steps=1)
    with pytest.raises(lpn.InputError) as raised:
        train(folder)
    assert str(raised.value) == f"{folder}: already holds a run; use resume=True, or another out"
    error = cli("train", *TINY, "--out", folder).err
    assert f"{folder}: already holds a run; use --resume, or another --out" in error


@pytest.mark.ci
def test_validation_paths_are_measured_and_never_trained_on(tmp_path):
    def run(name, seed):
        lpn.write_tasks(tmp_path / f"{name}.json", lpn.pattern_tasks(4, seed=seed))
        data = {"kind": "files", "paths": [str(tmp_path / "a.json")], "batch": 2, "sides": [10]}
        data |= {
            "validation_paths": [str(tmp_path / f"{name}.json")],
            "allow_evaluation_tasks": True,
        }
        settings = {"data": data, "steps": 1, "model.width": 4, "model.kernel": 3}
        model = lpn.train(lpn.read_config("pattern", settings), tmp_path / name)
        return model.card.lineage[0].data_hash, logged(tmp_path / name, "validation_reconstruction")

    (first_data, first_losses), (second_data, second_losses) = run("a", 0), run("b", 1)
    assert first_data == second_data and first_losses != second_losses and len(first_losses) == 1


@pytest.mark.ci
@pytest.mark.parametrize(
    "optimizer",
    [
        lambda: optax.noisy_sgd(0.1, key=0),
        lambda: optax.MultiSteps(optax.sgd(0.2), 2),
        lambda: optax.chain(optax.sgd(0.1), optax.contrib.reduce_on_plateau(patience=99)),
    ],
    ids=["holds a key", "is a class", "needs the loss"],
)
def test_unusual_transformations_train_and_resume(tmp_path, optimizer):
    with pytest.raises(lpn.LpnError, match="not finite"):
        train(tmp_path / "cut", Constants(25), optimizer=optimizer())
    resumed, whole = (train(tmp_path / n, resume=True, optimizer=optimizer()) for n in ("cut", "b"))
    assert np.array_equal(resumed.encoder.weight, whole.encoder.weight)
    np.testing.assert_allclose(whole.encoder.weight, 1, atol=0.1)


def test_a_line_search_is_refused(tmp_path):
    with pytest.raises(lpn.InputError, match="no function, as a line search needs"):
        train(tmp_path, optimizer=optax.lbfgs())
    assert not list(tmp_path.iterdir())


@pytest.mark.ci
def test_a_latent_in_parts_trains_as_the_flat_one_does_with_every_aid(tmp_path):
    class Split(Linear):
        def __call__(self, x, y):
            flat = super().__call__(x, y)
            return jax.tree.map(lambda each: {"a": each[0], "b": each[None, 1:]}, flat)

    class Joined(Plain):
        def log_prob(self, x, y, z):
            return super().log_prob(x, y, jnp.append(z["a"], z["b"]))

    class Numbered(Constants):
        program_count = 5

        def batch(self, step):
            return super().batch(step)._replace(programs=np.arange(5, dtype=np.int32))

    config = lpn.TrainConfig(steps=5, naming_weight=0.1, phases=(lpn.Phase(budget=1, hint=0.5),))
    for name, encoder, decoder in ("flat", Linear, Plain), ("parts", Split, Joined):
        start = lpn.Model(encoder(jnp.full(2, 0.5)), decoder())
        lpn.train(config, tmp_path / name, start=start, source=Numbered())
    for name in ("loss", "naming", "gradient_norm"):
        flat, parts = (logged(tmp_path / each, name) for each in ("flat", "parts"))
        assert parts == pytest.approx(flat, rel=1e-4)
