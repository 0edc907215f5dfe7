"""The search contract. It knows nothing of grids, networks or generation."""

from lpn.search.inner_loop import refine
from lpn.search.objective import Objective, State
from lpn.search.problem import Budget, Decoder, Latent, Posterior, Score, Spec
from lpn.search.result import Result
from lpn.search.strategy import Hyperparameter, Strategy, hyperparameter, require

__all__ = [
    "Budget",
    "Decoder",
    "Hyperparameter",
    "Latent",
    "Objective",
    "Posterior",
    "Result",
    "Score",
    "Spec",
    "State",
    "Strategy",
    "hyperparameter",
    "refine",
    "require",
]
