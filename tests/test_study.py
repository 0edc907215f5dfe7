import numpy as np
import pytest
import scipy.stats
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader

import lpn
from lpn.plot.training import read_curves


@pytest.mark.ci
def test_a_study_is_the_table_of_its_own_runs_and_resumes(cli, tmp_path):
    arguments = "--steps", 60, "--seeds", 2, "--limit", 64, "--test", "none,gradient@3", "--json"
    command = "study", "suite-sinusoid", "--out", tmp_path, *arguments
    rows = cli(*command).json["rows"]
    none, searched, same, shorter = (row for row in rows if row["search"] == "gradient@3")
    assert none["by_seed"] == same["by_seed"]
    assert searched["training_flops"] > 2 * none["training_flops"]
    assert shorter["training_flops"] == pytest.approx(none["training_flops"], rel=0.1)

    phases = [{"strategy": "gradient", "budget": 1}]
    config = lpn.read_config("suite-sinusoid", {"steps": 60, "seed": 1, "phases": phases})
    model = lpn.train(config, tmp_path / "alone")
    tasks = config.data.draw_tasks(model.domain, "test", 64, 101)
    alone = lpn.evaluate(model, tasks, model.strategy("gradient"), 3, seed=1)
    assert searched["by_seed"][1] == 100 * alone.top1
    reach = scipy.stats.t.ppf(0.975, 1) * np.ptp(searched["by_seed"]) / 2
    assert searched["high"] == pytest.approx(searched["mean"] + reach)

    for folder in list((tmp_path / "models").iterdir()):  # As an lpn with other settings names it.
        folder.rename(folder.with_name(folder.name + "0"))
    again = cli(*command)
    assert "loss" not in again.err
    assert again.json["rows"] == rows


def test_a_search_without_a_budget_is_refused_before_training(line, cli, tmp_path):
    done = cli("study", "line", "--out", tmp_path / "s", "--inner", "none,cmaes")
    assert "inner takes none or STRATEGY@BUDGET" in done.err
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"test": ["restarts(ttt)@3"]}, "cannot search a latent"),
        ({"test": ["gradient@99999999999"]}, "budget must be at most"),
        ({"tasks": lpn.pattern_tasks(1)}, "expected one finite number"),
    ],
)
def test_a_test_that_cannot_run_is_refused_before_training(tmp_path, wrong, message):
    config = lpn.read_config("suite-sinusoid", {"steps": 1})
    with pytest.raises(lpn.InputError, match=message):
        lpn.study(config, tmp_path / "s", inner=["none"], **wrong)
    assert not (tmp_path / "s").exists()


def test_tensorboard_reads_each_step_once_after_a_resume(line, tmp_path):
    def interrupt(row):
        if row["step"] == 6:
            raise KeyboardInterrupt

    config = lpn.read_config("line", {"steps": 8, "log_every": 2, "checkpoint_every": 4})
    with pytest.raises(KeyboardInterrupt):
        lpn.train(config, tmp_path, on_log=interrupt)
    lpn.train(config, tmp_path, resume=True)
    (file,) = tmp_path.glob("events.out.tfevents.*")
    values = ((e.step, v) for e in EventFileLoader(str(file)).Load() for v in e.summary.value)
    losses = [(step, value.tensor.float_val[0]) for step, value in values if value.tag == "loss"]
    assert np.allclose(losses, list(read_curves(tmp_path)["loss"].items()))
