"""How a task is solved in several views: two scout ahead, and then all agree on each cell."""

import collections
import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from lpn import Domain, Outcome, Request, Rounds, Task, trust_in, vote
from lpn.domains.grids.values import Grid
from lpn.domains.grids.views import first_views
from lpn.extend import value_bytes

Logits = Float[np.ndarray, "_rows _columns colours"]

_SCOUTS, _VIEWS_IN_A_ROUND = 2, 6
_MAJORITY = 0.75
# Scores for each demonstration, where 0 is certainty. None is finely tuned.
_HOPELESS, _CERTAIN = -0.5, -0.005
_NEAR_GUESS, _FITTING_GUESS = -1.0, -0.05


def deliberate(domain: Domain, task: Task, views: int, budget: int, from_encoder: bool) -> Rounds:
    requests = list(map(Request, domain.readings(task, views, budget)))
    outcomes = _kept((yield requests[: _SCOUTS if budget else views]))
    while (waiting := requests[len(outcomes) :]) and _is_open(outcomes):
        outcomes += _kept((yield waiting[:_VIEWS_IN_A_ROUND]))
    answer = vote(outcomes)
    if views == 1:
        return answer
    trust, attempts = trust_in(outcomes), []
    guess_score = np.mean([each.result.initial_score / each.mask.sum() for each in outcomes])
    for query, guess in enumerate(answer.before_search):
        ranked = [likeliest_under_all(_logits(outcomes, query), trust), *answer.attempts[query]]
        # Search can spoil the guess at a program that the encoder knows.
        if budget and guess_score > _NEAR_GUESS:
            ranked.insert(0 if guess_score > _FITTING_GUESS else 1, guess)
        first, *others = {value_bytes(grid): grid for grid in ranked}.values()
        attempts.append((first, others[0] if others else first))
    return dataclasses.replace(answer, attempts=tuple(attempts))


def likeliest_under_all(logits: Sequence[Logits], weights: Sequence[float]) -> Grid:
    """Of the shape with most weight, the grid with the highest weighted sum of log-probabilities.

    Cells are independent, so this is the best of all grids, and may be one that no view gave.
    """
    views = list(zip(logits, weights, strict=True))
    shapes = [each.shape for each in logits]
    shape = max(shapes, key=lambda s: sum(weight for each, weight in views if each.shape == s))
    total = np.sum([weight * each for each, weight in views if each.shape == shape], 0)
    return total.argmax(-1).astype(np.uint8)


def _kept(outcomes: list[Outcome]) -> list[Outcome]:
    """With outputs that can be read more than once."""
    return [each._replace(outputs=list(each.outputs)) for each in outcomes]


def _is_open(outcomes: list[Outcome]) -> bool:
    """Whether more views might change a wrong answer into a right one."""
    scores = [outcome.score_per_pair for outcome in outcomes]
    answers = collections.Counter(
        value_bytes([first for first, _ in vote([outcome]).attempts])
        for outcome, score in zip(outcomes, scores, strict=True)
        if score > _CERTAIN
    )
    settled = max(answers.values(), default=0) >= _MAJORITY * len(outcomes)
    return max(scores) > _HOPELESS and not settled


def _logits(outcomes: list[Outcome], query: int) -> list[Logits]:
    """Each view's, in the task's own terms."""
    found = []
    for view, outcome in zip(first_views(len(outcomes)), outcomes, strict=True):
        decoded = list(outcome.outputs)[query].decoded
        rows, columns = decoded.shape
        found.append(view.undo_logits(decoded.logits[:rows, :columns]))
    return found
