"""Latent Program Networks: encode a few examples, search for a better program, and run it.

Only the names in `__all__` are public. They are imported on first use,
so that `import lpn` is instant and starts no XLA backend.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lpn import plot, testing
    from lpn.checkpoint import load, save
    from lpn.comparison.compare import compare
    from lpn.comparison.report import Comparison, Run
    from lpn.data.batches import Batch, Source
    from lpn.data.pattern import pattern_tasks
    from lpn.data.reading import read_tasks
    from lpn.data.rearc import rearc_tasks
    from lpn.data.strings import string_tasks
    from lpn.data.writing import write_submission, write_tasks
    from lpn.errors import InputError, LpnError
    from lpn.evaluate import Scores, TaskScore, score_answers
    from lpn.model import Card, Model, TrainingRecord, build_model
    from lpn.nn.base import Encoder
    from lpn.registry import get_strategy, register, strategy_names
    from lpn.search import (
        Budget,
        Decoder,
        Hyperparameter,
        Objective,
        Posterior,
        Result,
        Spec,
        State,
        Strategy,
        hyperparameter,
        refine,
        require,
    )
    from lpn.search.combinators import Chain, Restarts
    from lpn.solving.solve import solve
    from lpn.tasks import Answer, Pair, Task
    from lpn.training.config import OptimizerConfig, Phase, TrainConfig, read_config
    from lpn.training.loop import train

__all__ = [
    "Answer",
    "Batch",
    "Budget",
    "Card",
    "Chain",
    "Comparison",
    "Decoder",
    "Encoder",
    "Hyperparameter",
    "InputError",
    "LpnError",
    "Model",
    "Objective",
    "OptimizerConfig",
    "Pair",
    "Phase",
    "Posterior",
    "Restarts",
    "Result",
    "Run",
    "Scores",
    "Source",
    "Spec",
    "State",
    "Strategy",
    "Task",
    "TaskScore",
    "TrainConfig",
    "TrainingRecord",
    "build_model",
    "compare",
    "get_strategy",
    "hyperparameter",
    "load",
    "pattern_tasks",
    "plot",
    "read_config",
    "read_tasks",
    "rearc_tasks",
    "refine",
    "register",
    "require",
    "save",
    "score_answers",
    "solve",
    "strategy_names",
    "string_tasks",
    "testing",
    "train",
    "write_submission",
    "write_tasks",
]

_HOMES = {
    "checkpoint": ("load", "save"),
    "comparison.compare": ("compare",),
    "comparison.report": ("Comparison", "Run"),
    "data.batches": ("Batch", "Source"),
    "data.pattern": ("pattern_tasks",),
    "data.reading": ("read_tasks",),
    "data.rearc": ("rearc_tasks",),
    "data.strings": ("string_tasks",),
    "data.writing": ("write_submission", "write_tasks"),
    "errors": ("InputError", "LpnError"),
    "evaluate": ("Scores", "TaskScore", "score_answers"),
    "model": ("Card", "Model", "TrainingRecord", "build_model"),
    "nn.base": ("Encoder",),
    "registry": ("get_strategy", "register", "strategy_names"),
    "search": (
        "Budget",
        "Decoder",
        "Hyperparameter",
        "Objective",
        "Posterior",
        "Result",
        "Spec",
        "State",
        "Strategy",
        "hyperparameter",
        "refine",
        "require",
    ),
    "search.combinators": ("Chain", "Restarts"),
    "solving.solve": ("solve",),
    "tasks": ("Answer", "Pair", "Task"),
    "training.config": ("OptimizerConfig", "Phase", "TrainConfig", "read_config"),
    "training.loop": ("train",),
}


def __getattr__(name: str) -> Any:
    if name in ("plot", "testing"):
        return importlib.import_module(f"lpn.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"lpn.{home}"), name)
    raise AttributeError(f"module 'lpn' has no attribute '{name}'")


def __dir__() -> list[str]:
    return list(__all__)
