"""Helpers for those who write domains, models and training data. The built-in ones use them too.

Importing it loads no JAX.
"""

from lpn._support.errors import unknown_name, whole, wrong_type
from lpn._support.files import write_atomically
from lpn._support.registry import note_user_code
from lpn._support.settings import Count, Natural, Positive, Settings, Share, Weight
from lpn._support.workers import in_background, map_in_workers
from lpn.core.batches import training_rng
from lpn.core.data import Pairs
from lpn.core.files.summary import value_bytes
from lpn.core.reading import stacked
from lpn.core.tasks import generated_tasks, solved_pairs
from lpn.core.values import describe_json

__all__ = [
    "Count",
    "Natural",
    "Pairs",
    "Positive",
    "Settings",
    "Share",
    "Weight",
    "describe_json",
    "generated_tasks",
    "in_background",
    "map_in_workers",
    "note_user_code",
    "solved_pairs",
    "stacked",
    "training_rng",
    "unknown_name",
    "value_bytes",
    "whole",
    "write_atomically",
    "wrong_type",
]
