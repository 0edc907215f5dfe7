"""What the command line tells JAX about several hosts. Nothing here connects to one."""

import os
import platform
import socket
import subprocess
import sys
from importlib.util import find_spec

import jax
import pytest

from lpn import InputError
from lpn.cli import runtime

SLURM = {"SLURM_STEP_TASKS_PER_NODE": "4(x2)", "SLURM_LOCALID": "2"}


@pytest.fixture
def told(monkeypatch):
    def join(coordinator, process=1, **environment):
        seen = {}
        monkeypatch.setattr(os, "environ", environment)
        monkeypatch.setattr(jax.config, "update", seen.__setitem__)
        monkeypatch.setattr(jax.distributed, "initialize", lambda *_, **each: seen.update(each))
        monkeypatch.setattr(runtime, "_connect_hosts", lambda: None)
        runtime.start_jax(coordinator, 2, process)
        monkeypatch.undo()
        return seen

    return join


def test_the_coordinator_listens_only_on_the_address_given(told):
    assert told("127.0.0.2:0", 0)["coordinator_bind_address"] == "127.0.0.2:0"
    chosen = told("head:1", 0, JAX_COORDINATOR_BIND_ADDRESS="127.0.0.1:0")
    assert chosen["coordinator_bind_address"] == "127.0.0.1:0"


def test_a_port_in_use_is_named(told):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(InputError, match=f"{address}: process 0 cannot listen"):
            told(address, 0)


@pytest.mark.parametrize("address", ["head", "head:http", "head:70000"])
def test_a_coordinator_needs_a_port(told, address):
    with pytest.raises(InputError, match="must be HOST:PORT"):
        told(address)


def test_a_name_that_other_hosts_cannot_reach_is_pointed_out(told, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: resolve("127.0.1.1", *a, **k))
    with pytest.warns(UserWarning, match=r"head is 127\.0\.1\.1 here"):
        assert told("head:0", 0)["coordinator_bind_address"] == "head:0"


@pytest.mark.parametrize(
    ("environment", "devices"),
    [
        ({}, None),
        (SLURM, [2]),
        (SLURM | {"CUDA_VISIBLE_DEVICES": "0,1,2,3"}, [2]),
        (SLURM | {"CUDA_VISIBLE_DEVICES": "2"}, None),
        (SLURM | {"SLURM_STEP_TASKS_PER_NODE": "1(x2)"}, None),
    ],
)
def test_slurm_tasks_that_share_a_node_take_a_gpu_each(told, environment, devices):
    assert told("head:1", **environment)["local_device_ids"] == devices


def test_hosts_use_a_compilation_cache_only_if_given_one(told):
    assert told("head:1")["jax_enable_compilation_cache"] is False
    assert "jax_enable_compilation_cache" not in told("head:1", JAX_COMPILATION_CACHE_DIR="shared")


_FAULTS_IN_A_THREAD = """
import resource, threading
from lpn.cli.runtime import keep_freed_memory

def reuse():
    bytearray(100_000_000)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    bytearray(100_000_000)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)

keep_freed_memory()
threading.Thread(target=reuse).start()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the settings are glibc's")
@pytest.mark.skipif(any(map(find_spec, ("jax_plugins", "libtpu"))), reason="it is for a CPU alone")
def test_freed_memory_is_reused_unless_the_user_has_set_malloc():
    def page_faults(**settings):
        command = [sys.executable, "-c", _FAULTS_IN_A_THREAD]
        return int(subprocess.check_output(command, env=os.environ | settings))

    assert page_faults() < 20 < page_faults(MALLOC_ARENA_MAX="4")
