import csv
import dataclasses
import gzip
import json
import math
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import jax
import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lpn
from lpn.evaluation.hyperparameters import every_option, with_values
from lpn.evaluation.suite import catalogue, running, targets
from lpn.evaluation.suite.entrants import entrants_of
from lpn.evaluation.suite.records import REFERENCE, read_records
from lpn.evaluation.suite.searching import Split
from lpn.evaluation.suite.standings import standings
from lpn.evaluation.tuner import TRIALS, best_trial

STORED = Path(__file__).parent / "formats" / "v2" / "suite"
HOSTILE = "=1+1 <b>[bold]|$x$"
ALONE = {"reference": False, "seeds": 1}
LOSSES = st.lists(st.floats(1e-5, 1e4), min_size=1, max_size=30)


@pytest.fixture(scope="module")
def bowl():
    whole = lpn.suite_problem("analytic(dimension=3)")
    splits = {"tuning_tasks": whole.tuning_tasks[:8], "test_tasks": whole.test_tasks[:8]}
    return dataclasses.replace(whole, name="bowl", budgets=(2, 12), **splits)


@pytest.fixture(scope="module")
def folder(bowl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    entrants = {"gradient": "gradient", HOSTILE: "untuned(gradient(learning_rate=0.001))"}
    lpn.run_suite(entrants, [bowl], folder=folder, **ALONE).save(folder)
    return folder


@pytest.fixture
def results(bowl, folder):
    return lpn.run_suite([], [bowl], merge=[folder], **ALONE)


@settings(derandomize=True, max_examples=60)
@given(st.lists(LOSSES, min_size=1, max_size=5))
def test_running_times_from_the_short_record_are_those_of_the_whole_curves(curves):
    curves = [np.minimum.accumulate([float(f"{x:.5g}") for x in curve]) for curve in curves]
    runs, hits = list(map(targets.loss_curve, curves)), 0
    for target in targets.TARGETS:
        spent = sum(min(len(curve), (curve > target).sum() + 1) for curve in curves)
        successes = sum(curve[-1] <= target for curve in curves)
        expected = spent / successes if successes else math.inf
        assert targets.expected_running_time(runs, target) == (expected, successes)
        hits += sum(curve[:3].min() <= target for curve in curves)
    share = hits / len(curves) / len(targets.TARGETS)
    assert targets.share_reached(runs, np.array([3])) == pytest.approx([share])


def test_the_ranking_weighs_problems_alike_and_pairs_its_tasks():
    mixed = np.arange(400) % 2 * 1.0
    better = np.where(np.arange(400) < 16, 1.0, mixed)
    large = {"a": mixed, "b": better, "only here": mixed}
    first, second = standings([large, {"a": np.ones(4), "b": np.ones(4)}])
    assert (first["strategy"], first["accuracy"], second["accuracy"]) == ("b", 0.76, 0.75)
    half_width = 1.96 * 0.5 / math.sqrt(400) / 2
    assert second["accuracy_high"] == pytest.approx(0.75 + half_width, abs=0.003)
    assert second["accuracy_high"] > first["accuracy"] and second["clearly_behind"]
    assert (second["rank_low"], second["rank_high"], first["clearly_behind"]) == (2, 2, False)


def test_strategies_that_cannot_be_told_apart_share_a_rank():
    best = np.arange(100) % 2 * 1.0
    close, far = np.roll(best, 1) * (np.arange(100) > 3), best * (np.arange(100) > 49)
    ranking = standings([{"far": far, "close": close, "best": best}])
    found = [(row["strategy"], row["rank"], row["rank_high"]) for row in ranking]
    assert found == [("best", 1, 2), ("close", 1, 2), ("far", 3, 3)]


def test_an_interval_at_none_or_all_has_a_width():
    every, none = standings([{"every": np.ones(10), "none": np.zeros(10)}])
    assert (every["accuracy_low"], none["accuracy_high"]) == pytest.approx((0.7225, 0.2775), 1e-3)


def test_the_analytic_family_has_its_optimum_and_its_conditioning():
    problem = lpn.suite_problem("analytic(dimension=6, conditioning=50)")
    optimum, decoder = jax.numpy.array(problem.test_tasks[0].solutions[0]), problem.model.decoder
    curvatures = np.linalg.eigvalsh(-jax.hessian(decoder.log_prob, 2)(0, optimum, optimum))
    np.testing.assert_allclose(curvatures, np.geomspace(1, 50, 6), rtol=1e-4)
    rugged = lpn.suite_problem("analytic(dimension=1, ruggedness=1)").model.decoder
    line = np.linspace(-2.5, 2.5, 101, dtype=np.float32)[:, None]
    scores = jax.vmap(rugged.log_prob, (None, None, 0))(0, jax.numpy.zeros(1), line)
    assert scores[50] == scores.max() == 0
    assert ((scores[1:-1] > scores[2:]) & (scores[1:-1] > scores[:-2])).sum() == 5


def test_noise_displaces_the_optimum_anew_for_each_latent():
    decoder = lpn.suite_problem("analytic(dimension=4, noise=0.5)").model.decoder
    nearby = jax.random.normal(jax.random.key(0), (2000, 4)) * 1e-6
    both = jax.vmap(jax.value_and_grad(decoder.log_prob, 2), (None, None, 0))
    scores, grads = both(0, jax.numpy.zeros(4), nearby)
    assert (scores.mean(), grads.std()) == pytest.approx((-4 * 0.25 / 2, 0.5), rel=0.05)


def test_a_result_is_what_solving_gives_with_the_options_that_won_on_the_tuning_tasks(
    bowl, results
):
    (record,), (untuned,) = results.runs["bowl"]["gradient"], results.runs["bowl"][HOSTILE]
    assert 5 < len(record.trials) <= TRIALS and untuned.trials == []
    best = max(record.trials, key=lambda trial: (trial.accuracy, trial.score))
    assert best.options == record.options != record.trials[0].options

    def solved(tasks, budget, options):
        strategy = lpn.get_strategy("gradient", **options)
        found = lpn.evaluate(bowl.model, tasks, strategy, budget, init="prior")
        return [answer.score for answer in found.answers], found.top1

    scores, accuracies = zip(
        *(solved(bowl.tuning_tasks, b, best.options) for b in (2, 12)), strict=True
    )
    assert (np.mean(scores), np.mean(accuracies)) == pytest.approx(
        (best.score, best.accuracy), 1e-3
    )
    for tuned, options in ((True, best.options), (False, {})):
        scores, accuracy = solved(bowl.test_tasks, 12, options)
        np.testing.assert_allclose(record.at(12, tuned=tuned).score, scores, rtol=1e-3, atol=1e-6)
        assert np.mean(record.at(12, tuned=tuned).accuracy) == accuracy


def test_a_strategy_that_takes_gradients_gets_fewer_evaluations_for_the_same_cost(bowl):
    problem = dataclasses.replace(bowl, budgets=(6, 30), gradient_cost=2.0)
    results = lpn.run_suite(["untuned(gradient)", "untuned(mutation)"], [problem], **ALONE)
    spent = [(row["evaluations"], row["cost"]) for row in results.rows()]
    assert spent == [(0, 0), (2, 6), (10, 30), (6, 6), (30, 30)]
    assert [row["strategy"] for row in results.ranking(gradient_free=True)] == ["untuned(mutation)"]


def test_a_refusal_at_one_budget_loses_that_budget_alone(bowl):
    class Patient(lpn.Stepwise):
        def step(self, objective, state, memory, budget, index):
            lpn.require(budget.evaluations > 5, "too few")
            return objective.score(state, objective.spec.outputs[0])[0], memory

    results = lpn.run_suite({"patient": Patient()}, [bowl], **ALONE)
    assert [row["accuracy"] for row in results.rows()] == [0, 0, 1]
    assert {(row["budget"], row["not_run"]) for row in results.task_rows()} == {
        (0, None),
        (2, "too few"),
        (12, None),
    }


def test_held_out_problems_are_ranked_apart_and_those_that_tell_nothing_are_left_out(results):
    def made_up(name, accuracies, **facts):
        (record,) = results.runs["bowl"]["gradient"]
        problem = msgspec.structs.replace(record.problem, name=name, **facts)
        start, *searches = record.measured
        for strategy, accuracy in zip(("sighted", "blind"), accuracies, strict=True):
            changes = {"accuracy": [accuracy] * 8, "derivatives": float(strategy == "sighted")}
            measured = [start, *(msgspec.structs.replace(each, **changes) for each in searches)]
            both = {"measured": measured, "untuned": measured}
            yield msgspec.structs.replace(record, problem=problem, strategy=strategy, **both)

    records = (
        *made_up("fair", (0.8, 0.4)),
        *made_up("easy", (1.0, 0.96)),
        *made_up("hard", (0.5, 0.04)),
        *made_up("new", (0.2, 0.6), held_out=True),
        *made_up("flat", (0.0, 0.8), held_out=True, has_gradient=False),
    )
    found = lpn.SuiteResults(records, tuple(dict.fromkeys(r.problem.key for r in records)))
    assert [(t.left_out, [row["accuracy"] for row in t.tuned]) for t in found.tracks] == [
        ({"easy": "saturated"}, [0.65, 0.22]),
        ({"easy": "saturated", "hard": "no strategy gains 5 points"}, [0.4]),
        ({"flat": "it has no gradient"}, [0.6, 0.2]),
        ({}, [0.7]),
    ]
    assert found.ranking() == found.tracks[0].tuned


def test_results_print_as_their_ranking_and_become_a_data_frame(results):
    assert HOSTILE in repr(results) and "&lt;b&gt;[bold]" in results._repr_html_()
    assert results.to_frame()["accuracy"].tolist() == [row["accuracy"] for row in results.rows()]


def test_a_folder_is_added_to_and_nothing_is_run_twice(bowl, folder, tmp_path):
    calls, settings = [], {"folder": tmp_path, "merge": [folder]} | ALONE
    lpn.run_suite(["gradient"], [bowl], on_progress=lambda *c: calls.append(c), **settings)
    before = {path: path.read_bytes() for path in (tmp_path / "records").iterdir()}
    assert (calls, len(before)) == ([], 2)
    changed = {HOSTILE: "untuned(gradient(learning_rate=0.002))"}
    results = lpn.run_suite(changed, [bowl], on_progress=lambda *c: calls.append(c), **settings)
    assert calls == [(0, 1), (1, 1)]
    assert all(path.read_bytes() == content for path, content in before.items())
    names = [row["strategy"] for row in results.ranking()]
    assert len(set(names)) == 3 and sum(name.startswith(f"{HOSTILE} @") for name in names) == 2


def altered(record, **environment):
    """As if other code had found other scores."""
    *others, last = record.measured
    measured = [*others, msgspec.structs.replace(last, score=[-9.0] * len(last.score))]
    environment = msgspec.structs.replace(record.environment, **environment)
    return msgspec.structs.replace(record, measured=measured, environment=environment)


@pytest.mark.parametrize("known", [False, True], ids=["no provenance", "another optax"])
def test_a_result_of_other_code_is_run_again_and_shown_apart(bowl, results, tmp_path, known):
    (right,) = results.runs["bowl"]["gradient"]
    packages = right.provenance.packages | {"optax": "0.0.1"}
    past = msgspec.structs.replace(right.provenance, packages=packages) if known else None
    msgspec.structs.replace(altered(right), provenance=past).add_to(tmp_path)
    calls, settings = [], {"folder": tmp_path} | ALONE
    for _ in range(2):
        found = lpn.run_suite(
            ["gradient"], [bowl], on_progress=lambda *c: calls.append(c), **settings
        )
        scores = {name[:10]: each.at(12).score for name, (each,) in found.runs["bowl"].items()}
        assert scores == {"gradient": right.at(12).score, "gradient @": [-9.0] * 8}
    assert calls == [(0, 1), (1, 1)]


def test_conflicting_results_are_not_merged(bowl, folder, results, tmp_path):
    altered(results.runs["bowl"]["gradient"][0], jax_version="0.1").add_to(tmp_path / "theirs")
    with pytest.raises(lpn.InputError, match=r"gradient on bowl with seed 0 \(jax_version: 0.1 ag"):
        lpn.run_suite([], [bowl], folder=tmp_path / "mine", merge=[folder, tmp_path / "theirs"])
    assert not (tmp_path / "mine").exists()


def test_the_tidy_table_has_a_row_for_each_task_and_keeps_text_as_text(folder):
    rows = list(csv.DictReader((folder / "tasks.csv").read_text().splitlines()))
    assert len(rows) == len({(r["strategy"], r["budget"], r["task"]) for r in rows}) == 2 * 3 * 8
    own = next(row for row in rows if row["strategy"] == f"'{HOSTILE}")
    assert json.loads(own["options"]) == {"learning_rate": 0.001, "clip": 1}
    assert (own["model"], own["init"]) == ("analytic", "prior") and "CPU" in own["hardware"]
    report = (folder / "report.md").read_text()
    assert "=1+1 &#60;b&#62;&#91;bold&#93;&#124;&#36;x&#36;" in report and "<b>" not in report
    figures = list((folder / "figures").iterdir())
    assert len(figures) == 2 and all(f"(figures/{path.name})" in report for path in figures)
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in figures)


