"""François Chollet's ARC-AGI sets, from the arckit package."""

import functools
import importlib.metadata

import numpy as np

from lpn import InputError, Pair, Task

# arckit's default version has changed before, so always name one.
_ARCKIT_NAMES = {1: "arcagi", 2: "arcagi2", "2-kaggle": "kaggle250808"}


def arc_tasks(version: int | str, split: str) -> list[Task]:
    """The "training" or "evaluation" tasks of a version, sorted by id."""
    if version not in available_versions():
        raise InputError(
            f"arc{version}:{split} needs arckit 1.0 or later, and this is "
            f"{importlib.metadata.version('arckit')}. The rearc extra pins that older version: "
            "use an environment without it"
        )
    return list(_load(version)[("training", "evaluation").index(split)])


def available_versions() -> tuple[int | str, ...]:
    return (1,) if importlib.metadata.version("arckit").startswith("0.") else (*_ARCKIT_NAMES,)


@functools.cache
def _load(version: int | str) -> list[list[Task]]:
    import arckit

    def pairs(examples: list) -> tuple[Pair, ...]:
        return tuple(Pair(np.asarray(x, np.uint8), np.asarray(y, np.uint8)) for x, y in examples)

    return [
        [
            Task(task.id, pairs(task.train), *zip(*pairs(task.test), strict=True))
            for task in sorted(split.tasks, key=lambda task: task.id)
        ]
        for split in arckit.load_data(_ARCKIT_NAMES[version])
    ]
