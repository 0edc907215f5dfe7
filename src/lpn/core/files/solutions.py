"""Kaggle's solutions files, which keep the right outputs apart from their tasks."""

import warnings
from dataclasses import replace
from typing import Any

from lpn._support.errors import InputError
from lpn.core.files.layouts import valid_id
from lpn.core.files.sources import Document
from lpn.core.tasks import Task
from lpn.core.values import ValueReader, describe_json


def solutions_in(document: Document, reader: ValueReader) -> dict[str, tuple[Any, ...]]:
    if not isinstance(document.value, dict):
        found = describe_json(document.value)
        raise InputError(f"{document.path}: expected {{id: [{reader.noun}, ...]}}, found {found}")
    solutions = {}
    for name, outputs in document.value.items():
        place = f"{document.path}: task '{valid_id(name)}'"
        if not isinstance(outputs, list) or not outputs:
            raise InputError(
                f"{place}: expected a list of {reader.noun}s, found {describe_json(outputs)}"
            )
        solutions[valid_id(name)] = tuple(
            reader.read(each, f"{place}, solution {number}")
            for number, each in enumerate(outputs, 1)
        )
    return solutions


def with_solutions(tasks: list[Task], document: Document, reader: ValueReader) -> list[Task]:
    solutions = solutions_in(document, reader)
    for task in tasks:
        if task.id in solutions and len(solutions[task.id]) != len(task.queries):
            raise InputError(
                f"{document.path}: task '{task.id}': the number of solutions, "
                f"{len(solutions[task.id])}, is not that of its queries, {len(task.queries)}"
            )
    if absent := [task.id for task in tasks if task.id not in solutions]:
        counts = f"{len(absent)} of {len(tasks)} tasks"
        warnings.warn(
            f"{document.path}: no solutions for {counts}, first '{absent[0]}'", stacklevel=2
        )
    return [replace(task, solutions=solutions.get(task.id, task.solutions)) for task in tasks]
