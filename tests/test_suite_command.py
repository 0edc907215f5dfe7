import gzip
import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from lpn.evaluation.suite.record_files import read_records

STORED = Path(__file__).parent / "formats" / "v2" / "suite"


@pytest.mark.ci
def test_the_command_speaks_only_of_the_strategy_as_it_is_now(tmp_path):
    text = """import lpn
class Mine(lpn.Stepwise):
    def step(self, objective, state, memory, budget, index):
        lpn.require({}, "not written yet")
        return objective.score(state, state.z / 2)[0], memory
"""
    runs = []
    for ready in (False, True):
        (tmp_path / "mine.py").write_text(text.format(ready))
        command = [sys.executable, "-m", "lpn", "compare", "--suite", "--no-reference"]
        command += ["--problems", "analytic(dimension=1)", "--strategies", "mine.py:Mine"]
        command += ["--seeds", "1"]
        runs.append(subprocess.run(command, cwd=tmp_path, capture_output=True, text=True))
    assert [(run.returncode, "not written yet" in run.stderr) for run in runs] == [(1, 1), (0, 0)]
    assert "is not tuned" in runs[1].stderr and runs[1].stdout.count("<") == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda raw: b"{", "cannot be read as a suite's record"),
        (lambda raw: json.dumps(raw | {"version": 9}).encode(), "has format version 9"),
        (lambda raw: json.dumps(raw | {"progress": []}).encode(), "lacks results for some tasks"),
        (lambda raw: json.dumps(raw | {"measured": [{}]}).encode(), "cannot be read as a suite's"),
        (lambda raw: json.dumps(raw).replace('cy": [0.0', 'cy": [7').encode(), "out of range"),
    ],
)
def test_a_damaged_record_is_named(cli, tmp_path, damage, message):
    (path,) = shutil.copytree(STORED, tmp_path / "theirs").glob("records/*")
    path.write_bytes(gzip.compress(damage(json.loads(gzip.decompress(path.read_bytes())))))
    arguments = "--problems", "sinusoid", "--merge", tmp_path / "theirs", "--out", tmp_path / "mine"
    finished = cli("compare", "--suite", *arguments)
    assert finished.status == 2 and path.name in finished.err and message in finished.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--quick"], "--quick needs --suite"),
        (["--suite", "--sweep", "auto.keep=1"], "--sweep does not go with --suite"),
        (["--suite", "--budgets", "5"], "--budgets is for a problem of your own"),
        (["--suite", "--problems", "list"], "lists"),
        (["--suite", "--model", "arc"], "give TASKS"),
        (["--suite", "--problems", "analytic(dimension=0)"], "dimension"),
        (["--suite", "--quick", "--merge", "nowhere"], "nowhere: has no results of the suite"),
    ],
)
def test_wrong_flags_are_named(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    finished = cli("compare", *arguments)
    assert finished.status == 2 and message in finished.err and not list(tmp_path.iterdir())


@pytest.mark.ci
def test_the_command_names_a_problem_that_it_leaves_out(cli, tmp_path):
    finished = cli("compare", "--suite", "--problems", "noisy,routing", "--out", tmp_path)
    assert "Left out of the mean: routing (it has no gradient)." in finished.out.splitlines()


@pytest.mark.ci
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs to choose its cores")
def test_the_command_gives_the_same_results_on_one_core_as_on_all(tmp_path):
    own = "--model", "suite-bars", "--init", "prior", "--limit", "24", "--budgets", "30"
    arguments = "--problems", "analytic(dimension=2)", "--strategies", "untuned(auto)", *own
    command = [sys.executable, "-m", "lpn", "compare", "--suite", "--no-reference", *arguments]
    # The tests' own settings would hide a difference.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("JAX_NUM", "XLA"))}
    findings = []
    for cores in ({min(os.sched_getaffinity(0))}, os.sched_getaffinity(0)):
        out, pin = tmp_path / f"{len(findings)}", partial(os.sched_setaffinity, 0, cores)
        subprocess.run([*command, "--out", out], env=environment, preexec_fn=pin, check=True)
        findings.append([record.findings for record in read_records(out)])
    assert findings[0] == findings[1] != []


@pytest.mark.ci
def test_the_command_ranks_a_problem_of_the_users_own(cli, tmp_path):
    own = "--model", "suite-sinusoid", "--limit", 8, "--budgets", "1,2", "--no-reference"
    shared = "compare", "--suite", "--problems", "analytic(dimension=2)", "--out", tmp_path, *own
    shared += ("--strategies", "untuned(gradient)", "--seeds", 1)
    data = cli(*shared, "--json").json
    assert data["problems"][1] == "own:suite-sinusoid"
    assert [row["budget"] for row in data["rows"] if row["problem"][0] == "o"] == [0, 1, 2]
    finished = cli(*shared)
    assert finished.status == 0 and "own:suite-sinusoid" in finished.out
    assert f"{100 * data['ranking'][0]['accuracy']:.1f} (" in finished.out
    assert "6 test tasks, and 2 for tuning" in (tmp_path / "report.md").read_text()
