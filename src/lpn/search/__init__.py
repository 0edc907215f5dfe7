"""The search contract. It knows nothing of grids, networks or generation."""

from lpn.search.ask_tell import AskTell
from lpn.search.categorical import Categorical
from lpn.search.cost import flops_spent
from lpn.search.derivatives import Derivative
from lpn.search.distributions import Distribution, Moments, Posterior
from lpn.search.inner_loop import refine
from lpn.search.layout import Layout
from lpn.search.objective import Objective
from lpn.search.pairs import over_pairs
from lpn.search.pausable import Progress
from lpn.search.pieces import Search
from lpn.search.problem import Budget, Decoder, Latent, Score, Spec
from lpn.search.result import Result
from lpn.search.state import Counts, State
from lpn.search.stepwise import Stepwise
from lpn.search.strategy import Hyperparameter, Strategy, hyperparameter, require
from lpn.search.subspaces import SubspaceSearch
from lpn.search.weight_search import Posed, WeightSearch
from lpn.search.wrapper import Wrapper

__all__ = [
    "AskTell",
    "Budget",
    "Categorical",
    "Counts",
    "Decoder",
    "Derivative",
    "Distribution",
    "Hyperparameter",
    "Latent",
    "Layout",
    "Moments",
    "Objective",
    "Posed",
    "Posterior",
    "Progress",
    "Result",
    "Score",
    "Search",
    "Spec",
    "State",
    "Stepwise",
    "Strategy",
    "SubspaceSearch",
    "WeightSearch",
    "Wrapper",
    "flops_spent",
    "hyperparameter",
    "over_pairs",
    "refine",
    "require",
]
