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
from lpn.core.kinds import DATA
from lpn.core.tasks import Task
from lpn.evaluation.suite.landscapes import Landscape
from lpn.evaluation.suite.problem import BUDGETS, SuiteProblem

VERSION = 1
_TUNING_SEED, _TEST_SEED = 1001, 1002


class _Entry(Settings, frozen=True):
    """Its splits are counts of tasks from the generator `data`, or ids in the set `task_set`."""

    model: str
    description: str
    init: str = "encoder"
    data: dict[str, Any] | None = None
    task_set: str = ""
    demonstrations: int = 3
    tuning: int | list[str] = 48
    test: int | list[str] = 128
    budgets: tuple[int, ...] = BUDGETS
    quick: bool = False

    def tasks(self, domain: Domain, split: str, seed: int) -> list[Task]:
        if isinstance(chosen := getattr(self, split), list):
            by_id = {task.id: task for task in domain.task_sets()[self.task_set](None)}
            return [by_id[name] for name in chosen]
        data = parse_kind(self.data, DATA, "the suite", "data")
        assert isinstance(data, Generator)
        return data.draw_tasks(domain, split, chosen, seed, self.demonstrations)


class _Suite(Settings, frozen=True):
    strategies: list[str]
    problems: dict[str, _Entry]


@functools.cache
def _suite() -> _Suite:
    path = Path(__file__).with_name(f"version-{VERSION}.toml")
    return parse_settings(tomllib.loads(path.read_text("utf-8")), _Suite, str(path))


def reference_strategies() -> list[str]:
    return list(_suite().strategies)


def problem_names(*, quick: bool = False) -> list[str]:
    return [name for name, entry in _suite().problems.items() if entry.quick or not quick]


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
        knobs = parse_settings(call.options, Landscape, "analytic")
        return knobs.problem((32, _TUNING_SEED), (64, _TEST_SEED))
    if name not in entries:
        raise unknown_name("problem", name, [*entries, "analytic"])
    entry = entries[name]
    model = load(entry.model)
    return SuiteProblem(
        name,
        model,
        entry.tasks(model.domain, "tuning", _TUNING_SEED),
        entry.tasks(model.domain, "test", _TEST_SEED),
        init=entry.init,
        budgets=entry.budgets,
        model_name=entry.model,
        description=entry.description,
        number=list(entries).index(name) + 1,
    )
