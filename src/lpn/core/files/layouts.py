"""Recognising the tasks in a document by its structure, whatever the file is called."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from lpn._support.errors import InputError
from lpn.core.files import limits
from lpn.core.files.sources import Document, stem
from lpn.core.tasks import Pair, Task
from lpn.core.values import ValueReader, describe_json

SAMPLE_SIZE = 20  # the first entries, by which a list or an object of any length is recognised
ATTEMPT_KEYS = ("attempt_1", "attempt_2")
ID_KEYS = ("id", "task_id", "name")
TASK_COLUMNS = ("task_id", "task")  # A pair's "id" or "name" is its own.
EXPECTED = 'a task ("train" and "test") or a list of pairs ("input" and "output")'


def holds_submission(value: object) -> bool:
    """Kaggle's {id: [{"attempt_1": output, "attempt_2": output}, ...]}."""
    return any(map(holds_attempts, _first_entries(value)))


def holds_attempts(entry: object) -> bool:
    """Whether it is a submission's entry for one query."""
    return isinstance(entry, dict) and any(key in entry for key in ATTEMPT_KEYS)


def valid_id(name: str) -> str:
    """File names and JSON escapes can hold lone surrogates, which cannot be printed."""
    return name.encode(errors="backslashreplace").decode()


class TaskReader:
    """Finds and reads the tasks of documents. `values` counts what it had to mend or skip."""

    def __init__(self, values: ValueReader) -> None:
        self.values = values
        self.skipped: list[str] = []  # why each pair list that was left out has no demonstrations

    def holds_tasks(self, value: object, levels: int = limits.WRAPPING_LEVELS) -> bool:
        if _is_task(value) or self._pair_list(value) is not None:
            return True
        if not levels or not isinstance(value, list | dict):
            return False
        children = value.values() if isinstance(value, dict) else value
        return any(self.holds_tasks(child, levels - 1) for child in islice(children, SAMPLE_SIZE))

    def holds_solutions(self, value: object) -> bool:
        """Kaggle's {id: [output, ...]}."""
        return any(isinstance(entry, self.values.json_types) for entry in _first_entries(value))

    def why_no_tasks(self, value: object) -> str:
        if holds_submission(value):
            return "holds a submission, not tasks"
        if self.holds_solutions(value):
            return "holds solutions, not tasks. Give the challenges file that they belong to"
        if self._is_pair(value):
            return "holds one pair, so there are no demonstrations"
        levels = limits.WRAPPING_LEVELS
        return f"expected {EXPECTED} within {levels} levels, found {describe_json(value)}"

    def tasks_in(self, document: Document) -> Iterator[tuple[Task, str]]:
        """Each task with its place in the document."""
        name, place = stem(document.path), str(document.path)
        one_line = len(document.values) == 1
        if one_line and not {".jsonl", ".ndjson"} & set(map(str.lower, document.path.suffixes)):
            yield from self._find(document.value, name, place)
        elif self._pair_list(list(document.values.values())) is not None:
            yield from self._find(list(document.values.values()), name, place)
        else:
            for number, (line, value) in enumerate(document.values.items(), 1):
                task_id = _own_id(value) or (name if one_line else f"{name}-{number:04}")
                yield from self._find(value, task_id, f"{place}, line {line}")

    def _find(self, value: Any, name: str, place: str) -> Iterator[tuple[Task, str]]:
        name = valid_id(name)
        if _is_task(value):
            for task_id, sections in _sections_by_task(value, name, place).items():
                yield self._task(sections, task_id, f"{place}: task '{task_id}'"), place
        elif (rows := self._pair_list(value)) is not None:
            for task_id, pairs in (_pairs_by_task(rows, place) or {name: rows}).items():
                if task := self._task_from_pairs(pairs, task_id, f"{place}: task '{task_id}'"):
                    yield task, place
        elif not self.holds_tasks(value):
            raise InputError(f"{place}: expected {EXPECTED}, found {describe_json(value)}")
        elif isinstance(value, list):
            for number, entry in enumerate(value, 1):
                task_id = _own_id(entry) or f"{name}-{number:04}"
                yield from self._find(entry, task_id, f"{place}, entry {number}")
        elif "data" in value and (task_id := _own_id(value)):
            yield from self._find(value["data"], task_id, place)
        else:
            for key, entry in value.items():
                is_one_task = _is_task(entry) or self._pair_list(entry) is not None
                if entry not in ({}, []):  # a split can be empty
                    yield from self._find(entry, key, place if is_one_task else f"{place}, '{key}'")

    def _task(self, value: dict[str, Any], name: str, place: str) -> Task:
        needed = self.values.domain.most_demonstrations
        shown = _section(value, "train", "demonstrations", place) if needed else []
        demonstrations = tuple(
            self._pair(pair, f"{place}, train pair {number}")
            for number, pair in enumerate(shown, 1)
        )
        queries: list[object] = []
        solutions: list[object] = []
        for number, pair in enumerate(_section(value, "test", "queries", place), 1):
            queries.append(self._value(pair, "input", f"{place}, test pair {number}"))
            if not self.values.is_blank(pair.get("output")):
                solutions.append(self._value(pair, "output", f"{place}, test pair {number}"))
        solved = len(solutions) == len(queries)
        if solutions and not solved:
            message = f"{place}: only some test pairs have an output, so it is not scored"
            warnings.warn(message, stacklevel=2)
        return Task(name, demonstrations, tuple(queries), tuple(solutions) if solved else None)

    def _task_from_pairs(self, values: list[object], name: str, place: str) -> Task | None:
        pairs = [self._pair(pair, f"{place}, pair {n}") for n, pair in enumerate(values, 1)]
        reasons = list(map(self.values.why_skipped, pairs))
        kept = [pair for pair, reason in zip(pairs, reasons, strict=True) if not reason]
        self.values.mended.update(f"pairs {reason} skipped" for reason in reasons if reason)
        if len(kept) < 2:
            without = "".join(f", without those {r}" for r in dict.fromkeys(reasons) if r)
            message = (
                f"{place}: no demonstrations: a pair list needs two pairs, the last being the "
                f"query, and this has {len(kept)}{without}"
            )
            if not without:
                raise InputError(message)
            self.skipped.append(message)
            self.values.mended["pair lists left with under two pairs skipped"] += 1
            return None
        return Task(name, tuple(kept[:-1]), (kept[-1].input,), (kept[-1].output,))

    def _pair(self, value: object, place: str) -> Pair:
        if isinstance(value, list) and len(value) == 2:
            value = {"input": value[0], "output": value[1]}
        return Pair(self._value(value, "input", place), self._value(value, "output", place))

    def _value(self, pair: object, key: str, place: str) -> Any:
        if not isinstance(pair, dict) or key not in pair:
            raise InputError(
                f'{place}: expected an object with "{key}", found {describe_json(pair)}'
            )
        return self.values.read(pair[key], f"{place}, {key}", mend=True)

    def _is_pair(self, value: object) -> bool:
        return isinstance(value, dict) and any(
            isinstance(value.get(key), self.values.json_types) for key in ("input", "output")
        )

    def _pair_list(self, value: object) -> list[object] | None:
        if isinstance(value, dict) and isinstance(value.get("examples"), list):
            return value["examples"]
        if isinstance(value, list) and any(map(self._is_pair, value[:SAMPLE_SIZE])):
            return value
        return None


