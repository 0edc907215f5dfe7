"""There is no GPU in CI: these lower each preset's own training step for one."""

import equinox as eqx
import jax
import numpy as np
import pytest
from jax._src.cudnn import fused_attention_stablehlo as cudnn

import lpn
from lpn._support.devices import task_mesh
from lpn.training.config import preset_names
from lpn.training.loss import initial_vectors
from lpn.training.optimizer import make_optimizer
from lpn.training.setup import phase_loss
from lpn.training.step import TrainState, place, train_step


@pytest.fixture
def as_on_an_h100(monkeypatch, pretend_backend):
    """JAX asks the card and its library what they are, and then checks the shapes itself."""
    pretend_backend("gpu")
    monkeypatch.setattr(cudnn, "check_cudnn_version", lambda: 91000)
    monkeypatch.setattr(cudnn, "check_compute_capability", lambda least: float(least) <= 9)
    monkeypatch.setattr(cudnn, "is_cuda_compute_capability_equal", lambda other: other == "9.0")


def largest_batch(data, model):
    if isinstance(data, lpn.Generator):
        return data.draw_batch(model.domain, np.random.default_rng(0), data.batch)
    if hasattr(data, "cells"):
        grid = np.zeros((32, data.cells // 32), np.uint8)
        return model.domain.batch([[lpn.Pair(grid, grid)] * data.pairs] * data.batch)
    side = max(data.sides)
    tasks = data.tasks_per_batch(side)
    return lpn.Batch(*np.zeros((2, tasks, data.pairs, side, side), np.uint8))


def lowered_step(config, phase):
    model, mesh = lpn.build_model(config.model), task_mesh()
    optimizer, loss = (
        make_optimizer(config.optimizer, config.steps),
        phase_loss(config, phase, model),
    )

    arrays, rest = eqx.partition(model, eqx.is_array)

    def step(arrays, batch):
        model, key = eqx.combine(arrays, rest), jax.random.key(0)
        named = config.naming_weight
        weights = model, initial_vectors(400, config.model.latent_size, key) if named else None
        moments = optimizer.init(eqx.filter(weights, eqx.is_inexact_array))
        state = TrainState(weights, moments, jax.random.key_data(key), jax.numpy.int32(0))
        updated = train_step(state, batch, loss, optimizer, mesh, config.accumulate)
        return eqx.filter(updated, eqx.is_array)

    batch = place(largest_batch(config.data, model), mesh, config.accumulate)
    return jax.jit(step).trace(arrays, batch).lower(lowering_platforms=("cuda",)).as_text()


@pytest.mark.slow
@pytest.mark.usefixtures("as_on_an_h100")
@pytest.mark.parametrize("preset", preset_names())
def test_every_presets_training_step_lowers_for_cuda(preset):
    config = lpn.read_config(preset)
    text = lowered_step(config, config.phases[-1])
    assert "lapack" not in text
    assert ("__cudnn$fmha" in text) == getattr(config.model, "fused_attention", False)


@pytest.mark.slow
@pytest.mark.usefixtures("as_on_an_h100")
@pytest.mark.parametrize(("preset", "through"), [("pattern-paper", True), ("arc-one-pass", False)])
def test_fused_training_lowers_for_cuda(preset, through):
    config = lpn.read_config(preset, {"model.fused_attention": True})
    assert "__cudnn$fmha" in lowered_step(config, lpn.Phase(budget=1, through_search=through))
