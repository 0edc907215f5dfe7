"""What solve, compare and the commands make of a strategy's pauses, votes and notes."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from lines import Line, Lines

import lpn
from lpn.solving import chunks

KEY = jax.random.key(0)


@pytest.fixture
def compiled(monkeypatch):
    """The names of the programs that are compiled, or taken from the cache, with their budgets."""
    seen, compile_program = [], chunks.compile_program

    def watched(program, arguments, **options):
        seen.append((program.__name__, getattr(arguments[0], "evaluations", None), arguments[1]))
        return compile_program(program, arguments, **options)

    monkeypatch.setattr(chunks, "compile_program", watched)
    return seen


@pytest.mark.ci
@pytest.mark.parametrize("inner", ["gradient(learning_rate=0.01)", "cmaes(step_size=0.001)"])
def test_tasks_that_stop_early_are_regrouped_and_end_as_in_one_piece(line, monkeypatch, inner):
    tasks, strategy = Lines().random_tasks(20), f"early-stopping({inner}, tolerance=1e-3)"
    in_pieces = lpn.solve(line, tasks, lpn.get_strategy(strategy), 300)
    monkeypatch.setattr("lpn.solving.runner._may_stop", lambda *_: False)
    for paused, whole in zip(
        in_pieces, lpn.solve(line, tasks, lpn.get_strategy(strategy), 300), strict=True
    ):
        assert paused.evaluations == whole.evaluations
        np.testing.assert_allclose(paused.trace, whole.trace, rtol=1e-3, atol=1e-6)
    spent = [answer.evaluations for answer in in_pieces]
    assert 32 < min(spent) < max(spent)


def test_a_finished_task_is_answered_before_those_that_go_on(line):
    slow, quick = (lpn.Task(str(y), (lpn.Pair(1.0, y),), (1.0,)) for y in (99.0, 0.1))
    strategy, order = lpn.get_strategy("early-stopping(gradient, tolerance=1e-3)"), []
    lpn.solve(line, [slow, quick], strategy, 200, on_answer=order.append)
    assert [(a.task_id, a.evaluations < 200) for a in order] == [("0.1", True), ("99.0", False)]


@pytest.mark.ci
@pytest.mark.parametrize(
    ("name", "budgets"), [("cmaes(population=8)", {40}), ("langevin", {7, 40})]
)
def test_compare_shares_a_program_among_budgets_unless_the_path_depends_on_them(
    line, compiled, name, budgets
):
    tasks, strategy = Lines().random_tasks(3), lpn.get_strategy(name)
    runs = lpn.compare(line, tasks, {name: strategy}, (7, 40)).runs
    assert {budget for program, budget, _ in compiled if program == "search_chunk"} == budgets
    for run in runs:
        answers = lpn.solve(line, tasks, strategy, run.budget)
        assert run.evaluations == run.budget
        np.testing.assert_allclose(
            run.trace, np.mean([a.trace for a in answers], 0), rtol=1e-4, atol=1e-6
        )


def test_one_task_is_not_padded_to_a_chunk(line, compiled):
    for count in (1, 2):
        lpn.solve(line, Lines().random_tasks(count), budget=0)
    assert [len(rows.mask) for name, _, rows in compiled if name == "search_chunk"] == [1, 8]


class Ballot(lpn.Strategy):
    diagnostic_names = ("mood",)

    def run(self, objective, state, budget):
        state, _ = objective.score(state, jnp.ones((1, 1)))
        state = objective.note(state, mood=7.0)
        return objective.propose(
            state, jnp.array([[3.0], [2.0], [2.0], [4.0]]), jnp.array([0.35, 0.2, 0.2, 0.25])
        )


@pytest.mark.ci
def test_weighted_candidates_vote_and_an_answer_keeps_its_scores_and_notes(line, tmp_path):
    task = lpn.Task("t", tuple(lpn.Pair(1.0, y) for y in (1.0, 2.0, 3.0)), (10.0,))
    for _ in ("solved", "from the journal"):
        (answer,) = lpn.solve(line, [task], Ballot(), 1, journal=tmp_path / "journal", resume=True)
        assert answer.attempts == ((20, 30),) and answer.latent == [1]
        assert answer.pair_scores.tolist() == [0, -0.5, -2]
        np.testing.assert_array_equal(answer.diagnostics["mood"], [np.nan, 7])


@pytest.mark.ci
def test_json_has_a_row_for_each_task(cli):
    result = cli("search", "pattern", "--strategy=cmaes", "--budget=16", "--limit=2", "--json").json
    assert [row["task_id"] for row in result["rows"]] == ["pattern-0000", "pattern-0001"]
    assert np.mean([sum(row["pair_scores"]) for row in result["rows"]]) == pytest.approx(
        result["mean_score"]
    )
    row = result["rows"][0]
    assert len(row["latent"]) == 64 and row["diagnostics"]["step_size"][0] is None


@pytest.mark.ci
def test_a_tasks_spec_scores_as_solve_does():
    model, (task,) = (
        lpn.load("pattern-tiny"),
        lpn.pattern_tasks(1, side=3, size=2, demonstrations=2),
    )
    (answer,), spec = lpn.solve(model, [task], budget=0), lpn.task_spec(model, task)
    search = jax.jit(
        lambda z: model.strategy("gradient").search(model.decoder, z, spec, lpn.Budget(0, KEY))
    )
    assert search(answer.latent).score == pytest.approx(answer.score, rel=1e-4)
    assert spec.mask.tolist() == [True, True, False] and spec.posterior.mean.shape == (3, 2)


def test_compare_counts_products_with_derivatives(line):
    class Product(Line):
        def residuals(self, x, y, z):
            return jnp.full((1, 1), x) @ z - y

        def log_prob(self, x, y, z):
            return -0.5 * (self.residuals(x, y, z) ** 2).sum()

    model, tasks = replace(line, decoder=Product()), Lines().random_tasks(1)
    strategy = lpn.get_strategy("levenberg-marquardt")
    (answer,), (run,) = (
        lpn.solve(model, tasks, strategy, 3),
        lpn.compare(model, tasks, {"": strategy}, [3]).runs,
    )
    passes = answer.evaluations + answer.revisits + answer.gradients + answer.jacobian_products
    assert answer.jacobian_products and run.flops == 3 * 2 * passes  # 3 pairs; a product is 2.


@pytest.mark.slow
def test_a_users_batched_factorisation_does_not_hang_on_several_cpu_devices(tmp_path):
    guide = (Path(__file__).parent.parent / "docs" / "writing-strategies.md").read_text()
    (tmp_path / "mine.py").write_text(guide.split("```python\n")[2].partition("```")[0])
    arguments = "search", "pattern", "--strategy=mine.py:GaussNewton", "--budget=10", "--limit=16"
    environment = {
        k: v for k, v in os.environ.items() if k not in ("JAX_NUM_CPU_DEVICES", "PJRT_NPROC")
    }
    subprocess.run(
        [sys.executable, "-m", "lpn", *arguments],
        cwd=tmp_path,
        env=environment,
        check=True,
        timeout=300,
    )
