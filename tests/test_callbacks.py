"""Calls to Python from a compiled search."""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import lpn
from lpn.search.callbacks import call_host
from lpn.testing import QuadraticDecoder
from lpn.testing.passes import tapped


def run_from_a_32_bit_thread(function):
    """What happens now and then under `jax.enable_x64`, which holds for one thread only."""
    with jax.enable_x64(True):
        compiled = jax.jit(function).lower().compile()
    return jax.device_get(compiled())


@pytest.mark.parametrize(
    "given",
    [
        np.array([[1 + 2**-40, -np.pi, np.inf]]),
        np.array(-(2**40) - 1),
        np.array([2**40 + 1, -3]),
        np.array([2**63 + 1], np.uint64),
        np.array([0.1, 0.2, 0.3], np.float32),
        np.array(True),
    ],
    ids=lambda given: f"{given.dtype}{list(given.shape)}",
)
def test_numbers_reach_python_and_come_back_whole(given):
    seen = []

    def echo(array):
        seen.append(array.copy())
        return array

    form = jax.ShapeDtypeStruct(given.shape, given.dtype)
    returned = run_from_a_32_bit_thread(
        lambda: call_host(echo, form, jnp.asarray(given), vmap_method="sequential")
    )
    np.testing.assert_array_equal(seen[0], given, strict=True)
    np.testing.assert_array_equal(returned, given, strict=True)


def test_an_outside_optimizer_searches_alike_from_any_thread():
    def search():
        spec = lpn.Spec(jnp.ones((1, 3)), jnp.array([[1.0, -2.0, 0.5]]))
        budget = lpn.Budget(18, jax.random.key(0))
        strategy = lpn.get_strategy("pycma", population=6)
        return strategy.search(QuadraticDecoder(), jnp.zeros(3), spec, budget).z

    with jax.enable_x64(True):
        expected = np.asarray(jax.jit(search)())
    assert expected.any()
    np.testing.assert_array_equal(run_from_a_32_bit_thread(search), expected, strict=True)


def test_counting_passes_leaves_a_latent_whole():
    z, passes = np.array([1 + 2**-40, 3.0]), []
    found = run_from_a_32_bit_thread(
        lambda: tapped(jnp.asarray(z), lambda *counts: passes.append(counts))
    )
    np.testing.assert_array_equal(found, z, strict=True)
    assert passes == [(0, 1)]


@pytest.mark.ci
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs to choose its cores")
def test_a_large_latent_does_not_hang_when_every_core_has_a_device():
    script = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import jax, numpy as np
from lpn.search.callbacks import call_host

def step(x):
    return call_host(np.cumsum, jax.ShapeDtypeStruct(x.shape, x.dtype), x, vmap_method="sequential")

found = jax.pmap(lambda x: step(2 * step(x) / np.arange(1, 50_001)))(np.ones((2, 50_000)))
assert np.allclose(found, 2 * np.arange(1, 50_001))
"""
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "2"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=300)
