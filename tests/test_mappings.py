import subprocess
import sys

import pytest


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
