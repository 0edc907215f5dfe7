"""The task sets that are read by name."""

from collections.abc import Callable
from functools import partial

from lpn import Task
from lpn.domains.grids.data.arc_sets import arc_tasks
from lpn.domains.grids.data.pattern import pattern_tasks
from lpn.domains.grids.data.strings import string_tasks

TaskSets = dict[str, Callable[[int | None], list[Task]]]

_GENERATED = 64


def _arc(version: int | str, split: str, count: int | None) -> list[Task]:
    return arc_tasks(version, split)[:count]


BUILT_IN_SETS: TaskSets = {
    "pattern": lambda count: pattern_tasks(count or _GENERATED),
    "string": lambda count: string_tasks(count or _GENERATED),
    "arc1:training": partial(_arc, 1, "training"),
    "arc1:evaluation": partial(_arc, 1, "evaluation"),
    "arc2:training": partial(_arc, 2, "training"),
    "arc2:evaluation": partial(_arc, 2, "evaluation"),
    "arc2-kaggle:evaluation": partial(_arc, "2-kaggle", "evaluation"),
}
