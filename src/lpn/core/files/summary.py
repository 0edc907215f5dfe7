"""What a set of tasks holds, and which of them are the same task under two ids."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from lpn.core.domain import Domain
from lpn.core.tasks import Task


def summarise(tasks: Sequence[Task], domain: Domain) -> dict[str, Any]:
    """`twins` are groups of ids with equal content. Ranges are (least, most)."""
    ids_by_content = defaultdict(list)
    for task in tasks:
        ids_by_content[content_hash(task)].append(task.id)
    demonstrations = [len(task.demonstrations) for task in tasks]
    queries = [len(task.queries) for task in tasks]
    return {
        "tasks": len(tasks),
        "with_solutions": sum(task.solutions is not None for task in tasks),
        "demonstrations": sum(demonstrations),
        "queries": sum(queries),
        "demonstrations_range": (min(demonstrations), max(demonstrations)),
        "queries_range": (min(queries), max(queries)),
        **domain.describe([value for task in tasks for value in values_of(task)]),
        "twins": [ids for ids in ids_by_content.values() if len(ids) > 1],
        "content_hash": hashlib.sha256("".join(sorted(ids_by_content)).encode()).hexdigest(),
    }


def content_hash(task: Task) -> str:
    """Equal for tasks with the same demonstrations and query inputs, in any order."""
    parts = [b"pair" + value_bytes(x) + value_bytes(y) for x, y in task.demonstrations]
    parts += [b"query" + value_bytes(query) for query in task.queries]
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()


def value_bytes(value: object) -> bytes:
    """A key for a `value`, which is equal for equal inputs or outputs of one domain."""
    if isinstance(value, np.ndarray):
        return repr(value.shape).encode() + value.tobytes()
    if isinstance(value, dict):
        return value_bytes(sorted(value.items()))
    if isinstance(value, list | tuple):
        return b"[" + b",".join(map(value_bytes, value)) + b"]"
    return repr(value).encode()


def values_of(task: Task) -> list[object]:
    demonstrated = [value for pair in task.demonstrations for value in pair]
    return [*demonstrated, *task.queries, *(task.solutions or ())]
