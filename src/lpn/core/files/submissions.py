"""Reading a submission, and the solutions to score it against."""

import warnings
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lpn._support.errors import InputError
from lpn.core.domain import Domain
from lpn.core.files import layouts
from lpn.core.files.solutions import solutions_in
from lpn.core.files.sources import Document, documents_at, stem
from lpn.core.files.task_sets import TaskSet, named_set, own_format, source_path
from lpn.core.kinds import get_domain
from lpn.core.tasks import Task
from lpn.core.values import ValueReader, describe_json

_MOST_QUERIES = 1000


def read_submission(
    path: str | Path, domain: Domain | None = None
) -> dict[str, list[tuple[object, ...]]]:
    """Each task's two attempts at each query. An absent, null or empty attempt is None."""
    path, domain = Path(path), get_domain(domain)
    if (own := domain.read_submission(path)) is not None:
        return own
    reader, documents = domain.value_reader(), documents_at(path)
    expected = f'{{id: [{{"attempt_1": {reader.noun}, "attempt_2": {reader.noun}}}, ...]}}'
    first = list(islice(documents, 2))
    if first and layouts.TaskReader(reader).holds_tasks(first[0].value):
        raise InputError(f"{path}: holds tasks, not a submission {expected}")
    if len(first) != 1 or _is_of_one_task(first[0].value):
        by_id = _file_for_each_task(chain(first, documents), path)
    elif isinstance(value := first[0].value, dict):
        by_id = {layouts.valid_id(name): (queries, path) for name, queries in value.items()}
    else:
        raise InputError(f"{path}: expected a submission {expected}, found {describe_json(value)}")
    submission = {
        name: _queries(queries, f"{file}: task '{name}'", reader)
        for name, (queries, file) in by_id.items()
    }
    for fault, count in reader.mended.items():
        warnings.warn(f"{path}: {fault}: {count}", stacklevel=2)
    return submission


def _is_of_one_task(value: object) -> bool:
    """Whether it is a list whose first entry that is not empty holds attempts."""
    return isinstance(value, list) and layouts.holds_attempts(next(filter(None, value), None))


def _file_for_each_task(documents: Iterable[Document], folder: Path) -> dict[str, tuple]:
    """As ARC Prize's arc-agi-benchmarking writes them, beside a file of its own results."""
    by_id = {}
    for document in (each for each in documents if isinstance(each.value, list)):
        name = layouts.valid_id(stem(document.path))
        if name in by_id:
            raise InputError(f"task '{name}' is in both {by_id[name][1]} and {document.path}")
        by_id[name] = document.value, document.path
    if not by_id:
        raise InputError(f"{folder}: a submission is one JSON file, or a file for each task")
    return by_id


def _queries(entries: object, place: str, reader: ValueReader) -> list[tuple[object, ...]]:
    if not isinstance(entries, list | None):
        raise InputError(f"{place}: expected a list of queries, found {describe_json(entries)}")
    queries = {}
    for position, entry in enumerate(entries or ()):
        if not entry:
            continue
        at = f"{place}, query {position + 1}"
        attempts = _attempts(entry, at, reader)
        index = _own_index(entry, position)
        if index in queries:
            raise InputError(f"{at}: another entry has the pair_index {index} too")
        queries[index] = attempts
    count = max(len(entries or ()), max(queries, default=-1) + 1)
    return [queries.get(index, (None, None)) for index in range(count)]


def _own_index(entry: Any, position: int) -> int:
    """arc-agi-benchmarking leaves out a query that failed, and numbers the others."""
    for attempt in entry.values():
        match attempt:
            case {"answer": _, "metadata": {"pair_index": int(index)}} if (
                0 <= index < _MOST_QUERIES
            ):
                return index
    return position


def _attempts(query: Any, place: str, reader: ValueReader) -> tuple[object, ...]:
    if not layouts.holds_attempts(query):
        raise InputError(
            f'{place}: expected "attempt_1" and "attempt_2", found {describe_json(query)}'
        )
    return tuple(
        _attempt(query.get(key), f"{place}, {key}", reader) for key in layouts.ATTEMPT_KEYS
    )


def _attempt(plain: Any, place: str, reader: ValueReader) -> Any:
    wrapped = isinstance(plain, dict) and "answer" in plain and dict not in reader.json_types
    plain = plain["answer"] if wrapped else plain
    try:
        return None if reader.is_blank(plain) else reader.read(plain, place)
    except InputError:
        if not wrapped:
            raise
        # In arc-agi-benchmarking's files, "answer" is whatever a language model wrote.
        reader.mended[f"answers that are no {reader.noun}, counted as wrong"] += 1
        return None


def read_solutions(
    source: str | Path, domain: Domain | None = None
) -> dict[str, tuple[object, ...]]:
    """The right outputs by task id, from a Kaggle solutions file or whatever `read_tasks` reads."""
    domain = get_domain(domain)
    if (tasks := named_set(source, domain)) is not None:
        return _solutions_of(tasks, source)
    path = source_path(source, domain)
    if (tasks := own_format(path, domain)) is not None:
        return _solutions_of(tasks, source)
    gathered, documents = TaskSet(domain), documents_at(path)
    first = list(islice(documents, 2))
    if len(first) == 1 and not gathered.reader.holds_tasks(first[0].value):
        if layouts.holds_submission(first[0].value):
            raise InputError(f"{path}: holds a submission, not solutions")
        if gathered.reader.holds_solutions(first[0].value):
            return solutions_in(first[0], gathered.reader.values)
    gathered.add_documents(chain(first, documents), path)
    return _solutions_of(gathered.finish(), source)


def _solutions_of(tasks: list[Task], source: str | Path) -> dict[str, tuple[object, ...]]:
    solutions = {task.id: task.solutions for task in tasks if task.solutions is not None}
    if not solutions:
        raise InputError(f"{source}: its tasks have no test outputs to score against")
    if unsolved := len(tasks) - len(solutions):
        counts = f"{unsolved} of {len(tasks)} tasks"
        warnings.warn(f"{source}: {counts} have no test outputs and are not scored", stacklevel=3)
    return solutions
