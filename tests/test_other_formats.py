"""Submissions and task sets as other tools write them."""

import json

import arckit
import pytest

import lpn

SOLUTIONS = {"a_b": [[[1, 2], [3, 4]], [[2]]], "c": [[[3]]]}


@pytest.fixture
def score(cli, tmp_path):
    (tmp_path / "solutions.json").write_text(json.dumps(SOLUTIONS))

    def run(files, submission):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / name).write_bytes(text.encode())
        return cli("score", tmp_path / submission, tmp_path / "solutions.json", "--json")

    return run


@pytest.mark.parametrize(("mark", "newline", "quote"), [("", "\n", ""), ("\ufeff", "\r\n", '"')])
def test_the_csv_of_2020(score, mark, newline, quote):
    rows = [
        ("output_id", "output"),
        ("a_b_1", "|0| |2| |0| "),
        ("a_b_0", "|12|34|"),
        ("c_0", "|0| |0| |3|"),
    ]
    text = mark + "".join(f"{name},{quote}{output}{quote}{newline}" for name, output in rows)
    done = score({"s.csv": text + newline}, "s.csv")
    assert (done.json["top1"], done.json["top2"]) == (0.25, 0.5)
    assert "only the first two attempts" in done.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,grid\n", "line 1: expected the columns output_id and output"),
        ("output_id,output\nc,|3|", "line 2: expected an output_id such as"),
        ("output_id,output\nc_0,|3| |12|3|", "line 2, attempt 2, row 2: ragged"),
        ("output_id,output\nc_0,|3|\nc_0,|4|", "line 3: 'c_0' appears twice"),
    ],
)
def test_a_wrong_csv_is_named_with_its_line(score, text, message):
    done = score({"s.csv": text}, "s.csv")
    assert done.status == 2 and f"s.csv, {message}" in done.err


def test_a_folder_with_a_file_for_each_task(score):
    numbered = {"answer": [[2]], "metadata": {"pair_index": 1}}
    files = {
        "run/a_b.json": [{"attempt_1": numbered, "attempt_2": None}],
        "run/c.json": [{"attempt_1": {"answer": "I give up"}, "attempt_2": {"answer": [[3]]}}],
        "run/results.json": {"score": 1.5, "total_tasks": 2},
    }
    done = score(files, "run")
    assert (done.json["top1"], done.json["top2"]) == (0.25, 0.75)
    assert "answers that are no grid, counted as wrong: 1" in done.err
    assert score({}, "run/c.json").json["top2"] == 0.5


def test_extra_queries_point_to_another_release(score, cli, tmp_path):
    entry = {"attempt_1": [[3]], "attempt_2": [[3]]}
    assert "another release" in score({"s.json": {"c": [entry] * 2}}, "s.json").err
    assert "release" not in score({"s.json": {"c": [entry]}}, "s.json").err


def test_kaggles_release_of_2025_is_a_named_set(cli, tmp_path):
    submission = {
        task.id: [{"attempt_1": y.tolist(), "attempt_2": y.tolist()} for _, y in task.test]
        for task in arckit.load_data("kaggle2025")[1]
    }
    (tmp_path / "s.json").write_text(json.dumps(submission))
    done = cli("score", tmp_path / "s.json", "arc2-kaggle:evaluation", "--json")
    assert (done.json["tasks"], done.json["top1"], done.err) == (120, 1, "")
    assert "give arc2-kaggle:evaluation" in cli("score", tmp_path / "s.json", "arc2:evaluation").err


def test_a_pair_list_with_too_few_pairs_of_arcs_size_is_skipped(tmp_path):
    small, wide = ({"input": [[1]], "output": [[2] * width]} for width in (1, 31))
    for name, pairs in {"good": [small, small], "wide": [small, wide]}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps({"examples": pairs}))
    with pytest.warns(UserWarning) as caught:
        assert [task.id for task in lpn.read_tasks(tmp_path)] == ["good"]
    assert any("under two pairs skipped: 1, in" in str(each.message) for each in caught)
    with pytest.raises(lpn.InputError, match="this has 1, without those larger than 30x30"):
        lpn.read_tasks(tmp_path / "wide.json")
