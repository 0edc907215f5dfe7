"""Keeping compiled programs, on disk and in memory."""

import operator
import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import pytest

from lpn._support import compiling
from lpn._support.keys import seeded_key
from lpn.cli import cache


@pytest.mark.ci
def test_a_truncated_entry_is_replaced_and_then_used(tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    del environment["JAX_COMPILATION_CACHE_DIR"]

    def run():
        command = [sys.executable, "-m", "lpn", "search", "pattern", "--budget=0", "--limit=1"]
        done = subprocess.run(command, env=environment, text=True, capture_output=True, check=True)
        assert "warning" not in done.stderr
        entries = {path: path.read_bytes() for path in (tmp_path / "lpn" / "xla").iterdir()}
        return done.stdout.splitlines()[:-1], entries

    printed, whole = run()
    for path, content in whole.items():
        path.write_bytes(content[:20])
    again, replaced = run()
    assert again == printed and replaced.keys() == whole.keys()
    assert min(map(len, replaced.values())) > 20
    assert run() == (printed, replaced)


def test_the_least_recently_used_entries_go_when_the_cache_is_too_large(tmp_path, monkeypatch):
    for name, used in {"a-cache": 3, "b-cache": 1, "c-cache": 4, "d-cache": 2, "notes": 0}.items():
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (used, 0))
    monkeypatch.setattr(cache, "_MOST_BYTES", 250)
    cache.trim(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-cache", "c-cache", "notes"]


@pytest.mark.parametrize("wide", [False, True])
def test_a_key_made_without_compiling_is_jaxs(wide):
    with jax.enable_x64(wide):
        for seed in (0, 7, -1, 2**31, 2**40 + 3, -(2**63), 2**63 - 1):
            assert seeded_key(seed) == jax.random.key(seed)


@pytest.mark.skipif(sys.platform != "linux", reason="the limit is Linux's")
def test_programs_are_let_go_before_the_process_runs_out_of_mappings():
    code = """
import jax.numpy as jnp, lpn._support.compiling as compiling
from lpn.networks.layers import normalise as program
def maps_after(sizes):
    for size in sizes:
        compiling.compile_program(program, (jnp.ones(size),))
    return len(open("/proc/self/maps").readlines())
first, many = maps_after([2]), maps_after(range(3, 23))
compiling._MOST_MAPS = many - 1
assert maps_after([23]) - first < (many - first) / 2
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_equal_constants_of_two_types_get_a_program_each():
    ones = jnp.ones(2, int)
    for factor in (2, 2.0):
        product = compiling.compile_program(operator.mul, (ones, factor))(ones, factor)
        assert product.dtype == (ones * factor).dtype
