from pathlib import Path

import pytest

import lpn
from lpn.training.pace import Stopwatch

SMALL = Path(__file__).parent / "formats" / "v1" / "config.toml"


def test_the_pace_leaves_out_compiling_and_keeps_time_to_start_again():
    watch = Stopwatch(began=100.0)
    watch.read(104.0, 5)
    watch.compiled()
    watch.read(110.0, 10)
    watch.read(112.0, 30)
    # 12 s are spent and 10 go on starting, which leaves 78 at 10 steps a second, less a tenth.
    assert watch.steps_within(100.0) == 702


@pytest.mark.slow
def test_a_run_fits_its_steps_to_the_time_and_a_second_call_repeats_nothing(cli, tmp_path):
    preset = tmp_path / "endless.toml"
    text = SMALL.read_text().replace("steps = 4", "steps = 1_000_000_000")
    preset.write_text(text.replace("_every = ", "_every = 50"))
    call = "train", preset, "--minutes", 0.6, "--out", tmp_path / "run"
    assert cli(*call).status == 0
    (run,) = lpn.load(tmp_path / "run").card.lineage
    assert 100 < run.steps == run.config["steps"] < 1_000_000
    again = cli(*call, "--resume")
    assert again.status == 0 and "loss" not in again.err
    assert lpn.load(tmp_path / "run").card.lineage[0].steps == run.steps


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--minutes", 0], "--minutes must be above 0"),
        (["--minutes", "nan"], "--minutes must be above 0"),
        (["--minutes", 1, "--coordinator", "localhost:1"], "--minutes is for one host"),
    ],
)
def test_a_wrong_time_is_refused_before_any_training(cli, tmp_path, arguments, message):
    finished = cli("train", "pattern", *arguments, "--out", tmp_path)
    assert finished.status == 2 and message in finished.err
    assert not list(tmp_path.iterdir())
