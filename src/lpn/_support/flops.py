"""Counts the floating-point operations in a function's matrix products and convolutions.

XLA's own count takes the body of a loop once, however often it runs. What is computed again to
save memory is no part of a method's cost, and is left out.
"""

import math
from collections.abc import Callable
from typing import Any

import equinox as eqx
from jax.extend import core
from jax.interpreters import partial_eval
from jaxtyping import PyTree

_RECOMPUTED = "rematted_computation"  # The scope that jax.checkpoint puts it in.


def count_flops(function: Callable, *arguments: PyTree, needed_only: bool = False) -> int:
    """Arguments may be shapes. Under `shard_map`, it is the count of one device.

    With `needed_only`, it leaves out what no result depends on, as the compiler would.
    """
    traced = eqx.filter_make_jaxpr(lambda *each: function(*each))  # It warns of a bare jax.grad.
    jaxpr = traced(*arguments)[0].jaxpr
    if needed_only:
        jaxpr = partial_eval.dce_jaxpr(jaxpr, [True] * len(jaxpr.outvars))[0]
    return _count(jaxpr)


def largest_array(function: Callable, *arguments: PyTree) -> int:
    """The bytes of the largest array that it makes."""

    def largest(jaxpr: Any) -> int:
        arrays = (each.aval for equation in jaxpr.eqns for each in equation.outvars)
        sizes = (a.size * a.dtype.itemsize for a in arrays if hasattr(a, "dtype"))
        return max([0, *sizes, *map(largest, core.subjaxprs(jaxpr))])

    return largest(eqx.filter_make_jaxpr(function)(*arguments)[0].jaxpr)


def _count(jaxpr: core.Jaxpr) -> int:
    first_time = (e for e in jaxpr.eqns if _RECOMPUTED not in str(e.source_info.name_stack))
    return sum(map(_count_equation, first_time))


def _count_equation(equation: Any) -> int:
    name, params = equation.primitive.name, equation.params
    if name == "dot_general":
        contracted = params["dimension_numbers"][0][0]
        depth = math.prod(equation.invars[0].aval.shape[axis] for axis in contracted)
        return 2 * equation.outvars[0].aval.size * depth
    if name == "conv_general_dilated":
        kernel = equation.invars[1].aval
        depth = kernel.size // kernel.shape[params["dimension_numbers"].rhs_spec[0]]
        return 2 * equation.outvars[0].aval.size * depth
    inner = sum(_count(jaxpr) for jaxpr in core.jaxprs_in_params(params))
    return inner * (params["length"] if name == "scan" else 1)
