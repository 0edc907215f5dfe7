"""Compiled programs of lpn's own code, kept on disk, so that a later command need not trace them.

JAX's cache finds a program by its lowered text, and making that is most of a small command's time.
This one also finds it by the call. That is sound only if nothing but lpn and its libraries can
shape the program, so only the command line turns it on, and only while no user's code is loaded.
"""

import contextlib
import os
import pickle
import platform
import re
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
from jax.experimental.compilation_cache.compilation_cache import reset_cache
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from lpn._support.devices import backend, usable_cores
from lpn._support.files import write_atomically
from lpn._support.fingerprints import fingerprint
from lpn._support.provenance import library_versions, source_hash, users_modules
from lpn._support.registry import PLUGINS

Structure = Any  # A PyTreeDef, which JAX gives no type.

_VARIABLES = "EQX_", "JAX", "PJRT_", "XLA_"  # How those of the libraries begin.


class Key(NamedTuple):
    """Hashes of what shapes an executable besides its text, and of the call with all of that."""

    conditions: str
    call: str


class ProgramCache:
    """One file for each lowered text holds its executable. One for each call points to that.

    So an edit to lpn compiles again only the programs that it changes.
    Make it before importing the code that is to be traced, whose source it notes.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.source = folder, source_hash()
        self.machine = sys.version, library_versions(), _processor(), usable_cores()

    def key(self, function: Callable, options: tuple, arguments: tuple) -> Key | None:
        """Of `function` with the compiler's `options`. None if its program is not to be kept."""
        arrays, structure = jax.tree.flatten(arguments)
        call = function, _described(structure)
        if backend() != "cpu" or users_modules(call, PLUGINS):
            return None
        conditions = fingerprint(self.machine, _settings(), options, list(map(_kind, arrays)))
        return Key(conditions, fingerprint(conditions, self.source, call))

    def compiled(self, key: Key, jitted: Any, arguments: tuple) -> Callable:
        """`jitted.lower(*arguments).compile()`."""
        if pointer := self._read(key.call):
            name, results = pointer
            trees = map(jax.tree.structure, ((arguments, {}), results))
            if program := self._executable(name, *trees):
                return program
        with _noting_warnings() as warned:
            lowered = jitted.lower(*arguments)
        text = lowered.as_text()
        # Large constants are not in the text, and JAX has no public name for them.
        constants = getattr(lowered._lowering, "const_args", None)
        # Only tracing would warn again, and only lowering sets up a call of LAPACK or of Python.
        if warned or "custom_call" in text or constants is None:
            return lowered.compile()
        name = fingerprint(key.conditions, text, constants)
        if not (program := self._executable(name, lowered.in_tree, lowered.out_tree)):
            with _without_jaxs_cache():
                program = lowered.compile()
            self._write(name, lambda: serialize(program)[0])
        if source_hash() == self.source:  # Otherwise there is no telling which was imported.
            results = lowered.out_tree  # As a tree of zeros, since Equinox's own does not pickle.
            self._write(key.call, lambda: (name, results.unflatten([0] * results.num_leaves)))
        return program

    def _executable(self, name: str, arguments: Structure, results: Structure) -> Callable | None:
        serialized = self._read(name)
        return serialized and deserialize_and_load(serialized, arguments, results)

    def _read(self, name: str) -> Any:
        """None if it is missing or damaged. A pickle runs code, so it must be the user's own."""
        with contextlib.suppress(OSError, zlib.error), self._path(name).open("rb") as file:
            if _is_private(self.folder) and os.fstat(file.fileno()).st_uid == os.geteuid():
                return pickle.loads(zlib.decompress(file.read()))
        return None

    def _write(self, name: str, content: Callable[[], object]) -> None:
        """What cannot be written or pickled is made again next time."""
        with contextlib.suppress(Exception):
            write_atomically(self._path(name), zlib.compress(pickle.dumps(content()), 1))

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}-cache"


def open_cache(folder: Path) -> ProgramCache | None:
    """None unless that `folder` is, or can be made, one that only this user can enter."""
    with contextlib.suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if os.name == "posix" and _is_private(folder):
            return ProgramCache(folder)
    return None


def _is_private(folder: Path) -> bool:
    found = folder.stat()
    return found.st_uid == os.geteuid() and not found.st_mode & 0o077


def _described(structure: Structure) -> tuple:
    """Every node's class and static data."""
    return structure.node_data(), list(map(_described, structure.children()))


def _kind(array: Any) -> str:
    kind = jax.typeof(array)
    return f"{kind.shape} {kind.dtype} {kind.weak_type} {getattr(array, 'sharding', None)}"


def _settings() -> tuple:
    options = {name: repr(each) for name, each in jax.config.values.items() if "cache" not in name}
    variables = {name: each for name, each in os.environ.items() if name.startswith(_VARIABLES)}
    return options, variables, jax.device_count()


def _processor() -> list[str]:
    """Its kind and instructions, or else the computer's name. A home folder may be shared."""
    try:
        text = Path("/proc/cpuinfo").read_text()
    except OSError:
        text = ""
    lines = re.findall(r"^(?:model|cpu family|flags|Features|CPU part).*", text, re.MULTILINE)
    return [platform.machine(), *(sorted(set(lines)) or [platform.node()])]


@contextlib.contextmanager
def _noting_warnings() -> Iterator[list]:
    warned, show = [], warnings.showwarning

    def note(*arguments: Any) -> None:
        warned.append(arguments)
        show(*arguments)

    warnings.showwarning = note  # pyright: ignore[reportAttributeAccessIssue]
    try:
        yield warned
    finally:
        warnings.showwarning = show


@contextlib.contextmanager
def _without_jaxs_cache() -> Iterator[None]:
    """An executable that came from there would be serialized without its machine code."""
    jax.config.update("jax_enable_compilation_cache", False)
    reset_cache()  # JAX 0.10 reads that option only once.
    try:
        yield
    finally:
        jax.config.update("jax_enable_compilation_cache", True)
        reset_cache()
