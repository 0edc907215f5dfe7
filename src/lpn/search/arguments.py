"""Refuses a wrong call to `search`, as far as it can be told before the search runs."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from lpn._support.errors import InputError
from lpn.search.problem import Budget, Decoder, Spec, require_pairs


def check_arguments(decoder: object, z0: object, spec: Any, budget: object) -> None:
    for name, value, kind in (("decoder", decoder, Decoder), ("spec", spec, Spec)):
        if not isinstance(value, kind):
            raise InputError(f"{name} must be an lpn.{kind.__name__}, not {type(value).__name__}")
    if not isinstance(budget, Budget):
        raise InputError(
            f"budget must be an lpn.Budget(evaluations, jax.random.key(seed)), not {budget!r}"
        )
    _check_start(z0)
    _check_demonstrations(spec)


def _check_start(z0: object) -> None:
    leaves = jax.tree.leaves(z0)
    for leaf in leaves:
        if not (eqx.is_array(leaf) or isinstance(leaf, int | float)):
            raise InputError(f"z0 must be an array or a pytree of them, and has {leaf!r:.40}")
        if not jnp.issubdtype(dtype := jnp.result_type(leaf), jnp.floating):
            raise InputError(
                f"z0 must hold floats, not {dtype}: a search does not keep to whole numbers. "
                "Give z0.astype(float)"
            )
        if not is_traced(leaf) and not np.isfinite(np.asarray(leaf)).all():
            raise InputError("z0 must be finite, and has a NaN or an infinity")
    if not sum(map(np.size, leaves)):
        raise InputError("z0 has no numbers")


def _check_demonstrations(spec: Spec) -> None:
    pairs = len(spec.mask)
    if not pairs:
        raise InputError("spec has no demonstrations")
    if not is_traced(spec.mask) and not np.asarray(spec.mask).any():
        raise InputError("spec has no demonstrations: its mask is False everywhere")
    require_pairs((spec.inputs, spec.outputs), pairs)


def is_traced(array: object) -> bool:
    """Under `jit` or `vmap` it is, and a wrong value shows as a score of -inf."""
    return isinstance(array, jax.core.Tracer)  # pyright: ignore[reportAttributeAccessIssue]
