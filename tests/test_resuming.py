"""lpn's own saved results are reused by themselves, and those of a user's code only on request."""

import collections
import dataclasses
import functools
import importlib
import json
import sys
import types

import equinox as eqx
import jax
import pytest

import lpn
from lpn._support import provenance
from lpn._support.journal import Journal
from lpn._support.provenance import Provenance, users_modules
from lpn._support.registry import import_file
from lpn.core.checkpoint import bundled_models
from lpn.evaluation.suite.catalogue import reference_strategies
from lpn.evaluation.workspace import Workspace

CLIMB = """
import lpn

SIGNS = [1]  # No hash of this file's text, or of the strategy, can tell when it changes.

class Climb(lpn.Stepwise):
    def step(self, objective, state, memory, budget, index):
        import rate
        state, grad = objective.grad_at_best(state)
        return objective.score(state, state.z + SIGNS[0] * rate.RATE * grad)[0], memory
"""
NOT_ASKED = "not reused: your own code took part"
TINY = {"steps": 1, "model.width": 4, "data.batch": 2}


@pytest.fixture(scope="module")
def bowl():
    whole = lpn.suite_problem("analytic(dimension=2, conditioning=1)")
    splits = {"tuning_tasks": whole.tuning_tasks[:2], "test_tasks": whole.test_tasks[:2]}
    return dataclasses.replace(whole, budgets=(20,), **splits)


@pytest.fixture
def climb(tmp_path, monkeypatch, registries):
    """A user's module, which imports another only as it runs."""
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "rate.py").write_text("RATE = 0.5")
    (tmp_path / "climb.py").write_text(CLIMB)
    yield importlib.import_module("climb")
    for name in ("climb", "rate"):
        sys.modules.pop(name, None)


@pytest.fixture
def upgrade(monkeypatch):
    def to(package, version):
        installed = provenance._version
        monkeypatch.setattr(
            provenance, "_version", lambda name: version if name == package else installed(name)
        )

    return to


def mine():
    pass


def journalled(path, maker, values, *, resume=False, stop_after=None):
    """The value for each key: a saved one, or else the given one, which is then saved."""
    journal = Journal(path, resume=resume)
    found = journal.begin(dict.fromkeys(values, maker))
    for key in [key for key in values if key not in found][:stop_after]:
        journal.add(key, found.setdefault(key, values[key]))
    return found


@pytest.mark.ci
def test_bundled_models_and_built_in_strategies_are_not_a_users(bowl):
    for model in (bowl.model, *map(lpn.load, bundled_models())):
        assert not users_modules(model, model.domain, model.strategy("auto"))
    for given in reference_strategies(bowl):
        assert not users_modules(given.strategy), given.key


def test_a_users_code_is_found_wherever_an_object_holds_it():
    class Slotted:
        __slots__ = ()

    exec("import lpn\nclass Cell(lpn.Stepwise): pass", cell := {})
    for thing in (
        lpn.Restarts(type("Made", (type(lpn.get_strategy("gradient")),), {})()),
        types.SimpleNamespace(step=[{"f": functools.partial(mine)}]),
        functools.wraps(lpn.solve)(lambda: None),
        collections.namedtuple("Pair", "a")(1),
        jax.jit(mine),
        Slotted(),
        cell["Cell"],
    ):
        assert users_modules(thing), thing


def test_lpns_own_results_are_reused_until_it_or_a_package_changes(tmp_path, upgrade):
    run = functools.partial(journalled, tmp_path / "journal", lpn.get_strategy("gradient"))
    assert run({"a": 1}) == run({"a": 2}) == {"a": 1}
    upgrade("lpn", "next")
    with pytest.warns(UserWarning, match="1 saved result.* not reused: lpn has changed"):
        assert run({"a": 3}, resume=True) == {"a": 3}
    upgrade("jax", "99")
    with pytest.warns(UserWarning, match=f"jax was {jax.__version__} and is 99"):
        assert run({"a": 4}) == {"a": 4}


def test_a_result_that_a_plugin_took_part_in_is_not_lpns_own(climb, tmp_path):
    run = functools.partial(journalled, tmp_path / "journal", lpn.get_strategy("gradient"))
    import_file(tmp_path / "climb.py")
    run({"a": 1})
    provenance.PLUGINS.clear()
    with pytest.warns(UserWarning, match=NOT_ASKED):
        assert run({"a": 2}) == {"a": 2}


def test_resuming_continues_the_last_run_and_takes_nothing_from_the_one_before(tmp_path, caplog):
    run = functools.partial(journalled, tmp_path / "journal", mine)
    run(dict.fromkeys("abc", "first"))
    with pytest.warns(UserWarning, match=NOT_ASKED):
        run(dict.fromkeys("abc", "second"), stop_after=1)
    run(dict.fromkeys("abc", "second"), resume=True, stop_after=1)
    found = run(dict.fromkeys("abc", "new"), resume=True)
    assert found == {"a": "second", "b": "second", "c": "new"}
    assert caplog.messages[-1].endswith("journal: reusing 2 of 3 results")
    assert (tmp_path / "journal").read_text().count('"first"') == 3


def test_a_journal_of_the_last_release_is_added_to(tmp_path):
    code = {"packages": {"lpn": "5d1c0e7a92b4"}, "files": {}, "imported_later": {}}
    old = json.dumps({"version": 2, "key": "a", "code": code, "value": 1})
    (tmp_path / "journal").write_text(old)
    with pytest.warns(UserWarning, match="lpn has changed"):
        assert journalled(tmp_path / "journal", None, {"a": 2}) == {"a": 2}
    assert (tmp_path / "journal").read_text().startswith(old)


