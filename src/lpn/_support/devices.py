"""One code path from a CPU to a pod: tasks are spread over every device, weights are copied."""

import os
import platform
import re
from collections.abc import Callable
from pathlib import Path

import equinox as eqx
import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import PyTree

TASKS = "tasks"


def backend() -> str:
    """One of "cpu", "gpu" or "tpu"."""
    return jax.default_backend()


def task_mesh() -> Mesh:
    """Every device of every process, along one axis."""
    return Mesh(np.array(jax.devices()), (TASKS,))


def is_main_process() -> bool:
    return jax.process_index() == 0


def shard(tree: PyTree, mesh: Mesh) -> PyTree:
    """Splits arrays, which every process holds whole, along their first axis."""
    return _place(tree, NamedSharding(mesh, PartitionSpec(TASKS)))


def replicate(tree: PyTree, mesh: Mesh) -> PyTree:
    return _place(tree, NamedSharding(mesh, PartitionSpec()))


def gather(tree: PyTree) -> PyTree:
    """Sharded arrays as NumPy arrays, whole in every process."""
    if jax.process_count() > 1:
        return multihost_utils.process_allgather(tree, tiled=True)
    return jax.device_get(tree)


def from_main_process(data: bytes) -> bytes:
    if jax.process_count() == 1:
        return data
    size = int(multihost_utils.broadcast_one_to_all(np.int32(len(data))))
    # Every process must pass an array of the same length. The extra byte keeps it from being empty.
    buffer = np.frombuffer(data[:size].ljust(size + 1), np.uint8)
    return np.asarray(multihost_utils.broadcast_one_to_all(buffer), np.uint8).tobytes()[:size]


def on_each_device(
    function: Callable[[PyTree, PyTree], PyTree],
    mesh: Mesh,
    shared: PyTree,
    tasks: PyTree,
    *,
    per_task: bool = False,
) -> PyTree:
    """Calls `function(shared, this device's tasks)`.

    Its result has a row for each task if `per_task`, and is otherwise the same on every device.
    """
    arrays, rest = eqx.partition(shared, eqx.is_array)
    return jax.shard_map(
        lambda arrays, tasks: function(eqx.combine(arrays, rest), tasks),
        mesh=mesh,
        in_specs=(PartitionSpec(), PartitionSpec(TASKS)),
        out_specs=PartitionSpec(TASKS) if per_task else PartitionSpec(),
        # The check would make every strategy's author annotate their loops.
        check_vma=False,
    )(arrays, tasks)


def pad_tasks(tree: PyTree, count: int) -> PyTree:
    """Repeats real tasks up to `count`, so that padding cannot make a NaN."""
    return jax.tree.map(lambda leaf: np.asarray(leaf)[np.arange(count) % len(leaf)], tree)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def describe_hardware() -> str:
    if backend() == "cpu":
        return f"{usable_cores() * jax.process_count()} {platform.machine()} CPU core(s)"
    return f"{jax.device_count()} x {jax.devices()[0].device_kind}"


def describe_processor() -> str:
    """Its name and widest vectors, where Linux tells them. Speed on a CPU depends on both."""
    try:
        text = Path("/proc/cpuinfo").read_text()
    except OSError:
        text = ""
    name = re.search(r"^model name\s*: (.*)", text, re.MULTILINE)
    processor = name[1] if name else platform.processor() or platform.machine()
    if " avx512f" in text:
        return f"{processor} with AVX-512"
    return f"{processor} with AVX2" if " avx2" in text else processor


def _place(tree: PyTree, sharding: NamedSharding) -> PyTree:
    def place(leaf: object) -> object:
        if not eqx.is_array(leaf):
            return leaf
        whole = np.asarray(leaf)
        return jax.make_array_from_callback(whole.shape, sharding, lambda index: whole[index])

    return jax.tree.map(place, tree)
