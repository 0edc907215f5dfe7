"""`check_domain`."""

import io
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import PyTree
from rich.console import Console

from lpn.core.domain import Domain
from lpn.core.encoder import encoded
from lpn.core.files.summary import value_bytes, values_of
from lpn.core.files.task_sets import read_tasks
from lpn.core.files.writing import write_tasks
from lpn.core.model import Model
from lpn.core.policy import Policy
from lpn.core.tasks import Pair, Task, solved_pairs
from lpn.evaluation.evaluate import evaluate
from lpn.search import Layout, Spec
from lpn.search.registry import get_strategy
from lpn.solving.rounds import as_shown
from lpn.solving.solve import solve
from lpn.testing.report import expect, run_checks

_TASKS = 8


def check_domain(
    domain: Domain, tasks: Sequence[Task] | None = None, *, model: Model | None = None
) -> None:
    """Raises an AssertionError that lists each part of the contract that a domain breaks.

    Args:
        domain: an instance of your Domain.
        tasks: a few of its tasks, with solutions; by default, some from its `draw`.
        model: one of this domain, trained or not, to check that the two fit together.
    """
    expect(isinstance(domain, Domain), f"expected an instance of lpn.Domain, not {domain!r}")
    name = type(domain).__name__
    heading = f"{name} breaks the contract:"
    paired, draws = domain.most_demonstrations > 0, domain._can_draw()
    expect(tasks or draws, f"{name} has no draw method, so give check_domain tasks")
    if draws:
        run_checks(_Drawing(domain), heading)
    tasks = list(tasks or domain.random_tasks(_TASKS))
    run_checks((_Pairs if paired else _Instances)(domain, tasks), heading)
    if model is not None:
        run_checks((_WithDecoder if paired else _WithPolicy)(domain, tasks, model), heading)


class _Drawing:
    def __init__(self, domain: Domain) -> None:
        self.domain = domain

    def draws_from_its_rng_alone(self) -> None:
        first, again, other = (
            value_bytes(list(map(values_of, self.domain.random_tasks(_TASKS, seed=seed))))
            for seed in (0, 0, 1)
        )
        expect(first == again, "the same rng gave other pairs, so training could not resume")
        expect(first != other, "another rng gave the same pairs")


class _Values:
    def __init__(self, domain: Domain, tasks: list[Task]) -> None:
        self.domain, self.tasks = domain, tasks
        self.values = [value for task in tasks for value in values_of(task)]

    def accepts_its_own_values(self) -> None:
        for value in self.values:
            self.domain.check(value)

    def reads_a_task_as_arrays(self) -> None:
        for task in (as_shown(task, self.domain) for task in self.tasks):
            readings = self.domain.readings(task, 1, 100)
            expect(readings, "a task has no reading")
            for reading in readings:
                _expect_arrays((reading.inputs, reading.outputs), reading.mask.shape)
                expect(reading.mask.any(), "the mask hides every pair")
                expect(len(reading.queries) == len(task.queries), "a query is missing or extra")

    def reads_the_files_that_it_writes(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "tasks.json")
            write_tasks(path, self.tasks, domain=self.domain)
            expect(len(read_tasks(path, domain=self.domain)) == len(self.tasks), "tasks were lost")

    def shows_its_values(self) -> None:
        from matplotlib.figure import Figure

        console, axes = Console(file=io.StringIO()), Figure().subplots()
        for value in self._shown():
            expect(isinstance(self.domain.to_text(value), str), "to_text gave no string")
            expect(isinstance(self.domain.to_html(value), str), "to_html gave no string")
            console.print(*self.domain.to_terminal(value, console))
            self.domain.to_axes(value, axes)

    def _shown(self) -> list:
        return self.values[:2]


class _Pairs(_Values):
    def __init__(self, domain: Domain, tasks: list[Task]) -> None:
        super().__init__(domain, tasks)
        self.pairs = [pair for task in tasks for pair in solved_pairs(task)]

    def tells_right_from_wrong(self) -> None:
        outputs = list({value_bytes(y): y for _, y in self.pairs}.values())
        expect(
            all(self.domain.judge(y, y).right for y in outputs), "an output is not right for itself"
        )
        others = [self.domain.judge(y, outputs[0]).right for y in outputs[1:]]
        expect(not (others and all(others)), "every output counts as right")

    def makes_batches_of_finite_numbers(self) -> None:
        count = min(len(solved_pairs(task)) for task in self.tasks)
        batch = self.domain.batch([solved_pairs(task)[:count] for task in self.tasks])
        _expect_arrays((batch.inputs, batch.outputs), (len(self.tasks), count))

    def comes_back_whole_from_json(self) -> None:
        for x, y in self.pairs:
            x2, y2 = (_through_json(self.domain, each, allow_nan=False) for each in (x, y))
            expect(self.domain.judge(y2, y).right, f"{y!r} came back as {y2!r}")
            _expect_same_input(self.domain, x, x2)