def test_a_journal_that_cannot_be_read_starts_empty(tmp_path):
    with pytest.warns(UserWarning, match="cannot read, so no saved result is used"):
        assert Journal(tmp_path / ("x" * 300)).begin({"a": None}) == {}


@pytest.mark.ci
def test_solving_sees_a_change_to_a_list_unless_it_resumes(climb, bowl, tmp_path):
    def accuracy(sign, **resume):
        climb.SIGNS[0] = sign
        settings = {"init": "prior", "journal": tmp_path / "journal"} | resume
        answers = lpn.solve(bowl.model, bowl.test_tasks, climb.Climb(), 20, **settings)
        return lpn.score_answers(bowl.test_tasks, answers).top1

    assert accuracy(-1) == 0
    with pytest.warns(UserWarning, match=NOT_ASKED):
        assert accuracy(1) == 1
    (tmp_path / "rate.py").write_text("RATE = 0.25")
    del sys.modules["rate"]
    with pytest.warns(UserWarning, match=r"resuming, although rate\.py has changed"):
        assert accuracy(-1, resume=True) == 1


@pytest.mark.ci
def test_a_comparison_keeps_the_runs_of_built_in_strategies(climb, bowl, tmp_path):
    def runs(sign, **resume):
        climb.SIGNS[0] = sign
        strategies = {"mutation": lpn.get_strategy("mutation"), "climb": climb.Climb()}
        settings = {"init": "prior", "journal": tmp_path / "journal"} | resume
        return lpn.compare(bowl.model, bowl.test_tasks, strategies, [20], **settings).runs

    first = runs(-1)
    with pytest.warns(UserWarning, match=NOT_ASKED):
        second = runs(1)
    assert first[0] == second[0]  # With its seconds.
    assert (first[1].top1, second[1].top1) == ([0, 0], [1, 1])
    assert runs(-1, resume=True) == second


@pytest.mark.ci
def test_the_suite_runs_a_users_strategy_again_and_keeps_both_results(climb, bowl, tmp_path):
    def run(sign, **resume):
        climb.SIGNS[0] = sign
        calls, settings = [], {"folder": tmp_path, "reference": False, "seeds": 1} | resume
        results = lpn.run_suite(
            {"climb": climb.Climb()}, [bowl], on_progress=lambda *c: calls.append(c), **settings
        )
        return bool(calls), sorted(row["accuracy"] for row in results.ranking())

    importlib.import_module("rate")
    assert run(-1) == (True, [0])
    with pytest.warns(UserWarning, match=NOT_ASKED):
        assert run(1) == (True, [0, 1])
    assert run(-1, resume=True) == (False, [0, 1])
    assert len(list((tmp_path / "records").iterdir())) == 2


@pytest.mark.ci
def test_earlier_results_on_a_users_model_are_ranked_only_on_request(bowl, tmp_path):
    class Mine(lpn.Encoder):
        encoder: lpn.Encoder

        def __call__(self, x, y):
            return self.encoder(x, y)

    model = eqx.tree_at(lambda model: model.encoder, bowl.model, replace_fn=Mine)
    problem = dataclasses.replace(bowl, model=model)

    def ranked(strategy, **resume):
        settings = {"folder": tmp_path, "reference": False, "seeds": 1} | resume
        results = lpn.run_suite({strategy: "untuned(mutation)"}, [problem], **settings)
        return {row["strategy"] for row in results.ranking()}

    assert (ranked("a"), ranked("b"), ranked("b", resume=True)) == ({"a"}, {"b"}, {"a", "b"})


@pytest.mark.ci
def test_training_resumes_and_names_what_has_changed(climb, tmp_path, upgrade, caplog):
    config = lpn.read_config("suite-sinusoid", TINY)
    import_file(tmp_path / "climb.py")
    first = lpn.train(config, tmp_path / "run")
    (tmp_path / "climb.py").write_text(CLIMB + "# Edited.")
    upgrade("optax", "99")
    with pytest.warns(UserWarning, match=r"although optax was .* is 99; climb\.py has changed$"):
        again = lpn.train(config, tmp_path / "run", resume=True)
    assert eqx.tree_equal(first.encoder, again.encoder)
    assert caplog.messages[-1].endswith("reusing 1 of 1 steps")


def test_the_last_releases_provenance_still_names_a_changed_file(climb, tmp_path):
    hashes = {"rate.py": {"": "ca94145ec7c4", "RATE": "0123456789ab"}}
    stored = {"packages": {"jax": f"{jax.__version__} 1a2b3c4d"}, "files": hashes}
    old = Provenance(**provenance.migrated(stored, tmp_path))
    assert old.changed_packages() == old.changed_files(Provenance.of()) == []
    (tmp_path / "rate.py").write_text("RATE = 1")
    assert old.changed_files(Provenance.of()) == ["rate.py has changed"]


@pytest.mark.ci
def test_a_study_trains_again_beside_a_run_that_it_cannot_reuse(climb, tmp_path, upgrade):
    def trained(**resume):
        space = Workspace(out=tmp_path, command="", on_progress=(lines := []).append, **resume)
        space.trained("tiny", config := lpn.read_config("suite-sinusoid", TINY))
        home = space.folder("tiny", config).parents[1].relative_to(tmp_path)
        return str(home), any("loss" in line for line in lines)

    assert (trained(), trained()) == ((".", True), (".", False))
    upgrade("lpn", "next")
    with pytest.warns(UserWarning, match="resuming, although lpn has changed"):
        assert trained(resume=True) == (".", False)
    with pytest.warns(UserWarning, match="not reused: lpn has changed"):
        assert trained() == ("again-1", True)
    assert trained() == ("again-1", False)
    import_file(tmp_path / "climb.py")
    with pytest.warns(UserWarning, match=NOT_ASKED):
        assert trained() == ("again-2", True)
    assert trained(resume=True) == ("again-2", False)
