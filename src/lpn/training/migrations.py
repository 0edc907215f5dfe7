"""What an older run folder means today. Only reading a folder calls for it."""

import jax
from jaxtyping import PyTree

from lpn.training.config import OptimizerConfig, TrainConfig
from lpn.training.optimizer import muon

_MUON_FIELDS = {"qkv", "out", "up", "down"}


def optimizer_of_version_1(config: TrainConfig) -> object:
    """Its Muon chose weights by their names, and decayed only those."""
    optimizer = config.optimizer
    if isinstance(optimizer, OptimizerConfig) and optimizer.name == "muon":
        return muon(optimizer, config.steps, _by_name, others_decay=0.0)
    return optimizer


def _by_name(weights: PyTree) -> PyTree:
    return jax.tree.map_with_path(
        lambda path, _: getattr(path[-1], "name", None) in _MUON_FIELDS, weights
    )
