import json
import runpy
import sys
import timeit
from pathlib import Path

import equinox as eqx
import pytest

import lpn
from lpn._support.flops import count_flops
from lpn.domains.grids.data.arc_sets import arc_tasks

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def last_number(monkeypatch, capsys, registries):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return float(capsys.readouterr().out.split()[-1])

    return run


@pytest.mark.ci
def test_solve_arc_files(last_number, tmp_path):
    lpn.write_tasks(
        tmp_path / "t.json", [t for t in arc_tasks(1, "training") if t.id == "b1948b0a"]
    )
    assert last_number("solve_arc_files.py", tmp_path / "t.json", tmp_path / "s.json") == 1
    assert (tmp_path / "s.json").exists()


@pytest.mark.ci
def test_write_a_strategy(last_number):
    assert last_number("write_a_strategy.py") > 0.5


@pytest.mark.ci
def test_cmaes_as_the_inner_loop_lowers_the_loss_and_the_encoder_learns(last_number, tmp_path):
    assert last_number("train_with_cmaes.py", tmp_path) < 0.7
    before, after = (lpn.load(each).encoder for each in ("pattern", tmp_path / "cmaes"))
    assert not eqx.tree_equal(before, after, atol=1e-3)


@pytest.mark.slow
def test_sine_regression(last_number, tmp_path):
    assert last_number("sine_regression.py", tmp_path) < 0.02


@pytest.mark.ci
def test_curve_fitting_takes_a_fifth_of_the_flops_of_gradient_steps(last_number):
    assert last_number("curve_fitting.py") < 0.2


def test_newton_cg(last_number):
    assert last_number("newton_cg.py") < 1e-3


@pytest.mark.slow
def test_learned_optimizer(last_number):
    assert last_number("learned_optimizer.py") < 1e-4


def test_sharded_loop(last_number):
    assert last_number("sharded_loop.py") < 0.01


@pytest.mark.ci
def test_parts_of_rules(last_number, tmp_path):
    lpn.write_tasks(
        tmp_path / "t.json", [t for t in arc_tasks(1, "training") if t.id == "b1948b0a"]
    )
    assert last_number("parts_of_rules.py", tmp_path / "t.json", 3, 4) == 100


@pytest.mark.ci
def test_search_or_ttt_starts_at_the_encoder_and_lowers_its_loss(last_number, tmp_path):
    model, tasks = lpn.load("pattern-tiny"), lpn.pattern_tasks(8, side=4, size=2, density=1.0)
    spec, score = lpn.task_spec(model, tasks[0]), eqx.filter_jit(type(model.decoder).log_prob)
    z = spec.posterior.mean
    each = (
        score(model.decoder, spec.inputs[n], spec.outputs[n], (z.sum(0) - z[n]) / 2)
        for n in range(3)
    )
    (tuned,) = lpn.solve(model, tasks[:1], model.strategy("ttt"), 3)
    assert tuned.score > tuned.initial_score == pytest.approx(float(sum(each)), rel=1e-3)
    lpn.write_tasks(tmp_path / "t.json", tasks)
    untuned = 100 * lpn.evaluate(model, tasks, budget=0).top1
    options = "--model", "pattern-tiny", "--steps", 0
    assert last_number("search_or_ttt.py", tmp_path / "t.json", *options) == untuned > 0


@pytest.mark.slow
def test_arc_curve_counts_no_task_that_rules_solves_too(last_number, tmp_path):
    recolouring = [task for task in arc_tasks(1, "training") if task.id == "b1948b0a"]
    lpn.write_tasks(tmp_path / "t.json", recolouring)
    assert lpn.evaluate(lpn.load("arc"), recolouring).top2 == 1
    assert last_number("arc_curve.py", tmp_path / "t.json", tmp_path / "curve.png") == 0
    assert (tmp_path / "curve.png").stat().st_size > 10_000


@pytest.mark.ci
def test_text_benchmarks_keeps_the_reserved_tasks_apart(last_number, tmp_path):
    names = ["Ada Lovelace", "Alan Turing", "Grace Hopper", "Emmy Noether"]
    for number, last in enumerate(["Noether", "not her name", "Noether"]):
        (folder := tmp_path / f"Name.{number}").mkdir()
        pairs = zip(names, ["Lovelace", "Turing", "Hopper", last], strict=True)
        examples = [{"Input": [name], "Output": output} for name, output in pairs]
        (folder / "spec.json").write_text(json.dumps({"Examples": examples}))
        (folder / "meta.json").write_text(json.dumps({"Features": ["Substring"]}))
    assert last_number("text_benchmarks.py", tmp_path, "development", "default") == 100
    assert last_number("text_benchmarks.py", tmp_path, "reserved", "default") == 0


@pytest.mark.ci
def test_search_pytorch(last_number):
    pytest.importorskip("torch")
    assert last_number("search_pytorch.py") < 1e-4


@pytest.mark.ci
def test_gradient_costs_finds_that_a_perceptrons_gradient_repeats_each_product_once(
    last_number, monkeypatch
):
    class FlopClock:
        def __init__(self, function):
            self.flops = count_flops(function)

        def timeit(self, number):
            return number * self.flops

    monkeypatch.setattr(timeit, "Timer", FlopClock)
    assert last_number("gradient_costs.py", "sinusoid") == 1


@pytest.mark.slow
def test_against_pycma(last_number):
    assert last_number("against_pycma.py", 3) < 1
