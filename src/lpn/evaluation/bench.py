"""Measures the speed of search and training on this machine."""

import contextlib
import math
import operator
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lpn._support.devices import backend, describe_hardware, pad_tasks, replicate, shard, task_mesh
from lpn._support.errors import InputError
from lpn._support.flops import count_flops
from lpn.core.batches import Batch
from lpn.core.model import Model
from lpn.core.reading import Reading, stacked
from lpn.core.tasks import Task
from lpn.networks.layers import compute_dtype
from lpn.search.strategy import Method
from lpn.solving.chunks import shapes_of
from lpn.solving.cost import SearchCost
from lpn.solving.rounds import first_reading
from lpn.solving.solve import Solver
from lpn.training.config import TrainConfig
from lpn.training.loss import Loss
from lpn.training.optimizer import make_optimizer
from lpn.training.setup import fresh_state
from lpn.training.step import place, train_step

_TRAINING_PAIRS = 3


def bench(
    model: Model, tasks: Sequence[Task], strategy: Method, budget: int, batch: int
) -> dict[str, Any]:
    """Rates are after compiling, from the fastest of a few repeats."""
    readings = {}
    for task in tasks:
        with contextlib.suppress(ValueError):
            readings[task] = first_reading(task, model.domain)
    if not readings:
        raise InputError("none of the tasks fits the model")
    peak = matmul_peak()
    search = _bench_search(model, list(readings), strategy, budget)
    training = _bench_training(model, list(readings.values()), batch)
    for part in (search, training):
        part["share_of_peak"] = part["flops_per_second"] / peak
    return {
        "hardware": describe_hardware(),
        "matmul_peak_flops_per_second": peak,
        "peak_memory_bytes": peak_memory(),
        "search": search,
        "training": training,
    }


def matmul_peak() -> float:
    """Of all devices together, in the type that the models compute in."""
    mesh, size = task_mesh(), 1024 if backend() == "cpu" else 8192
    matrices = shard(jnp.ones((mesh.size, size, size), compute_dtype("auto")), mesh)
    square = jax.jit(lambda x: x @ x)
    return mesh.size * 2 * size**3 / _fastest(lambda: square(matrices), repeats=8)


def peak_memory() -> int | None:
    """Of the fullest accelerator; on a CPU, of this process."""
    if statistics := [s for device in jax.local_devices() if (s := device.memory_stats())]:
        return max(each["peak_bytes_in_use"] for each in statistics)
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _bench_search(model: Model, tasks: list[Task], strategy: Method, budget: int) -> dict[str, Any]:
    solver = Solver(model, strategy, budget, "encoder", seed=0, views=1)
    answers = solver.solve(tasks)
    seconds = _fastest(lambda: solver.solve(tasks), repeats=2)
    return {
        "compile_seconds": solver.runner.compile_seconds,
        "evaluations_per_second": sum(answer.evaluations for answer in answers) / seconds,
        "answers_per_second": len(tasks) / seconds,
        "flops_per_second": sum(map(SearchCost(model), tasks, answers)) / seconds,
    }


def _bench_training(model: Model, readings: list[Reading], batch: int) -> dict[str, Any]:
    """Grad 0 steps with AdamW, in the shape that most tasks have and on the search's devices."""
    by_shape = defaultdict(list)
    for reading in readings:
        rows = np.arange(_TRAINING_PAIRS) % reading.mask.sum()
        pairs = jax.tree.map(operator.itemgetter(rows), (reading.inputs, reading.outputs))
        by_shape[shapes_of(pairs)].append(pairs)
    chosen = stacked(max(by_shape.values(), key=len))
    config, mesh = TrainConfig(steps=1), task_mesh()
    optimizer = make_optimizer(config.optimizer, config.steps)
    state = replicate(fresh_state(config, model, None, optimizer), mesh)
    arguments = state, place(pad_tasks(Batch(*chosen), batch), mesh, 1), Loss(), optimizer, mesh, 1
    began = time.perf_counter()
    step = train_step.lower(*arguments).compile()  # pyright: ignore[reportFunctionMemberAccess]
    compile_seconds = time.perf_counter() - began
    seconds = _fastest(lambda: step(*arguments), repeats=4)
    return {
        "compile_seconds": compile_seconds,
        "side": next(iter(jax.tree.leaves(chosen)[0].shape[2:]), None),
        "pairs_per_second": batch * _TRAINING_PAIRS / seconds,
        "flops_per_second": count_flops(train_step, *arguments) * mesh.size / seconds,
    }


def _fastest(function: Callable[[], Any], repeats: int) -> float:
    best = math.inf
    for _ in range(repeats):
        began = time.perf_counter()
        jax.block_until_ready(function())
        best = min(best, time.perf_counter() - began)
    return best
