"""Classes by name: built in, registered, or from another package's entry point."""

import functools
import importlib.metadata
import importlib.util
import logging
import os
import pkgutil
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Generic, TypeVar

from lpn._support.errors import Argument, InputError, unknown_name

T = TypeVar("T")

_log = logging.getLogger("lpn")
# Users' modules and functions that may take part in any work, although no argument holds them.
PLUGINS: list[object] = []


def note_user_code(code: object) -> None:
    """Says that a user's `code`, such as a function, may take part in any work from now on.

    Saved results are then reused only if the user asks, since that code may have changed.
    """
    PLUGINS.append(code)


class Registry(Generic[T]):
    """An entry is a class, or a "module:Class" reference that is imported on first use.

    Only names are looked up, so a name that a file holds cannot choose code to run.
    """

    def __init__(self, noun: str, base: type[T], group: str, built_in: dict[str, str]) -> None:
        self.noun, self.base, self.group, self.built_in = noun, base, group, built_in
        self.registered: dict[str, str | type[T]] = {}

    def register(self, name: str, entry: str | type[T]) -> None:
        # A notebook's cell that runs again defines its class again.
        if _reference((self.built_in | self.registered).get(name, entry)) != _reference(entry):
            raise InputError(f"a {self.noun} named '{name}' is already registered")
        self.registered[name] = entry

    def names(self) -> list[str]:
        return list(self._entries())

    def find(self, name: str) -> type[T]:
        entry = self._entries().get(name)
        if entry is None:
            message = str(unknown_name(self.noun, name, self.names()))
            advice = "Your own needs ", Argument("plugin", "lpn.register")
            raise InputError(message, " " if message.endswith("?") else ". ", *advice)
        return self.checked(name, import_reference(entry) if isinstance(entry, str) else entry)

    def checked(self, name: str, found: object) -> type[T]:
        if not (isinstance(found, type) and issubclass(found, self.base)):
            raise InputError(f"{name} is not a subclass of lpn.{self.base.__name__}")
        return found

    def name_of(self, cls: type) -> str:
        entries = self._entries()
        for name, entry in entries.items():
            if _reference(entry) == _reference(cls):
                return name
        for name, entry in entries.items():  # A package may export it from another module.
            if _reference(entry).endswith(f":{cls.__name__}") and self.find(name) is cls:
                return name
        raise InputError(f'{cls.__name__} has no name: call lpn.register("name", {cls.__name__})')

    def _entries(self) -> dict[str, str | type[T]]:
        own = {**self.built_in, **self.registered}
        return own | {name: e for name, e in entry_points(self.group).items() if name not in own}


@functools.cache
def entry_points(group: str) -> dict[str, str]:
    return {entry.name: entry.value for entry in importlib.metadata.entry_points(group=group)}


def import_reference(reference: str) -> object:
    """What "package.module:Name" or "file.py:Name" refers to."""
    source, _, attribute = reference.rpartition(":")
    try:
        if source.endswith(".py"):
            return getattr(_run_file(Path(source).resolve()), attribute)
        return pkgutil.resolve_name(reference)
    except Exception as error:  # Importing runs the user's code, which can raise anything.
        raise _cannot_load(reference, error) from error


def import_file(path: Path) -> ModuleType:
    if path.suffix != ".py" or not os.path.isfile(path):  # noqa: PTH113 (is_file can raise)
        raise InputError(f"{path}: no such Python file")
    try:
        note_user_code(module := _run_file(path.resolve()))
    except Exception as error:
        raise _cannot_load(str(path), error) from error
    return module


def _cannot_load(reference: str, error: Exception) -> InputError:
    name = Path(reference.rpartition(":")[0] or reference).name
    lines = [
        f.lineno for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).name == name
    ]
    place = f", line {lines[-1]}" if lines else ""
    return InputError(f"cannot load {reference}{place}: {type(error).__name__}: {error}")


def _reference(entry: str | type) -> str:
    return entry if isinstance(entry, str) else f"{entry.__module__}:{entry.__qualname__}"


@functools.cache
def _run_file(path: Path) -> ModuleType:
    _log.info("Running %s", path)
    if str(path.parent) not in sys.path:  # Last, so that a file beside it hides no package.
        sys.path.append(str(path.parent))
    name = f"_lpn_file_{path.stem}"
    while name in sys.modules:  # A file of the same name, in another folder.
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
