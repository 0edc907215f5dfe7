"""What is stored of one strategy on one problem with one seed."""

from typing import Any, NamedTuple

import msgspec

from lpn._support.provenance import Provenance
from lpn._support.settings import Count, Natural, Share
from lpn.evaluation.tuner import Trial

FORMAT_VERSION = 4
BY_TASK = "accuracy", "error", "score", "evaluations", "flops"  # The lists of a Measured.


class Key(NamedTuple):
    """A problem's or a strategy's name, and a digest of what the name stood for."""

    name: str
    digest: str


class Identity(NamedTuple):
    problem: Key
    strategy: Key
    seed: int


class LossPoint(NamedTuple):
    evaluations: Count
    loss: float


LossCurve = list[LossPoint]


class ProblemFacts(msgspec.Struct, frozen=True, kw_only=True):
    """A SuiteProblem, without its weights and tasks."""

    name: str
    digest: str
    number: int | None
    description: str
    model: str
    weights_digest: str
    latent_size: Count
    init: str
    budgets: list[Count]
    tuning_tasks: Count
    test_tasks: list[str]
    gradient_cost: float | None = None
    has_gradient: bool = True
    held_out: bool = False

    @property
    def key(self) -> Key:
        return Key(self.name, self.digest)


class Environment(msgspec.Struct, frozen=True, kw_only=True):
    suite_version: int
    lpn_version: str
    commit: str | None
    jax_version: str
    hardware: str


class Measured(msgspec.Struct, frozen=True, kw_only=True):
    """One budget. Each list is by task, with None for what is not finite.

    `seconds`, `derivatives` and `cost` are means. A `refused` budget has the start's lists.
    """

    budget: Natural
    accuracy: list[Share]
    error: list[float | None]
    score: list[float | None]
    evaluations: list[Natural]
    flops: list[Natural]
    seconds: float
    derivatives: float | None = None
    cost: float | None = None
    refused: str | None = None


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """`measured` begins with a budget of 0, and has no other if the strategy was `not_run`.

    It is of the tuned `options`, and `untuned` is the same for the options as they were given,
    or empty if those were not measured.
    `code` is a digest of a strategy that is not built in. `curves` has, for each task at the
    largest budget, (evaluations, loss) at the start, wherever a target was passed, and at the end.
    """

    version: int = FORMAT_VERSION
    problem: ProblemFacts
    strategy: str
    code: str
    seed: int
    options: dict[str, Any]
    trials: list[Trial]
    measured: list[Measured]
    untuned: list[Measured]
    curves: list[LossCurve] = msgspec.field(name="progress")
    not_run: str | None = None
    environment: Environment
    provenance: Provenance | None = None

    def __post_init__(self) -> None:
        budgets = [0] if self.not_run else [0, *self.problem.budgets]
        both = self.measured, self.untuned or self.measured
        if any([each.budget for each in some] != budgets for some in both):
            raise ValueError("its budgets are not its problem's")
        lists = [getattr(each, name) for some in both for each in some for name in BY_TASK]
        if {*map(len, lists), len(self.curves)} != {len(self.problem.test_tasks)}:
            raise ValueError("it lacks results for some tasks")
        if not (self.curves and all(self.curves) and self.problem.budgets):
            raise ValueError("it has no results")

    @property
    def strategy_key(self) -> Key:
        return Key(self.strategy, self.code)

    @property
    def identity(self) -> Identity:
        return Identity(self.problem.key, self.strategy_key, self.seed)

    @property
    def findings(self) -> bytes:
        """All that it found, which leaves out the seconds."""
        both = self.measured + self.untuned
        measured = [msgspec.structs.replace(each, seconds=0.0) for each in both]
        return msgspec.json.encode((measured, self.curves, self.not_run))

    @property
    def takes_derivatives(self) -> bool:
        """True too where they were not counted."""
        return any(each.derivatives != 0 for each in self.measured + self.untuned)

    def at(self, budget: int, *, tuned: bool = True) -> Measured:
        """A strategy that could not run stays at its start."""
        measured = self.measured if tuned else self.untuned
        return next((each for each in measured if each.budget == budget), measured[0])
