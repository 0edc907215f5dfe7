"""A stored result is reused only while the code behind it is unchanged."""

import dataclasses
import importlib
import subprocess
import sys

import equinox as eqx
import pytest

import lpn
from lpn._support.journal import Journal
from lpn._support.registry import import_file

CLIMB = """
import lpn
{}

class Climb(lpn.Stepwise):
    def step(self, objective, state, memory, budget, index):
        import sign
        state, grad = objective.grad_at_best(state)
        return objective.score(state, state.z + sign.SIGN * 0.5 * grad)[0], memory
"""
SCRIPT = """
import sys, time
from lpn._support.journal import Journal
began, scale = time.time(), float(sys.argv[1])

def work():
    import helper, library
    return scale * helper.FACTOR * library.FACTOR

journal = Journal("journal", work)
print(journal.entries.get("key", "computed"))
journal.add("key", work())
"""


@pytest.fixture(scope="module")
def bowl():
    whole = lpn.suite_problem("analytic(dimension=2, conditioning=1)")
    splits = {"tuning_tasks": whole.tuning_tasks[:2], "test_tasks": whole.test_tasks[:2]}
    return dataclasses.replace(whole, budgets=(20,), **splits)


@pytest.fixture
def climb(tmp_path, monkeypatch, registries):
    """Loads a strategy whose direction is in another file, as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(sign, top="import sign"):
        (tmp_path / "sign.py").write_text(f"SIGN = {sign}")
        (tmp_path / "climb.py").write_text(CLIMB.format(top))
        forget()
        return importlib.import_module("climb").Climb()

    def forget():
        importlib.invalidate_caches()
        for name in ("climb", "sign"):
            sys.modules.pop(name, None)

    yield load
    forget()


@pytest.mark.ci
def test_the_suite_runs_a_strategy_again_when_its_import_or_a_global_changes(climb, bowl, tmp_path):
    def run(strategy):
        calls, settings = [], {"folder": tmp_path, "reference": False}
        results = lpn.run_suite(
            {"climb": strategy}, [bowl], on_progress=lambda *c: calls.append(c), **settings
        )
        return bool(calls), sorted(row["accuracy"] for row in results.ranking())

    assert run(climb(-1)) == (True, [0])
    assert run(mended := climb(1)) == (True, [0, 1])
    assert run(mended) == (False, [0, 1])
    sys.modules["sign"].SIGN = 0.001
    assert run(mended) == (True, [0, 0, 1])


@pytest.mark.ci
def test_a_journal_is_not_used_after_an_edit(climb, bowl, tmp_path):
    def accuracy(strategy):
        settings = {"init": "prior", "journal": tmp_path / "journal"}
        answers = lpn.solve(bowl.model, bowl.test_tasks, strategy, 20, **settings)
        return lpn.score_answers(bowl.test_tasks, answers).top1

    assert accuracy(climb(-1, top="")) == 0
    with pytest.warns(UserWarning, match=r"sign\.py has changed, so 2 saved result"):
        assert accuracy(climb(1, top="")) == 1


def test_code_with_no_file_is_never_taken_to_be_unchanged(tmp_path):
    exec("def work(): return SIGN", cell := {"__name__": "a_notebook"})
    Journal(tmp_path / "journal", cell["work"]).add("key", 1)
    with pytest.warns(UserWarning, match="as in a notebook, may have changed"):
        assert not Journal(tmp_path / "journal", cell["work"]).entries


@pytest.mark.ci
def test_training_does_not_resume_with_an_edited_plugin_unless_told(climb, tmp_path):
    config = lpn.read_config("suite-sinusoid", {"steps": 1, "model.width": 4, "data.batch": 2})
    climb(1)
    import_file(tmp_path / "climb.py")
    first = lpn.train(config, tmp_path / "run")
    (tmp_path / "sign.py").write_text("SIGN = 2")
    with pytest.raises(lpn.InputError, match=r"cannot resume: sign\.py has changed"):
        lpn.train(config, tmp_path / "run", resume=True)
    (tmp_path / "run" / "provenance.json").unlink()
    with pytest.warns(UserWarning, match="taken to be unchanged"):
        again = lpn.train(config, tmp_path / "run", resume=True)
    assert eqx.tree_equal(first.encoder, again.encoder)


@pytest.mark.ci
def test_another_process_reuses_a_result_until_a_file_a_global_or_a_package_changes(tmp_path):
    def install(version):
        for old in tmp_path.glob("*.dist-info/RECORD"):
            old.unlink()
        (info := tmp_path / f"library-{version}.dist-info").mkdir()
        (info / "RECORD").write_text("library.py,,\n")

    def run(scale):
        command = [sys.executable, "-B", "script.py", str(scale)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stdout.strip(), done.stderr

    def names(result, change):
        return result[0] == "computed" and f"{change} has changed" in result[1]

    (tmp_path / "script.py").write_text(SCRIPT)
    for name in ("helper", "library"):
        (tmp_path / f"{name}.py").write_text("FACTOR = 2")
    install("1.0")
    assert [run(1), run(1)] == [("computed", ""), ("4.0", "")]
    assert names(run(3), "scale in script.py")
    (tmp_path / "helper.py").write_text("FACTOR = 5")
    assert names(run(3), "helper.py")
    install("1.1")
    assert names(run(3), "library")
    assert run(3) == ("30.0", "")


def test_a_journal_that_cannot_be_read_starts_empty(tmp_path):
    with pytest.warns(UserWarning, match="cannot read, so no saved result is used"):
        assert Journal(tmp_path / ("x" * 300)).entries == {}
