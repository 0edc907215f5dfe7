import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import lpn
from lpn.cli.defaults.demonstration import curve
from lpn.domains.grids.data.arc_sets import arc_tasks

QUICK = ("--model", "pattern", "--strategy", "gradient")


@pytest.mark.ci
def test_the_demonstration_gains_40_points_over_the_encoder_on_one_screen(cli):
    lines = cli("search", "--strategy", "cmaes").out.splitlines()
    assert len(lines) <= 28 and max(map(len, lines)) <= 80
    result = cli("search", "--strategy", "cmaes", "--json").json
    assert (result["model"], result["init"]) == ("pattern-paper", "encoder")
    before, after = result["top1_before_search"], result["top1"]
    assert after - before >= 0.4
    assert lines[-2].startswith(f"Accuracy: {before:.0%} before search, {after:.0%} after")
    (shown,) = (row for row in result["rows"] if row["task_id"] in "".join(lines))
    assert (shown["top1_before_search"], shown["top1"]) == (0, 1)
    labels = [float(line.split()[0]) for line in (lines[8], lines[4])]
    assert labels == pytest.approx([result["mean_initial_score"], result["mean_score"]], rel=0.01)


def test_a_demonstration_with_no_budget_has_no_curve_and_claims_no_mending(cli):
    done = cli("search", "--budget", 0, "--limit", 1)
    assert done.status == 0 and "Search mended no task" in done.out and "score" not in done.out


@pytest.mark.parametrize(("ascii_only", "full"), [(False, "█"), (True, "#")])
def test_a_curve_rises_where_the_score_does(ascii_only, full):
    trace = np.repeat([-8.0, -2.0], 10)
    *bars, axis = (line.plain for line in curve(trace, 23, ascii_only=ascii_only))
    assert bars[0] == "-2 " + " " * 10 + full * 10 and bars[-1].startswith("-8 ")
    assert {line[3:].count(full) for line in bars} == {10}
    assert axis == "   0     19 evaluations"


@pytest.mark.ci
def test_the_small_pattern_model_starts_from_the_prior_which_gives_search_real_work(cli):
    done = cli("search", *QUICK, "--budget", 100, "--json")
    assert done.status == 0
    assert done.err.startswith("Model pattern, 32 tasks from pattern, starting from the prior")
    assert done.json["top1"] > done.json["top1_before_search"] + 0.5
    assert done.json["evaluations"] == 3200


@pytest.mark.ci
def test_a_submission_has_every_query_and_names_stay_text(cli, tmp_path):
    first, second = lpn.pattern_tasks(2)
    wide = replace(second, id="wide", queries=(np.zeros((1, 40), np.uint8),) * 2, solutions=None)
    lpn.write_tasks(tmp_path / "t.json", [replace(first, id="[bold]x"), wide])
    outputs = "--output", tmp_path / "s.json", "--plot", tmp_path / "p.png"
    done = cli("search", tmp_path / "t.json", *QUICK, *outputs)
    assert done.status == 1 and "task wide was not run: it has a 1x40 grid" in done.err
    assert "[bold]x" in done.out and "100% after" in done.out
    submission = json.loads((tmp_path / "s.json").read_text())
    assert submission["[bold]x"][0]["attempt_1"] == first.solutions[0].tolist()
    assert len(submission["wide"]) == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p.png", "s.json", "t.json"]


def test_without_solutions_accuracies_are_null(cli, tmp_path):
    lpn.write_tasks(tmp_path / "t.json", [replace(lpn.pattern_tasks(1)[0], solutions=None)])
    result = cli("search", tmp_path / "t.json", *QUICK, "--json").json
    assert result["top1"] is result["top2"] is result["top1_before_search"] is None


