import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lpn
from lpn._support.errors import InputError
from lpn.core.files.submissions import read_submission
from lpn.core.files.writing import write_submission
from lpn.core.tasks import Answer, Pair, Task
from lpn.evaluation.intervals import bootstrap_interval, wilson_interval
from lpn.evaluation.scores import score_answers, score_submission

RIGHT = np.array([[1, 1], [1, 1]], np.uint8)
NEAR = np.array([[1, 1], [1, 0]], np.uint8)
SMALL = np.array([[1]], np.uint8)  # equals RIGHT under broadcasting


def task(name, queries=1, solved=True):
    solutions = (RIGHT,) * queries if solved else None
    return Task(name, (Pair(NEAR, RIGHT),), (NEAR,) * queries, solutions)


def test_one_right_task_of_400():
    scores = score_submission({"7": [(RIGHT, RIGHT)]}, {str(n): [RIGHT] for n in range(400)})
    assert (scores.top1, scores.top2, len(scores.missing_tasks)) == (0.0025, 0.0025, 399)


def test_each_task_weighs_the_same_and_gaps_are_wrong():
    scores = score_submission(
        {
            "four": [(RIGHT, SMALL), (NEAR, RIGHT), (None, RIGHT)],
            "one": [(SMALL, NEAR), (RIGHT, RIGHT)],
            "stray": [(RIGHT, RIGHT)],
        },
        {"four": [RIGHT] * 4, "one": [RIGHT]},
    )
    assert (scores.top1, scores.top2) == (1 / 8, 3 / 8)
    assert (scores.shape_accuracy, scores.cell_accuracy) == (2 / 8, 1.75 / 8)
    gaps = [(row.missing_queries, row.missing_attempts, row.extra_queries) for row in scores.rows]
    assert gaps == [(1, 1, 0), (0, 0, 1)]
    assert scores.unknown_tasks == ("stray",)


def test_answers_are_scored_by_id_and_failures_count():
    tasks = [
        task("fixed"),
        task("second"),
        task("failed"),
        task("lost"),
        task("open", solved=False),
    ]
    answers = [
        Answer("open", ((RIGHT, RIGHT),), (RIGHT,)),
        Answer("failed", error="too wide"),
        Answer("second", ((NEAR, RIGHT),), (NEAR,)),
        Answer("fixed", ((RIGHT, NEAR),), (NEAR,)),
    ]
    scores = score_answers(tasks, answers)
    assert (scores.top1_before_search, scores.top1, scores.top2) == (0, 0.25, 0.5)
    assert (scores.rows[2].error, scores.missing_tasks) == ("too wide", ("lost",))
    assert (
        score_answers(tasks[:1], [Answer("fixed", ((NEAR, NEAR),), (RIGHT,))]).top1_before_search
        == 1
    )
    unscored = score_answers(tasks[-1:], answers)
    assert (unscored.top1, unscored.top2, unscored.top1_before_search) == (None, None, None)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(*[st.sampled_from([RIGHT, NEAR, SMALL])] * 2), min_size=1, max_size=8))
def test_scores_equal_arckits(tmp_path_factory, attempts):
    from arckit.data import Task as ArckitTask
    from arckit.data import TaskSet

    def flat(grid):
        return "|" + "".join("".join(map(str, row)) + "|" for row in grid)

    rows = [f"t{n}_0,{flat(first)} {flat(second)}" for n, (first, second) in enumerate(attempts)]
    path = tmp_path_factory.mktemp("arckit") / "submission.csv"
    path.write_text("\n".join(["output_id,output", *rows]))
    submission = {f"t{n}": [pair] for n, pair in enumerate(attempts)}
    pairs = [{"input": NEAR, "output": RIGHT}]
    theirs = TaskSet([ArckitTask(name, pairs, pairs) for name in submission])
    ours = score_submission(submission, {name: [RIGHT] for name in submission})
    assert ours.top1 == theirs.score_submission(str(path), topn=1) / len(attempts)
    assert ours.top2 == theirs.score_submission(str(path), topn=2) / len(attempts)


@pytest.mark.parametrize(
    ("right", "count", "low", "high"),
    [(0, 400, 0.0, 0.00951), (15, 148, 0.06239, 0.16049), (20, 20, 0.83887, 1.0)],
)
def test_wilson_interval(right, count, low, high):
    """The figures are those of SciPy's binomtest(right, count).proportion_ci(method="wilson")."""
    assert wilson_interval(right / count, count) == pytest.approx((low, high), abs=1e-5)


