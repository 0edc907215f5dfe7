"""`lpn.SuiteProblem`."""

import functools
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real

import equinox as eqx
import jax

from lpn._support.errors import InputError, whole, wrong_type
from lpn._support.fingerprints import fingerprint
from lpn._support.provenance import users_files, users_modules
from lpn.core.checks import check_values, require_distinct, require_list
from lpn.core.files.summary import value_bytes
from lpn.core.model import Model, require_model
from lpn.core.tasks import Task, solved_pairs
from lpn.search.problem import MOST_EVALUATIONS
from lpn.search.registry import get_strategy
from lpn.solving.solve import check_pairing

VERSION = 2  # Of the suite: its problems, and how strategies are tuned and tested on them.
BUDGETS = (10, 30, 90, 270)


@dataclass(frozen=True, eq=False)
class SuiteProblem:
    """A model, the tasks that options are chosen on, and other tasks that they are measured on.

    Attributes:
        name: in tables and reports.
        model: whose latent is searched. The options and wrappers of its card are not used.
        tuning_tasks: with solutions.
        test_tasks: with solutions, and none of them a tuning task.
        init: where the searches start, "encoder" or "prior".
        budgets: what a search may spend on a task. Accuracy is averaged over them.
        gradient_cost: what a gradient adds to an evaluation that costs 1. If it is given, a
            strategy that takes derivatives gets fewer evaluations, so that all spend alike.
        best_score: the highest score that a task can have. Targets are distances below it.
        model_name: what results call the model.
        description: what makes it hard, for reports.
        held_out: whether it is ranked apart from the problems that strategies were designed on.
        number: its place in the suite; None for a problem of your own.
    """

    name: str
    model: Model
    tuning_tasks: Sequence[Task]
    test_tasks: Sequence[Task]
    _: KW_ONLY
    init: str = "encoder"
    budgets: Sequence[int] = BUDGETS
    gradient_cost: float | None = None
    best_score: float = 0.0
    model_name: str = ""
    description: str = ""
    held_out: bool = False
    number: int | None = None

    def __post_init__(self) -> None:
        # Records store these fields, and one with a value of the wrong type could not be read.
        for argument in ("name", "model_name", "description"):
            if not isinstance(text := getattr(self, argument), str):
                raise wrong_type(argument, "a string", text)
        if not isinstance(self.held_out, bool):
            raise wrong_type("held_out", "True or False", self.held_out)
        if self.number is not None:
            object.__setattr__(self, "number", whole("number", self.number))
        require_model(self.model)
        check_pairing(self.model, get_strategy("gradient"), self.init)
        if not isinstance(self.budgets, list | tuple | range) or not self.budgets:
            raise wrong_type("budgets", "a list of whole numbers", self.budgets)
        budgets = {whole("budgets", each, 1, MOST_EVALUATIONS) for each in self.budgets}
        object.__setattr__(self, "budgets", tuple(sorted(budgets)))
        cost = self.gradient_cost
        if cost is not None and not (isinstance(cost, int | float) and 0 <= cost < math.inf):
            raise wrong_type("gradient_cost", "a number of 0 or more", cost)
        if isinstance(cost, float):  # NumPy's float64 is one, but cannot be stored.
            object.__setattr__(self, "gradient_cost", float(cost))
        if not (isinstance(self.best_score, Real) and math.isfinite(self.best_score)):
            raise wrong_type("best_score", "a finite number", self.best_score)
        for argument in ("tuning_tasks", "test_tasks"):
            self._check_tasks(argument, getattr(self, argument))
        tuned = set(map(_content, self.tuning_tasks))
        if shared := [task.id for task in self.test_tasks if _content(task) in tuned]:
            raise InputError(f"{self.name}: the test task {shared[0]} is also a tuning task")

    @functools.cached_property
    def weights_digest(self) -> str:
        """A hash of the model's weights."""
        return fingerprint(jax.tree.leaves(eqx.filter(self.model, eqx.is_array)))[:12]

    @functools.cached_property
    def digest(self) -> str:
        """A hash of its model, tasks, settings and any code of yours. Equal ones compare."""
        tasks = [list(map(_content, each)) for each in (self.tuning_tasks, self.test_tasks)]
        settings = VERSION, self.init, self.budgets, self.gradient_cost, float(self.best_score)
        return fingerprint(self.weights_digest, tasks, settings, *self._beyond_weights())[:12]

    def _beyond_weights(self) -> tuple[object, ...]:
        """What else tells its model from another: the networks' settings, and code of yours."""
        own = self._users_modules
        return _networks(self.model), users_files(own) if own else {}

    @functools.cached_property
    def _users_modules(self) -> set[str]:
        return users_modules(_networks(self.model))

    def _check_tasks(self, argument: str, tasks: Sequence[Task]) -> None:
        require_list(argument, tasks, Task)
        require_distinct(argument, (task.id for task in tasks))
        if not tasks:
            raise InputError(f"{self.name}: a problem needs both tuning tasks and test tasks")
        domain = self.model.domain
        for task in tasks:
            if not task.solutions:
                raise InputError(f"{self.name}: needs solutions, and task {task.id} has none")
            check_values(task, domain)


@dataclass(frozen=True, eq=False, kw_only=True)
class ShippedProblem(SuiteProblem):
    """One of the suite's own, which `dataclasses.replace` may since have given another model.

    With the model that it ships with, the weights are enough for its digest. Its records then stay
    comparable when the networks' classes and fields are renamed.
    """

    shipped_model: Model = field(repr=False)

    def _beyond_weights(self) -> tuple[object, ...]:
        model, shipped = self.model, self.shipped_model
        as_shipped = model is shipped or fingerprint(_networks(model)) == fingerprint(
            _networks(shipped)
        )
        return () if as_shipped else super()._beyond_weights()


def _networks(model: Model) -> tuple[object, ...]:
    return model.encoder, model.decoder, model.domain, model.architecture


def _content(task: Task) -> str:
    return fingerprint([value_bytes(value) for pair in solved_pairs(task) for value in pair])
