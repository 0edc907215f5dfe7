"""`lpn.diagnose`."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from lpn._support.compiling import compile_program
from lpn._support.errors import InputError, whole, wrong_type
from lpn.core.checks import check_values
from lpn.core.model import Model, require_model
from lpn.core.reading import Reading, Verdict
from lpn.core.tasks import Task
from lpn.evaluation.diagnosis import Diagnosis
from lpn.search import Budget, Latent, Strategy
from lpn.search.layout import Layout
from lpn.search.objective import begin
from lpn.search.registry import require_latent_search
from lpn.search.result import conclude
from lpn.search.state import with_diagnostics
from lpn.search.strategy import diagnostic_names, require_strategy
from lpn.solving.compiled import Searching, SearchInput, prepare
from lpn.solving.decoding import decode_queries
from lpn.solving.rounds import first_reading
from lpn.solving.runner import Runner
from lpn.solving.solve import check_pairing

_MOST_EVALUATIONS = 5000  # Every latent is kept.
_SLICE_SIDE = 32
_MARGIN = 0.25

Latents = Float[np.ndarray, "_latents latent"]


class _Recording(NamedTuple):
    latents: Float[Array, "rows latent"]
    scores: Float[Array, " rows"]
    answer: Latent
    evaluations: Int[Array, ""]
    layout: Layout


def diagnose(
    model: Model,
    task: Task,
    strategy: Strategy,
    budget: int = 100,
    *,
    init: str = "encoder",
    seed: int = 0,
) -> Diagnosis:
    """Runs one search on one task, and keeps what shows why it went as it did.

    Args:
        model: as from `lpn.load`.
        task: of its domain. Its solutions, if it has any, are only used after the search.
        strategy: what to search with.
        budget: how many evaluations, up to 5,000.
        init: where the search starts, "encoder" or "prior".
        seed: of the start and the search.
    """
    require_model(model)
    require_strategy(strategy)
    if not isinstance(task, Task):
        raise wrong_type("task", "a Task", task)
    check_pairing(model, require_latent_search(type(strategy).__name__, strategy), init)
    check_values(task, model.domain)
    budget, seed = whole("budget", budget, 1, _MOST_EVALUATIONS), whole("seed", seed, None)
    try:
        reading = first_reading(task, model.domain)
    except ValueError as error:
        raise InputError(f"task {task.id}: {error}") from None
    runner = Runner(model, strategy, Budget(budget, jax.random.key(seed)), init)
    arguments = runner.search, runner.search_input(reading, None)
    search = jax.device_get(compile_program(_recorded_search, arguments)(*arguments))
    rows = search.evaluations + 1
    latents, scores = search.latents[:rows], search.scores[:rows]
    distances = np.linalg.norm(np.nan_to_num(latents - search.answer, nan=np.inf), axis=1)
    answer = int(distances.argmin())
    best = np.maximum.accumulate(scores)
    incumbents = np.flatnonzero(np.append(True, best[1:] > best[:-1]))
    shown = list(map(search.layout.unflatten, latents[[*incumbents, answer], None]))
    *errors, answer_error = _query_errors(runner, task, reading, shown)
    moves = np.nan_to_num(latents - latents[0], posinf=0, neginf=0).astype(float)
    plane = _plane(moves, moves[answer])
    path = moves @ plane.T
    axes = _axes_around(path)
    origin, directions, grid = (jnp.asarray(a, latents.dtype) for a in (latents[0], plane, axes))
    arguments = *arguments, origin, directions, grid
    return Diagnosis(
        latents=latents,
        scores=scores,
        query_errors=np.repeat(errors, np.diff(incumbents, append=len(scores))),
        answer=answer,
        answer_error=answer_error,
        path=path,
        slice_axes=axes,
        slice_scores=np.asarray(compile_program(_slice_scores, arguments)(*arguments)),
    )


def _recorded_search(shared: Searching, task: SearchInput) -> _Recording:
    z0, search = prepare(shared, task)
    objective, state = begin(search.decoder, z0, search.spec, shared.evaluations, history=True)
    state = with_diagnostics(state, diagnostic_names(search.strategy))
    state = search.strategy.run(objective, state, search.budget)
    assert state.history is not None
    scores = objective.history_scores(state)
    answer = state.layout.flatten(conclude(state).z)
    return _Recording(state.history, scores, jnp.asarray(answer), state.evaluations, state.layout)


def _slice_scores(
    shared: Searching,
    task: SearchInput,
    origin: Latent,
    plane: Float[Array, "2 latent"],
    axes: Float[Array, "2 side"],
) -> Float[Array, "side side"]:
    z0, search = prepare(shared, task)
    z0 = Layout.of(z0).unflatten(origin)
    objective, state = begin(search.decoder, z0, search.spec, _SLICE_SIDE, history=False)
    line = origin + axes[0][:, None] * plane[0]
    return jax.lax.map(lambda up: objective.score(state, line + up * plane[1])[1], axes[1])


def _query_errors(runner: Runner, task: Task, reading: Reading, latents: list) -> list[float]:
    """Each of the `latents` has a first axis of 1."""
    if not task.solutions:
        return [math.nan] * len(latents)
    queries = [(x, z) for z in latents for x in reading.queries]
    decoded = decode_queries(runner.chunker, runner.decoding, queries)
    domain = runner.domain
    errors = [
        _error(domain.judge(reading.restore(domain.from_arrays(output)), right))
        for (output,), right in zip(decoded, [*task.solutions] * len(latents), strict=True)
    ]
    return np.reshape(errors, (len(latents), -1)).mean(1).tolist()


def _error(verdict: Verdict) -> float:
    if verdict.error is not None:
        return verdict.error
    return 1.0 - (verdict.right if verdict.share is None else verdict.share)


def _plane(
    moves: Latents, to_answer: Float[np.ndarray, " latent"]
) -> Float[np.ndarray, "2 latent"]:
    """Towards the answer, and the direction across that in which the path spreads most."""

    def widest(moves: np.ndarray) -> np.ndarray:
        return np.linalg.svd(moves, full_matrices=False)[2][0]

    first = to_answer / np.linalg.norm(to_answer) if to_answer.any() else widest(moves)
    second = widest(moves - np.outer(moves @ first, first))
    return np.stack([first, second - (second @ first) * first])  # A straight path has no second.


def _axes_around(path: Float[np.ndarray, "rows 2"]) -> Float[np.ndarray, "2 side"]:
    margin = _MARGIN * (np.ptp(path, axis=0).max() or 1.0)
    return np.linspace(path.min(0) - margin, path.max(0) + margin, _SLICE_SIDE, axis=1)
