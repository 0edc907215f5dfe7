"""The task sets that are read by name. Each is imported on first use."""

from functools import partial

from lpn.core.domain import TaskSets
from lpn.core.tasks import Task

_GENERATED = 64


def _pattern(count: int | None) -> list[Task]:
    from lpn.domains.grids.data.pattern import pattern_tasks

    return pattern_tasks(count or _GENERATED)


def _strings(count: int | None) -> list[Task]:
    from lpn.domains.grids.data.strings import string_tasks

    return string_tasks(count or _GENERATED)


def _arc(version: int | str, split: str, count: int | None) -> list[Task]:
    from lpn.domains.grids.data.arc_sets import arc_tasks

    return arc_tasks(version, split)[:count]


BUILT_IN_SETS: TaskSets = {
    "pattern": _pattern,
    "string": _strings,
    "arc1:training": partial(_arc, 1, "training"),
    "arc1:evaluation": partial(_arc, 1, "evaluation"),
    "arc2:training": partial(_arc, 2, "training"),
    "arc2:evaluation": partial(_arc, 2, "evaluation"),
    "arc2-kaggle:evaluation": partial(_arc, "2-kaggle", "evaluation"),
}
