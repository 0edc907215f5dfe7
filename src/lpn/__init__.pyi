from . import extend, plot, testing
from ._support.compiling import compile_program
from ._support.errors import InputError, LpnError
from .core.adapted import Adapted
from .core.architecture import Architecture
from .core.batches import Batch, Source
from .core.checkpoint import load, save
from .core.data import Data, Generator
from .core.domain import Domain
from .core.encoder import Encoder
from .core.files.task_sets import read_tasks
from .core.files.writing import write_submission, write_tasks
from .core.kinds import register
from .core.model import Card, Model, TrainingRecord, build_model
from .core.policy import Policy, PriorEncoder
from .core.reading import Reading, Verdict
from .core.reward_domain import RewardDomain
from .core.rounds import Deliberation, Outcome, Request, Rounds
from .core.tasks import Answer, Explanation, Pair, Task
from .core.untrained import Frozen, Schedule
from .core.values import ValueReader
from .domains.grids.data.pattern import pattern_tasks
from .domains.grids.data.rearc import rearc_tasks
from .domains.grids.data.strings import string_tasks
from .domains.text.filling import fill
from .domains.text.rule.rules import Filled, FillRule, NothingFits
from .evaluation.compare import compare
from .evaluation.comparison import Comparison
from .evaluation.diagnose import diagnose
from .evaluation.diagnosis import Diagnosis
from .evaluation.evaluate import Evaluation, TaskRecord, evaluate
from .evaluation.runs import Run
from .evaluation.scores import Scores, TaskScore, score_answers
from .evaluation.study import study
from .evaluation.study_results import Study
from .evaluation.suite.catalogue import suite_problem
from .evaluation.suite.problem import SuiteProblem
from .evaluation.suite.results import SuiteResults
from .evaluation.suite.running import run_suite
from .evaluation.suite.tracks import Track
from .evaluation.tune import tune
from .rules.features import Clue, Condition
from .rules.program import Program
from .rules.scene import Scene
from .rules.vocabulary import register_sense
from .search import (
    AskTell,
    Budget,
    Categorical,
    Counts,
    Decoder,
    Derivative,
    Distribution,
    Hyperparameter,
    Latent,
    Layout,
    Moments,
    Objective,
    Posed,
    Posterior,
    Progress,
    Result,
    Score,
    Search,
    Spec,
    State,
    Stepwise,
    Strategy,
    SubspaceSearch,
    WeightSearch,
    Wrapper,
    flops_spent,
    hyperparameter,
    over_pairs,
    refine,
    require,
)
from .search.combinators import Chain, Restarts
from .search.maximize import maximize
from .search.registry import get_strategy, strategy_names
from .solving.decoding import run_latent
from .solving.solve import solve, task_spec
from .solving.voting import trust_in, vote
from .training.config import OptimizerConfig, Phase, TrainConfig, read_config
from .training.loop import train
from .training.loss import TrainingStep, leave_one_out, paper_loss
from .training.policy_gradient import reward_loss

__all__ = [
    "Adapted",
    "Answer",
    "Architecture",
    "AskTell",
    "Batch",
    "Budget",
    "Card",
    "Categorical",
    "Chain",
    "Clue",
    "Comparison",
    "Condition",
    "Counts",
    "Data",
    "Decoder",
    "Deliberation",
    "Derivative",
    "Diagnosis",
    "Distribution",
    "Domain",
    "Encoder",
    "Evaluation",
    "Explanation",
    "FillRule",
    "Filled",
    "Frozen",
    "Generator",
    "Hyperparameter",
    "InputError",
    "Latent",
    "Layout",
    "LpnError",
    "Model",
    "Moments",
    "NothingFits",
    "Objective",
    "OptimizerConfig",
    "Outcome",
    "Pair",
    "Phase",
    "Policy",
    "Posed",
    "Posterior",
    "PriorEncoder",
    "Program",
    "Progress",
    "Reading",
    "Request",
    "Restarts",
    "Result",
    "RewardDomain",
    "Rounds",
    "Run",
    "Scene",
    "Schedule",
    "Score",
    "Scores",
    "Search",
    "Source",
    "Spec",
    "State",
    "Stepwise",
    "Strategy",
    "Study",
    "SubspaceSearch",
    "SuiteProblem",
    "SuiteResults",
    "Task",
    "TaskRecord",
    "TaskScore",
    "Track",
    "TrainConfig",
    "TrainingRecord",
    "TrainingStep",
    "ValueReader",
    "Verdict",
    "WeightSearch",
    "Wrapper",
    "build_model",
    "compare",
    "compile_program",
    "diagnose",
    "evaluate",
    "extend",
    "fill",
    "flops_spent",
    "get_strategy",
    "hyperparameter",
    "leave_one_out",
    "load",
    "maximize",
    "over_pairs",
    "paper_loss",
    "pattern_tasks",
    "plot",
    "read_config",
    "read_tasks",
    "rearc_tasks",
    "refine",
    "register",
    "register_sense",
    "require",
    "reward_loss",
    "run_latent",
    "run_suite",
    "save",
    "score_answers",
    "solve",
    "strategy_names",
    "string_tasks",
    "study",
    "suite_problem",
    "task_spec",
    "testing",
    "train",
    "trust_in",
    "tune",
    "vote",
    "write_submission",
    "write_tasks",
]
