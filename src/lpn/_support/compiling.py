"""Compiling programs whose arguments are not all arrays."""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import equinox as eqx
import jax
from jaxtyping import PyTree

from lpn._support.devices import backend

_MOST_MAPS = 40_000

F = TypeVar("F", bound=Callable)


@jax.tree_util.register_static
@dataclass(frozen=True)
class _Constants:
    """All of a pytree but its arrays."""

    structure: Any
    leaves: tuple


def compile_program(
    function: Callable, arguments: tuple, *, serial: bool = False, vectorised: bool = False
) -> Callable:
    """`function`, compiled for such `arguments` as solving does it, which is quicker than by jit.

    Their leaves that are no arrays are constants.

    If `serial`, no operation is split between cores, whose number would change its rounding.
    If `vectorised`, a CPU compiles for longer, and runs elementwise loops several times as fast.
    From JAX 0.11 on it always does.
    """
    # A compiled program takes hundreds of memory mappings, and Linux by default allows 65,530.
    if sys.platform == "linux" and Path("/proc/self/maps").read_bytes().count(b"\n") > _MOST_MAPS:
        jax.clear_caches()
    return _jitted(function, serial, vectorised).lower(*arguments).compile()


def queued_jit(function: F) -> F:
    """Like `eqx.filter_jit`, but with asynchronous dispatch: it does not wait for the result."""

    def packed(tree: PyTree) -> tuple[list, _Constants]:
        leaves, structure = jax.tree.flatten(tree)
        arrays, others = eqx.partition(leaves, eqx.is_array)
        return arrays, _Constants(structure, tuple(others))

    def unpacked(arrays: list, constants: _Constants) -> PyTree:
        return jax.tree.unflatten(constants.structure, eqx.combine(arrays, list(constants.leaves)))

    compiled = jax.jit(lambda given: packed(function(*unpacked(*given))))
    return cast(F, lambda *given: unpacked(*compiled(packed(given))))


@functools.cache
def _jitted(function: Callable, serial: bool, vectorised: bool) -> Any:
    options = _cpu_options(serial, vectorised) if backend() == "cpu" else None
    return eqx.filter_jit(function, compiler_options=options)  # pyright: ignore[reportCallIssue]


def _cpu_options(serial: bool, vectorised: bool) -> dict[str, int | bool | str]:
    # LLVM's higher levels double the time to compile a search, and gain nothing.
    options: dict[str, int | bool | str] = {"xla_backend_optimization_level": 1}
    # The older emitters, since removed, take a third less.
    if jax.__version_info__ < (0, 11) and not vectorised:
        options["xla_cpu_use_fusion_emitters"] = False
    if vectorised:
        options["xla_cpu_prefer_vector_width"] = 512  # Where the CPU has it. The default is 256.
    if serial:
        options["xla_cpu_multi_thread_eigen"] = False
        options["xla_disable_hlo_passes"] = "cpu-parallel-task-assigner"
    return options
