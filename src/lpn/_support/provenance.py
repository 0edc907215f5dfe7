"""The code behind a stored result: its packages' versions, and whether any of it is a user's."""

import functools
import importlib.metadata
import importlib.util
import sys
import sysconfig
import time
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

import msgspec

from lpn._support.fingerprints import OUR_PACKAGES, fingerprint, is_ours, modules_behind
from lpn._support.registry import PLUGINS
from lpn._support.settings import parse_settings

# What lpn's own models and strategies are made of. Their versions say all about their code.
_LIBRARIES = "equinox", "evosax", "jax", "jaxlib", "jaxtyping", "msgspec", "numpy", "optax"
_NOT_USERS = {*OUR_PACKAGES, *_LIBRARIES, *sys.stdlib_module_names}


class Provenance(msgspec.Struct, frozen=True):
    """What can be named of the code behind some work.

    That is all of it only where no user's code takes part, since theirs can read anything.

    Attributes:
        packages: the versions of those that were loaded, and a hash of lpn's source.
        files: a hash of the text of each of the user's files, if their code takes part.
        run: if their code takes part, when the work began, in nanoseconds; otherwise 0.
    """

    packages: dict[str, str]
    files: dict[str, str] = {}
    run: int = 0

    @classmethod
    def of(cls, *things: object) -> "Provenance":
        """Of work that is about to be done with these objects."""
        if modules := users_modules(things, PLUGINS):
            return cls(_loaded_packages(), users_files(modules), time.time_ns())
        return cls(_loaded_packages())

    def so_far(self) -> "Provenance":
        """With what the work has imported since it began."""
        files = users_files(()) | self.files if self.run else {}
        return Provenance(_loaded_packages(), files, self.run)

    def changed_packages(self) -> list[str]:
        """Those that differ now, in words."""
        return [
            "lpn has changed" if name == "lpn" else f"{name} was {old} and is {new or 'missing'}"
            for name, old in self.packages.items()
            if (new := _version(name)) != old
        ]

    def changed_files(self, now: "Provenance") -> list[str]:
        """Those that differ now, in words. One that is not loaded yet is found as Python would."""

        def text(name: str) -> str | None:
            paths = (Path(folder, name) for folder in sys.path)
            return now.files.get(name) or next(filter(None, map(_text, paths)), None)

        return [f"{name} has changed" for name, old in self.files.items() if text(name) != old]


class _FirstProvenance(msgspec.Struct):
    """It also hashed each package's files, and each file's globals beside its text, under ""."""

    packages: dict[str, str]
    files: dict[str, dict[str, str]]
    imported_later: dict[str, tuple[str, str]] = {}


def migrated(stored: object, path: Path) -> dict[str, object]:
    """A Provenance as plain data, from its first format."""
    old = parse_settings(stored, _FirstProvenance, str(path))
    files = {name: each.get("", "") for name, each in old.files.items() if name.endswith(".py")}
    files |= {name: text for name, (_, text) in old.imported_later.items()}
    packages = {name: version.partition(" ")[0] for name, version in old.packages.items()}
    return {"packages": packages, "files": files, "run": 1 if old.files else 0}


def users_modules(*things: object) -> set[str]:
    """The modules behind these objects that are neither lpn's nor those of its libraries."""
    return {name for name in modules_behind(things) if _top(name) not in _NOT_USERS}


def users_files(taking_part: Iterable[str]) -> dict[str, str]:
    """Hashes of the files of these modules, and of all loaded ones that are not installed.

    They are named as Python finds them, so that their folder may move. A script that only passes
    values does not count, and so can be edited, as to add `resume=True`.
    """
    files, wanted = {}, set(taking_part)
    for name, module in sorted(sys.modules.copy().items()):
        # A plain getattr would make a lazy module load.
        found = issubclass(type(module), ModuleType) and object.__getattribute__(module, "__dict__")
        file = found.get("__file__") if found else None
        if file and (name in wanted or _is_loose(name, file)) and (text := _text(Path(file))):
            depth = name.count(".") + (2 if Path(file).stem == "__init__" else 1)
            short = "/".join(Path(file).parts[-depth:])
            files[short if files.get(short, text) == text else file] = text
    return files


@functools.cache
def _is_loose(module: str, file: str) -> bool:
    if is_ours(module) or module in ("__main__", "__mp_main__"):
        return False
    installed = {"site-packages", "dist-packages"}.intersection(Path(file).parts)
    return not (installed or Path(file).is_relative_to(sysconfig.get_path("stdlib")))


def _text(path: Path) -> str | None:
    try:
        return fingerprint(path.read_bytes(), None)[:12]  # As stored run folders have it.
    except OSError:
        return None


def _top(module: str) -> str:
    return module.partition(".")[0]


def _loaded_packages() -> dict[str, str]:
    names = sorted(set(map(_top, sys.modules.copy())) - sys.stdlib_module_names)
    return {name: version for name in names if (version := _version(name))}


@functools.cache
def _version(package: str) -> str | None:
    if package == "lpn":  # By its text, since a checkout changes while its version does not.
        specs = filter(None, map(importlib.util.find_spec, OUR_PACKAGES))
        files = [file for s in specs for file in sorted(Path(str(s.origin)).parent.rglob("*.py"))]
        return fingerprint([file.read_bytes() for file in files])[:12]
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None
