"""lpn beside the paper's code, with equal weights: do they agree, and which is faster?"""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import msgspec
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Array, PyTree

import lpn
from lpn._support.devices import (
    backend,
    describe_hardware,
    describe_processor,
    on_each_device,
    replicate,
    shard,
    task_mesh,
)
from lpn._support.flops import count_flops
from lpn.core.model import rebuilt_as
from lpn.core.tasks import solved_pairs
from lpn.domains.grids.canvas import stack_tasks, to_canvases
from lpn.domains.grids.models.autoregressive.config import AutoregressiveConfig
from lpn.domains.grids.models.base import GridDecoder
from lpn.evaluation.bench import least_times, matmul_peak
from lpn.experiments.papers_code import PapersModel
from lpn.training.optimizer import make_optimizer
from lpn.training.setup import fresh_state, phase_loss
from lpn.training.step import place, train_step

_COMPARED_PAIRS = 32


class Agreement(msgspec.Struct, frozen=True):
    """On random pairs of random shapes. The differences are the largest."""

    pairs: int
    equal_grids: int
    log_likelihood_difference: float
    posterior_difference: float


class Timing(msgspec.Struct, frozen=True):
    """`share_of_peak` is of the machine's matmul peak, by that program's own products."""

    seconds: float
    cpu_seconds: float
    share_of_peak: float


class Race(msgspec.Struct, frozen=True):
    """Its code runs twice: on the whole batch, and a task at a time on each device."""

    job: str
    theirs: Timing
    theirs_by_task: Timing
    ours: Timing


