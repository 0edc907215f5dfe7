"""Strategies that have a model's weights searched, as well as its latent or in its place."""

import abc
from typing import Any, ClassVar, NamedTuple

from jaxtyping import PyTree

from lpn._support.errors import InputError
from lpn.search.objective import Objective
from lpn.search.problem import Budget, Decoder, Spec
from lpn.search.state import State
from lpn.search.strategy import Strategy


class Posed(NamedTuple):
    """An ordinary search: a `strategy`, and the `decoder`, `z0` and `spec` to call it with."""

    strategy: Strategy
    decoder: Decoder
    z0: PyTree
    spec: Spec


class WeightSearch(Strategy):
    """Poses a search in which weights are part of the latent. Subclass it and write `pose`.

    It needs the whole model, so it runs in `lpn.solve`, and cannot be part of another strategy.
    A task's readings then vote as usual, in place of a `deliberation` that reads latents.

    Attributes:
        takes_a_start: a class attribute. If False, solving refuses any start but the encoder's.
        joins_views: a class attribute. If True, one search with all their budgets serves all of a
            task's readings, or all of a round's. The arrays that `pose` is given have a first axis
            of readings, and so has the latent that its decoder's `applied` returns.
    """

    takes_a_start: ClassVar[bool] = True
    joins_views: ClassVar[bool] = False

    @abc.abstractmethod
    def pose(self, encoder: Any, decoder: Decoder, z0: PyTree, spec: Spec) -> Posed:
        """The search to run instead, usually with an `lpn.Adapted` decoder.

        Args:
            encoder: the model's `lpn.Encoder`.
            decoder: the model's.
            z0: where a search of the latent alone would start.
            spec: the task's demonstrations, with the encoder's posterior.
        """

    def run(self, objective: Objective, state: State, budget: Budget) -> State:
        """Refuses, since an Objective cannot change its decoder."""
        raise InputError(
            f"{type(self).__name__} changes a model's weights, and cannot search a latent alone: "
            "give it to lpn.solve, or search an lpn.Adapted decoder with another strategy"
        )


def joins_views(strategy: Strategy | None) -> bool:
    return isinstance(strategy, WeightSearch) and strategy.joins_views
