import functools
import gc
import importlib.metadata
import json
import os
import sys
import tempfile
from importlib.machinery import PathFinder
from typing import NamedTuple

import pytest

# Set before JAX loads, and inherited by subprocesses. The tests share one new compilation cache.
if "PYTEST_XDIST_WORKER" not in os.environ:
    _cache = tempfile.TemporaryDirectory(prefix="lpn-tests-")
    os.environ["XDG_CACHE_HOME"] = _cache.name
os.environ["JAX_COMPILATION_CACHE_DIR"] = os.environ["XDG_CACHE_HOME"] + "/lpn/xla"
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
os.environ["JAX_NUM_CPU_DEVICES"] = "1"
gc.set_threshold(50_000)  # As the commands do: tracing makes many objects, and few cycles.


class _Unchecked(PathFinder):
    """Imports past beartype what has no arrays, and is called a million times for one column."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        plain = tuple(f"lpn.domains.text.{each}" for each in ("rule", "rounding", "symbols"))
        return super().find_spec(name, path, target) if name.startswith(plain) else None


def pytest_sessionstart():
    sys.meta_path.insert(0, _Unchecked)


def pytest_configure(config):
    """Only `-m gpu` leaves the CPU. This runs before any test file loads JAX."""
    if config.getoption("markexpr") == "gpu":
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The workers share the card.
    else:
        os.environ["JAX_PLATFORMS"] = "cpu"
        # The tests' programs run for less time than they take to optimise.
        os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"
        if importlib.metadata.version("jaxlib").startswith("0.10."):
            os.environ["XLA_FLAGS"] += " --xla_cpu_use_fusion_emitters=false"


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    from lpn.cli import main, progress

    # What a command prints must not depend on how busy the machine is.
    monkeypatch.setattr(progress, "MOST_SILENT_SECONDS", 3600.0)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Finished(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def forget_plugins():
    from lpn._support.registry import PLUGINS

    yield
    PLUGINS.clear()


@pytest.fixture
def pretend_backend(monkeypatch):
    """Has lpn choose as on another device. What JAX has traced would remember earlier choices."""
    import jax

    def pretend(name):
        monkeypatch.setattr(jax, "default_backend", lambda: name)
        jax.clear_caches()

    yield pretend
    jax.clear_caches()


@pytest.fixture
def registries(monkeypatch):
    """Forgets, after the test, what it registered and which files and entry points it ran."""
    from lpn._support import registry
    from lpn.core.kinds import DATA, DOMAINS, MODELS
    from lpn.search.registry import STRATEGIES

    for each in (DATA, DOMAINS, MODELS, STRATEGIES):
        monkeypatch.setattr(each, "registered", {})
    for name in ("_run_file", "entry_points"):
        monkeypatch.setattr(registry, name, functools.cache(getattr(registry, name).__wrapped__))


@pytest.fixture
def line(registries):
    from lines import LineModel, Lines

    import lpn

    lpn.register("lines", Lines)
    lpn.register("line", LineModel)
    return lpn.build_model(LineModel())
