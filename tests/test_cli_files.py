"""`lpn score`, `lpn data` and `lpn plot`, as a user calls them."""

import csv
import json
from pathlib import Path

import pytest

from lpn.cli import main

PAIR = {"input": [[1, 2]], "output": [[2, 1]]}
TOO_LONG = "x" * 300  # Even asking whether it exists fails, as in a folder without permission.
NAMES = ["$x^$", "=1+1", "[bold]x", "esc\x1b[2J"]


@pytest.fixture
def lpn(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks = {name: {"train": [PAIR], "test": [PAIR]} for name in NAMES}
    Path("tasks.json").write_text(json.dumps(tasks))
    Path("solutions.json").write_text(json.dumps({name: [[[2, 1]]] for name in NAMES}))
    submission = {
        "$x^$": [{"attempt_1": [[2, 1]]}],
        "=1+1": [{"attempt_1": [[2, 2]], "attempt_2": [[2, 1]]}],
        "[bold]x": [],
    }
    Path("submission.json").write_text(json.dumps(submission))

    def run(line, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        captured = capsys.readouterr()
        assert stopped.value.code == status, captured.err
        return captured

    return run


@pytest.mark.parametrize("solutions", ["solutions.json", "tasks.json"])
def test_score_counts_and_reports_what_is_missing(lpn, solutions):
    out, err = lpn(f"score submission.json {solutions} --json")
    result = json.loads(out)
    assert [result[key] for key in ("top1", "top2", "cell_accuracy")] == [0.25, 0.5, 0.375]
    assert [row["task_id"] for row in result["rows"]] == NAMES
    assert err.splitlines() == [
        r"warning: missing tasks, counted as wrong: 1 (esc\x1b[2J)",
        "warning: tasks with a missing query, counted as wrong: 1 ([bold]x)",
        "warning: tasks with a missing attempt, counted as wrong: 1 ($x^$)",
    ]


def test_names_stay_text(lpn):
    out = lpn("score submission.json tasks.json --per-task --csv rows.csv").out
    assert all(name in out for name in NAMES[:3]) and "\x1b" not in out
    with Path("rows.csv").open(newline="") as file:
        rows = [(row["task_id"], row["top2"]) for row in csv.DictReader(file)]
    assert rows[:3] == [("$x^$", "1.0"), ("'=1+1", "1.0"), ("[bold]x", "0.0")]
    assert "$x^$ = =1+1 = [bold]x" in lpn("data describe tasks.json").out


def test_generate_convert_describe(lpn):
    lpn("data generate pattern --count 5 --side 7 --demonstrations 2 -o first.jsonl.gz")
    lpn("data generate pattern --count 5 --side 7 --demonstrations 2 --seed 1 -o other.zip")
    lpn("data convert first.jsonl.gz -o folder")
    first, copy, other = (
        json.loads(lpn(f"data describe {source} --json").out)
        for source in ("first.jsonl.gz", "folder", "other.zip")
    )
    assert (first["tasks"], first["demonstrations"], first["rows_range"]) == (5, 10, [7, 7])
    assert copy == first != other


def test_plot_writes_pictures(lpn):
    assert "1 of 4 tasks" in lpn("plot tasks tasks.json --task $x^$").out
    assert Path("tasks.png").read_bytes().startswith(b"\x89PNG")
    Path("metrics.jsonl").write_text('{"step": 1, "loss": 2}\n')
    lpn("plot training . -o curves.pdf")
    assert Path("curves.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("score tasks.json submission.json", "tasks.json: holds tasks, not a submission"),
        ("score submission.json submission.json", "holds a submission, not solutions"),
        ("score submission.json arc1:train", "Did you mean arc1:training"),
        ("data generate pattern --side 3 -o x.json", "--size 4 does not fit"),
        ("data convert tasks.json -o tasks.csv", "tasks.csv: tasks are written to"),
        ("plot tasks tasks.json -o tasks.doc", "tasks.doc: a picture's name ends in"),
        ("plot tasks tasks.json --task =1+2", "Did you mean =1+1"),
        ("plot training .", "metrics.jsonl: cannot read"),
        (f"plot training {TOO_LONG}", "cannot read: File name too long"),
        (f"train {TOO_LONG} --out run", "cannot read: File name too long"),
        (f"data describe tasks.json --plugin {TOO_LONG}.py", "no such Python file"),
    ],
)
def test_wrong_calls_get_one_line(lpn, line, cause):
    out, err = lpn(line, status=2)
    assert not out and len(err.splitlines()) == 1 and cause in err
