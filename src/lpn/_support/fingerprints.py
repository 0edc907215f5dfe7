"""Hashes of values. A class or function counts by its name, and never by its code."""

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


def fingerprint(*things: object) -> str:
    """A hash of arrays, plain values, and objects and functions with all that they hold."""
    hasher = _Hasher()
    hasher.add(things)
    # Searches' random keys and the suite's problems are known by these exact hashes.
    hasher.add([])
    return hasher.digest.hexdigest()


def modules_behind(*things: object) -> set[str]:
    """The names of the modules that define these objects, and all that they hold."""
    hasher = _Hasher()
    hasher.add(things)
    functions = [each for _, each in hasher.seen.values() if inspect.isfunction(each)]
    modules = {each.__name__ for _, each in hasher.seen.values() if inspect.ismodule(each)}
    classes = hasher.types | {each for _, each in hasher.seen.values() if inspect.isclass(each)}
    # A function's `__module__` may be that of the one which it wraps.
    modules |= {each.__globals__.get("__name__", "") for each in functions}
    return modules | {_home(base) for each in classes for base in each.__mro__}


def _home(kind: type) -> str:
    """Empty for a class made by `type` or `exec`, which names the module of its metaclass."""
    module = sys.modules.get(kind.__module__)
    extends_ours = any(is_ours(base.__module__) for base in kind.__mro__[1:])
    if extends_ours and not hasattr(module, kind.__qualname__.partition(".")[0]):
        return ""
    return kind.__module__


def is_ours(module: str) -> bool:
    return module.partition(".")[0] in OUR_PACKAGES


class _Hasher:
    def __init__(self) -> None:
        self.digest, self.types = hashlib.sha256(), set[type]()
        # It holds each object, so that no other gets its id.
        self.seen: dict[int, tuple[int, object]] = {}

    def add(self, thing: object) -> None:
        self.types.add(type(thing))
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
        elif (parts := _parts(thing)) is not None:
            self.seen[id(thing)] = len(self.seen), thing
            self.add(parts)
        else:
            self.digest.update(repr(thing).encode())


def _parts(thing: Any) -> object:
    """What is hashed in an object's place. None for a plain value, whose repr is hashed."""
    if isinstance(thing, set | frozenset):
        return sorted(thing, key=repr)
    if inspect.ismodule(thing):
        return thing.__name__
    if inspect.isclass(thing):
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
        # Only its place in the file tells one lambda from the next.
        place = list(thing.__code__.co_positions()) if thing.__name__ == "<lambda>" else ()
        held = thing.__closure__, thing.__defaults__, thing.__kwdefaults__
        return thing.__module__, thing.__qualname__, place, held
    if not isinstance(thing, eqx.Module) and hasattr(thing, "__wrapped__"):  # As after jax.jit.
        return [thing.__wrapped__]
    return (type(thing), vars(thing)) if hasattr(thing, "__dict__") else None
