"""`lpn.solve`."""

import dataclasses
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import equinox as eqx
import jax
from jaxtyping import PyTree

from lpn._support.errors import Argument, InputError, unknown_name, whole, wrong_type
from lpn._support.fingerprints import fingerprint
from lpn._support.journal import Journal
from lpn._support.keys import seeded_key
from lpn.core.checks import check_values, require_list
from lpn.core.encoder import encoded, latent_shapes
from lpn.core.model import Model, require_model, stored_search
from lpn.core.rounds import Rounds
from lpn.core.tasks import Answer, Task
from lpn.search import Budget, Spec, Strategy, WeightSearch
from lpn.search.problem import MOST_EVALUATIONS
from lpn.search.strategy import require_strategy
from lpn.search.weight_search import joins_views
from lpn.solving.decoding import checked_latent, one_for_each
from lpn.solving.joined_views import JoinedRunner, joining
from lpn.solving.rounds import (
    TASKS_IN_ROUNDS,
    answer_all,
    as_shown,
    faults_of_a_task,
    first_reading,
    require_demonstrations,
    vote_once,
)
from lpn.solving.runner import Runner
from lpn.solving.stored import from_plain, to_plain

_INITS = ("encoder", "prior")


def solve(
    model: Model,
    tasks: Sequence[Task],
    strategy: Strategy | None = None,
    budget: int | Budget | None = None,
    *,
    init: str = "encoder",
    start: object = None,
    seed: int = 0,
    views: int | None = None,
    journal: str | Path | None = None,
    resume: bool = False,
    on_answer: Callable[[Answer], None] | None = None,
) -> list[Answer]:
    """One Answer for each task, in order. It depends on no id, solution or other task.

    Args:
        model: as from `lpn.load`.
        tasks: of the model's domain.
        strategy: by default `model.strategy("auto")`.
        budget: evaluations for each view of each task. A Budget has its own key, and no `seed`.
            By default the card's for this strategy, or else 100; but 0 where the architecture's
            `default_strategy` is None.
        init: where the search starts, "encoder" or "prior".
        start: a latent to start from instead, such as an earlier Answer's: one for all tasks, or
            a list or an array with one for each. Views other than the task as given still start
            at `init`.
        seed: of the start and the search.
        views: how many variants of each task to search and vote over. For grids they are
            rotations, mirrors and colour permutations. By default the card's, or else 1.
        journal: a file to save each answer in, and to take finished answers from.
        resume: also take those that code of your own took part in, which are otherwise redone.
        on_answer: called with each answer as soon as it is known.
    """
    strategy, budget, views = with_defaults(
        model, strategy, budget, views, from_encoder=starts_at_encoder(init, start)
    )
    solver = Solver(model, strategy, budget, init, seed, views)
    return solver.solve(tasks, Journal(journal, resume=resume), on_answer, start)


def with_defaults(
    model: Model,
    strategy: Strategy | None,
    budget: int | Budget | None,
    views: int | None,
    *,
    from_encoder: bool,
    usual_budget: int = 100,
) -> tuple[Strategy, int | Budget, int]:
    """What is None comes from the model's card."""
    require_model(model)
    searches = strategy is not None or not from_encoder or model.architecture.default_strategy
    strategy = model.strategy("auto") if strategy is None else strategy
    stored = stored_search(model.card)
    name = stored.name_of(strategy) or ""
    if budget is None:
        budget = stored.budgets.get(name, usual_budget) if searches else 0
    return strategy, budget, stored.views.get(name, 1) if views is None else views


def starts_at_encoder(init: object, start: object = None) -> bool:
    return isinstance(init, str) and init == "encoder" and start is None


