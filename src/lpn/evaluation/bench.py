"""Measures the speed of search and training on this machine."""

import contextlib
import operator
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import msgspec
import numpy as np

from lpn._support.devices import backend, describe_hardware, pad_tasks, replicate, shard, task_mesh
from lpn._support.errors import InputError
from lpn._support.flops import count_flops
from lpn.core.batches import Batch
from lpn.core.model import Model
from lpn.core.reading import Reading, stacked
from lpn.core.tasks import Task
from lpn.evaluation.evaluate import evaluate_with
from lpn.networks.layers import compute_dtype
from lpn.search.strategy import Strategy
from lpn.solving.chunks import shapes_of
from lpn.solving.cost import SearchCost
from lpn.solving.rounds import first_reading
from lpn.solving.solve import Solver
from lpn.training.config import TrainConfig
from lpn.training.optimizer import make_optimizer
from lpn.training.setup import fresh_state, phase_loss
from lpn.training.step import place, train_step

_TRAINING_PAIRS = 3


class Times(NamedTuple):
    """By the clock, and of all this process's threads, which a busy machine changes far less."""

    seconds: float
    cpu_seconds: float


class SearchSpeed(msgspec.Struct, frozen=True, kw_only=True):
    compile_seconds: float
    evaluations_per_second: float
    answers_per_second: float
    flops_per_second: float
    share_of_peak: float


class TrainingSpeed(msgspec.Struct, frozen=True, kw_only=True):
    compile_seconds: float
    side: int | None
    pairs_per_second: float
    flops_per_second: float
    share_of_peak: float


class Speed(msgspec.Struct, frozen=True, kw_only=True):
    hardware: str
    matmul_peak_flops_per_second: float
    search: SearchSpeed
    training: TrainingSpeed
    peak_memory_bytes: int | None


def bench(
    model: Model, tasks: Sequence[Task], strategy: Strategy, budget: int, batch: int, repeats: int
) -> Speed:
    """Rates are after compiling, from the fastest of the `repeats`."""
    readings = {}
    for task in tasks:
        with contextlib.suppress(ValueError):
            readings[task] = first_reading(task, model.domain)
    if not readings:
        raise InputError("none of the tasks fits the model")
    peak = matmul_peak()
    solver = Solver(model, strategy, budget, "encoder", seed=0, views=1)
    return Speed(
        hardware=describe_hardware(),
        matmul_peak_flops_per_second=peak,
        search=_search_speed(solver, list(readings), repeats, peak),
        training=_training_speed(model, list(readings.values()), batch, repeats, peak),
        peak_memory_bytes=peak_memory(),
    )


def matmul_peak() -> float:
    """Of all devices together, in float32 on a CPU and in bfloat16 on an accelerator."""
    mesh, size = task_mesh(), 1024 if backend() == "cpu" else 8192
    matrices = shard(jnp.ones((mesh.size, size, size), compute_dtype("auto")), mesh)
    square = jax.jit(lambda x: x @ x)
    (times,) = least_times([lambda: square(matrices)], repeats=8)
    return mesh.size * 2 * size**3 / times.seconds


def peak_memory() -> int | None:
    """Of the fullest accelerator; on a CPU, of this process."""
    if statistics := [s for device in jax.local_devices() if (s := device.memory_stats())]:
        return max(each["peak_bytes_in_use"] for each in statistics)
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _search_speed(solver: Solver, tasks: list[Task], repeats: int, peak: float) -> SearchSpeed:
    first, *others = (evaluate_with(solver, tasks) for _ in range(1 + repeats))
    seconds = min(each.seconds for each in others)
    flops = sum(map(SearchCost(solver.model, solver.runner.search.strategy), tasks, first.answers))
    return SearchSpeed(
        compile_seconds=first.compile_seconds,
        evaluations_per_second=sum(answer.evaluations for answer in first.answers) / seconds,
        answers_per_second=len(tasks) / seconds,
        flops_per_second=flops / seconds,
        share_of_peak=flops / seconds / peak,
    )


def _training_speed(
    model: Model, readings: list[Reading], batch: int, repeats: int, peak: float
) -> TrainingSpeed:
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
    loss = phase_loss(config, config.phases[0], model)
    arguments = state, place(pad_tasks(Batch(*chosen), batch), mesh, 1), loss, optimizer, mesh, 1
    step = [lambda: train_step(*arguments)]
    with_compiling = least_times(step, 1)[0].seconds
    seconds = least_times(step, repeats)[0].seconds
    flops = count_flops(train_step, *arguments) * mesh.size
    value_shape = jax.tree.leaves(chosen)[0].shape[2:]  # After the axes of tasks and pairs.
    return TrainingSpeed(
        compile_seconds=with_compiling - seconds,
        side=value_shape[0] if value_shape else None,
        pairs_per_second=batch * _TRAINING_PAIRS / seconds,
        flops_per_second=flops / seconds,
        share_of_peak=flops / seconds / peak,
    )


def least_times(jobs: Sequence[Callable[[], object]], repeats: int) -> list[Times]:
    """The jobs run in turns, so that other work on the machine slows them alike."""
    turns = [[_timed(job) for job in jobs] for _ in range(repeats)]
    return [Times(*map(float, least)) for least in np.min(turns, 0)]


def _timed(job: Callable[[], object]) -> Times:
    began, cpu_began = time.perf_counter(), time.process_time()
    jax.block_until_ready(job())
    return Times(time.perf_counter() - began, time.process_time() - cpu_began)
