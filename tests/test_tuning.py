import math
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lpn
from lpn.evaluation.hyperparameters import every_option, tunable_options, with_values
from lpn.evaluation.tuner import TRIALS, best_trial, edges, run_trials

CURVES = Path(__file__).parent / "formats" / "v2" / "curve-perceptrons.safetensors"


def peak_at(**best):
    """Accuracy is flat far from the peak, where only the score shows the way."""

    def measure(options):
        distance = sum(math.log(options[name] / value) ** 2 for name, value in best.items())
        return (max(0.0, 1 - distance / 4), -distance)

    return measure


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(-9, 9), st.floats(-1.5, 1.5))
def test_a_first_option_is_found_however_far_off_it_starts_and_a_second_with_it(first, second):
    best = {"rate": math.exp(first), "clip": math.exp(second)}
    trials = run_trials({"rate": 1.0, "clip": 1.0}, peak_at(**best))
    assert len(trials) == len({str(trial.options) for trial in trials}) <= TRIALS
    for name, value in best_trial(trials).options.items():
        assert 1 / 1.6 < value / best[name] < 1.6
    assert not edges(trials)


@pytest.mark.parametrize("peak", [0.5, 2.0])
def test_a_narrow_peak_between_two_steps_of_the_scan_is_found(peak):
    def measure(options):
        near = abs(math.log(options["scale"] / peak)) < 0.2
        return (0.5 * near, -abs(math.log(options["scale"])))

    assert best_trial(run_trials({"scale": 1.0}, measure)).accuracy == 0.5


@pytest.mark.parametrize("population", [1, 4, 64])
def test_a_whole_number_is_tuned_and_stays_whole(population):
    trials = run_trials({"rate": 1.0, "population": 16}, peak_at(rate=2, population=population))
    assert {type(trial.options["population"]) for trial in trials} == {int}
    assert best_trial(trials).options["population"] == population and not edges(trials)


def test_a_few_trials_still_reach_a_second_option():
    trials = run_trials({"rate": 1.0, "clip": 1.0}, peak_at(rate=1, clip=4), 8)
    assert best_trial(trials).options == {"rate": 1, "clip": 4}


def test_a_winner_that_no_trial_went_past_is_at_an_edge():
    trials = run_trials({"rate": 1.0}, lambda options: (0.5, -options["rate"]), 7)
    assert (len(trials), edges(trials)) == (7, {"rate": -1})


@pytest.mark.parametrize("error", [lpn.InputError, TypeError])
def test_accuracy_decides_before_the_score_and_a_value_that_fails_never_wins(error):
    def measure(options):
        if options["rate"] > 5:
            raise error
        return (options["rate"] / 10, -options["rate"])

    trials = run_trials({"rate": 1.0}, measure, 5)
    assert [trial.accuracy for trial in trials] == [0.1, 0.025, 0.4, 0.00625, None]
    assert best_trial(trials).options == {"rate": 4}
    with pytest.raises(error):
        run_trials({"rate": 9.0}, measure)


def test_hyperparameters_are_tuned_before_whole_numbers_and_switches_are_not():
    names = ["learning_rate", "to_prior", "noise", "round_length"]
    assert list(tunable_options(lpn.get_strategy("auto(keep=0, rescale=true)"))) == names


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


@pytest.mark.ci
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


@pytest.mark.ci
def test_tuning_searches_one_view_whatever_the_card_says():
    tiny, tasks, seen = lpn.load("pattern"), lpn.pattern_tasks(2), {}
    card = msgspec.structs.replace(tiny.card, views={"gradient": 3})
    model = lpn.Model(tiny.encoder, tiny.decoder, card)
    lpn.tune(model, tasks, ["gradient"], 2, trials=1, on_tuned=seen.__setitem__)
    one, three = (
        lpn.evaluate(model, tasks, model.strategy("gradient"), 2, views=views).mean_score
        for views in (1, None)
    )
    assert seen["gradient"][0].score == one != three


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
