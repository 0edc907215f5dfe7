"""One search for all the readings of a task, which a `WeightSearch` may ask for."""

from itertools import chain, islice

import jax
import numpy as np

from lpn._support.errors import InputError
from lpn.core.domain import Domain
from lpn.core.reading import Reading, stacked
from lpn.core.rounds import Request, Rounds
from lpn.core.tasks import Task
from lpn.search.result import Result, with_fields
from lpn.search.state import counts_of
from lpn.solving.chunks import shapes_of
from lpn.solving.compiled import WithWeights
from lpn.solving.rounds import readings_of
from lpn.solving.runner import Runner
from lpn.solving.voting import vote


def vote_joined(domain: Domain, task: Task, views: int, budget: int, from_encoder: bool) -> Rounds:
    readings = readings_of(task, domain, views, budget)
    if len({shapes_of((each.inputs, each.outputs)) for each in readings}) > 1:
        raise InputError("its views differ in shape, and cannot be searched together")
    inputs, outputs, masks = stacked([each[:3] for each in readings])
    first = readings[0]
    content = (*first[:3], first.queries) if first.content is None else first.content
    (outcomes,) = yield [Request(Reading(inputs, outputs, masks, tuple(readings), content=content))]
    return vote(outcomes)


class JoinedRunner(Runner):
    """Its readings are stacks of a task's, which they hold as their queries.

    The outcome of each is a list, with an Outcome for every one of those.
    """

    def _outcomes(self, readings: list[Reading], searched: list) -> list:
        views = [list(each.queries) for each in readings]
        by_view = [
            _of_view(z0, result, view, len(some))
            for some, (z0, result) in zip(views, searched, strict=True)
            for view in range(len(some))
        ]
        outcomes = iter(super()._outcomes(list(chain(*views)), by_view))
        return [list(islice(outcomes, len(some))) for some in views]


def _of_view(z0: WithWeights, result: Result, view: int, views: int) -> tuple[WithWeights, Result]:
    """The first view has all the counts, so that they add up."""
    start = z0._replace(z=jax.tree.map(lambda leaf: leaf[view], z0.z))
    latents = jax.tree.map(lambda leaf: leaf[:, view], result.candidates.z)
    changed = {"candidates": result.candidates._replace(z=latents), "trace": result.trace[::views]}
    if view:
        changed |= jax.tree.map(np.zeros_like, counts_of(result))
    return start, with_fields(result, **changed)
