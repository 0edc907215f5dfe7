"""A loss of one's own, schedules, frozen weights and free settings."""

import math

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from own_model import Constants, Mixer, Plain

import lpn

RATE = [1.0]


class Cooling(lpn.Decoder):
    temperature: lpn.Schedule
    gain: lpn.Frozen
    slots: int

    def log_prob(self, x, y, z):
        return -jnp.sum((self.gain.value * z - y) ** 2) / self.temperature.value

    def log_prob_and_metrics(self, x, y, z):
        return self.log_prob(x, y, z), {"temperature": self.temperature.value}


class Anything(lpn.Domain, frozen=True):
    pass


class Cooled(lpn.Architecture, frozen=True):
    domain = "any"
    free_settings = frozenset({"temperature", "slots", "size"})

    temperature: lpn.Schedule = lpn.Schedule(8.0, 1.0, "geometric")
    slots: int = 2
    size: int = 2
    width: int = 2

    def build(self, key):
        gain = lpn.Frozen(1 + jax.random.uniform(key, (self.size,)))
        return Mixer(jnp.eye(2), jnp.eye(2)), Cooling(self.temperature, gain, self.slots)


def with_size(model, task, step, key):
    terms, metrics = lpn.paper_loss(model, task, step, key)
    return terms | {"size": RATE[0] * (task.posterior.mean**2).sum(-1)}, metrics


def train(folder, source=None, resume=False, **changes):
    rows = []
    plan = {
        "steps": 4,
        "log_every": 1,
        "checkpoint_every": 2,
        "model": Cooled(),
        "optimizer": lpn.OptimizerConfig(learning_rate=0.05, warmup=0, weight_decay=0.5),
        "loss": with_size,
        "kl_weight": lpn.Schedule(0.0, 0.3),
        "loss_weights": {"size": lpn.Schedule(3.0, 0.0)},
    }
    config = lpn.TrainConfig(**plan | changes)
    model = lpn.train(
        config, folder, source=source or Constants(), resume=resume, on_log=rows.append
    )
    return model, rows


@pytest.fixture(autouse=True)
def kind(registries):
    lpn.register("any", Anything)
    lpn.register("cooled", Cooled)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.floats(0.1, 9), st.floats(0.1, 9), st.floats(0, 1))
def test_a_schedule_follows_its_formula_and_rests_outside_its_span(start, end, progress):
    done = min(max((progress - 0.25) / 0.5, 0), 1)
    formulas = {
        "linear": start + (end - start) * done,
        "cosine": end + (start - end) * (1 + math.cos(math.pi * done)) / 2,
        "geometric": start * (end / start) ** done,
    }
    for curve, expected in formulas.items():
        schedule = lpn.Schedule(start, end, curve, during=(0.25, 0.75))
        assert schedule.at(progress) == pytest.approx(expected, rel=1e-4)


def test_each_term_counts_by_its_weight_at_that_step_and_frozen_weights_stay(tmp_path):
    phases = lpn.Phase(share=3), lpn.Phase(loss_weights={"reconstruction": 0.5, "kl": 2})
    model, rows = train(tmp_path, phases=phases)
    weights = [(1, 0, 3), (1, 0.1, 2), (1, 0.2, 1), (0.5, 2, 0)]
    for row, each in zip(rows, weights, strict=True):
        terms = row["reconstruction"], row["kl"], row["size"]
        assert row["loss"] == pytest.approx(np.dot(each, terms), rel=1e-5)
    assert rows[0]["size"] == pytest.approx((Constants().batch(0).outputs ** 2).sum(-1).mean())
    assert [row["temperature"] for row in rows] == pytest.approx([8, 4, 2, 1])
    saved, untrained = lpn.load(tmp_path), lpn.build_model(Cooled())
    assert saved.decoder.temperature.value == model.decoder.temperature.value == 1
    assert np.array_equal(saved.decoder.gain.value, untrained.decoder.gain.value)
    assert not np.allclose(saved.encoder.up, untrained.encoder.up)


