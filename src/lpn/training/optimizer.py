"""The optimizer of the weights."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
import optax.contrib
from jaxtyping import Array, PyTree

from lpn._support.errors import InputError, wrong_type
from lpn._support.keys import with_keys, without_keys
from lpn.training.config import OptimizerConfig


def make_optimizer(config: Any, steps: int) -> optax.GradientTransformation:
    if hasattr(config, "init") and hasattr(config, "update"):
        return _storable(config)
    if not isinstance(config, OptimizerConfig):
        raise wrong_type("optimizer", "an OptimizerConfig or an optax transformation", config)
    if config.name == "muon":
        return muon(config, steps, _by_architecture, others_decay=config.weight_decay)
    update = optax.adamw(_rate(config, steps), weight_decay=config.weight_decay)
    return optax.chain(optax.clip_by_global_norm(config.clip), update)


def muon(
    config: OptimizerConfig, steps: int, choose: Callable[[PyTree], PyTree], *, others_decay: float
) -> optax.GradientTransformation:
    """For the weights at which `choose` puts True, with AdamW for the others."""

    def matrices(weights: PyTree) -> PyTree:
        numbers = optax.contrib.MuonDimensionNumbers()
        return jax.tree.map(lambda chosen: numbers if chosen else None, choose(weights))

    update = optax.contrib.muon(
        _rate(config, steps),
        weight_decay=config.weight_decay,
        adam_weight_decay=others_decay,
        adam_b2=0.98,
        muon_weight_dimension_numbers=matrices,
        consistent_rms=0.2,  # Steps of Adam's size, so that one rate serves both.
    )
    return optax.chain(optax.clip_by_global_norm(config.clip), update)


def _rate(config: OptimizerConfig, steps: int) -> optax.Schedule:
    def rate(step: Any) -> Array:
        rising = (step + 1) / (config.warmup + 1)
        falling = (steps - step) / max(config.decay * steps, 1)
        return config.learning_rate * jnp.minimum(jnp.minimum(rising, falling), 1.0)

    return rate


def _storable(own: Any) -> optax.GradientTransformationExtraArgs:
    """A user's transformation, whose state may hold random keys."""
    inner = optax.with_extra_args_support(own)

    def init(params: PyTree) -> PyTree:
        state = own.init(params)
        try:  # Now, before the run's folder is written.
            eqx.filter_eval_shape(inner.update, params, state, params, value=jnp.zeros(()))
        except (TypeError, ValueError) as error:
            given = "It is given the loss as `value`, but no function, as a line search needs"
            raise InputError(f"the optimizer failed: {error}. {given}") from error
        return without_keys(state)

    def update(
        updates: PyTree, state: PyTree, params: PyTree = None, **extra: object
    ) -> tuple[PyTree, PyTree]:
        updates, state = inner.update(updates, with_keys(state), params, **extra)
        return updates, without_keys(state)

    return optax.GradientTransformationExtraArgs(init, update)


def _by_architecture(weights: PyTree) -> PyTree:
    model, vectors = weights
    return model.architecture.muon_weights(model), None if vectors is None else False
