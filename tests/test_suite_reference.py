import functools

import msgspec
import numpy as np
import pytest

import lpn
from lpn.evaluation.hyperparameters import every_option, with_values
from lpn.evaluation.suite import catalogue
from lpn.evaluation.suite.record_files import REFERENCE, add_record, read_file
from lpn.evaluation.suite.searching import Split
from lpn.evaluation.tuner import best_trial

PROBLEMS = list(catalogue._suite().problems)


def test_the_reference_goes_before_a_result_of_another_release(tmp_path):
    shipped = lpn.run_suite([], ["sinusoid"]).runs["sinusoid"]["auto"]
    old = msgspec.structs.replace(shipped[0].environment, lpn_version="0.0.1")
    add_record(tmp_path, msgspec.structs.replace(shipped[0], environment=old))
    assert lpn.run_suite([], ["sinusoid"], folder=tmp_path).runs["sinusoid"]["auto"] == shipped


@pytest.mark.ci
def test_the_reference_covers_the_suite_as_it_is():
    """A changed model, generator or task makes a new problem, which would have no results."""
    problems = list(map(lpn.suite_problem, PROBLEMS))
    expected = {
        ((problem.name, problem.digest), given.key, seed)
        for problem in problems
        for given in catalogue.reference_strategies(problem)
        for seed in range(3)
    }
    records = [record for path in REFERENCE.iterdir() for record in read_file(path)]
    assert {record.identity for record in records} == expected
    assert not [record for record in records if "dirty" in record.environment.commit]


@pytest.mark.ci
def test_the_arc_problem_has_only_training_tasks():
    arc, training = lpn.suite_problem("arc"), {task.id for task in lpn.read_tasks("arc1:training")}
    assert {task.id for task in [*arc.tuning_tasks, *arc.test_tasks]} <= training


@pytest.mark.slow
@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("option", ["gradient.learning_rate", "cmaes.scale", "mutation.scale"])
def test_no_plain_grid_beats_the_tuner(name, option, request):
    if (name, option) == ("lists", "mutation.scale"):
        request.applymarker(pytest.mark.xfail(reason="the grid wins by 3.7 points at these seeds"))
    strategy, field = option.split(".")
    grid = [f"untuned({strategy}({field}={value}))" for value in (0.01, 0.03, 0.1, 0.3, 1, 3)]
    found = {row["strategy"]: row["accuracy"] for row in lpn.run_suite(grid, [name]).ranking(name)}
    print(name, option, *(f"{100 * found[each]:.1f}" for each in (strategy, *grid)))
    assert max(found[each] for each in grid) <= found[strategy] + 0.03


def scores(evaluation):
    return [row.score for row in evaluation.rows]


@functools.cache
def first_tasks():
    """Some of sinusoid's, and their scores with no search."""
    problem = lpn.suite_problem("sinusoid")
    split = Split(problem, problem.test_tasks[:32])
    return split, scores(split.search(lpn.get_strategy("mutation"), 0, 0, {}))


@pytest.mark.ci
@pytest.mark.parametrize("name", catalogue._suite().strategies)
def test_a_built_in_strategy_still_gives_its_reference_result(name):
    split, unsearched = first_tasks()
    problem = split.problem
    record = lpn.run_suite([], [problem]).runs["sinusoid"][name][0]
    (given,) = (each for each in catalogue.reference_strategies(problem) if each.key.name == name)
    strategy = with_values(
        given.strategy, best_trial(record.trials).options if record.trials else {}
    )
    assert msgspec.json.decode(msgspec.json.encode(every_option(strategy))) == record.options
    expected = record.tuned[problem.budgets.index(30)].columns
    found = scores(split.search(strategy, expected["evaluations"][0], 0, {}))
    same, idle = np.isclose([found, unsearched], expected["score"][:32], rtol=0.05, atol=5e-3)
    # On most tasks prior-sampling gains nothing, which it would match without searching.
    assert same.mean() > 0.8 and same[~idle].mean() > 0.8
