"""Compiling programs whose arguments are not all arrays."""

import functools
import sys
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import equinox as eqx
import jax
from jaxtyping import PyTree

from lpn._support.devices import backend

_MOST_MAPS = 40_000
# In JAX 0.11 this pass fails on a search of the cellular model over 11 by 11 cells.
_GPU_OPTIONS = {"xla_disable_hlo_passes": "triton-softmax-rewriter"}

F = TypeVar("F", bound=Callable)

# Compiled programs, each of which goes when JAX lets go of its trace.
_by_trace = weakref.WeakKeyDictionary[object, dict[object, Callable]]()


@jax.tree_util.register_static
@dataclass(frozen=True)
class _Constant:
    """A leaf that is no array. Its `kind` tells 2 from 2.0, which are equal."""

    value: Any
    kind: type


def compile_program(
    function: Callable, arguments: tuple, *, serial: bool = False, vectorised: bool = False
) -> Callable:
    """`function`, compiled for such `arguments` as solving does it, which is quicker than by jit.

    Their leaves that are no arrays are constants.

    If `serial`, no operation is split between cores, whose number would change its rounding.
    If `vectorised`, a CPU compiles for longer, and runs elementwise loops several times as fast.
    From JAX 0.11 on it always does.
    """
    jitted, packed = _jitted(function, serial, vectorised), _packed(arguments)
    traced = jitted.trace(*packed)
    known = _by_trace.setdefault(traced.jaxpr, {})
    key = jitted, *(getattr(each, "sharding", None) for each in jax.tree.leaves(packed))
    if key not in known:
        _make_room()
        known[key] = traced.lower().compile()
    program = known[key]
    return lambda *given: _unpacked(program(*_packed(given)))


def queued_jit(function: F) -> F:
    """Like `eqx.filter_jit`, but with asynchronous dispatch: it does not wait for the result."""
    compiled = jax.jit(_on_packed(function))
    return cast(F, lambda *given: _unpacked(compiled(*_packed(given))))


def _make_room() -> None:
    """A compiled program takes hundreds of memory mappings, and Linux by default allows 65,530."""
    if sys.platform == "linux" and Path("/proc/self/maps").read_bytes().count(b"\n") > _MOST_MAPS:
        _by_trace.clear()
        jax.clear_caches()


def _packed(tree: PyTree) -> PyTree:
    return jax.tree.map(
        lambda leaf: leaf if eqx.is_array(leaf) else _Constant(leaf, type(leaf)), tree
    )


def _unpacked(tree: PyTree) -> PyTree:
    def is_constant(part: object) -> bool:
        return isinstance(part, _Constant)

    return jax.tree.map(
        lambda leaf: leaf.value if is_constant(leaf) else leaf, tree, is_leaf=is_constant
    )


def _on_packed(function: Callable) -> Callable:
    def packed(*given: PyTree) -> PyTree:
        return _packed(function(*_unpacked(given)))

    packed.__name__ = getattr(function, "__name__", "program")  # It names the compiled program.
    return packed


@functools.cache
def _jitted(function: Callable, serial: bool, vectorised: bool) -> Any:
    options = {"cpu": _cpu_options(serial, vectorised), "gpu": _GPU_OPTIONS}.get(backend())
    return jax.jit(_on_packed(function), compiler_options=options)


def _cpu_options(serial: bool, vectorised: bool) -> dict[str, int | bool | str]:
    # LLVM's higher levels double the time to compile a search, and gain nothing.
    options: dict[str, int | bool | str] = {"xla_backend_optimization_level": 1}
    # The older emitters, since removed, take a third less.
    has_older_emitters = jax.__version_info__ < (0, 11)
    if has_older_emitters and not vectorised:
        options["xla_cpu_use_fusion_emitters"] = False
    # The default is 256 bits. Not every CPU has more, and the width can change rounding.
    if vectorised or not serial:
        options["xla_cpu_prefer_vector_width"] = 512
    if serial:
        options["xla_cpu_multi_thread_eigen"] = False
        options["xla_disable_hlo_passes"] = "cpu-parallel-task-assigner"
    return options
