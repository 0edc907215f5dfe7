"""Latent Program Networks: encode a few examples, search for a better program, and run it.

Names are imported on first use, so that `import lpn` is instant and starts no XLA backend.
"""

import importlib
from typing import TYPE_CHECKING, Any

_HOMES = {
    "checkpoint": ("load", "save"),
    "comparison.compare": ("compare",),
    "comparison.report": ("Comparison",),
    "data.batches": ("Batch", "Source"),
    "data.pattern": ("pattern_tasks",),
    "data.reading": ("read_tasks",),
    "data.rearc": ("rearc_tasks",),
    "data.writing": ("write_submission", "write_tasks"),
    "errors": ("InputError", "LpnError"),
    "evaluate": ("score_answers",),
    "model": ("Card", "Model", "build_model"),
    "nn.base": ("Encoder",),
    "registry": ("get_strategy", "register", "strategy_names"),
    "search": ("Budget", "Decoder", "Objective", "Posterior", "Result", "Spec", "State", "Strategy", "hyperparameter", "refine", "require"),
    "search.combinators": ("Chain", "Restarts"),
    "solving.solve": ("solve",),
    "tasks": ("Answer", "Pair", "Task"),
    "training.config": ("OptimizerConfig", "Phase", "TrainConfig", "read_config"),
    "training.loop": ("train",),
}


def __getattr__(name: str) -> Any:
    if name == "testing":
        return importlib.import_module("lpn.testing")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"lpn.{home}"), name)
    raise AttributeError(f"module 'lpn' has no attribute '{name}'")
