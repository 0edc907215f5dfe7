"""One search for all the readings of a round, which a `WeightSearch` may ask for."""

from itertools import chain, islice

import jax
import numpy as np

from lpn._support.errors import InputError
from lpn.core.reading import Reading, stacked
from lpn.core.rounds import Deliberation, Request, Rounds
from lpn.core.tasks import Task
from lpn.search.result import Result, with_fields
from lpn.search.state import counts_of
from lpn.solving.chunks import shapes_of
from lpn.solving.compiled import WithWeights
from lpn.solving.runner import Runner


def joining(
    deliberate: Deliberation, task: Task, views: int, budget: int, from_encoder: bool
) -> Rounds:
    """The rounds of `deliberate`, each with its requests made into one."""
    rounds = deliberate(task, views, budget, from_encoder)
    try:
        requests = next(rounds)
        while True:
            readings = [each.reading for each in requests]
            replies = yield [Request(_joined(readings))] if readings else []
            requests = rounds.send(list(chain(*replies)))
    except StopIteration as stop:
        return stop.value


def _joined(readings: list[Reading]) -> Reading:
    if len({shapes_of((each.inputs, each.outputs)) for each in readings}) > 1:
        raise InputError("its views differ in shape, and cannot be searched together")
    inputs, outputs, masks = stacked([each[:3] for each in readings])
    first = readings[0]
    content = (*first[:3], first.queries) if first.content is None else first.content
    return Reading(inputs, outputs, masks, tuple(readings), content=content)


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
    """The views share the search's score. The first has all the counts, so that they add up."""
    start = z0._replace(z=jax.tree.map(lambda leaf: leaf[view], z0.z))
    candidates, changed = result.candidates, {"trace": result.trace[::views]}
    if result.weights is not None:  # Then the best-scoring latent is only the best for one view.
        first, last = np.flatnonzero(result.weights)[[0, -1]]
        proposed = slice(first, last + 1)  # A mask would copy the network for every view.
        candidates = jax.tree.map(lambda leaf: leaf[proposed], candidates)
        changed["weights"] = result.weights[proposed]
    latents = jax.tree.map(lambda leaf: leaf[:, view], candidates.z)
    changed["candidates"] = candidates._replace(z=latents)
    if view:
        changed |= jax.tree.map(np.zeros_like, counts_of(result))
    return start, with_fields(result, **changed)
