"""The code behind a stored result, which is reused only if none of that code has changed."""

import argparse
import contextlib
import dataclasses
import functools
import importlib.util
import os
import secrets
import symtable
import sys
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import jax
import msgspec
import numpy as np

from lpn import _IMPORTED_AT  # pyright: ignore[reportAttributeAccessIssue]
from lpn._support.fingerprints import OUR_PACKAGES, fingerprint
from lpn._support.registry import PLUGINS

_NO_FILE = "code outside any file, as in a notebook,"
_TEXT = ""  # The key of a file's text, among those of its globals.
_PYTHON = "", ""  # The name and hash that stand for the standard library.
_PROCESS = secrets.token_hex(6)
_DATA = int, float, str, tuple, dict, np.generic, np.ndarray, jax.Array, argparse.Namespace
_traced_with: dict[str, dict[str, str]] = {}


class Provenance(msgspec.Struct, frozen=True):
    """Hashes of the code that a process has loaded.

    Attributes:
        packages: the installed ones, and lpn.
        files: the others, if any of a user's code takes part. Each has its text under "", and the
            values of its globals by name.
        imported_later: the path and text of each file that was loaded during the work.
    """

    packages: dict[str, str]
    files: dict[str, dict[str, str]]
    imported_later: dict[str, tuple[str, str]] = {}

    @classmethod
    def of(cls, *things: object) -> "Provenance":
        """Of work that is about to be done with these objects."""
        modules, files = set(), {}
        fingerprint(things, PLUGINS, modules=modules)
        own = [sys.modules.get(name) for name in modules if _package(name) is None]
        if own or PLUGINS:
            # A script that only passes values can be edited, as to add `resume=True`.
            for name, (module, path) in _own_files(with_script="__main__" in modules).items():
                files[name] = {_TEXT: _text(path, module), **_globals(module, path)}
            if not all(map(_path, own)):
                files[_NO_FILE] = {_TEXT: secrets.token_hex(6)}
            if files != _traced_with:  # JAX would go on using what it traced before the change.
                jax.clear_caches()
                _traced_with.clear()
                _traced_with.update(files)
        return cls(_loaded_packages(), files)

    def so_far(self) -> "Provenance":
        """With what the work has imported since it began."""
        loaded = _own_files(with_script=False) if self.files else {}
        later = {
            name: (str(path), _text(path, module))
            for name, (module, path) in loaded.items()
            if name not in self.files
        }
        return Provenance(_loaded_packages(), self.files, later)

    def changes(self, now: "Provenance") -> list[str]:
        """What stands in the way of reusing a result, in words."""
        installed = dict(_installed().values()) | now.packages
        changed = [name for name, known in self.packages.items() if installed.get(name) != known]
        for name, (path, text) in self.imported_later.items():
            current = now.files.get(name, {}).get(_TEXT) or _text(Path(path))
            if current != text:
                changed.append(name)
        for name in sorted({*self.files, *now.files} - self.imported_later.keys()):
            old, new = self.files.get(name, {}), now.files.get(name, {})
            parts = sorted(key for key in {*old, *new} if old.get(key) != new.get(key))
            changed += [name] if _TEXT in parts else [f"{key} in {name}" for key in parts]
        return [f"{each} {'may have' if each == _NO_FILE else 'has'} changed" for each in changed]


def _own_files(*, with_script: bool) -> dict[str, tuple[ModuleType, Path]]:
    """Named as Python finds them, so that their folder may move."""
    found = {}
    for name, module in sorted(sys.modules.copy().items()):
        wanted = name != "__mp_main__" and (with_script or name != "__main__")
        if wanted and (path := _path(module)) and _package(name) is None:
            depth = len(name.split("."))
            if path.stem == "__init__":
                depth += 1
            short = "/".join(path.parts[-depth:])
            found[str(path) if short in found else short] = module, path
    return found


