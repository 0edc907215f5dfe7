import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lpn
from lpn.evaluation.hyperparameters import every_option, tunable_options, with_values
from lpn.evaluation.tuner import Merit, best_trial, run_trials

CURVES = Path(__file__).parent / "formats" / "v2" / "curve-perceptrons.safetensors"


@settings(derandomize=True, max_examples=50)
@given(st.floats(1 / 50, 50))
def test_eight_trials_come_within_a_factor_of_a_half_of_one_best_value(best):
    def measure(options):
        return Merit(0.5, -abs(math.log(options["rate"] / best)))

    trials = run_trials([{"rate": 1.0}], measure)
    assert len(trials) == len({trial.options["rate"] for trial in trials}) == 8
    assert 1 / 1.5 < best_trial(trials).options["rate"] / best < 1.5


def test_accuracy_decides_before_the_score_and_a_refused_value_never_wins():
    def measure(options):
        lpn.require(options["rate"] < 5, "too large")
        return Merit(options["rate"] / 10, -options["rate"])

    trials = run_trials([{"rate": 1.0}], measure, 3)
    assert [trial.accuracy for trial in trials] == [0.1, 0.3, None]
    assert best_trial(trials).options == {"rate": 3}


def test_given_settings_come_first_and_the_search_goes_on_from_the_best_of_them():
    grid = [{"rate": 1.0}, {"rate": 100.0}, {"rate": 10.0}]
    trials = run_trials(grid, lambda options: Merit(0.5, options["rate"]), 4)
    assert [trial.options for trial in trials] == [*grid, {"rate": 300}]


def test_options_are_found_and_set_at_any_depth():
    nested = lpn.get_strategy("chain(earliest(gradient(learning_rate=0.3)), mutation)")
    (name,) = (name for name, value in tunable_options(nested).items() if value == 0.3)
    assert name == "stages.0.strategy.learning_rate"
    assert every_option(with_values(nested, {name: 2.0})) == every_option(nested) | {name: 2.0}


def test_a_strategy_that_cannot_be_rebuilt_from_its_fields_is_told_so():
    class Renamed(type(lpn.get_strategy("mutation"))):
        def __init__(self, size):
            super().__init__(size)

    with pytest.raises(lpn.InputError, match=r"Renamed\.__init__ must take each field by name"):
        with_values(Renamed(0.5), tunable_options(Renamed(0.5)))


def test_a_tuned_model_solves_with_its_best_trial_and_keeps_its_weights(cli, tmp_path):
    path = shutil.copy(CURVES, tmp_path / "m.safetensors")
    finished = cli("tune", path, "--strategies", "gradient", "--budget", 2, "--limit", 8)
    before, after = lpn.load(CURVES), lpn.load(path)
    rate = after.card.search["gradient"]["learning_rate"]
    assert finished.status == 0 and f"gradient(learning_rate={rate:g}, " in finished.out
    assert rate != 0.1 and after.strategy("gradient").learning_rate == np.float32(rate)
    np.testing.assert_array_equal(before.encoder.log_variance, after.encoder.log_variance)

    tasks, seen = lpn.suite_problem("sinusoid").tuning_tasks[:8], {}
    tuned = lpn.tune(before, tasks, ["gradient"], 2, on_tuned=seen.__setitem__)
    answers = lpn.solve(tuned, tasks, tuned.strategy("gradient"), 2)
    best = best_trial(seen["gradient"])
    assert np.mean([answer.score for answer in answers]) == pytest.approx(best.score)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pattern"], "pattern is not a file of your own: give --out"),
        ([CURVES.parent.with_name("papers-code")], "is not a file of your own"),
        (["arc", "--out", "m.safetensors"], "give TASKS"),
        (["rules", "--out", "m.safetensors"], "give TASKS"),
        (["pattern", "--out", "m.safetensors", "--strategies", "earliest(gradient)"], "is none"),
    ],
)
def test_what_cannot_be_stored_is_refused(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    finished = cli("tune", *arguments)
    assert finished.status == 2 and message in finished.err and not list(tmp_path.iterdir())
