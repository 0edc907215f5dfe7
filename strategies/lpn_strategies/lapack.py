"""Keeps a batch of matrix factorisations from deadlocking on the CPU."""

from collections.abc import Callable

import jax


def one_task_at_a_time(function: Callable) -> Callable:
    """A batched LAPACK call waits on XLA's thread pool, which several CPU devices can use up."""
    if jax.default_backend() != "cpu":
        return function
    return jax.custom_batching.sequential_vmap(function)
