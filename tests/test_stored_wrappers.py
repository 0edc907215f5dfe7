"""What a card stores by strategy name: wrappers, budgets and views."""

from pathlib import Path

import equinox as eqx
import msgspec
import pytest
from test_checkpoint import with_card
from test_training import train

import lpn
from lpn.evaluation.compare import variants
from lpn.solving.solve import with_defaults
from lpn.training.setup import phase_loss

WRAPPER = "early-stopping(subspace(cmaes(step_size=2), size=3))"
CARD = {
    "search": {"cmaes": {"population": 6}},
    "wrappers": {"cmaes": WRAPPER, "auto": "early-stopping(auto)"},
    "budgets": {"cmaes": 0, "auto": 7},
    "views": {"cmaes": 2, "auto": 3},
}
OWN_SUBSPACE = """
import lpn

class Own(lpn.SubspaceSearch):
    strategy: lpn.Strategy
    round_length: int = 8

    def choose_directions(self, objective, state, key, index):
        raise NotImplementedError
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return with_card(tmp_path_factory.mktemp("card") / "m.safetensors", **CARD)


@pytest.fixture(scope="module")
def model(path):
    return lpn.load(path)


def wrapped(inner, outer="size=3"):
    return lpn.get_strategy(f"early-stopping(subspace(cmaes({inner}), {outer}))")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("cmaes", {}, wrapped("population=6, step_size=2")),
        ("cmaes(population=8)", {}, wrapped("population=8, step_size=2")),
        ("cmaes", {"step_size": 1, "size": 2}, wrapped("population=6, step_size=1", "size=2")),
        ("auto", {"tolerance": 1}, lpn.get_strategy("early-stopping(auto(tolerance=1))")),
        ("subspace(cmaes)", {}, lpn.get_strategy("subspace(cmaes(population=6))")),
        ("chain(auto, gradient)", {}, lpn.get_strategy("chain(early-stopping(auto), gradient)")),
        ("restarts", {"strategy": "auto"}, lpn.get_strategy("restarts(early-stopping(auto))")),
        ("bare(chain(auto, gradient))", {}, lpn.get_strategy("chain(auto, gradient)")),
        ("bare(cmaes)", {"step_size": 1}, lpn.get_strategy("cmaes(population=6, step_size=1)")),
    ],
)
def test_a_strategy_gets_its_wrapper_at_any_depth(model, text, options, expected):
    assert eqx.tree_equal(model.strategy(text, **options), expected)


def test_no_wrapper_goes_inside_a_subspace_of_the_users_own(model, tmp_path):
    (tmp_path / "own_subspace.py").write_text(OWN_SUBSPACE)
    built = model.strategy(f"{tmp_path / 'own_subspace.py'}:Own(cmaes)")
    assert eqx.tree_equal(built.strategy, lpn.get_strategy("cmaes(population=6)"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cmaes(popultion=8)", "Did you mean population"),
        ("cmaes(population=1)", "population must be 4 or more"),
        ("bare(cmaes, auto)", "bare takes one strategy"),
    ],
)
def test_a_wrong_option_is_still_named(model, text, message):
    with pytest.raises(lpn.InputError, match=message):
        model.strategy(text)


def test_a_sweep_reaches_the_strategy_inside_the_wrapper(model):
    sweep = {"cmaes": {"population": [8]}}
    (inside,) = variants(model, {"cmaes": model.strategy("cmaes")}, sweep, "encoder")
    (bare,) = variants(model, {"cmaes": lpn.get_strategy("cmaes")}, sweep, "encoder")
    assert eqx.tree_equal(inside.strategy, wrapped("population=8, step_size=2"))
    assert eqx.tree_equal(bare.strategy, lpn.get_strategy("cmaes(population=8)"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (None, (7, 3)),
        ("auto", (7, 3)),
        ("cmaes(population=8)", (0, 2)),
        ("bare(cmaes)", (0, 2)),
        ("gradient", (100, 1)),
        ("restarts(cmaes)", (100, 1)),
    ],
)
def test_solving_takes_a_strategys_budget_and_views_from_the_card(model, name, expected):
    strategy = name and model.strategy(name)
    assert with_defaults(model, strategy, None, None, from_encoder=True)[1:] == expected
    assert with_defaults(model, strategy, 5, 1, from_encoder=True)[1:] == (5, 1)


def test_a_stored_budget_for_an_absent_plugin_is_passed_over(tmp_path):
    model = lpn.load(with_card(tmp_path / "m.safetensors", budgets={"absent": 1, "auto": 2}))
    assert with_defaults(model, None, None, None, from_encoder=True)[1] == 2


@pytest.mark.ci
def test_commands_name_the_wrapper_and_search_takes_the_stored_budget(cli, model, path, tmp_path):
    grid = [[1, 2], [3, 4]]
    pair = {"input": grid, "output": grid}
    (tasks := tmp_path / "t.json").write_bytes(
        msgspec.json.encode({"train": [pair], "test": [pair]})
    )
    found = cli("search", tasks, "--model", path, "--strategy", "cmaes", "--json")
    assert f"cmaes as {WRAPPER} with a budget of 0 in each of up to 2 views" in found.err
    assert (found.json["wrapper"], found.json["budget"]) == (WRAPPER, 0)
    assert (model.budget("bare(cmaes)"), model.budget("gradient")) == (0, 100)
    compared = ("--strategies", "cmaes,bare(cmaes)", "--budgets", 0, "--json")
    rows = cli("compare", tasks, "--model", path, *compared).json["rows"]
    assert [row["wrapper"] for row in rows] == [WRAPPER, None]


@pytest.mark.parametrize(
    "wrapper",
    ["chain(cmaes, restarts(marker.py:X))", 'chain(cmaes, restarts(strategy="marker.py\\u003aX"))'],
)
def test_a_stored_wrapper_cannot_name_code(tmp_path, monkeypatch, wrapper):
    monkeypatch.chdir(tmp_path)
    Path("marker.py").write_text("open('ran', 'w').close()")
    with pytest.warns(UserWarning, match="ignored wrappers.cmaes"):
        model = lpn.load(with_card(tmp_path / "m.safetensors", wrappers={"cmaes": wrapper}))
    assert eqx.tree_equal(model.strategy("cmaes"), lpn.get_strategy("cmaes"))
    assert not Path("ran").exists()


@pytest.mark.ci
def test_training_stores_them_and_wraps_its_inner_loop(tmp_path):
    model = train(tmp_path, steps=1, **CARD)
    card = lpn.load(tmp_path, like=model).card
    assert all(getattr(card, name) == CARD[name] for name in ("wrappers", "budgets", "views"))
    loss = phase_loss(lpn.TrainConfig(steps=1), lpn.Phase(strategy="cmaes"), model)
    assert eqx.tree_equal(loss.step.strategy, wrapped("population=6, step_size=2"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"wrappers": {"cmaes": "subspace(gradient)"}}, "does not run cmaes"),
        ({"wrappers": {"cmaes": "subspace(cmaes, sise=2)"}}, "wrappers.cmaes: .*size"),
        ({"budgets": {"cmeas": 5}}, "Did you mean cmaes"),
        ({"views": {"cmeas": 5}}, "Did you mean cmaes"),
    ],
)
def test_a_wrong_entry_is_refused_before_training(tmp_path, settings, message):
    with pytest.raises(lpn.InputError, match=message):
        train(tmp_path, **settings)
