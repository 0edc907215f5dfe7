"""Gathering the tasks of several sources into one list, with one task for each id."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath

from lpn._support.errors import InputError, unknown_name, wrong_type
from lpn._support.settings import parse_settings
from lpn.core.checks import check_values
from lpn.core.data import Generator
from lpn.core.domain import Domain
from lpn.core.files import layouts
from lpn.core.files.solutions import with_solutions
from lpn.core.files.sources import Document, documents_at, stem
from lpn.core.files.summary import content_hash, value_bytes
from lpn.core.kinds import DATA, domain_for, get_domain
from lpn.core.tasks import Task

_GENERATED = 64


def read_tasks(*sources: str | Path, domain: Domain | str | None = None) -> list[Task]:
    """The tasks of files, folders, zip archives and named sets, sorted by id.

    It raises InputError for anything that cannot be read, and warns of what it mended or skipped.

    Args:
        sources: a string such as "pattern" or "arc1:evaluation" names a set; a Path never does.
        domain: the kind of data, or its name; by default, grids.
    """
    domain = get_domain(domain)
    if not sources:
        message, names = "give a task file, a folder or a named set", ", ".join(domain.task_sets())
        raise InputError(f"{message}: {names}" if names else message)
    gathered = TaskSet(domain)
    for source in sources:
        tasks = named_set(source, domain)
        if tasks is None:
            path = source_path(source, domain)
            tasks = own_format(path, domain)
            if tasks is None:
                gathered.add_documents(documents_at(path), path)
        for task in tasks or ():
            gathered.add(task, str(source))
    return gathered.finish()


def named_set(source: object, domain: Domain, count: int | None = None) -> list[Task] | None:
    """One of the domain's own sets or, unless a file has that name, a generator's tasks."""
    if not isinstance(source, str):
        return None
    if source in domain.task_sets():
        return domain.task_sets()[source](count)
    if source in DATA.names() and not os.path.lexists(source):
        kind = DATA.find(source)
        if issubclass(kind, Generator):
            generator = parse_settings({}, kind, source)
            return generator.draw_tasks(domain_for(kind, domain), source, count or _GENERATED)
    return None


def own_format(path: Path, domain: Domain) -> list[Task] | None:
    """The tasks of a file that the domain reads itself."""
    try:
        tasks = domain.read_file(path)
        for task in tasks or ():
            check_values(task, domain)
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror or error}") from error
    except ValueError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error
    return tasks


def source_path(source: object, domain: Domain) -> Path:
    """The path, unless it is a bare word that is more likely the misspelt name of a set."""
    if not isinstance(source, str | os.PathLike):
        raise wrong_type("sources", "paths or names, each an argument of its own", source)
    path = Path(source)
    if isinstance(source, str) and source == path.stem and not os.path.lexists(source):
        raise unknown_name(
            "file, folder or task set",
            source,
            [*domain.task_sets(), *DATA.registered] or ["random"],
        )
    return path


class TaskSet:
    """Tasks by id, and what to tell the user about them once all are read."""

    def __init__(self, domain: Domain) -> None:
        self.reader = layouts.TaskReader(domain.value_reader())
        self._tasks: dict[str, tuple[Task, str]] = {}
        self._repeated: list[str] = []
        self._mended_in: dict[str, list[PurePath]] = defaultdict(list)
        self._without_tasks: list[PurePath] = []
        self._refusals: dict[PurePath, str] = {}
        self._solution_files: set[PurePath] = set()

    def add(self, task: Task, place: str) -> None:
        if task.id in self._tasks:
            first, first_place = self._tasks[task.id]
            if not _same_task(first, task):
                raise InputError(
                    f"two different tasks have the id '{task.id}': in {first_place} and in "
                    f"{place}. Rename one, or read them separately"
                )
            self._repeated.append(task.id)
            if first.solutions is not None:
                return
        self._tasks[task.id] = task, place

    def add_documents(self, documents: Iterable[Document], source: Path) -> None:
        found = False
        refusal = "holds no task files (.json or .jsonl, plain or .gz)"
        for document in documents:
            value = document.value
            if self.reader.holds_tasks(value):
                self._add_document(document)
                found = True
            elif document.path == source:
                refusal = self.reader.why_no_tasks(value)
            elif not _belongs_beside_tasks(document):
                self._without_tasks.append(document.path)
        if not found:
            self._refusals[source] = refusal

    def _add_document(self, document: Document) -> None:
        before = self.reader.values.mended.copy()
        found = list(self.reader.tasks_in(document))
        tasks, places = [task for task, _ in found], [place for _, place in found]
        if document.solutions:
            tasks = with_solutions(tasks, document.solutions, self.reader.values)
            self._solution_files.add(document.solutions.path)
        for task, place in zip(tasks, places, strict=True):
            self.add(task, place)
        for fault in self.reader.values.mended - before:
            self._mended_in[fault].append(document.path)

    def finish(self) -> list[Task]:
        for path, refusal in self._refusals.items():
            if path not in self._solution_files:  # *.json names it along with its challenges
                raise InputError(f"{path}: {refusal}")
        if not self._tasks and self.reader.skipped:
            raise InputError(self.reader.skipped[0])
        mended = self.reader.values.mended
        notes: dict[str, list] = {}
        for fault, paths in sorted(self._mended_in.items()):
            notes[f"{fault}: {mended[fault]}, in"] = paths
        notes["files without tasks skipped:"] = self._without_tasks
        notes["tasks found more than once and read once:"] = self._repeated
        for note, names in notes.items():
            if names:
                more = f" and {len(names) - 1} more" if len(names) > 1 else ""
                warnings.warn(f"{note} {names[0]}{more}", stacklevel=3)
        return [self._tasks[task_id][0] for task_id in sorted(self._tasks)]


def _belongs_beside_tasks(document: Document) -> bool:
    return stem(document.path).lower() == "metadata" or layouts.holds_submission(document.value)


def _same_task(first: Task, second: Task) -> bool:
    """Queries must also agree in order, since a submission answers them by position."""
    return (
        content_hash(first) == content_hash(second)
        and _agree(first.queries, second.queries)
        and _agree(first.solutions or (), second.solutions or ())
    )


def _agree(first: tuple, second: tuple) -> bool:
    return all(value_bytes(a) == value_bytes(b) for a, b in zip(first, second, strict=False))
