"""The optimizer of the weights."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
import optax.contrib
from jaxtyping import Array, PyTree

from lpn._support.errors import InputError, wrong_type
from lpn._support.keys import with_keys, without_keys
from lpn.core.model import Model
from lpn.training.config import OptimizerConfig

_VERSION_1_MATRICES = {"qkv", "out", "up", "down"}


def make_optimizer(
    config: Any, steps: int, *, run_version: int = 2
) -> optax.GradientTransformation:
    """A run of version 1 goes on as it began: its Muon chose by name, and decayed only those."""
    if hasattr(config, "init") and hasattr(config, "update"):
        return _storable(config)
    if not isinstance(config, OptimizerConfig):
        raise wrong_type("optimizer", "an OptimizerConfig or an optax transformation", config)

    def muon_matrices(weights: PyTree) -> PyTree:
        chosen = _by_name(weights) if run_version == 1 else _by_architecture(*weights)
        return jax.tree.map(
            lambda yes: optax.contrib.MuonDimensionNumbers() if yes else None, chosen
        )

    def rate(step: Any) -> Array:
        rising = (step + 1) / (config.warmup + 1)
        falling = (steps - step) / max(config.decay * steps, 1)
        return config.learning_rate * jnp.minimum(jnp.minimum(rising, falling), 1.0)

    if config.name == "adamw":
        update = optax.adamw(rate, weight_decay=config.weight_decay)
    else:
        update = optax.contrib.muon(
            rate,
            weight_decay=config.weight_decay,
            adam_weight_decay=0.0 if run_version == 1 else config.weight_decay,
            adam_b2=0.98,
            muon_weight_dimension_numbers=muon_matrices,
            consistent_rms=0.2,  # Steps of Adam's size, so that one rate serves both.
        )
    return optax.chain(optax.clip_by_global_norm(config.clip), update)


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


def _by_architecture(model: Model, vectors: PyTree) -> PyTree:
    return model.architecture.muon_weights(model), None if vectors is None else False


def _by_name(weights: PyTree) -> PyTree:
    return jax.tree.map_with_path(
        lambda path, _: getattr(path[-1], "name", None) in _VERSION_1_MATRICES, weights
    )