@pytest.mark.ci
def test_it_resumes_exactly_and_a_changed_loss_is_named(tmp_path, monkeypatch, recwarn):
    optimizer = lpn.OptimizerConfig("muon", 0.05, 0)
    with pytest.raises(lpn.LpnError, match="not finite"):
        train(tmp_path / "cut", Constants(3), optimizer=optimizer)
    (resumed, rows), (whole, _) = (
        train(tmp_path / name, resume=True, optimizer=optimizer) for name in ("cut", "whole")
    )
    assert len(rows) == 2 and eqx.tree_equal(resumed.encoder, whole.encoder)
    assert not [each for each in recwarn if "changed" in str(each.message)]
    for change, message in [
        ({"loss": lpn.paper_loss}, "loss = with_size, not paper_loss"),
        ({"kl_weight": lpn.Schedule(0.0, 0.4)}, "kl_weight.end = 0.3, not 0.4"),
        ({"model": Cooled(lpn.Schedule(8.0, 1.0))}, "model.temperature.curve = geometric"),
    ]:
        with pytest.raises(lpn.InputError, match=message):
            train(tmp_path / "cut", resume=True, optimizer=optimizer, **change)
    monkeypatch.setitem(globals(), "RATE", [2.0])
    with pytest.warns(UserWarning, match="although the loss has changed"):
        train(tmp_path / "cut", resume=True, optimizer=optimizer)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"loss_weights": {"sise": 1.0}}, "loss_weights: unknown term 'sise'. Did you mean size?"),
        ({"loss": "with_size"}, "loss must be a function"),
        ({"loss": lambda *_: jnp.zeros(())}, "must be two dicts"),
        ({"loss": lambda *_: ({"size": jnp.zeros(7)}, {})}, r"'size' has shape \(7,\)"),
        ({"loss": lambda *_: ({"step": 1.0}, {})}, "a name that training uses"),
        ({"loss": lambda *_: ({}, {}), "loss_weights": {}}, "has no term"),
        ({"loss": lpn.reward_loss}, "must be an lpn.Policy"),
    ],
)
def test_a_wrong_loss_is_refused_before_anything_is_written(tmp_path, changes, message):
    with pytest.raises(lpn.InputError, match=message):
        train(tmp_path, **changes)
    assert not list(tmp_path.iterdir())


def test_a_static_schedule_is_refused_rather_than_left_at_its_end(tmp_path):
    class Stuck(Plain):
        temperature: lpn.Schedule = eqx.field(static=True)

    model = lpn.Model(Mixer(jnp.eye(2), jnp.eye(2)), Stuck(lpn.Schedule(2.0, 1.0)))
    with pytest.raises(lpn.InputError, match=r"Stuck\.temperature is a Schedule"):
        lpn.train(lpn.TrainConfig(steps=1), tmp_path, start=model, source=Constants())
    assert not list(tmp_path.iterdir())


def test_a_file_gives_a_schedule_as_a_table(tmp_path):
    (tmp_path / "c.toml").write_text("steps = 5\nkl_weight = {start = 0, end = 1}")
    assert lpn.read_config(tmp_path / "c.toml").kl_weight == lpn.Schedule(0.0, 1.0)
    for key, value, message in [
        ("curve", "geometric", "kl_weight: a geometric schedule cannot reach or cross 0"),
        ("during", [0.5, 0.5], "kl_weight: during must be two rising shares"),
    ]:
        with pytest.raises(lpn.InputError, match=message):
            lpn.read_config(tmp_path / "c.toml", {f"kl_weight.{key}": value})


def test_load_takes_free_settings_and_keeps_the_weights(tmp_path):
    model, path = lpn.build_model(Cooled(), seed=1), tmp_path / "m.safetensors"
    lpn.save(model, path)
    longer = lpn.load(path, slots=6, temperature=lpn.Schedule(3.0, 3.0))
    assert (longer.decoder.slots, longer.card.config.slots) == (6, 6)
    assert longer.decoder.temperature.value == 3
    assert np.array_equal(longer.decoder.gain.value, model.decoder.gain.value)
    for changes, message in [
        ({"width": 3}, "unknown free setting 'width'. Choose from: size, slots, temperature"),
        ({"slots": "six"}, "slots: Expected `int`"),
        ({"size": 3}, "changes its weights' shapes"),
    ]:
        with pytest.raises(lpn.InputError, match=message):
            lpn.load(path, **changes)