def test_the_export_gives_the_same_running_times(folder, results):
    ours = {(row["strategy"], row["target"]): row["ert"] for row in results.running_times()}
    for path in (paths := list(folder.glob("iohprofiler/*/*.json"))):
        index = json.loads(path.read_text())
        (scenario,) = index["scenarios"]
        blocks = (path.parent / scenario["path"]).read_text().split("evaluations raw_y\n")[1:]
        runs = [np.loadtxt(block.splitlines(), ndmin=2) for block in blocks]
        assert (
            [run["evals"] for run in scenario["runs"]] == [run[-1, 0] for run in runs] == [13] * 8
        )
        for target in targets.TARGETS:
            spent = sum(min([13, *run[run[:, 1] <= target, 0]]) for run in runs)
            successes = sum(run[-1, 1] <= target for run in runs)
            ert = spent / successes if successes else None
            assert ours[index["algorithm"]["name"], target] == ert
    assert len(paths) == 2


def test_a_strategy_that_cannot_run_counts_as_no_search():
    whole = lpn.suite_problem("lists-longer")
    splits = {"tuning_tasks": whole.tuning_tasks[:1], "test_tasks": whole.test_tasks[:16]}
    problem = dataclasses.replace(whole, **splits)
    results = lpn.run_suite(["levenberg-marquardt"], [problem], **ALONE)
    assert "residuals" in results.records[0].not_run
    assert results.ranking()[0]["accuracy"] == results.rows()[0]["accuracy"] > 0
    assert not results.running_times()


