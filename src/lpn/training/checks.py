"""What a user's networks and loss get wrong, said from shapes alone and before a run begins."""

import re
import warnings

import equinox as eqx
import jax
import jax.numpy as jnp

from lpn._support.errors import InputError, unknown_name
from lpn._support.fingerprints import fingerprint
from lpn.core.batches import Batch
from lpn.core.encoder import latent_shapes
from lpn.core.model import Model
from lpn.core.untrained import scheduled
from lpn.search import Distribution, Layout, Spec
from lpn.training.config import TrainConfig
from lpn.training.total_loss import TotalLoss, Weights


def first_task(batch: Batch) -> Spec:
    return Spec(*jax.tree.map(lambda leaf: jnp.asarray(leaf[0]), (batch.inputs, batch.outputs)))


def check_networks(config: TrainConfig, model: Model, batch: Batch) -> None:
    """JAX would say the same at length."""
    model, task = scheduled(model, jnp.zeros(())), first_task(batch)
    x, y = jax.tree.map(lambda leaf: leaf[0], (task.inputs, task.outputs))
    posterior = eqx.filter_eval_shape(model.encoder, x, y)
    if not isinstance(posterior, Distribution):
        raise InputError("the encoder must return an lpn.Posterior, or another lpn.Distribution")
    # A distribution that lacks one of these says so.
    if config.loss is None:
        eqx.filter_eval_shape(type(posterior).kl_to_prior, posterior)
    if any(phase.budget for phase in config.phases):
        eqx.filter_eval_shape(lambda posterior: posterior.prior, posterior)
    z = latent_shapes(model.encoder, x, y, max(len(task.mask) - 1, 1))
    try:
        score = eqx.filter_eval_shape(model.decoder.log_prob, x, y, z)
    except (TypeError, ValueError, KeyError) as error:
        cause = str(error).strip().partition("\n")[0]
        message = f"the decoder's log_prob fails on the encoder's latent of shape {Layout.of(z)}"
        raise InputError(f"{message}: {cause}") from error
    if score.shape:
        message = f"log_prob has shape {score.shape}, and search needs one number: sum it"
        warnings.warn(message, stacklevel=2)


def checked_loss(
    config: TrainConfig, losses: list[TotalLoss], weights: Weights, batch: Batch
) -> dict[str, str]:
    """Tries each phase's loss, if the config changes it. A user's own gets a fingerprint.

    That is of the operations that it performs, so it changes with any code or global behind them.
    """
    operations = []
    for phase, loss in zip(config.phases, losses, strict=True):
        weighted = config.loss_weights.keys() | phase.loss_weights.keys()
        if not (config.loss or weighted):
            continue
        trace = eqx.filter_make_jaxpr(TotalLoss.terms)
        jaxpr, (terms, _), _ = trace(loss, weights, first_task(batch), jax.random.key(0))
        if unknown := weighted - terms.keys():
            raise InputError(f"loss_weights: {unknown_name('term', min(unknown), terms)}")
        operations.append((re.sub(r" at 0x\w+", "", str(jaxpr)), jaxpr.consts))
    return {"the loss": fingerprint(operations)[:12]} if config.loss else {}
