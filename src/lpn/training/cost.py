"""What a training run costs in floating-point operations. It is counted, and runs nothing."""

import equinox as eqx
import jax
import numpy as np

from lpn._support.flops import count_flops
from lpn.core.model import Model
from lpn.search import Score
from lpn.training import setup
from lpn.training.checks import first_task
from lpn.training.config import TrainConfig
from lpn.training.step import task_count
from lpn.training.total_loss import TotalLoss


def flops_per_step(config: TrainConfig) -> float:
    """Of the loss and its gradient on the first batch, averaged over the phases.

    An inner search counts as spending its whole budget.
    """
    model = setup.starting_model(config, None)
    batch = setup.open_source(setup.with_default_data(config, model), model).batch(0)
    task = first_task(batch)

    @eqx.filter_grad
    def gradient(model: Model, loss: TotalLoss) -> Score:
        return loss((model, None), task, jax.random.key(0))["loss"]

    losses = (setup.phase_loss(config, phase, model) for phase in config.phases)
    each = [count_flops(gradient, model, loss, needed_only=True) for loss in losses]
    shares = [phase.share for phase in config.phases]
    return task_count(batch) * float(np.average(each, weights=shares))