def test_the_built_in_strategies_get_every_seed_and_a_changed_problem_is_announced(
    bowl, monkeypatch
):
    monkeypatch.setattr(running, "reference_entrants", lambda _: entrants_of(["untuned(mutation)"]))
    with pytest.warns(UserWarning, match="of bowl differ from those of lpn's own results"):
        results = lpn.run_suite([], [dataclasses.replace(bowl, number=1)], seeds=2)
    assert [record.seed for record in results.records] == [0, 1]


def test_the_reference_goes_before_a_result_of_another_release(tmp_path):
    shipped = lpn.run_suite([], ["sinusoid"]).runs["sinusoid"]["auto"]
    old = msgspec.structs.replace(shipped[0].environment, lpn_version="0.0.1")
    msgspec.structs.replace(shipped[0], environment=old).add_to(tmp_path)
    assert lpn.run_suite([], ["sinusoid"], folder=tmp_path).runs["sinusoid"]["auto"] == shipped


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


def test_a_test_task_cannot_be_a_tuning_task_under_another_id(bowl):
    copy = dataclasses.replace(bowl.tuning_tasks[0], id="copy")
    with pytest.raises(lpn.InputError, match="the test task copy is also a tuning task"):
        dataclasses.replace(bowl, test_tasks=[copy])


