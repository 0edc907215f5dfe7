import csv
import dataclasses
import gzip
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import jaxtyping
import msgspec
import numpy as np
import pytest

import lpn
from lpn.evaluation.suite import catalogue, running, targets
from lpn.evaluation.suite.iohprofiler import write_iohprofiler
from lpn.evaluation.suite.landscapes import Landscape
from lpn.evaluation.suite.record_files import add_record, read_records
from lpn.evaluation.suite.reuse import merged
from lpn.evaluation.suite.strategies import labelled_strategies
from lpn.evaluation.tuner import TRIALS

STORED = Path(__file__).parent / "formats" / "v2" / "suite"
HOSTILE = "=1+1 <b>[bold]|$x$"
ALONE = {"reference": False, "seeds": 1}


@pytest.fixture(scope="module")
def bowl():
    whole = lpn.suite_problem("analytic(dimension=3)")
    splits = {"tuning_tasks": whole.tuning_tasks[:8], "test_tasks": whole.test_tasks[:8]}
    return dataclasses.replace(whole, name="bowl", budgets=(2, 12), **splits)


@pytest.fixture(scope="module")
def folder(bowl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    strategies = {"gradient": "gradient", HOSTILE: "untuned(gradient(learning_rate=0.001))"}
    lpn.run_suite(strategies, [bowl], folder=folder, **ALONE).save(folder)
    return folder


@pytest.fixture
def results(bowl, folder):
    return lpn.run_suite([], [bowl], merge=[folder], **ALONE)


def with_columns(run, **values):
    columns = run.columns | {name: [value] * len(run.top1) for name, value in values.items()}
    return msgspec.structs.replace(run, columns=columns)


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
    for run, options in ((record.tuned[-1], best.options), (record.untuned[-1], {})):
        scores, accuracy = solved(bowl.test_tasks, 12, options)
        np.testing.assert_allclose(run.columns["score"], scores, rtol=1e-3, atol=1e-6)
        assert run.mean("top1") == accuracy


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
        for strategy, accuracy in zip(("sighted", "blind"), accuracies, strict=True):
            changes = {"top1": accuracy, "derivatives": float(strategy == "sighted")}
            runs = [with_columns(run, **changes) for run in record.tuned]
            both = {"tuned": runs, "untuned": runs}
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


def test_a_model_with_the_same_weights_and_another_setting_is_run_again(bowl, folder):
    noisy = dataclasses.replace(bowl, model=Landscape(dimension=3, noise=1.0).model())
    assert noisy.weights_digest == bowl.weights_digest
    calls, settings = [], {"merge": [folder]} | ALONE
    lpn.run_suite(["gradient"], [noisy], on_progress=lambda *c: calls.append(c), **settings)
    assert calls == [(0, 1), (1, 1)]


def test_one_of_the_suites_problems_is_itself_only_with_its_models_settings():
    problem = lpn.suite_problem("noisy")
    landscape = catalogue._suite().problems["noisy"].landscape
    louder = msgspec.structs.replace(landscape, noise=2 * landscape.noise)
    assert dataclasses.replace(problem, model=landscape.model()).digest == problem.digest
    assert dataclasses.replace(problem, model=louder.model()).digest != problem.digest


def altered(record, **environment):
    """As if other code had found other scores."""
    tuned = [with_columns(run, score=-9.0) for run in record.tuned]
    environment = msgspec.structs.replace(record.environment, **environment)
    return msgspec.structs.replace(record, tuned=tuned, environment=environment)


@pytest.mark.parametrize("known", [False, True], ids=["no provenance", "another optax"])
def test_a_result_of_other_code_is_run_again_and_shown_apart(bowl, results, tmp_path, known):
    (right,) = results.runs["bowl"]["gradient"]
    packages = right.provenance.packages | {"optax": "0.0.1"}
    past = msgspec.structs.replace(right.provenance, packages=packages) if known else None
    add_record(tmp_path, msgspec.structs.replace(altered(right), provenance=past))
    calls, settings = [], {"folder": tmp_path} | ALONE
    for _ in range(2):
        found = lpn.run_suite(
            ["gradient"], [bowl], on_progress=lambda *c: calls.append(c), **settings
        )
        scores = {name[:10]: each.tuned[-1].score for name, (each,) in found.runs["bowl"].items()}
        assert scores == {"gradient": right.tuned[-1].score, "gradient @": -9}
    assert calls == [(0, 1), (1, 1)]


def test_conflicting_results_are_not_merged(bowl, folder, results, tmp_path):
    add_record(tmp_path / "theirs", altered(results.runs["bowl"]["gradient"][0], jax_version="0.1"))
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


def test_the_export_numbers_problems_apart_that_share_a_digest(results, tmp_path):
    (record,) = results.runs["bowl"]["gradient"]
    runs = {}
    for name in ("analytic(noise=0.1)", "analytic(noise=0.2)"):
        problem = msgspec.structs.replace(record.problem, name=name)
        runs[name] = {"gradient": [msgspec.structs.replace(record, problem=problem)]}
    write_iohprofiler(runs, tmp_path)
    numbers = {json.loads(path.read_text())["function_id"] for path in tmp_path.glob("*/*.json")}
    assert len(numbers) == 2


def test_a_strategy_that_cannot_run_counts_as_no_search():
    whole = lpn.suite_problem("lists-longer")
    splits = {"tuning_tasks": whole.tuning_tasks[:1], "test_tasks": whole.test_tasks[:16]}
    problem = dataclasses.replace(whole, **splits)
    results = lpn.run_suite(["levenberg-marquardt"], [problem], **ALONE)
    ((reason, budgets),) = results.records[0].refusals.items()
    assert "residuals" in reason and budgets == [30, 90, 270]
    assert results.ranking()[0]["accuracy"] == results.rows()[0]["accuracy"] > 0
    assert not results.running_times()


def test_the_built_in_strategies_get_every_seed_and_a_changed_problem_is_announced(
    bowl, monkeypatch
):
    monkeypatch.setattr(
        running, "reference_strategies", lambda _: labelled_strategies(["untuned(mutation)"])
    )
    with pytest.warns(UserWarning, match="of bowl differ from those of lpn's own results"):
        results = lpn.run_suite([], [dataclasses.replace(bowl, number=1)], seeds=2)
    assert [record.seed for record in results.records] == [0, 1]


def test_a_test_task_cannot_be_a_tuning_task_under_another_id(bowl):
    copy = dataclasses.replace(bowl.tuning_tasks[0], id="copy")
    with pytest.raises(lpn.InputError, match="the test task copy is also a tuning task"):
        dataclasses.replace(bowl, test_tasks=[copy])


@pytest.mark.parametrize(
    "wrong",
    [
        {"description": None},
        {"model_name": Path("runs/mine")},
        {"held_out": 1},
        {"number": "one"},
        {"best_score": None},
        {"best_score": -np.inf},
    ],
)
def test_a_problem_refuses_a_value_that_its_records_could_not_hold(bowl, wrong, monkeypatch):
    monkeypatch.setattr(jaxtyping.config, "jaxtyping_disable", True)  # As in a user's process.
    with pytest.raises(lpn.InputError, match=f"{next(iter(wrong))} must be"):
        dataclasses.replace(bowl, **wrong)


def test_a_gradient_cost_from_numpy_is_a_plain_number(bowl):
    problem = dataclasses.replace(bowl, gradient_cost=np.float64(2))
    assert msgspec.json.encode(problem.gradient_cost) == b"2.0"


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


@pytest.mark.parametrize("folder_name", ["v2", "v3", "v4"])
def test_earlier_records_are_merged_whole_and_only_once(folder_name, tmp_path):
    stored = STORED.parents[1] / folder_name / "suite"
    shutil.copytree(stored, tmp_path / "old")
    for mine in (tmp_path / "old", tmp_path / "new", tmp_path / "new"):
        merged(mine, [stored])
        assert read_records(mine) == read_records(stored)
    (old,), (new,) = (
        [json.loads(gzip.decompress(path.read_bytes())) for path in each.glob("records/*")]
        for each in (stored, tmp_path / "new")
    )
    assert all(new[key] == old[key] for key in ("options", "trials", "progress", "environment"))
    renamed = {"accuracy": "top1", "error": "query_error", "cost": "spent"}
    earlier = old["measured"] + (old.get("untuned") or [])[1:]
    for before, run in zip(earlier, [new["start"], *new["tuned"], *new["untuned"]], strict=True):
        for name, value in before.items():
            now = (run | run["columns"]).get(renamed.get(name, name))
            assert now == value or set(now) == {value}


def test_an_earlier_record_of_a_strategy_that_could_not_run_stays_at_its_start(tmp_path):
    (path,) = shutil.copytree(STORED.parents[1] / "v4" / "suite", tmp_path / "s").glob("records/*")
    raw = json.loads(gzip.decompress(path.read_bytes()))
    raw |= {"measured": raw["measured"][:1], "untuned": raw["measured"][:1], "not_run": "no room"}
    path.write_bytes(gzip.compress(json.dumps(raw).encode()))
    (record,) = read_records(tmp_path / "s")
    assert record.refusals == {"no room": [2, 12]} and not record.ran
    assert [run.columns["score"] for run in record.runs] == [raw["measured"][0]["score"]] * 5


def test_the_suite_refuses_a_search_of_weights(bowl):
    with pytest.raises(lpn.InputError, match="cannot search a latent"):
        lpn.run_suite({"mine": lpn.get_strategy("ttt")}, [bowl], **ALONE)


def test_a_record_of_format_3_opens():
    (record,) = read_records(STORED.parents[1] / "v4" / "suite")
    assert (record.tuned[-1].mean("spent"), record.tuned[-1].evaluations) == (12, 6)
    assert record.tuned[-1].score > record.untuned[-1].score and not record.gradient_free
