import dataclasses

import numpy as np
import pytest

import lpn


@pytest.fixture(scope="module")
def bowl():
    problem = lpn.suite_problem("analytic(dimension=2)")
    return problem.model, problem.test_tasks[0]


@pytest.mark.ci
@pytest.mark.parametrize("name", ["gradient", "earliest(mutation, tolerance=0.1)"])
def test_it_is_the_search_that_solving_runs_on_a_landscape_with_a_closed_form(bowl, name):
    (model, task), strategy = bowl, lpn.get_strategy(name)
    found = lpn.diagnose(model, task, strategy, 40, init="prior", seed=4)
    (answer,) = lpn.solve(model, [task], strategy, 40, init="prior", seed=4)
    np.testing.assert_allclose(found.latents[found.answer], answer.attempts[0][0], atol=1e-5)
    squares = ((found.latents - task.solutions[0]) ** 2).sum(1)
    np.testing.assert_allclose(found.scores, -squares / 2, atol=1e-5)
    np.testing.assert_allclose(found.query_errors, np.minimum.accumulate(squares) / 2, atol=1e-5)
    assert found.answer_error == pytest.approx(squares[found.answer] / 2, abs=1e-5)

    # With two dimensions the plane is the whole space, turned.
    steps = np.linalg.norm(np.diff(found.path, axis=0), axis=1)
    np.testing.assert_allclose(found.step_lengths, [0, *steps], atol=1e-5)
    assert found.path[found.answer, 0] > 0 == round(found.path[found.answer, 1], 5)
    turn = np.linalg.lstsq(found.path, found.latents - found.latents[0], rcond=None)[0]
    grid = found.latents[0] + np.stack(np.meshgrid(*found.slice_axes), -1) @ turn
    expected = -((grid - task.solutions[0]) ** 2).sum(-1) / 2
    np.testing.assert_allclose(found.slice_scores, expected, atol=1e-3)


def test_a_task_with_no_solutions_and_a_path_with_no_width_are_drawn(tmp_path):
    line = lpn.suite_problem("analytic(dimension=1)")
    task = dataclasses.replace(line.test_tasks[0], solutions=None)
    found = lpn.diagnose(line.model, task, lpn.get_strategy("gradient"), 1)
    assert np.isnan(found.query_errors).all() and not found.path[:, 1].any()
    found.save(tmp_path / "d.svg", "$\\oops$")
    assert (tmp_path / "d.svg").stat().st_size


def test_the_command_names_its_task_and_writes_a_picture(cli, tmp_path):
    shared = "diagnose", "--model", "suite-sinusoid", "--budget", 3, "--out", tmp_path / "d.png"
    finished = cli(*shared, "--strategy", "gradient")
    assert finished.status == 0 and "Start  evaluation 0, score -" in finished.out
    assert (tmp_path / "d.png").read_bytes().startswith(b"\x89PNG")
    finished = cli(*shared, "--task", "nope")
    assert finished.status == 2 and "nope" in finished.err


@pytest.mark.ci
def test_a_query_is_laid_out_in_the_frame_of_the_demonstrations():
    grids = np.random.default_rng(0).integers(1, 10, (4, 3, 4), np.uint8)
    *pairs, (query, right) = (lpn.Pair(grid, np.tile(grid, (1, 2))) for grid in grids)
    task = lpn.Task("tiled", tuple(pairs), (query,), (right,))
    assert lpn.diagnose(lpn.load("rules"), task, lpn.get_strategy("gradient"), 1).answer_error == 0
