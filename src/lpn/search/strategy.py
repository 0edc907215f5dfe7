"""The base class of every search strategy."""

import abc
import dataclasses
from typing import TYPE_CHECKING, Any, ClassVar, final

import equinox as eqx
import jax
import numpy as np
from jaxtyping import PyTree

from lpn._support.errors import InputError, wrong_type
from lpn.search.arguments import check_arguments
from lpn.search.lengths import DefaultLength, UnsetLength
from lpn.search.no_gradient import call_without_gradient
from lpn.search.objective import Objective, begin
from lpn.search.problem import Budget, Decoder, Spec
from lpn.search.result import Result, conclude
from lpn.search.state import State, with_diagnostics

if TYPE_CHECKING:
    Hyperparameter = float | jax.Array
    """The type of a field that `hyperparameter` makes: a number, or an array of numbers."""
else:  # Also the NumPy array that is stored, which behaves as either.
    Hyperparameter = jax.typing.ArrayLike


class Strategy(eqx.Module):
    """A way to search for a better latent. Subclass it and write `run`.

    Attributes:
        diagnostic_names: a class attribute, with the names that it passes to `objective.note`.
    """

    diagnostic_names: ClassVar[tuple[str, ...]] = ()

    def __check_init__(self) -> None:
        for field in dataclasses.fields(self):
            rule, value = field.metadata.get("hyperparameter"), getattr(self, field.name)
            if field.type is Strategy and isinstance(value, str):
                require_strategy(value, field.name)
            if rule and isinstance(value, np.ndarray):
                valid = np.isfinite(value) & (value > 0 if rule == "positive" else value >= 0)
                require(bool(valid.all()), f"{field.name} must be {rule}, not {value}")

    @abc.abstractmethod
    def run(self, objective: Objective, state: State, budget: Budget) -> State:
        """Spends at most `budget.evaluations` (1 or more) through `objective`, from `state.z`."""

    @property
    def differentiable(self) -> bool:
        """Whether a gradient taken through `run` is right, as the paper's Grad N** needs."""
        return False

    @property
    def pausable(self) -> bool:
        """Whether `lpn.Search` can run it in pieces. Subclass `lpn.Stepwise` to make it so."""
        return False

    @property
    def anytime(self) -> bool:
        """Whether a larger budget only makes the same path longer."""
        return False

    def needs_history(self, first: bool) -> bool:
        """Whether it reads `state.history`, given whether it is the `first` part of the search.

        Only a pausable strategy is asked. Any other always has the history.
        """
        return False

    @final
    def search(self, decoder: Decoder, z0: PyTree, spec: Spec, budget: Budget) -> Result:
        """Searches one task. It is pure: `jit`, `vmap` and `scan` apply.

        So does `grad`, if the strategy is `differentiable`.

        Args:
            decoder: scores a latent on a pair.
            z0: where the search starts: a vector, or any other pytree of floats.
            spec: the task's demonstrations.
            budget: how many latents it may score, and its randomness.
        """
        if self.differentiable:
            return _search(self, decoder, z0, spec, budget)
        why = (
            f"a gradient through a search needs a differentiable strategy, and "
            f"{type(self).__name__} is not. lpn.refine lets one reach z0 with any strategy"
        )
        return call_without_gradient(_search, (self, decoder, z0, spec, budget), why)


def _search(strategy: Strategy, decoder: Any, z0: Any, spec: Any, budget: Any) -> Result:
    objective, state = begin_search(strategy, decoder, z0, spec, budget)
    if budget.evaluations:
        state = strategy.run(objective, state, budget)
    return conclude(state)


def begin_search(
    strategy: Strategy, decoder: Decoder, z0: PyTree, spec: Spec, budget: Budget
) -> tuple[Objective, State]:
    """`begin`, with checked arguments and the records that this strategy needs."""
    check_arguments(decoder, z0, spec, budget)
    history = keeps_history(strategy)
    objective, state = begin(decoder, z0, spec, budget.evaluations, history=history)
    return objective, with_diagnostics(state, diagnostic_names(strategy))


def keeps_history(strategy: Strategy) -> bool:
    """Whether a search that is all this strategy's must keep every latent."""
    return not strategy.pausable or strategy.needs_history(first=True)


def require_strategy(strategy: object, argument: str = "strategy") -> None:
    if not isinstance(strategy, Strategy):
        raise wrong_type(argument, "a Strategy, as from lpn.get_strategy", strategy)


def parts_of(strategy: Strategy) -> list[Strategy]:
    """The strategies in its fields."""
    values = [getattr(strategy, field.name, None) for field in dataclasses.fields(strategy)]
    leaves = jax.tree.leaves(values, is_leaf=lambda value: isinstance(value, Strategy))
    return [leaf for leaf in leaves if isinstance(leaf, Strategy)]


def diagnostic_names(strategy: Strategy) -> set[str]:
    """Its own, and those of its parts at any depth."""
    return set(strategy.diagnostic_names).union(*map(diagnostic_names, parts_of(strategy)))


def hyperparameter(
    default: float | None, *, zero_allowed: bool = False, length: bool = False
) -> Any:
    """A field for a positive, continuous option.

    It is stored as an array, so that a sweep runs under `vmap` and never recompiles.

    Args:
        default: its value, or None for an option that may be left unset.
        zero_allowed: whether 0 is valid too.
        length: whether it is a distance in the latent, such as a step size. It may then have a
            number for each dimension, and `lpn.maximize` fits its default to any bounds.
    """
    return eqx.field(
        default=DefaultLength(default) if length and default is not None else default,
        converter=_as_array if default is not None else _as_array_or_none,
        metadata={"hyperparameter": "0 or more" if zero_allowed else "positive", "length": length},
    )


def require(condition: bool, message: str) -> None:
    """Rejects a wrong option at once: unless `condition` holds, the user sees `message`."""
    if not condition:
        raise InputError(message)


def _as_array(value: object) -> jax.Array | np.ndarray:
    if isinstance(value, jax.Array | UnsetLength):
        return value
    # NumPy keeps a new strategy from starting the XLA backend.
    array = np.asarray(value, np.float32)
    return array.view(UnsetLength) if isinstance(value, DefaultLength) else array


def _as_array_or_none(value: object) -> jax.Array | np.ndarray | None:
    return None if value is None else _as_array(value)