def test_bootstrap_interval_is_near_the_normal_one():
    values = np.random.default_rng(0).normal(3, 2, 400)
    radius = 1.96 * values.std() / 20
    expected = (values.mean() - radius, values.mean() + radius)
    assert bootstrap_interval(values) == pytest.approx(expected, abs=0.02)
    assert bootstrap_interval(values) == bootstrap_interval(values.tolist())


def test_a_submission_has_an_entry_for_every_query(tmp_path):
    answers = [Answer("b", error="too wide"), Answer("a", ((RIGHT, SMALL),), (NEAR,))]
    write_submission(tmp_path / "s.json", [task("a"), task("b", 2), task("c")], answers)
    blank = {"attempt_1": [[0]], "attempt_2": [[0]]}
    assert json.loads((tmp_path / "s.json").read_text()) == {
        "a": [{"attempt_1": [[1, 1], [1, 1]], "attempt_2": [[1]]}],
        "b": [blank, blank],
        "c": [blank],
    }


@pytest.mark.parametrize(
    ("queries", "cause"),
    [
        ([{"attempt_2": [[1, 10]]}], "query 1, attempt_2, row 1, column 2"),
        ([{"attempt_1": [[None]]}], "found null"),
        ([{"attempt1": [[1]]}], 'expected "attempt_1"'),
        ({"attempt_1": [[1]]}, "expected a list of queries"),
    ],
)
def test_faulty_submissions(tmp_path, queries, cause):
    (tmp_path / "s.json").write_text(json.dumps({"a": queries}))
    with pytest.raises(InputError, match=rf"s\.json: task 'a'.*{cause}"):
        read_submission(tmp_path / "s.json")


def test_evaluate_gives_a_record_of_what_solving_gives_for_each_task_with_solutions():
    model, strategy = lpn.load("pattern"), lpn.get_strategy("gradient")
    first, second, third = lpn.pattern_tasks(3)
    wide = replace(second, queries=(np.zeros((1, 40), np.uint8),))
    tasks = [first, wide, replace(third, solutions=None)]
    found = lpn.evaluate(model, tasks, strategy, 2, seed=1)
    answers = lpn.solve(model, tasks, strategy, 2, seed=1)
    assert [answer.score for answer in found.answers] == [answer.score for answer in answers]
    assert [(row.score, row.evaluations, row.top1) for row in found.rows] == [
        (answers[0].score, 2, 1),
        (None, 0, 0),
    ]
    assert list(found.not_run) == [wide.id] and found.seconds > 0
    assert found.to_frame()["gradients"].tolist() == [answers[0].gradients, 0]
    assert "50.0 (9, 91)" in repr(found)


def test_a_run_has_each_tasks_row_and_its_means_leave_out_a_task_that_was_not_run():
    model, strategy = lpn.load("pattern"), lpn.get_strategy("gradient")
    first, second = lpn.pattern_tasks(2)
    tasks = [first, replace(second, queries=(np.zeros((1, 40), np.uint8),))]
    paired, other = {"paired": (model, strategy)}, lpn.load("pattern-tiny")
    (run,) = lpn.compare(other, tasks, paired, [2], seeds=[1]).runs
    (answer,) = lpn.solve(model, tasks, strategy, 2, seed=1)[:1]
    assert run.columns["gradients"] == [answer.gradients, None] and run.top1 == [1, 0]
    assert (run.evaluations, run.score, list(run.not_run)) == (2, answer.score, [second.id])


def test_a_data_frame_says_that_it_needs_pandas(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(InputError, match="pip install pandas"):
        lpn.Scores(()).to_frame()


def test_a_comparisons_intervals_are_over_tasks_and_its_difference_is_paired():
    def run(strategy, seed, top1):
        columns = dict.fromkeys(("top1", "top2", "top1_before_search"), top1.tolist())
        return lpn.Run(strategy=strategy, budget=1, seed=seed, columns=columns, seconds=0.0)

    first, second = (1.0 * (np.arange(400) < solved) for solved in (200, 240))
    runs = [
        run(name, seed, top1) for name, top1 in {"a": first, "b": second}.items() for seed in (0, 1)
    ]
    comparison = lpn.Comparison(tuple(map(str, range(400))), tuple(runs))
    base, better = comparison.rows()
    assert comparison.to_frame().to_dict("records") == [base, better]
    assert "+10.0 (+7, +13)" in repr(comparison) and "+10.0 (+7" in comparison._repr_html_()
    for row, name, mean in [
        (base, "top1", 0.5),
        (better, "top1", 0.6),
        (better, "difference", 0.1),
    ]:
        radius = 1.96 * (mean * (1 - mean) / 400) ** 0.5
        found = [row[name + end] for end in ("_low", "", "_high")]
        assert found == pytest.approx([mean - radius, mean, mean + radius], abs=0.006)
