"""The suite's own problems, and the strategies that it has reference results for."""

import functools
import tomllib
from pathlib import Path
from typing import Any

from lpn._support.errors import InputError, unknown_name, wrong_type
from lpn._support.expressions import parse_call
from lpn._support.settings import Settings, parse_kind, parse_settings
from lpn.core.checkpoint import load
from lpn.core.data import Generator
from lpn.core.domain import Domain
from lpn.core.files.task_sets import read_tasks
from lpn.core.kinds import DATA
from lpn.core.tasks import Task
from lpn.evaluation.suite.landscapes import Landscape
from lpn.evaluation.suite.problem import VERSION, ShippedProblem, SuiteProblem
from lpn.evaluation.suite.records import Key
from lpn.evaluation.suite.strategies import LabelledStrategy, labelled_strategies

_TUNING_SEED, _TEST_SEED = 1001, 1002
_ANALYTIC_BUDGETS = (10, 30, 90, 270, 810)


class _ProblemSettings(Settings, frozen=True):
    """Its tasks come from a `landscape`, the generator `data`, a `file`, or a `task_set` by id."""

    description: str
    model: str = "analytic"
    init: str = "encoder"
    landscape: Landscape | None = None
    data: dict[str, Any] | None = None
    file: str = ""
    task_set: str = ""
    demonstrations: int = 3
    tuning: int | list[str] = 48
    test: int | list[str] = 96
    budgets: tuple[int, ...] = (30, 90, 270)
    gradient_cost: float | None = None
    quick: bool = False
    held_out: bool = False
    optional: bool = False

    def tasks(self, domain: Domain, split: str, seed: int) -> list[Task]:
        chosen = self.tuning if split == "tuning" else self.test  # Their ids, or how many.
        if isinstance(chosen, list):
            by_id = {task.id: task for task in domain.task_sets()[self.task_set](None)}
            return [by_id[name] for name in chosen]
        if self.file:
            stored = read_tasks(Path(__file__).with_name("tasks") / self.file, domain=domain)
            return [task for task in stored if task.id.startswith(split)]
        if self.landscape:
            return self.landscape.tasks(split, chosen, seed)
        data = parse_kind(self.data, DATA, "the suite", "data")
        assert isinstance(data, Generator)
        return data.draw_tasks(domain, split, chosen, seed, self.demonstrations)


class _Suite(Settings, frozen=True):
    strategies: list[str]
    on_optional_problems: list[str]
    classes: dict[str, str]
    problems: dict[str, _ProblemSettings]


@functools.cache
def _suite() -> _Suite:
    path = Path(__file__).with_name(f"version-{VERSION}.toml")
    return parse_settings(tomllib.loads(path.read_text("utf-8")), _Suite, str(path))


def reference_strategies(problem: SuiteProblem) -> list[LabelledStrategy]:
    suite = _suite()
    entry = suite.problems.get(problem.name) if problem.number else None
    names = suite.on_optional_problems if entry and entry.optional else suite.strategies
    built = labelled_strategies({name: suite.classes.get(name, name) for name in names})
    return [each._replace(key=Key(each.key.name, "")) for each in built]


def problem_names(*, quick: bool = False) -> list[str]:
    entries = _suite().problems.items()
    return [name for name, e in entries if not e.optional and (e.quick or not quick)]


def suite_problem(name: str) -> SuiteProblem:
    """One of the suite's problems, or an analytic one.

    Args:
        name: such as "sinusoid", or "analytic(dimension=20, conditioning=1e3, ruggedness=0.5)".
    """
    if not isinstance(name, str):
        raise wrong_type("name", "a problem's name", name)
    call, entries = parse_call(name), _suite().problems
    if call.name == "analytic":
        if call.arguments:
            raise InputError(f"{name}: write options as name=value")
        landscape = parse_settings(call.options, Landscape, "analytic")
        entry = _ProblemSettings(
            "A rotated bowl with ripples, whose optimum is known.",
            init="prior",
            landscape=landscape,
            tuning=32,
            test=64,
            budgets=_ANALYTIC_BUDGETS,
        )
        return _problem(landscape.name, entry, None)
    if name not in entries:
        raise unknown_name("problem", name, [*entries, "analytic"])
    return _problem(name, entries[name], list(entries).index(name) + 1)


def _problem(name: str, entry: _ProblemSettings, number: int | None) -> SuiteProblem:
    model = entry.landscape.model() if entry.landscape else load(entry.model)
    make = functools.partial(ShippedProblem, shipped_model=model) if number else SuiteProblem
    return make(
        name,
        model,
        entry.tasks(model.domain, "tuning", _TUNING_SEED),
        entry.tasks(model.domain, "test", _TEST_SEED),
        init=entry.init,
        budgets=entry.budgets,
        gradient_cost=entry.gradient_cost,
        model_name=entry.model,
        description=entry.description,
        held_out=entry.held_out,
        number=number,
    )