class Solver:
    def __init__(
        self,
        model: Model,
        strategy: Strategy,
        budget: int | Budget,
        init: str,
        seed: int,
        views: int,
        compiled_for: int = 0,
    ) -> None:
        check_pairing(model, strategy, init)
        self.model, self.domain, self.views = model, model.domain, whole("views", views, least=1)
        if views > self.domain.most_views:
            raise InputError(Argument("views"), f" must be at most {self.domain.most_views} here")
        given = budget.evaluations if isinstance(budget, Budget) else budget
        evaluations = whole("budget", given, most=MOST_EVALUATIONS)
        if not isinstance(budget, Budget):
            budget = Budget(evaluations, seeded_key(whole("seed", seed, -(2**63), 2**63 - 1)))
        elif seed:
            raise InputError("give a seed or a Budget with its own key, not both")
        joined = joins_views(strategy)
        self.runner = (JoinedRunner if joined else Runner)(
            model, strategy, budget, init, compiled_for
        )
        # The latents are only a part of what a search of weights finds.
        unfit = isinstance(strategy, WeightSearch) and model.architecture.deliberates_on_latents
        own = None if unfit else model.architecture.deliberation(model)
        deliberate = own or partial(vote_once, self.domain)
        self.deliberate = partial(joining, deliberate) if joined else deliberate
        self.at_once = TASKS_IN_ROUNDS if own else None
        self._seconds_left: float | None = None

    @property
    def seconds_left(self) -> float | None:
        """The runner's own estimate holds only where it is given all tasks at once."""
        return self._seconds_left if self.at_once else self.runner.seconds_left

    def fingerprint(self) -> str:
        settings = self.model.architecture, self.domain, self.runner.key_data, self.views
        return fingerprint(self.runner.search, *settings)

    def solve(
        self,
        tasks: Sequence[Task],
        journal: Journal | None = None,
        on_answer: Callable[[Answer], None] | None = None,
        start: object = None,
    ) -> list[Answer]:
        require_list("tasks", tasks, Task)
        most, starts = self.domain.most_demonstrations, [None] * len(tasks)
        if long := [task.id for task in tasks if len(task.demonstrations) > most]:
            message = f"{len(long)} task(s), such as {long[0]}, have over {most}"
            warnings.warn(f"{message} demonstrations; the rest are not used", stacklevel=2)
        if start is not None and tasks:
            _require_a_free_start(self.runner.search.strategy, "start")
            like = partial(self._latent_shapes, tasks[0])
            starts = one_for_each(checked_latent("start", start), len(tasks), like)
        shown = [as_shown(task, self.domain) for task in tasks]
        for task in shown:
            check_values(task, self.domain)
        answers = {}
        self.runner.chunker.expect(len(tasks) * self.views)
        for index, answer in self._answers(shown, starts, journal or Journal()):
            answers[index] = dataclasses.replace(answer, domain=self.model.architecture.domain)
            if on_answer:
                on_answer(answers[index])
        return [answers[index] for index in range(len(tasks))]

    def _answers(
        self, tasks: list[Task], starts: list, journal: Journal
    ) -> Iterator[tuple[int, Answer]]:
        keys = dict(enumerate(self._keys(tasks, starts) if journal.path else [""] * len(tasks)))
        things = self.model, self.domain, self.runner.search
        saved = journal.begin(dict.fromkeys(keys.values(), things))
        for index, task in enumerate(tasks):
            if keys[index] in saved:
                like = partial(self._latent_shapes, task)
                yield index, from_plain(task.id, saved[keys.pop(index)], self.domain, like)
        began, self._seconds_left = time.perf_counter() - self.runner.compile_seconds, None
        at_once = self.at_once
        waiting = {index: self._rounds(tasks[index], starts[index]) for index in keys}
        for done, (index, answer) in enumerate(answer_all(self.runner, waiting, at_once), 1):
            answer = dataclasses.replace(answer, task_id=tasks[index].id)
            if journal.path and not answer.error:
                journal.add(keys[index], to_plain(answer, self.domain))
            if at_once and done >= at_once:  # Before that, most of the work done is unfinished.
                seconds = time.perf_counter() - began - self.runner.compile_seconds
                self._seconds_left = seconds * (len(keys) / done - 1)
            yield index, answer

    def _keys(self, tasks: list[Task], starts: list) -> list[str]:
        """What a journal knows each task's answer by."""
        settings = self.fingerprint()
        return [
            fingerprint(settings, task.demonstrations, task.queries, start)
            for task, start in zip(tasks, starts, strict=True)
        ]

    def _latent_shapes(self, task: Task) -> PyTree:
        reading = first_reading(task, self.domain)
        pair = jax.tree.map(lambda leaf: leaf[0], (reading.inputs, reading.outputs))
        return latent_shapes(self.model.encoder, *pair)

    def _rounds(self, task: Task, start: PyTree) -> Rounds:
        """Whatever goes wrong with one task is its error. A `start` goes to the first request."""
        from_encoder = starts_at_encoder(self.runner.search.init, start)
        nameless = dataclasses.replace(task, id="")
        rounds = self.deliberate(nameless, self.views, self.runner.evaluations, from_encoder)
        try:
            with faults_of_a_task():
                require_demonstrations(task, self.domain)
                outcomes = None
                while True:
                    try:
                        requests = rounds.send(outcomes)  # pyright: ignore[reportArgumentType]
                    except StopIteration as stop:
                        return stop.value
                    if requests and start is not None:
                        requests[0], start = requests[0]._replace(start=start), None
                    outcomes = yield requests
        except InputError as error:
            return Answer("", error=str(error))


def check_pairing(model: Model, strategy: Strategy, init: str) -> None:
    require_model(model)
    require_strategy(strategy)
    if not isinstance(init, str):
        raise wrong_type("init", '"encoder" or "prior" (a latent goes in start)', init)
    if init not in _INITS:
        raise unknown_name("init", init, _INITS)
    if init != "encoder":
        _require_a_free_start(strategy, "init")


def _require_a_free_start(strategy: Strategy, argument: str) -> None:
    if isinstance(strategy, WeightSearch) and not strategy.takes_a_start:
        message = f"{type(strategy).__name__} starts at the encoder, with no prior or latent: "
        raise InputError(message, "change ", Argument(argument))


def task_spec(model: Model, task: Task) -> Spec:
    """A task's demonstrations as `lpn.solve` searches them, for calling `strategy.search` yourself.

    Args:
        model: its domain makes the arrays, and its encoder the posterior.
        task: of that domain.
    """
    require_model(model)
    if not isinstance(task, Task):
        raise wrong_type("task", "a Task", task)
    check_values(as_shown(task, model.domain), model.domain)
    reading = first_reading(task, model.domain)
    pairs = jax.device_put((reading.inputs, reading.outputs, reading.mask))
    return eqx.filter_jit(encoded)(model.encoder, Spec(*pairs))