@pytest.mark.ci
def test_a_merged_strategy_that_lacks_a_problem_is_named(cli, folder, tmp_path):
    arguments = "--problems", "sinusoid", "--merge", folder, "--out", tmp_path
    finished = cli("compare", "--suite", *arguments)
    assert f"Not ranked, for lack of some problem: {HOSTILE}." in finished.out
    assert "Not ranked, for lack of some problem: =1+1" in (tmp_path / "report.md").read_text()


@pytest.mark.parametrize("folder_name", ["v2", "v3"], ids=["format 1", "format 2"])
def test_results_of_suite_1_open_and_are_not_ranked_with_new_ones(
    bowl, folder, folder_name, tmp_path
):
    stored = STORED.parents[1] / folder_name / "suite"
    alone = lpn.run_suite([], [bowl], merge=[stored], **ALONE)
    assert [row["score"] for row in alone.rows()] == pytest.approx([-2.81755, -0.286065, -0.037053])
    assert alone.problems == ["bowl (version 1)"] and "gradient" in repr(alone)
    both = lpn.run_suite([], [bowl], merge=[stored, folder], **ALONE)
    assert both.tracks == lpn.run_suite([], [bowl], merge=[folder], **ALONE).tracks
    assert both.ranking("bowl (version 1)") == alone.ranking()
    both.save(tmp_path)
    assert "### bowl (version 1)" in (tmp_path / "report.md").read_text()


