"""Hashes of values. The code behind them is the job of `provenance`."""

import functools
import hashlib
import inspect
import sys
import types
from typing import Any

import equinox as eqx
import jax
import msgspec
import numpy as np

from lpn._support.keys import is_key

OUR_PACKAGES = "lpn", "lpn_strategies"


def fingerprint(*things: object, modules: set[str] | None = None) -> str:
    """A hash of arrays, plain values, and objects and functions with all that they hold.

    A class or function counts by its name, and its module's name is added to `modules`.
    """
    hasher = _Hasher(set() if modules is None else modules)
    hasher.add(things)
    # Searches' random keys and the suite's problems are known by these exact hashes.
    hasher.add([])
    return hasher.digest.hexdigest()


class _Hasher:
    def __init__(self, modules: set[str]) -> None:
        self.digest, self.modules = hashlib.sha256(), modules
        # It holds each object, so that no other gets its id.
        self.seen: dict[int, tuple[int, object]] = {}

    def add(self, thing: object) -> None:
        if isinstance(thing, tuple | list):
            self.digest.update(b"(%d" % len(thing))
            for item in thing:
                self.add(item)
        elif isinstance(thing, np.ndarray | jax.Array):
            array = np.asarray(jax.random.key_data(thing) if is_key(thing) else thing)
            self.digest.update(repr(thing.shape).encode() + array.tobytes())
        elif isinstance(thing, dict):
            self.add(sorted(thing.items(), key=lambda item: str(item[0])))
        elif id(thing) in self.seen:  # It may hold itself.
            self.digest.update(b"#%d" % self.seen[id(thing)][0])
        elif (parts := _parts(thing, self.modules)) is not None:
            self.seen[id(thing)] = len(self.seen), thing
            self.add(parts)
        else:
            self.digest.update(repr(thing).encode())


def _parts(thing: Any, modules: set[str]) -> object:
    """What is hashed in an object's place. None for a plain value, whose repr is hashed."""
    if isinstance(thing, set | frozenset):
        return sorted(thing, key=repr)
    if inspect.ismodule(thing):
        return thing.__name__
    if inspect.isclass(thing):
        modules.add(thing.__module__)
        modules.update(base.__module__ for base in thing.__mro__ if base.__module__ in sys.modules)
        return thing.__module__, thing.__qualname__
    if isinstance(thing, msgspec.Struct):
        return type(thing), msgspec.structs.astuple(thing)
    if isinstance(thing, functools.partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, types.MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, types.CellType):
        is_empty = thing == types.CellType()
        return [] if is_empty else [thing.cell_contents]
    if inspect.isfunction(thing):
        modules.add(thing.__module__ or "")
        # Only its place in the file tells one lambda from the next.
        place = list(thing.__code__.co_positions()) if thing.__name__ == "<lambda>" else ()
        held = thing.__closure__, thing.__defaults__, thing.__kwdefaults__
        return thing.__module__, thing.__qualname__, place, held
    if not isinstance(thing, eqx.Module) and hasattr(thing, "__wrapped__"):  # As after jax.jit.
        return [thing.__wrapped__]
    return (type(thing), vars(thing)) if hasattr(thing, "__dict__") else None


def is_users(kind: type) -> bool:
    """Whether a class is not lpn's."""
    return kind.__module__.partition(".")[0] not in OUR_PACKAGES
