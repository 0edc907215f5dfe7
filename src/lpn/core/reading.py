"""A task as arrays, and how an answer compares with the right one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool

from lpn._support.errors import InputError


class Reading(NamedTuple):
    """One way to show a task to a model. `lpn.solve` searches each, and they vote on the answer.

    Each new shape is compiled, so pad to few of them, with copies of real pairs.

    Attributes:
        inputs: the demonstrations' inputs, a pytree of NumPy arrays of shape `(pairs, ...)`.
        outputs: their outputs, likewise.
        mask: `(pairs,)`, False at padding.
        queries: each query's input, a pytree of NumPy arrays.
        restore: takes an output of this reading back to one of the task, as by undoing a rotation.
        content: a tuple of what the search's randomness depends on; by default, the arrays.
    """

    inputs: Any
    outputs: Any
    mask: Bool[np.ndarray, " _pairs"]
    queries: tuple[Any, ...]
    restore: Callable[[Any], Any] = lambda output: output
    content: Any = None


class Verdict(NamedTuple):
    """How an output compares with the right one.

    Attributes:
        right: whether it counts as solved.
        error: how far off it is, where that makes sense, such as a squared error.
        share: the share of its elements that are right; None if it has the wrong shape, or none.
        note: what is wrong with it, in a few words.
        cost: its cost, if the task has a reward.
        gap: by what share that exceeds the cost of the task's solution, if there is one.
    """

    right: bool
    error: float | None = None
    share: float | None = None
    note: str = "wrong"
    cost: float | None = None
    gap: float | None = None

    def __str__(self) -> str:
        if self.cost is None:
            return "right" if self.right else self.note
        return f"cost {self.cost:.6g}" + ("" if self.gap is None else f", gap {self.gap:.2%}")


def stacked(trees: Sequence[Any]) -> Any:
    """The `trees` of NumPy arrays as one pytree, with a new first axis."""
    import jax

    try:
        return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)
    except ValueError:
        shapes = dict.fromkeys(str(jax.tree.map(np.shape, tree)) for tree in trees)
        found = " and ".join(list(shapes)[:2])
        raise InputError(f"its arrays have the shapes {found}: to_arrays must pad to one") from None
