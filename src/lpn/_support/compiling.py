"""Compiles a program ahead of its first call."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import equinox as eqx
import jax

from lpn._support.devices import backend

_MOST_MAPS = 40_000


def compile_program(function: Callable, arguments: tuple) -> Callable:
    """`function`, compiled for such arguments. Their leaves that are no arrays are constants."""
    # A program maps hundreds of pieces of memory, and by default Linux allows a process 65,530.
    if sys.platform == "linux" and Path("/proc/self/maps").read_bytes().count(b"\n") > _MOST_MAPS:
        jax.clear_caches()
    return _jitted(function).lower(*arguments).compile()


@functools.cache
def _jitted(function: Callable) -> Any:
    # On a CPU, LLVM's higher levels double the time to compile a search, and gain nothing.
    options = {"xla_backend_optimization_level": 1} if backend() == "cpu" else None
    return eqx.filter_jit(function, compiler_options=options)  # pyright: ignore[reportCallIssue]
