import importlib.util
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import lpn
from lpn.experiments import arc, composition
from lpn.experiments.catalogue import EXPERIMENTS
from lpn.experiments.claims import verdicts
from lpn.experiments.lab import Lab
from lpn.experiments.report import Row, Table, cells
from lpn.experiments.reproduce import reproduce

NEED_REARC = {"decoder", "arc", "fine-tuning", "overlap", "composition", "arc-search", "tsne"}
SMALL = "--reduced", "--scale", 0.001, "--seeds", 1


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return tmp_path_factory.mktemp("reproduce")


@pytest.mark.experiments
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_experiment_runs_at_a_small_scale(cli, shared, name):
    if name in NEED_REARC and not all(map(importlib.util.find_spec, ["reasoning_gym", "sklearn"])):
        pytest.skip("needs the reproduce extra")
    finished = cli("reproduce", name, *SMALL, "--out", shared)
    assert finished.status == 0 and "Reduced" in finished.out
    assert ("Shortened" in finished.out) == (name != "flops")
    folder = Path(finished.out.split("Wrote ")[1].strip())
    assert (folder / "plot.png").read_bytes().startswith(b"\x89PNG")
    for table in json.loads((folder / "report.json").read_text())["tables"]:
        assert table["title"] in (folder / "report.md").read_text()
        for row in table["rows"]:
            assert max(len(row["ours"]), len(row["paper"])) <= len(table["columns"])
            assert row["ours"] and np.isfinite(row["ours"]).all()


@pytest.mark.slow
def test_an_interrupted_experiment_trains_only_what_is_missing(tmp_path):
    def run(on_progress):
        options = {"scale": 0.01, "reduced": True, "seeds": 2, "rows": ["In-context"]}
        return reproduce("string", tmp_path, **options, on_progress=on_progress)

    def interrupt(line):
        if "seed-1" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(interrupt)
    report = run((lines := []).append)
    assert ["seed-1" in line for line in lines if line.endswith("training")] == [True]
    sets = [lpn.string_tasks(4, seed=seed, length=9, rules=(1, 2)) for seed in (100, 101)]
    models = [lpn.load(tmp_path / "models" / name) for name in report.models]
    direct = [
        100 * lpn.score_answers(tasks, lpn.solve(m, tasks, budget=0)).top1
        for m, tasks in zip(models, sets, strict=True)
    ]
    assert report.tables[0].rows[0].ours == [direct]


def test_flops_are_near_twice_the_weights_times_the_tokens(tmp_path):
    report = reproduce("flops", tmp_path, reduced=True)
    sampling, gradient, tuning = (np.ravel(row.ours) for row in report.tables[0].rows)
    width, tokens, outputs = 32, 204, 101
    # A sample repeats the first block after its attention, and the second for what is read.
    weights = (5 * tokens + 3 * tokens + 5 * outputs) * width**2
    a_pair = 2 * weights + 4 * outputs * tokens * width
    assert sampling[1] - sampling[0] == pytest.approx(3 * a_pair, rel=0.05)
    assert sampling[-1] < gradient[-1] < tuning[-1]
    assert "Reduced" in Path(report.folder, "report.md").read_text()


def test_a_table_sets_our_mean_and_spread_above_the_papers():
    row = Row("Grad 1", [[10.0, 20.0]], cells("3.2 (2.7) 99.5"))
    assert Table("", ["a", "b"], [row]).as_text().rows == [
        ("Grad 1", "15.0 (5.0)", "-"),
        ("  paper", "3.2 (2.7)", "99.5"),
    ]


@pytest.mark.parametrize(
    ("searched", "verdict"),
    [([90.0, 95, 99], "confirmed"), ([1.0, 4, 6], "refuted"), ([5.0, 40, 90], "inconclusive")],
)
def test_a_verdict_has_the_interval_of_a_paired_test(searched, verdict):
    def table(seeds):
        row = Row("Grad 1", [unsearched[:seeds], searched[:seeds]])
        return Table("Density 1.0", ["Grad 0", "Grad 100"], [row])

    unsearched = [10.0, 14, 15]
    (found,) = verdicts([table(3)])
    expected = scipy.stats.ttest_rel(searched, unsearched).confidence_interval()
    assert found.verdict == verdict and found.interval == pytest.approx(tuple(expected))
    assert verdicts([table(2)]) == []