@pytest.mark.ci
@pytest.mark.parametrize(
    ("options", "model"),
    [pytest.param((), "rules", marks=pytest.mark.ci), (("--model", "arc"), "arc")],
)
def test_the_default_for_files_is_rules_and_arc_solves_real_tasks_too(
    cli, tmp_path, options, model
):
    half_turn = "3c9b0459"
    lpn.write_tasks(tmp_path / "t.json", [t for t in arc_tasks(1, "training") if t.id == half_turn])
    result = cli("search", tmp_path / "t.json", *options, "--budget", 0, "--json").json
    assert (result["model"], result["top1"]) == (model, 1.0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("search", "--strategy", "cmaez"), "Did you mean cmaes"),
        (("search", "--strategy", "cmaes", "-o", "populaton=8"), "Did you mean population?"),
        (("search", "-o", "population"), "expected name=value"),
        (("search", "--model", "patern"), "Did you mean pattern"),
        (("search", "--model", "no/model.safetensors"), "no such file"),
        (("search", "arc1:trainig"), "arc1:training"),
        (("search", "--output", "."), "is a folder"),
        (("search", "--plot", "out.txt"), "a picture's name ends in"),
        (("search", "--processes", 2), "several hosts need --coordinator"),
        (("compare", "--budgets", "ten"), "whole numbers"),
        (("compare", "--sweep", "gradiant.clip=1,2"), "Did you mean gradient?"),
        (("compare", "--sweep", "gradient.rate=1,2"), "unknown Gradient option 'rate'"),
    ],
)
def test_a_wrong_call_gets_one_message(cli, arguments, message):
    done = cli(*arguments)
    assert done.status == 2 and message in done.err.splitlines()[-1]


@pytest.mark.ci
def test_compare_agrees_with_solve_and_writes_its_files(cli, tmp_path):
    strategies = "--strategies", "gradient,mutation", "--sweep", "gradient.learning_rate=0.0001,0.1"
    result = cli(
        "compare", *strategies, "--budgets", 100, "--limit", 8, "--out", tmp_path, "--json"
    )
    timid, gradient, mutation = result.json["rows"]
    tasks = lpn.pattern_tasks(8)
    answers = lpn.solve(lpn.load("pattern"), tasks, lpn.get_strategy("gradient"), init="prior")
    assert gradient["top1"] == lpn.score_answers(tasks, answers).top1 > timid["top1"]
    assert (timid["best"], gradient["best"]) == (False, True)
    assert mutation["difference"] == pytest.approx(mutation["top1"] - gradient["top1"])
    assert 1.5 < gradient["flops"] / mutation["flops"] < 3
    starts = [run["trace"][0] for run in result.json["runs"]]
    assert starts == pytest.approx(starts[:1] * 3)
    with (tmp_path / "comparison.csv").open() as file:
        assert [float(row["top1"]) for row in csv.DictReader(file)][1] == gradient["top1"]
    assert (tmp_path / "comparison.png").read_bytes().startswith(b"\x89PNG")


def test_an_interrupted_comparison_keeps_its_finished_runs(tmp_path):
    def compare(**options):
        model, strategies = lpn.load("pattern"), {"gradient": lpn.get_strategy("gradient")}
        return lpn.compare(
            model, lpn.pattern_tasks(2), strategies, [100], journal=tmp_path / "j", **options
        )

    (finished,) = compare().runs
    first, second = compare(seeds=[0, 1]).runs
    assert first == finished and second.trace != first.trace


@pytest.mark.ci
def test_bench_counts_the_decoders_products(cli):
    result = cli("bench", "--limit", 8, "--batch", 2, "--strategy", "mutation", "--json").json
    search, training = result["search"], result["training"]
    a_pair = 2 * (16 * 4 * 24 + 100 * (16 * 24 + 24 * 48 + 24 * 24 + 24 * 10))
    assert search["flops_per_second"] / search["evaluations_per_second"] == pytest.approx(
        3 * a_pair
    )
    assert training["flops_per_second"] / training["pairs_per_second"] > 3 * a_pair
    assert result["peak_memory_bytes"] > 1e8


def test_a_submission_replaces_no_task_file(cli, tmp_path):
    lpn.write_tasks(tmp_path / "t.json", lpn.pattern_tasks(1))
    done = cli("search", tmp_path, *QUICK, "--output", tmp_path / "t.json")
    assert done.status == 2 and len(lpn.read_tasks(tmp_path)) == 1


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_the_helpers_and_the_reading_of_grids_import_no_jax():
    code = "import sys, lpn.extend, lpn.domains.grids.domain; assert 'jax' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_help_imports_no_jax_or_numpy():
    code = "import sys, lpn.cli; lpn.cli.build_app(); print({'jax', 'numpy'} & set(sys.modules))"
    assert python(code).stdout.strip() == "set()"


@pytest.mark.ci
def test_importing_starts_no_backend_and_changes_no_setting():
    code = """
import jax
before = dict(jax.config.values)
from lpn import *
get_strategy("cmaes")
assert all(jax.config.values[name] == value for name, value in before.items())
jax.config.update("jax_num_cpu_devices", 3)  # Refused once a backend has started.
print(jax.device_count())
"""
    assert python(code).stdout.strip() == "3"
