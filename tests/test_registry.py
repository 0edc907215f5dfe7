import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lpn
import lpn_strategies
from lpn._support.registry import entry_points
from lpn.search import registry

OWN_STRATEGY = """
import lpn
from lpn._support.registry import entry_points

class Mine(lpn.Strategy):
    scale: float = lpn.hyperparameter(0.5)

    def run(self, objective, state, budget):
        return objective.score(state, state.z * self.scale)[0]
"""


def test_names_carry_options_and_nest():
    chain = lpn.get_strategy("chain(cmaes(population=8), restarts(gradient), shares=[3, 1])")
    assert chain.stages[0].population == 8
    assert isinstance(chain.stages[1].strategy, lpn_strategies.Gradient)
    assert chain.shares == (3, 1)


def test_a_models_options_apply_at_every_depth_and_yield_to_the_callers():
    defaults = {"gradient": {"learning_rate": 0.25}}
    chain = registry.build_strategy("chain(gradient, gradient(learning_rate=.5))", {}, defaults)
    assert [stage.learning_rate for stage in chain.stages] == [0.25, 0.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cmeas", "unknown strategy 'cmeas'. Did you mean cmaes"),
        ("gradient(learning_rte=1)", "Did you mean learning_rate?"),
        ("gradient(learning_rate=fast)", "learning_rate='fast': Expected `float`"),
        ("gradient(learning_rate=-1)", "learning_rate must be positive"),
        ("gradient(learning_rate=nan)", "learning_rate must be positive"),
        ("cmaes(population=1)", "population must be 4 or more"),
        ("cmaes(population=4.5)", "Expected `int"),
        ("cmaes(8)", "write options as name=value"),
        ("restarts", "restarts needs its 'strategy'"),
        ("chain(gradient", "lacks a closing bracket"),
        ("chain(gradient, shares=[1, 2])", "one number for each stage"),
        ("optax(optimizer=adom)", "optimizer must be one of"),
        ("missing.py:Mine", "cannot load missing.py:Mine"),
        ("json:loads", "not a subclass of lpn.Strategy"),
    ],
)
def test_a_wrong_name_or_option_is_an_error(text, message):
    with pytest.raises(lpn.InputError, match=re.escape(message)):
        lpn.get_strategy(text)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"()[],= 1", "chain", "cmaes", "population", "shares", "null"])))
def test_any_text_gives_a_strategy_or_a_message(pieces):
    try:
        assert isinstance(lpn.get_strategy("chain(" + "".join(pieces) + ")"), lpn.Strategy)
    except lpn.InputError as error:
        assert str(error)


def test_a_strategy_from_a_file_can_be_registered(tmp_path, monkeypatch):
    monkeypatch.setattr(registry.STRATEGIES, "registered", {})
    (tmp_path / "mine.py").write_text(OWN_STRATEGY)
    mine = lpn.get_strategy(f"{tmp_path}/mine.py:Mine(scale=2)")
    lpn.register("mine", type(mine))
    assert (mine.scale, lpn.get_strategy("mine").scale) == (2, 0.5)
    with pytest.raises(lpn.InputError, match="already registered"):
        lpn.register("gradient", type(mine))


def test_another_package_adds_strategies_through_entry_points(tmp_path, monkeypatch, cli):
    (tmp_path / "other_package.py").write_text(OWN_STRATEGY)
    (info := tmp_path / "other-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: other\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[lpn.strategies]\nmine = other_package:Mine\nbad = no:No"
    )
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.setattr("lpn._support.registry.entry_points", entry_points.__wrapped__)
    listed = cli("strategies", "--json")
    assert listed.json["mine"]["options"] == {"scale": 0.5}
    assert listed.json["pycma"]["options"]["population"] == lpn_strategies.PyCMA().population
    assert "cannot load no:No" in listed.err
