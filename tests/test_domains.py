"""A domain from outside the package, under every command and from Python."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest
from lines import Line, LineModel, Lines

import lpn
from lpn._support.registry import import_file
from lpn.core.kinds import get_domain

DIGITS = Path(__file__).parent.parent / "examples" / "digit_sequences.py"
PLUGIN = "--plugin", DIGITS


@pytest.fixture
def digits(registries):
    return import_file(DIGITS)


@pytest.mark.ci
def test_a_plugin_runs_under_every_command(cli, registries, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(DIGITS.read_text().splitlines()) <= 100
    for name, seed in (("tasks.json", 0), ("more.zip", 1)):
        assert cli("data", "generate", "random", "-o", name, "--seed", seed, *PLUGIN).status == 0
    assert cli("data", "describe", "tasks.json", "--json", *PLUGIN).json["demonstrations"] == 192
    assert cli("plot", "tasks", "tasks.json", *PLUGIN).status == 0
    assert cli("train", "digit-mlp", "--steps", 600, "--out", "run", *PLUGIN).status == 0

    model = "--model", "run", *PLUGIN
    outputs = "--output", "s.json", "--plot", "s.png"
    searched = cli("search", "tasks.json", *model, "--strategy", "cmaes", *outputs, "--json").json
    assert searched["top1"] > 0.7 and searched["mean_score"] > searched["mean_initial_score"]
    attempts, tasks = (json.loads(Path(name).read_text()) for name in ("s.json", "tasks.json"))
    right = [
        attempts[id][0]["attempt_1"] == task["test"][0]["output"] for id, task in tasks.items()
    ]
    assert cli("score", "s.json", "tasks.json", "--json", *PLUGIN).json["top1"] == np.mean(right)
    compared = cli(
        "compare", "tasks.json", *model, "--strategy", "cmaes", "--budgets", 100, "--json"
    )
    assert compared.json["rows"][0]["top1"] == searched["top1"] == np.mean(right)
    assert "right answer" in cli("search", *model, "--budget", 0).out
    assert cli("bench", *model, "--budget", 2, "--json").json["training"]["pairs_per_second"] > 0

    own_files = "--tasks", "more.zip", "--set", "data.pairs=6", "--from", "run", "--steps", 2
    assert cli("train", "digit-mlp", *own_files, "--out", "on", *PLUGIN).status == 0
    assert lpn.load("on").card.lineage[-1].pairs == 2 * 32 * 4  # The tasks have only 4 pairs.


def test_a_model_of_an_unknown_kind_imports_nothing(cli, digits, tmp_path):
    lpn.save(lpn.build_model(digits.DigitMLP()), tmp_path / "m.safetensors")
    command = [sys.executable, "-m", "lpn", "search", "--model", tmp_path / "m.safetensors"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "unknown kind of model 'digit-mlp'" in done.stderr and "--plugin" in done.stderr


def test_a_package_adds_a_domain_and_a_model_through_entry_points(
    registries, tmp_path, monkeypatch
):
    (tmp_path / "digits_package.py").write_text(DIGITS.read_text().partition("lpn.register")[0])
    (info := tmp_path / "other-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: other\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[lpn.domains]\nsequences = digits_package:Sequences\n"
        "[lpn.models]\ndigit-mlp = digits_package:DigitMLP\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    lpn.save(lpn.build_model(lpn.read_config("digit-mlp").model), tmp_path / "m.safetensors")
    assert type(lpn.load(tmp_path / "m.safetensors").domain).__name__ == "Sequences"


def test_a_generator_is_data_and_a_task_set(cli, registries, tmp_path):
    class Mirrors(lpn.Generator, frozen=True):
        domain = "grids"
        side: int = 3

        def draw(self, domain, rng, pairs):
            return [
                (x, x[::-1]) for x in rng.integers(10, size=(pairs, self.side, 2), dtype="uint8")
            ]

    lpn.register("mirrors", Mirrors)
    path = tmp_path / "t.json"
    assert cli("data", "generate", "mirrors", "--set", "side=4", "-o", path).status == 0
    assert {task.queries[0].shape for task in lpn.read_tasks(path)} == {(4, 2)}
    assert all(
        np.array_equal(t.queries[0][::-1], t.solutions[0]) for t in lpn.read_tasks("mirrors")
    )
    data = lpn.read_config("pattern", {"data": {"kind": "mirrors", "batch": 2}}).data
    assert data.source(lpn.load("pattern").domain, 0, 1).batch(0).inputs.shape == (2, 4, 10, 10)


@pytest.mark.ci
def test_a_found_latent_runs_on_new_inputs_and_starts_another_search(line, tmp_path):
    tasks = Lines().random_tasks(3)
    slopes = [task.solutions[0] / task.queries[0] for task in tasks]
    answers = lpn.solve(line, tasks, lpn.get_strategy("lbfgs"), 20, journal=tmp_path / "journal")
    np.testing.assert_allclose([answer.latent[0] for answer in answers], slopes, rtol=1e-4)
    outputs = lpn.run_latent(line, answers[0].latent, [1.0, -3.0])
    np.testing.assert_allclose(outputs, [slopes[0], -3 * slopes[0]], rtol=1e-4)
    again = lpn.solve(line, tasks, budget=0, start=[answer.latent for answer in answers])
    assert lpn.score_answers(tasks, again).top1_before_search == 1
    kept = lpn.solve(line, tasks, lpn.get_strategy("lbfgs"), 20, journal=tmp_path / "journal")
    assert np.array_equal(kept[2].latent, answers[2].latent) and kept[2].domain == "lines"
    with pytest.raises(lpn.InputError, match=r"start must have shape \(1,\), not \(2,\)"):
        lpn.solve(line, tasks, start=np.zeros(2))


def test_numbers_are_scored_by_their_squared_error(line):
    tasks = Lines().random_tasks(5)
    scores = lpn.score_answers(tasks, lpn.solve(line, tasks, budget=0))
    assert scores.top1 == 0
    assert scores.mean_error == pytest.approx(np.mean([task.solutions[0] ** 2 for task in tasks]))


@pytest.mark.parametrize(("misfit", "winner"), [(1.1, 5), (1.25, 3)])
def test_readings_vote_as_far_as_they_explain_the_demonstrations(registries, misfit, winner):
    """Two readings that score -misfit**2 / 2 outvote a perfect one while that is over -log(2)."""

    class Ballots(Lines, frozen=True):
        def readings(self, task, views, budget):
            (plain,) = super().readings(task, views, budget)
            return [
                plain._replace(outputs=np.full_like(plain.outputs, y), restore=lambda _, v=vote: v)
                for y, vote in [(0, 3), (misfit, 5), (misfit, 5)]
            ]

    lpn.register("lines", Ballots)
    (answer,) = lpn.solve(lpn.build_model(LineModel()), Lines().random_tasks(1), budget=0)
    assert answer.attempts == ((winner, 8 - winner),)


def test_the_domains_here_keep_the_contract(digits, line):
    lpn.testing.check_domain(digits.Sequences(), model=lpn.build_model(digits.DigitMLP()))
    lpn.testing.check_domain(Lines(), model=line)
    lpn.testing.check_domain(get_domain(), lpn.pattern_tasks(3))


@pytest.mark.parametrize(
    ("method", "broken", "message"),
    [
        ("draw", lambda _, rng, n: [(random.random(), 1.0)] * n, "same rng gave other"),
        ("check", lambda _, value: int("x"), "accepts its own values"),
        ("judge", lambda *_: lpn.Verdict(True), "every output counts as right"),
        ("judge", lambda *_: lpn.Verdict(False), "not right for itself"),
        ("to_arrays", lambda _, value: np.zeros(int(value * 9)), "to_arrays must pad"),
        ("to_arrays", lambda _, value: np.array(np.nan), "holds NaN"),
        ("to_json", lambda _, value: round(value), "comes back whole from json"),
        ("readings", lambda *_: [], "has no reading"),
        ("to_html", lambda *_: None, "to_html gave no string"),
    ],
)
def test_check_domain_names_what_is_broken(method, broken, message):
    with pytest.raises(AssertionError, match=message):
        lpn.testing.check_domain(type("Broken", (Lines,), {method: broken})())


def test_check_domain_names_a_decoder_that_does_not_fit(line):
    class Unsummed(Line):
        def log_prob(self, x, y, z):
            return -z * y

    with pytest.raises(AssertionError, match=r"log_prob has shape \(1,\)"):
        lpn.testing.check_domain(Lines(), model=replace(line, decoder=Unsummed()))


def test_a_stored_model_of_a_plugin_opens(digits):
    stored = Path(__file__).parent / "formats" / "v2"
    weights = jax.tree.leaves(lpn.load(stored / "digit-mlp.safetensors"))
    expected = json.loads((stored / "scores.json").read_text())["digit-mlp"]
    assert sum(abs(w).sum() for w in weights if hasattr(w, "shape")) == pytest.approx(expected)


def test_the_defaults_read_and_judge_any_json():
    domain = lpn.Domain()
    for plain in (["a", "b"], [[1], [2, 3]], {"word": "a", "times": 2, "at": [0.5]}, 3, []):
        value = domain.from_json(plain)
        assert domain.to_json(value) == plain and domain.judge(value, value).right
        assert not domain.judge(domain.from_json([7]), value).right
    assert domain.judge({"at": 0.5001}, {"at": 0.5}).right
    assert not domain.judge({"at": 0.51}, {"at": 0.5}).right


def test_a_domains_own_faults_name_the_file_or_task(registries, tmp_path):
    class Picky(Lines, frozen=True):
        def read_file(self, path):
            return [lpn.Task("t", (lpn.Pair(float(path.read_text()), 1.0),), (1.0,))]

        def to_arrays(self, value):
            return np.float32({1.0: 1.0}[value])

    lpn.register("lines", Picky)
    with pytest.raises(lpn.InputError, match=r"t\.csv: cannot read: No such file"):
        lpn.read_tasks(path := tmp_path / "t.csv", domain="lines")
    path.write_text("x")
    with pytest.raises(lpn.InputError, match=r"t\.csv: could not convert"):
        lpn.read_tasks(path, domain="lines")
    path.write_text("2")
    (answer,) = lpn.solve(lpn.build_model(LineModel()), lpn.read_tasks(path, domain="lines"))
    assert answer.error == "KeyError: 2.0"


@pytest.mark.parametrize("method", ["to_arrays", "from_arrays"])
def test_any_error_on_one_task_is_that_tasks_alone(line, method):
    def fussy(self, value):
        if abs(value) > 1e6:
            raise RuntimeError("too far")
        return getattr(Lines, method)(self, value)

    lpn.register("fussy", type("Fussy", (Lines,), {method: fussy}))
    model = lpn.build_model(type("FussyModel", (LineModel,), {"domain": "fussy"})())
    tasks = [lpn.Task(str(x), (lpn.Pair(1.0, 2.0),), (x,)) for x in (1e20, 1.0)]
    far, near = lpn.solve(model, tasks, budget=0)
    assert far.error == "RuntimeError: too far" and near.error is None and near.attempts


def test_an_attempt_outside_the_domain_is_wrong_and_the_submission_still_scores(
    cli, digits, tmp_path
):
    (task,) = digits.Sequences().random_tasks(1)
    answer = lpn.Answer(task.id, ((np.array([9]), task.solutions[0]),), domain="sequences")
    with pytest.warns(UserWarning, match="left out"):
        lpn.write_submission(tmp_path / "s.json", [task], [answer])
    row = cli("score", tmp_path / "s.json", "random", "--json", *PLUGIN).json["rows"][0]
    assert (row["top1"], row["top2"]) == (0, 1)


@pytest.mark.ci
@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("LONGEST = 5, 8", "LONGEST = 5, eight", "p.py, line 14: NameError"),
        (
            "return lpn.Posterior(mean, log_variance - 4)",
            "return mean",
            "must return an lpn.Posterior",
        ),
        ("CountingEncoder(reader), DigitDecoder(writer)", "writer, reader", "build must return"),
        ("MLP(self.latent_size,", "MLP(3,", "fails on the encoder's latent of shape (8,)"),
        ('lpn.register("digit-mlp", DigitMLP)', "", "needs --plugin"),
    ],
)
def test_a_broken_plugin_gets_one_message_and_no_folder(
    cli, registries, tmp_path, right, wrong, message
):
    (tmp_path / "p.py").write_text(DIGITS.read_text().replace(right, wrong))
    done = cli("train", "digit-mlp", "--plugin", tmp_path / "p.py", "--out", tmp_path / "run")
    assert done.status == 2 and message in done.err and not (tmp_path / "run").exists()