def _pairs_by_task(rows: object, place: str) -> dict[str, list[object]]:
    """Empty unless the rows have a column that names their task."""
    if not isinstance(rows, list):
        return {}
    groups: dict[str, list[object]] = {}
    for column in TASK_COLUMNS:
        ids = [_own_id(row, [column]) for row in rows]
        if any(ids):
            for number, (task_id, row) in enumerate(zip(ids, rows, strict=True), 1):
                if not task_id:
                    raise InputError(f'{place}: pair {number} has no "{column}", as others have')
                groups.setdefault(valid_id(task_id), []).append(row)
            break
    return groups


def _sections_by_task(value: dict[str, Any], name: str, place: str) -> dict[str, dict[str, Any]]:
    """What looks like one task can be two tables, with the pairs of many."""
    train = _pairs_by_task(value.get("train"), f'{place}, "train"')
    if len(train) < 2:
        return {name: value}
    test = _pairs_by_task(value.get("test"), f'{place}, "test"')
    return {each: {"train": train.get(each), "test": test.get(each)} for each in train | test}


def _section(task: dict[str, Any], key: str, meaning: str, place: str) -> list:
    pairs = task.get(key)
    if not pairs:
        state = "empty" if key in task else "missing"
        raise InputError(f'{place}: no {meaning}: "{key}" is {state}')
    if not isinstance(pairs, list):
        raise InputError(
            f'{place}: expected a list of pairs in "{key}", found {describe_json(pairs)}'
        )
    return pairs


def _is_task(value: object) -> bool:
    """In arckit's files "train" is a split, and holds an object of tasks instead of a list."""
    return isinstance(value, dict) and any(
        isinstance(value.get(key), list) for key in ("train", "test")
    )


def _own_id(value: object, keys: Sequence[str] = ID_KEYS) -> str | None:
    names = (value.get(key) for key in keys) if isinstance(value, dict) else ()
    return next((str(name) for name in names if type(name) in (str, int)), None)


def _first_entries(value: object) -> list[object]:
    lists = value.values() if isinstance(value, dict) else ()
    return [entries[0] for entries in lists if isinstance(entries, list) and entries]