class Versus(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    hardware: str
    jax: str
    tasks: int
    matmul_peak_flops_per_second: float
    agreement: Agreement
    races: list[Race]


class _Job(NamedTuple):
    run: Callable[[], object]
    flops: int


def versus(checkout: Path, tasks: int, repeats: int, on_progress: Callable[[str], None]) -> Versus:
    """Runs Table 13's model in both, with its code's random weights.

    The answers are compared in full float32. Each is timed at its default precision.

    Args:
        checkout: of the paper's code, which is imported.
        tasks: how many Pattern tasks to solve or train on, rounded up to fill the devices.
        repeats: each time is the least of this many, after compiling.
        on_progress: called with a line about each piece of work.
    """
    config = lpn.read_config("pattern-paper").model
    assert isinstance(config, AutoregressiveConfig)
    theirs, mesh = PapersModel(checkout, config), task_mesh()
    params = theirs.random_params()
    with tempfile.TemporaryDirectory() as folder:
        theirs.save(params, Path(folder))
        ours = lpn.load(folder)
    on_progress("comparing answers")
    exact = rebuilt_as(ours, msgspec.structs.replace(ours.architecture, precision="float32"))
    with jax.default_matmul_precision("highest"):
        agreed = agreement(theirs, params, exact)
    chosen = lpn.pattern_tasks(tasks + -tasks % mesh.size, density=1.0)
    batch = stack_tasks([solved_pairs(task) for task in chosen], config.max_side)
    jobs = {
        "Solve, no search": (partial(theirs.solve, steps=0), _solving(ours, chosen, batch, 0)),
        "Solve, 10 steps": (partial(theirs.solve, steps=10), _solving(ours, chosen, batch, 10)),
        "Train, Grad 1": (partial(theirs.gradient, steps=1), _training(ours, batch, mesh)),
    }
    peak, races = matmul_peak(), []
    for job, (function, our_run) in jobs.items():
        on_progress(f"timing: {job}")
        runs = *_their_runs(function, params, batch, mesh), our_run
        races.append(Race(job, *_timings(runs, repeats, peak)))
    return Versus(
        hardware=f"{describe_hardware()}, {describe_processor()}",
        jax=jax.__version__,
        tasks=len(chosen),
        matmul_peak_flops_per_second=peak,
        agreement=agreed,
        races=races,
    )


def agreement(theirs: PapersModel, params: PyTree, ours: lpn.Model) -> Agreement:
    """Both decode the latent that its encoder gives."""
    rng, decoder = np.random.default_rng(0), ours.decoder
    assert isinstance(decoder, GridDecoder)
    shapes = rng.integers(1, theirs.side + 1, (2 * _COMPARED_PAIRS, 2))
    grids = to_canvases([rng.integers(0, 10, shape, np.uint8) for shape in shapes], theirs.side)
    x, y = jnp.asarray(grids).reshape(2, 1, _COMPARED_PAIRS, theirs.side, theirs.side)

    def each(function: Callable, *arguments: PyTree) -> PyTree:
        return jax.jit(jax.vmap(jax.vmap(lambda *one: function(*one))))(*arguments)

    def difference(first: PyTree, second: PyTree) -> float:
        return float(np.abs(np.array(first) - np.array(second)).max())

    mean, log_variance = jax.jit(theirs.encode)(params, x, y)
    posterior = each(ours.encoder, x, y)
    scores = jax.jit(theirs.log_probs)(params, x, y, mean), each(decoder.log_prob, x, y, mean)
    logits, our_shapes = each(decoder.generate, x, mean)
    outputs = _cut(*jax.jit(theirs.generate)(params, x, mean)), _cut(logits.argmax(-1), our_shapes)
    return Agreement(
        _COMPARED_PAIRS,
        sum(map(np.array_equal, *outputs)),
        difference(*scores),
        difference((mean, log_variance), (posterior.mean, posterior.log_variance)),
    )


def _solving(model: lpn.Model, tasks: list[lpn.Task], batch: lpn.Batch, steps: int) -> _Job:
    """All of `lpn.solve` is timed, but only its first answer's products are counted."""
    strategy = model.strategy("gradient")
    decoder = model.decoder
    assert isinstance(decoder, GridDecoder)

    def one(x: Array, y: Array) -> PyTree:
        z0 = jax.vmap(model.encoder)(x[:-1], y[:-1]).moments().mean.mean(0)
        budget = lpn.Budget(steps, jax.random.key(0))
        return decoder.generate(
            x[-1], strategy.search(decoder, z0, lpn.Spec(x[:-1], y[:-1]), budget).z
        )

    flops = count_flops(jax.vmap(one), batch.inputs, batch.outputs, needed_only=True)
    return _Job(lambda: lpn.solve(model, tasks, strategy, steps), flops)


def _training(model: lpn.Model, batch: lpn.Batch, mesh: Mesh) -> _Job:
    """Ours includes AdamW's update, which theirs is spared."""
    optimizer = make_optimizer(lpn.OptimizerConfig(), 1)
    parts = len(batch.inputs) // mesh.size if backend() == "cpu" else 1
    state = fresh_state(lpn.TrainConfig(steps=1), model, None, optimizer)
    loss = phase_loss(lpn.TrainConfig(steps=1), lpn.Phase(budget=1), model)
    arguments = replicate(state, mesh), place(batch, mesh, parts), loss, optimizer, mesh, parts
    flops = count_flops(train_step, *arguments, needed_only=True) * mesh.size
    return _Job(lambda: train_step(*arguments), flops)


def _their_runs(
    function: Callable, params: PyTree, batch: lpn.Batch, mesh: Mesh
) -> tuple[_Job, _Job]:
    def by_task(params: PyTree, tasks: PyTree) -> PyTree:
        return jax.lax.map(lambda task: function(params, task[0][None], task[1][None]), tasks)

    tasks = batch.inputs, batch.outputs
    whole, placed = jax.jit(function), (replicate(params, mesh), shard(tasks, mesh))
    spread = jax.jit(lambda *each: on_each_device(by_task, mesh, *each, per_task=True))
    flops = count_flops(function, params, *tasks, needed_only=True)
    return _Job(lambda: whole(params, *tasks), flops), _Job(lambda: spread(*placed), flops)


def _timings(jobs: Sequence[_Job], repeats: int, peak: float) -> list[Timing]:
    least = least_times([job.run for job in jobs], 1 + repeats)  # The first turn compiles.
    return [
        Timing(*times, job.flops / times.seconds / peak)
        for times, job in zip(least, jobs, strict=True)
    ]


def _cut(cells: Array, shapes: Array) -> list[np.ndarray]:
    pieces = zip(np.asarray(cells[0]), np.asarray(shapes[0]), strict=True)
    return [grid[:rows, :columns] for grid, (rows, columns) in pieces]