def test_a_record_of_format_3_opens():
    (record,) = read_records(STORED.parents[1] / "v4" / "suite")
    assert (record.at(12).cost, record.at(12).evaluations[0]) == (12, 6)
    assert sum(record.at(12).score) > sum(record.at(12, tuned=False).score)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda raw: b"{", "cannot be read as a suite's record"),
        (lambda raw: json.dumps(raw | {"version": 9}).encode(), "has format version 9"),
        (lambda raw: json.dumps(raw | {"progress": []}).encode(), "lacks results for some tasks"),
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
def test_the_reference_covers_the_suite_as_it_is():
    """A changed model, generator or task makes a new problem, which would have no results."""
    problems = list(map(lpn.suite_problem, catalogue.problem_names()))
    expected = {
        ((problem.name, problem.digest), entrant.key, seed)
        for problem in problems
        for entrant in catalogue.reference_entrants(problem)
        for seed in range(3)
    }
    records = read_records(REFERENCE)
    assert {record.identity for record in records} == expected
    assert not [record for record in records if "dirty" in record.environment.commit]


@pytest.mark.ci
def test_the_command_names_a_problem_that_it_leaves_out(cli, tmp_path):
    finished = cli("compare", "--suite", "--problems", "noisy,routing", "--out", tmp_path)
    assert "Left out of the mean: routing (it has no gradient)." in finished.out.splitlines()


@pytest.mark.ci
def test_the_arc_problem_has_only_training_tasks():
    arc, training = lpn.suite_problem("arc"), {task.id for task in lpn.read_tasks("arc1:training")}
    assert {task.id for task in [*arc.tuning_tasks, *arc.test_tasks]} <= training


@pytest.mark.ci
@pytest.mark.filterwarnings("error:the tasks or settings")
def test_an_optional_problem_runs_its_baselines_with_no_warning(monkeypatch):
    whole = lpn.suite_problem("bars")
    splits = {"tuning_tasks": whole.tuning_tasks[:2], "test_tasks": whole.test_tasks[:2]}
    few = dataclasses.replace(whole, budgets=[2], **splits)
    assert len(catalogue.reference_entrants(few)) == 5
    monkeypatch.setattr(running, "reference_entrants", lambda _: entrants_of(["untuned(mutation)"]))
    assert list(lpn.run_suite([], [few], seeds=1).runs["bars"]) == ["untuned(mutation)"]


@pytest.mark.slow
@pytest.mark.parametrize("name", catalogue.problem_names())
@pytest.mark.parametrize("option", ["gradient.learning_rate", "cmaes.scale", "mutation.scale"])
def test_no_plain_grid_beats_the_tuner(name, option):
    strategy, field = option.split(".")
    grid = [f"untuned({strategy}({field}={value}))" for value in (0.01, 0.03, 0.1, 0.3, 1, 3)]
    found = {row["strategy"]: row["accuracy"] for row in lpn.run_suite(grid, [name]).ranking(name)}
    assert max(found[each] for each in grid) <= found[strategy] + 0.03


@pytest.mark.ci
@pytest.mark.parametrize("name", catalogue._suite().strategies)
def test_a_built_in_strategy_still_gives_its_reference_result(name):
    problem = lpn.suite_problem("sinusoid")
    record = lpn.run_suite([], [problem]).runs["sinusoid"][name][0]
    (entrant,) = (each for each in catalogue.reference_entrants(problem) if each.key.name == name)
    strategy = with_values(entrant.strategy, best_trial(record.trials).options)
    assert msgspec.json.decode(msgspec.json.encode(every_option(strategy))) == record.options
    expected = record.at(30)
    found, _ = Split(problem, problem.test_tasks[:32]).search(
        strategy, expected.evaluations[0], 0, {}
    )
    assert np.isclose(found.score, expected.score[:32], rtol=0.05, atol=5e-3).mean() > 0.8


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