def _path(module: object) -> Path | None:
    if not issubclass(type(module), ModuleType):
        return None
    # A plain getattr would make a lazy module load.
    return _existing(object.__getattribute__(module, "__dict__").get("__file__"))


@functools.cache
def _existing(file: str | None) -> Path | None:
    return Path(file).absolute() if file and Path(file).is_file() else None


def _text(path: Path, module: ModuleType | None = None) -> str:
    """A hash of a file's text.

    A file that was saved while this process ran may not hold the code that `module` loaded, so its
    hash then matches only that one import.
    """
    try:
        loading = None
        if module and _IMPORTED_AT < path.stat().st_mtime <= time.time():
            loading = _PROCESS, id(module.__spec__)
        return fingerprint(path.read_bytes(), loading)[:12]
    except OSError:
        return _PROCESS


def _globals(module: ModuleType, path: Path) -> dict[str, str]:
    """Hashes of a module's global values, which can change while its text does not.

    Of a script, only those that its functions read.
    """
    names = set(vars(module))
    if module.__name__ == "__main__":
        with contextlib.suppress(OSError, SyntaxError):
            text = importlib.util.decode_source(path.read_bytes())
            names &= set(_read_in(symtable.symtable(text, path.name, "exec")))
    hashes = {}
    for name in sorted(name for name in names if not name.startswith("__")):
        if isinstance(value := vars(module)[name], _DATA) or dataclasses.is_dataclass(value):
            try:
                hashes[name] = fingerprint(value)[:12]
            except RuntimeError:  # A deleted array, or a dict that holds itself.
                hashes[name] = _PROCESS
    return hashes


def _read_in(scope: symtable.SymbolTable) -> Iterator[str]:
    for inner in scope.get_children():
        yield from (symbol.get_name() for symbol in inner.get_symbols() if symbol.is_global())
        yield from _read_in(inner)


def _loaded_packages() -> dict[str, str]:
    tops = {name.partition(".")[0] for name in sys.modules.copy()}
    return dict(sorted({found for found in map(_package, tops) if found and found != _PYTHON}))


def _package(module: str) -> tuple[str, str] | None:
    """The name and hash of a module's package. None if it is not installed."""
    top = module.partition(".")[0]
    if top in OUR_PACKAGES:
        return "lpn", _our_code()
    if path := _path(sys.modules.get(module)):
        return _package_at(path)
    if top in sys.stdlib_module_names:
        return _PYTHON
    parent = module.rpartition(".")[0]
    return _package(parent) if parent else None


@functools.cache
def _package_at(path: Path) -> tuple[str, str] | None:
    if found := _installed().get(os.path.normpath(path)):
        return found
    in_library = path.is_relative_to(sysconfig.get_path("stdlib"))
    return _PYTHON if in_library and "site-packages" not in path.parts else None


@functools.cache
def _installed() -> dict[str, tuple[str, str]]:
    """The package of each installed file. Its hash tells apart two builds of one version."""
    packages = {}
    for folder in reversed([Path(entry).absolute() for entry in sys.path]):
        for record in folder.glob("*.dist-info/RECORD"):
            name, _, version = record.parent.stem.partition("-")
            rows = record.read_text("utf-8").splitlines()
            sources = sorted(row for row in rows if ".py," in row and not row.startswith(".."))
            package = name.lower(), f"{version} {fingerprint(''.join(sources))[:8]}"
            files = (f"{folder}/{row.partition(',')[0]}" for row in rows)
            packages |= dict.fromkeys(map(os.path.normpath, files), package)
    return packages


@functools.cache
def _our_code() -> str:
    """By its text, since a checkout changes while its version does not."""
    specs = filter(None, map(importlib.util.find_spec, OUR_PACKAGES))
    files = [file for spec in specs for file in sorted(Path(str(spec.origin)).parent.rglob("*.py"))]
    return fingerprint([file.read_bytes() for file in files])[:12]
