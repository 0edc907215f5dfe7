import itertools
import runpy
import subprocess
import sys

import numpy as np
import pytest
from manual import ROOT

import lpn

EXAMPLES = ROOT / "examples"


@pytest.fixture
def example(registries):
    return runpy.run_path(str(EXAMPLES / "learned_interpreter.py"))


def test_a_task_of_three_steps_needs_three(example):
    primitives, run = example["PRIMITIVES"], example["run"]
    tasks = example["Programs"](steps=(3,)).tasks(40, seed=0)
    inputs = np.array([[x for x, _ in task.demonstrations] for task in tasks])
    outputs = np.array([[y for _, y in task.demonstrations] for task in tasks])

    def solved(steps):
        programs = itertools.product(primitives, repeat=steps)
        return np.any([(run(each, inputs) == outputs).all((1, 2)) for each in programs], 0)

    assert not (solved(0) | solved(1) | solved(2)).any() and solved(3).all()


@pytest.mark.ci
def test_it_makes_short_shifts_of_the_long_ones_that_it_learned(example, tmp_path):
    primitives, programs, budget = example["TESTS"]["Shift-P"]
    config = lpn.read_config("interpreter", {"data.primitives": primitives, "steps": 300})
    lpn.train(config, tmp_path)
    model, tasks = lpn.load(tmp_path, slots=4), programs.tasks(8, seed=0)
    answers = lpn.solve(model, tasks, lpn.get_strategy("gumbel"), budget // 4)
    assert lpn.score_answers(tasks, answers).top1 == 1
    assert not any(
        np.array_equal(answer.before_search[0], task.solutions[0])
        for answer, task in zip(answers, tasks, strict=True)
    )


@pytest.mark.slow
def test_it_matches_nli_and_gumbel_beats_enumeration_on_long_programs(tmp_path):
    def lines(script):
        printed = subprocess.check_output([sys.executable, EXAMPLES / script, tmp_path], text=True)
        return [line.split() for line in printed.splitlines()]

    accuracies = [float(line[1].rstrip("%")) for line in lines("learned_interpreter.py")]
    assert np.greater_equal(accuracies, [99, 99, 91]).all()
    _, enumeration, gumbel, *_ = lines("interpreter_baselines.py")
    assert int(enumeration[1]) == 100 and int(gumbel[3]) > int(enumeration[3]) + 50