def test_the_composed_operations():
    grid = np.array([[0, 0, 0], [0, 2, 3], [0, 0, 4]], np.uint8)
    assert composition.fill(composition.crop(grid)).tolist() == [[2, 3], [6, 4]]
    fallen = composition.checker(composition.fill(composition.gravity(grid)))
    assert fallen.tolist() == [[6, 5, 6], [5, 6, 3], [6, 2, 4]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["patern"], "Did you mean pattern?"),
        (["pattern", "--scale", 0], "scale must be above 0"),
        (["pattern", "--rows", "Grad 9"], "unknown row 'Grad 9'"),
        (["string", "--rows", "Grad 9"], "unknown row 'Grad 9'"),
        (["string", "--model", "pattern"], "string takes no model"),
        (["ood", "--model", "pattern", "--rows", "TTT"], "unknown row 'TTT'"),
        (["ood", "--model", "pattern", "--rows", "Grad 0,Grad 1"], "fills one row"),
        (["specification", "--model", "pattern", "--rows", "Table 7"], "unknown row 'Table 7'"),
        (["ood", "--preset", "pattern-paper"], "needs data.density to be 0.5"),
        (["string", "--preset", "pattern-paper"], "and string data"),
        (["ood", "--preset", "pattern-paper", "--reduced"], "one or the other"),
        (["latent-space", "--model", "pattern"], "needs a latent of size 2"),
        (["overlap", "--model", "arc", "--in-context", "pattern"], "not an in-context model"),
        (["arc", "--model", "arc"], "the TTT row needs a model too"),
        (["arc", "--model", "rules", "--rows", "LPN"], "a model's largest grid"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(cli, tmp_path, arguments, message):
    finished = cli("reproduce", *arguments, "--out", tmp_path)
    assert finished.status == 2 and message in finished.err
    assert not list(tmp_path.iterdir())


def test_a_model_that_no_arc_task_fits_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(arc, "arc_tasks", lambda *_: lpn.pattern_tasks(2))
    with pytest.raises(lpn.InputError, match="tasks fits the model, which takes 4x4"):
        reproduce("arc-search", tmp_path, model="pattern-tiny")


@pytest.mark.experiments
def test_a_model_that_no_program_fits_gets_no_picture_of_clusters(tmp_path):
    pytest.importorskip("reasoning_gym")
    pytest.importorskip("sklearn")
    config = lpn.read_config("arc-reduced", {"model.max_side": 1, "data.sides": [1]})
    lpn.save(lpn.build_model(config.model), tmp_path / "small.safetensors")
    with pytest.raises(lpn.InputError, match="two re-ARC programs that fit this model's 1x1"):
        reproduce("tsne", tmp_path, scale=0.001, seeds=1, model=tmp_path / "small.safetensors")


@pytest.mark.ci
def test_a_given_model_fills_one_row_and_gets_no_verdict(tmp_path):
    report = reproduce("start", tmp_path, scale=0.01, seeds=3, model="pattern")
    (row,) = report.tables[0].rows
    sets = [lpn.pattern_tasks(5, seed=seed, density=1.0) for seed in (100, 101, 102)]
    model = lpn.load("pattern")
    direct = [100 * lpn.score_answers(t, lpn.solve(model, t, budget=0)).top1 for t in sets]
    assert (row.label, row.ours[0], report.verdicts) == ("Grad 1", direct, [])
    assert not (tmp_path / "models").exists()
    with pytest.raises(lpn.InputError, match="one row"):
        reproduce("pattern", tmp_path, model="pattern", rows=["Grad 0", "Grad 1"])


@pytest.mark.ci
def test_on_the_bundled_papers_model_gradients_mend_the_encoders_guess():
    model, tasks = lpn.load("pattern-paper"), lpn.pattern_tasks(16, density=1.0)
    scores = lpn.score_answers(tasks, lpn.solve(model, tasks, model.strategy("gradient"), 20))
    assert scores.top1 >= max(0.9, scores.top1_before_search + 0.3)


@pytest.mark.slow
def test_a_given_model_is_tried_on_other_densities_and_numbers_of_demonstrations(
    tmp_path, monkeypatch
):
    def unsearched(**options):
        tasks = lpn.pattern_tasks(5, seed=100, **options)
        return [100 * lpn.score_answers(tasks, lpn.solve(model, tasks, budget=0)).top1]

    def solve_without_search(lab, model, tasks, strategy, budget, *rest):
        budgets.append(budget)  # The searches themselves would take ten minutes.
        return lpn.evaluate(model, tasks, budget=0)

    budgets = []
    monkeypatch.setattr(Lab, "evaluate", solve_without_search)
    model, given = lpn.load("pattern-paper"), {"model": "pattern-paper", "scale": 0.01}
    shifted = reproduce("ood", tmp_path, **given)
    expected = [unsearched(density=density) for density in (0.5, 0.75, 1.0)]
    assert [row.ours[0] for table in shifted.tables for row in table.rows] == expected
    assert expected[0] != expected[-1]

    (table,) = reproduce("specification", tmp_path, rows=["Figure 3"], **given).tables
    assert [row.label for row in table.rows] == ["LPN, Grad 0", "LPN, Grad 100"]
    sizes = map(int, table.columns)
    assert table.rows[0].ours == [unsearched(density=1.0, demonstrations=n) for n in sizes]
    assert budgets == 3 * [0, 10, 100] + 6 * [0] + 6 * [100]
    assert not (tmp_path / "models").exists()
