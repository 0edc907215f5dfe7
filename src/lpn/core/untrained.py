"""What a model holds that the optimizer leaves alone: scheduled values, and frozen weights."""

import dataclasses
from typing import Generic, Literal, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PyTree

from lpn._support.errors import InputError
from lpn._support.settings import Settings, Share

T = TypeVar("T")


class Schedule(Settings, frozen=True):
    """A number that changes over a training run: a weight in the loss, or a field of a network.

    Attributes:
        start: its value at the first step.
        end: its value at the last step, and outside training.
        curve: how it gets there. "geometric" multiplies it by the same factor at every step.
        during: the shares of the whole run at which it begins and ceases to change.
    """

    start: float
    end: float
    curve: Literal["linear", "cosine", "geometric"] = "linear"
    during: tuple[Share, Share] = (0.0, 1.0)

    def __post_init__(self) -> None:
        if self.curve not in ("linear", "cosine", "geometric"):
            raise InputError(f"curve must be linear, cosine or geometric, not {self.curve!r}")
        if not 0 <= self.during[0] < self.during[1] <= 1:
            raise InputError(f"during must be two rising shares from 0 to 1, not {self.during}")
        if self.curve == "geometric" and self.start * self.end <= 0:
            raise InputError("a geometric schedule cannot reach or cross 0")

    @property
    def value(self) -> float | Float[Array, ""]:
        """What a network that has it as a field reads: that of the step in training, else `end`."""
        return float(self.end)

    def at(self, progress: float | Float[Array, ""]) -> Float[Array, ""]:
        """Its value at this `progress`, which is 0 at a run's first step and 1 at its last."""
        import optax  # It is slow to import, and only training gets here.

        first, last = self.during
        done = jnp.clip((progress - first) / (last - first), 0, 1)
        if self.curve == "geometric":
            return jnp.asarray(optax.exponential_decay(self.start, 1, self.end / self.start)(done))
        if self.curve == "cosine":
            done = 1 - optax.cosine_decay_schedule(1.0, 1)(done)
        return jnp.asarray(optax.linear_schedule(self.start, self.end, 1)(done))


class Frozen(eqx.Module, Generic[T]):
    """Weights that are saved with a model, and that training neither updates nor decays.

    Attributes:
        value: an array, a whole network, or any other pytree.
    """

    value: T


def scheduled(tree: T, progress: Float[Array, ""]) -> T:
    """With each Schedule replaced by a Frozen, whose `value` is that at this `progress`."""

    def reached(leaf: object) -> object:
        return Frozen(leaf.at(progress)) if isinstance(leaf, Schedule) else leaf

    return jax.tree.map(reached, tree, is_leaf=_refuse_static_schedules)


def trainable(tree: PyTree) -> PyTree:
    """A filter for `eqx.partition`: True at each array of floats that is not Frozen."""

    def chosen(part: object) -> PyTree:
        if isinstance(part, Frozen):
            return jax.tree.map(lambda _: False, part)
        return eqx.is_inexact_array(part)

    return jax.tree.map(chosen, tree, is_leaf=lambda part: isinstance(part, Frozen))


def _refuse_static_schedules(node: object) -> bool:
    """Such a one is no leaf, and would stay at its end without a word."""
    for field in dataclasses.fields(node) if isinstance(node, eqx.Module) else ():
        if field.metadata.get("static") and isinstance(getattr(node, field.name), Schedule):
            name = f"{type(node).__name__}.{field.name}"
            raise InputError(f"{name} is a Schedule, and must not be a static field")
    return False
