"""What is stored of one strategy on one problem with one seed."""

import math
from typing import Any, NamedTuple

import msgspec

from lpn._support.provenance import Provenance
from lpn._support.settings import Count
from lpn.evaluation.runs import Run
from lpn.evaluation.tuner import Trial

FORMAT_VERSION = 5
# The columns that two records must share to count as the same result.
FOUND = "top1", "query_error", "score", "evaluations", "flops"


class Key(NamedTuple):
    """A problem's or a strategy's name, and a digest of what the name stood for."""

    name: str
    digest: str


class Identity(NamedTuple):
    problem: Key
    strategy: Key
    seed: int


LossCurve = list[tuple[Count, float]]  # Evaluations, and the least loss by then.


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


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """The Runs of one strategy on one problem with one seed, and how they came about.

    Attributes:
        code: a digest of a strategy that is not built in.
        options: all that it had after tuning.
        start: the result of no search. A Run at a budget that was refused has the same columns.
        tuned: one for each budget.
        untuned: likewise, with the options as they were given; empty if those were not measured.
        curves: for each task at the largest budget, a point at the start, wherever a
            target was passed, and at the end.
    """

    version: int = FORMAT_VERSION
    problem: ProblemFacts
    strategy: str
    code: str
    seed: int
    options: dict[str, Any]
    trials: list[Trial]
    start: Run
    tuned: list[Run]
    untuned: list[Run]
    curves: list[LossCurve] = msgspec.field(name="progress")
    environment: Environment
    provenance: Provenance | None = None

    def __post_init__(self) -> None:
        both = self.tuned, self.untuned or self.tuned
        if any([run.budget for run in runs] != self.problem.budgets for runs in both):
            raise ValueError("its budgets are not its problem's")
        columns = [run.columns.get(name, []) for run in self.runs for name in (*FOUND, "spent")]
        if {*map(len, columns), len(self.curves)} != {len(self.problem.test_tasks)}:
            raise ValueError("it lacks results for some tasks")
        if not (self.curves and all(self.curves) and self.problem.budgets):
            raise ValueError("it has no results")
        for name, most in (("top1", 1), ("evaluations", math.inf), ("flops", math.inf)):
            values = {value for run in self.runs for value in run.columns[name]}
            if not all(value is not None and 0 <= value <= most for value in values):
                raise ValueError(f"a value of {name} is out of range")

    @property
    def runs(self) -> list[Run]:
        return [self.start, *self.tuned, *self.untuned]

    @property
    def strategy_key(self) -> Key:
        return Key(self.strategy, self.code)

    @property
    def identity(self) -> Identity:
        return Identity(self.problem.key, self.strategy_key, self.seed)

    @property
    def findings(self) -> bytes:
        """What it found, which leaves out the seconds."""
        found = [(run.budget, run.not_run, *map(run.columns.get, FOUND)) for run in self.runs]
        return msgspec.json.encode((found, self.curves))

    @property
    def refusals(self) -> dict[str, list[int]]:
        """The budgets at which it counts as no search, by the reason."""
        found = {}
        for run in self.tuned:
            for reason in set(run.not_run.values()):
                found.setdefault(reason, []).append(run.budget)
        return found

    @property
    def gradient_free(self) -> bool:
        return all(run.mean("derivatives") == 0 for run in self.runs)

    @property
    def ran(self) -> bool:
        """Whether it searched at any budget."""
        return not all(run.not_run for run in self.tuned)