class _Instances(_Values):
    def makes_batches_of_finite_numbers(self) -> None:
        pairs = [Pair(self.tasks[0].queries[0], None)]
        _expect_arrays(self.domain.batch([pairs, pairs]).inputs, (2, 1))

    def comes_back_whole_from_json(self) -> None:
        for x in (task.queries[0] for task in self.tasks):
            _expect_same_input(self.domain, x, _through_json(self.domain, x))

    def _shown(self) -> list:
        return self.values[:1]


class _WithModel:
    def __init__(self, domain: Domain, tasks: list[Task], model: Model) -> None:
        self.domain, self.tasks, self.model = domain, tasks, model

    def is_the_domain_of_the_model(self) -> None:
        found = type(self.model.domain)
        expect(found is type(self.domain), f"the model's Architecture names {found.__name__}")


class _WithPolicy(_WithModel):
    def is_a_policy(self) -> None:
        expect(isinstance(self.model.decoder, Policy), "the decoder must be an lpn.Policy")

    def has_a_gradient_to_train_by(self) -> None:
        policy, key = self.model.decoder, jax.random.key(0)
        x = jax.device_put(self.domain.to_arrays(self.tasks[0].queries[0]))
        z = self.model.encoder(x, None).sample(key)
        if isinstance(policy, Policy) and not policy.has_gradient:
            grads = jax.tree.leaves(eqx.filter_grad(lambda p: p.sample(x, z, key)[1])(policy))
            expect(all(np.isfinite(each).all() for each in grads), "it is NaN or infinite")
            advice = "sample's log-probability has none. Put jax.lax.stop_gradient around the draw"
            expect(not grads or any(np.abs(each).max() > 1e-9 for each in grads), advice)

    def finds_a_reward_that_lowers_the_cost(self) -> None:
        found = evaluate(self.model, self.tasks[:_TASKS], get_strategy("mutation", scale=1), 32)
        expect(not found.not_run, f"a task was not run: {found.not_run}")
        expect(np.isfinite(found.mean_score), "the reward is NaN or infinite")
        rises = [(row.cost or 0) - (row.cost_before_search or 0) for row in found.rows]
        expect(sum(rises) <= 0, "a higher reward gave a higher cost")


class _WithDecoder(_WithModel):
    def has_a_score_with_a_finite_gradient(self) -> None:
        batch = self.model.domain.batch([self.tasks[0].demonstrations[:1]])
        pair = jax.tree.map(lambda leaf: jax.device_put(leaf[0]), (batch.inputs, batch.outputs))
        x, y = jax.tree.map(lambda leaf: leaf[0], pair)
        spec = encoded(self.model.encoder, Spec(*pair))
        z = spec.pool(spec.moments().mean)
        score = self.model.decoder.log_prob(x, y, z)
        expect(np.shape(score) == (), f"log_prob has shape {np.shape(score)}: sum it")
        gradient = jax.grad(lambda z: self.model.decoder.log_prob(x, y, z))(z)
        gradient = Layout.of(z).flatten(gradient)
        expect(np.isfinite(score) and np.isfinite(gradient).all(), "it is NaN or infinite")

    def gives_answers_that_it_can_judge_and_store(self) -> None:
        strategy = self.model.strategy("auto")
        (answer,) = solve(self.model, self.tasks[:1], strategy, 2)
        _, y = self.tasks[0].demonstrations[0]
        expect(answer.error is None, f"a task was not run: {answer.error}")
        for attempt in answer.attempts[0]:
            self.domain.judge(attempt, y)
            self.domain.check(_through_json(self.domain, attempt))


def _through_json(domain: Domain, value: object, *, allow_nan: bool = True) -> Any:
    return domain.from_json(json.loads(json.dumps(domain.to_json(value), allow_nan=allow_nan)))


def _expect_same_input(domain: Domain, before: object, after: object) -> None:
    same = jax.tree.map(np.allclose, domain.to_arrays(before), domain.to_arrays(after))
    expect(jax.tree.all(same), f"{before!r} came back as {after!r}")


def _expect_arrays(tree: PyTree, leading: tuple[int, ...]) -> None:
    for leaf in jax.tree.leaves(tree):
        expect(np.asarray(leaf).dtype.kind in "biuf", f"an array holds {np.asarray(leaf).dtype}")
        expect(np.shape(leaf)[: len(leading)] == leading, f"an array has shape {np.shape(leaf)}")
        expect(np.isfinite(leaf).all(), "an array holds NaN or infinity")
