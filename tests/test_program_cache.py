"""The programs that a command keeps for later ones must be found again, and never be stale."""

import os
import pickle
import warnings
import zlib

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import Mesh

import lpn
from lpn._support import compiling, program_cache
from lpn._support.keys import seeded_key
from lpn._support.registry import note_user_code

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs a private folder")

X = np.array([[1, 2, 6]], np.float32)


class Commands:
    """Each call stands for a new process: it starts with nothing in memory."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.source, self.events = folder, "first", []
        monkeypatch.setattr(compiling, "_cache", None)
        monkeypatch.setattr(compiling, "_by_call", {})
        monkeypatch.setattr(program_cache, "source_hash", lambda: self.source)
        for kind, name in ((jax.stages.Traced, "lower"), (jax.stages.Lowered, "compile")):
            monkeypatch.setattr(kind, name, self._noted(getattr(kind, name), name))

    def _noted(self, method, name):
        return lambda *given, **named: self.events.append(name) or method(*given, **named)

    def __call__(self, function, *arguments):
        """The result, and what had to be done for it."""
        compiling._by_call.clear()
        compiling._jitted.cache_clear()
        compiling.keep_programs_in(self.folder)
        self.events.clear()
        return lpn.compile_program(function, arguments)(*arguments), list(self.events)


@pytest.fixture
def command(tmp_path, monkeypatch):
    return Commands(tmp_path / "programs", monkeypatch)


def ours(function):
    """As if lpn had defined it."""
    return type(function)(function.__code__, globals() | {"__name__": "lpn.x"})


@ours
def scaled(x, factor, *_):
    return {"scaled": x * factor, "name": "x"}


def test_a_second_command_neither_traces_nor_compiles(command):
    mesh = Mesh(np.array(jax.devices()), ("tasks",))
    assert command(scaled, X, 2, mesh)[1] == ["lower", "compile"]
    result, work = command(scaled, X, 2, mesh)
    assert work == [] and result["name"] == "x" and result["scaled"].tolist() == [[2, 4, 12]]


@ours
def searched(strategy, *given):
    return strategy.search(*given)


def test_a_kept_search_gives_the_same_result(command):
    model = lpn.load("pattern")
    spec = lpn.task_spec(model, lpn.pattern_tasks(1)[0])
    z0, budget = np.asarray(spec.posterior.mean[0]), lpn.Budget(2, jax.random.key(0))
    given = lpn.get_strategy("mutation"), model.decoder, z0, spec, budget
    (first, _), (second, work) = command(searched, *given), command(searched, *given)
    assert work == [] and jax.tree.structure(first) == jax.tree.structure(second)
    assert all(map(np.array_equal, jax.tree.leaves(first), jax.tree.leaves(second)))


def test_any_other_constant_shape_type_or_setting_is_another_program(command):
    command(scaled, X, 2)
    for x, factor in [(X, 3), (X.T, 2), (X.astype(np.int32), 2), (X.astype(np.int32), 2.0)]:
        result = command(scaled, x, factor)[0]["scaled"]
        assert np.array_equal(result, x * factor) and result.dtype.kind == (x * factor).dtype.kind
    with jax.enable_x64(True):
        assert command(scaled, X.astype(np.int32), 2.0)[0]["scaled"].dtype == np.float64


def test_after_an_edit_only_a_changed_program_is_compiled(command):
    @ours
    def with_table(x):
        return (x[0, 0] * TABLE).sum()

    # So large a constant is not in the text that the newest JAX lowers.
    with_table.__globals__["TABLE"] = np.ones(1000, np.float32)
    assert command(with_table, X) == (1000, ["lower", "compile"])
    command.source = "second"
    assert command(with_table, X) == (1000, ["lower"])
    assert command(with_table, X) == (1000, [])
    command.source, with_table.__globals__["TABLE"] = "third", np.full(1000, 2, np.float32)
    assert command(with_table, X) == (2000, ["lower", "compile"])


def test_a_program_is_not_kept_under_a_source_that_was_edited_while_it_ran(command):
    @ours
    def edited(x):
        COMMAND.source = "second"
        return x + 1

    edited.__globals__["COMMAND"] = command
    command(edited, X)
    command.source = "first"
    assert "lower" in command(edited, X)[1]


def test_nothing_is_kept_where_a_users_code_may_take_part(command):
    command(lambda x: x + 1, X)
    command(scaled, X, 2, lambda: "a user's")
    note_user_code(ours)
    command(scaled, X, 2)
    assert not list(command.folder.iterdir())


@ours
def factorised(x):
    return jnp.linalg.cholesky(x @ x.T)


@ours
def warning(x):
    warnings.warn("every time", stacklevel=1)
    return x + 1


def test_nothing_is_kept_that_needs_tracing_or_lowering_to_happen(command):
    command(factorised, X)
    with pytest.warns(match="every time"):
        command(warning, X)
    assert not list(command.folder.iterdir())


def test_damaged_entries_are_replaced(command):
    command(scaled, X, 2)
    for path in list(command.folder.iterdir()):
        path.write_bytes(path.read_bytes()[:-9])
        result, work = command(scaled, X, 2)
        assert "lower" in work and result["scaled"].tolist() == [[2, 4, 12]]
        assert command(scaled, X, 2)[1] == []


class Trap:
    def __reduce__(self):
        return pytest.fail, ("it was unpickled",)


def test_a_folder_that_others_can_write_is_not_read(command):
    command(scaled, X, 2)
    for path in command.folder.iterdir():
        path.write_bytes(zlib.compress(pickle.dumps(Trap())))
    command.folder.chmod(0o777)
    assert command(scaled, X, 2)[0]["scaled"].tolist() == [[2, 4, 12]]


@pytest.mark.parametrize("wide", [False, True])
def test_a_seeded_key_is_jaxs(wide):
    with jax.enable_x64(wide):
        for seed in (0, 7, -1, 2**31, 2**40 + 3, -(2**63), 2**63 - 1):
            assert seeded_key(seed) == jax.random.key(seed)
