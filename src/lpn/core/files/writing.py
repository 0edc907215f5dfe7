"""Writing submissions, task sets and tables."""

import csv
import gzip
import io
import json
import os
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from lpn._support.errors import InputError
from lpn._support.files import require_path, write_atomically, write_together
from lpn._support.text import printable
from lpn.core.checks import answers_by_id, check_values, domain_of, require_list
from lpn.core.domain import Domain
from lpn.core.files.layouts import ATTEMPT_KEYS
from lpn.core.files.limits import exceeded_limit
from lpn.core.files.parsing import collector_paused
from lpn.core.kinds import get_domain
from lpn.core.tasks import Answer, Task

TASK_SUFFIXES = (".json", ".jsonl", ".json.gz", ".jsonl.gz", ".zip")
# Hidden files are not read back, and the rest is not allowed on one system or another.
UNFIT_FILE_NAME = re.compile(r'^$|^\.|[/\\:*?"<>|\x00-\x1f]')
_LONGEST_FILE_NAME = 255


def write_submission(
    path: str | Path,
    tasks: Sequence[Task],
    answers: Sequence[Answer],
    *,
    domain: Domain | str | None = None,
) -> None:
    """Writes two attempts at every query, in Kaggle's format.

    Args:
        path: a .json file, plain or .gz.
        tasks: one without an answer gets a placeholder, which for grids is [[0]].
        answers: they find their tasks by id.
        domain: the kind of data, or its name; by default, that of the answers.
    """
    path, by_id = require_path(path), answers_by_id(tasks, answers)
    domain = domain_of(answers, domain)
    submission = {}
    for task in tasks:
        attempts = by_id[task.id].attempts if task.id in by_id else ()
        plain = [[_attempt_json(each, domain, task) for each in both] for both in attempts]
        submission[task.id] = [
            dict(zip(ATTEMPT_KEYS, both, strict=True))
            for both in plain or [[domain.no_answer] * 2] * len(task.queries)
        ]
    _write_json(path, _json_line(submission))


def write_tasks(
    path: str | Path, tasks: Sequence[Task], *, domain: Domain | str | None = None
) -> None:
    """Writes tasks in ARC's layout.

    Args:
        path: .json or .jsonl (plain or .gz), or a .zip or a folder, with a file for each task.
        tasks: with distinct ids.
        domain: the kind of data, or its name; by default, grids.
    """
    path, domain = require_path(path), get_domain(domain)
    check_tasks_path(path)
    require_list("tasks", tasks, Task)
    by_id = {}
    for task in tasks:
        if by_id.setdefault(task.id, task) is not task:
            raise InputError(f"{path}: two tasks have the id '{task.id}'")
        check_values(task, domain)
    if is_folder(path):
        files = by_file_name(path, tasks).items()
        write_together(path, {name: _json_line(_task_json(task, domain)) for name, task in files})
    elif path.suffix.lower() == ".zip":
        write_atomically(path, _archive(by_file_name(path, tasks), domain))
    else:
        if path.name.lower().removesuffix(".gz").endswith(".jsonl"):
            content = b"".join(
                _json_line({"id": task.id, **_task_json(task, domain)}) for task in tasks
            )
        else:
            with collector_paused():
                content = _json_line({task.id: _task_json(task, domain) for task in tasks})
        if fault := exceeded_limit(content):
            raise InputError(f"{path}: would be {fault}. Write a .zip or a folder")
        _write_json(path, content)


def check_tasks_path(path: str | Path) -> None:
    """Raises for a name that `write_tasks` has no format for, before any work is spent."""
    if not is_folder(Path(path)) and not str(path).lower().endswith(TASK_SUFFIXES):
        raise InputError(f"{path}: tasks are written to a folder or {', '.join(TASK_SUFFIXES)}")


def write_csv(path: str | Path, rows: Sequence[Mapping[str, object]]) -> None:
    """One line for each row, under the first row's keys."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else [])
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    write_atomically(path, text.getvalue())


def _inert(value: object) -> object:
    """A spreadsheet would run text such as =1+1 as a formula, and a terminal obey its escapes."""
    if not isinstance(value, str):
        return value
    is_formula = value.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + printable(value) if is_formula else printable(value)


def _attempt_json(attempt: object, domain: Domain, task: Task) -> object:
    """One value that is not of the domain would make the whole file unreadable."""
    try:
        plain = domain.to_json(attempt)
        domain.check(domain.from_json(plain))
    except ValueError as error:
        warnings.warn(f"an attempt at task '{task.id}' is left out: {error}", stacklevel=2)
        return domain.no_answer
    return plain


def _task_json(task: Task, domain: Domain) -> dict[str, object]:
    train = [
        {"input": domain.to_json(x), "output": domain.to_json(y)} for x, y in task.demonstrations
    ]
    test = [{"input": domain.to_json(query)} for query in task.queries]
    for pair, solution in zip(test, task.solutions or (), strict=False):
        pair["output"] = domain.to_json(solution)
    return {"train": train, "test": test}


def _json_line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def _write_json(path: Path, content: bytes) -> None:
    packed = path.suffix.lower() == ".gz"
    write_atomically(path, gzip.compress(content, compresslevel=6, mtime=0) if packed else content)


def is_folder(path: Path) -> bool:
    return os.path.isdir(path) or not path.suffix  # noqa: PTH112 (Path.is_dir can raise)


def by_file_name(path: Path, tasks: Sequence[Task]) -> dict[str, Task]:
    taken = set()
    for task in tasks:
        # Some file systems ignore case, and would let one task overwrite another.
        too_long = len(f"{task.id}.json".encode(errors="replace")) > _LONGEST_FILE_NAME
        if too_long or UNFIT_FILE_NAME.search(task.id) or task.id.casefold() in taken:
            raise InputError(
                f"{path}: the id '{task.id}' cannot name a file of its own. Write .json or .jsonl"
            )
        taken.add(task.id.casefold())
    return {f"{task.id}.json": task for task in tasks}


def _archive(files: dict[str, Task], domain: Domain) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, task in files.items():
            member = zipfile.ZipInfo(name)  # has a fixed date, so equal tasks give equal bytes
            member.external_attr = 0o644 << 16
            archive.writestr(member, _json_line(_task_json(task, domain)), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
