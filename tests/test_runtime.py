"""What the command line tells JAX about several hosts. Nothing here connects to one."""

import os
import socket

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
