"""One update of the weights, over every device."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, PyTree, UInt32

from lpn._support.compiling import queued_jit
from lpn._support.devices import TASKS, backend, on_each_device, pad_tasks, shard
from lpn._support.errors import InputError
from lpn.core.batches import UNNAMED, Batch
from lpn.core.model import Model
from lpn.core.untrained import trainable
from lpn.search import Spec
from lpn.training.loss import Metrics
from lpn.training.total_loss import TotalLoss, Weights

_MOST_GROUPS, _MOST_NUMBERS_IN_GRADIENTS = 64, 2**29


class TrainState(eqx.Module):
    """All that a run needs to continue. The step is also the position in the data."""

    weights: Weights
    optimizer: PyTree
    key_data: UInt32[Array, " _words"]
    step: Int[Array, ""]

    @property
    def model(self) -> Model:
        return self.weights[0]


class Placed(NamedTuple):
    """A batch on the devices. Padding has a weight of 0, and real tasks' weights sum to 1."""

    inputs: PyTree
    outputs: PyTree
    programs: Int[Array, " *tasks"]
    indices: Int[Array, " *tasks"]
    weights: Float[Array, " *tasks"]
    stop_requests: Float[Array, " *tasks"]
    mask: Bool[Array, "*tasks pairs"] | None = None


def task_count(batch: Batch) -> int:
    return len(_first_array(batch))


def pair_count(batch: Batch) -> int:
    """Over all tasks, without padding."""
    if batch.mask is None:
        return math.prod(_first_array(batch).shape[:2])
    return int(np.count_nonzero(batch.mask))


def place(batch: Batch, mesh: Mesh, parts: int, *, stop: bool = False) -> Placed:
    """Pads a batch until each device's share divides into `parts`."""
    tasks = task_count(batch)
    programs = np.full(tasks, UNNAMED, np.int32) if batch.programs is None else batch.programs
    padding = -tasks % (mesh.size * parts)
    indices = np.arange(tasks + padding, dtype=np.int32)
    inputs, outputs, mask, programs = pad_tasks((*_real_pairs_first(batch), programs), len(indices))
    weights = (indices < tasks).astype(np.float32) / tasks
    stop_requests = np.full_like(weights, stop)
    return Placed(*shard((inputs, outputs, programs, indices, weights, stop_requests, mask), mesh))


def train_step(
    state: TrainState,
    batch: Placed,
    loss: TotalLoss,
    optimizer: optax.GradientTransformation,
    mesh: Mesh,
    parts: int,
) -> tuple[TrainState, Metrics]:
    """Two programs, so that a new shape of batch does not compile the optimizer again."""
    # Without the optimizer's state, which would be so many more arguments to pass.
    grads, metrics = _gradient(dataclasses.replace(state, optimizer=None), batch, loss, mesh, parts)
    return _update(state, grads, metrics, optimizer)


@queued_jit
def _gradient(
    state: TrainState, batch: Placed, loss: TotalLoss, mesh: Mesh, parts: int
) -> tuple[PyTree, Metrics]:
    def on_device(shared: tuple, batch: Placed) -> tuple[PyTree, Metrics]:
        state, loss = shared
        key = jax.random.fold_in(jax.random.wrap_key_data(state.key_data), state.step)
        trained, rest = eqx.partition(state.weights, trainable(state.weights))

        @functools.partial(jax.grad, has_aux=True)
        def gradient(trained: PyTree, part: Placed) -> tuple[Array, Metrics]:
            metrics = _over_tasks(loss, eqx.combine(trained, rest), part, state.step, key)
            return metrics["loss"], metrics

        def of_part(part: Placed) -> tuple[PyTree, Metrics]:
            if (groups := _group_count(len(part.weights), trained)) == 1:
                return gradient(trained, part)
            by_group = jax.vmap(gradient, (None, 0))(trained, _split(part, groups))
            return jax.tree.map(lambda leaf: leaf.sum(0), by_group)

        return _sum_over_parts(of_part, batch, parts)

    grads, metrics = on_each_device(on_device, mesh, (state, loss), batch)
    # Summed over all processes, so that they all stop at the same step.
    return grads, metrics | {"stop_requests": batch.stop_requests.sum()}


@queued_jit
def _update(
    state: TrainState, grads: PyTree, metrics: Metrics, optimizer: optax.GradientTransformation
) -> tuple[TrainState, Metrics]:
    trained = eqx.filter(state.weights, trainable(state.weights))
    update = optax.with_extra_args_support(optimizer).update
    updates, optimizer_state = update(grads, state.optimizer, trained, value=metrics["loss"])
    weights = eqx.apply_updates(state.weights, updates)
    metrics = metrics | {"gradient_norm": optax.tree.norm(grads)}
    return TrainState(weights, optimizer_state, state.key_data, state.step + 1), metrics


@eqx.filter_jit
def validation_step(
    model: Model, step: Int[Array, ""], batch: Placed, loss: TotalLoss, mesh: Mesh, parts: int
) -> Metrics:
    def on_device(shared: tuple, batch: Placed) -> Metrics:
        model, step, loss = shared
        key = jax.random.key(0)
        return _sum_over_parts(
            lambda part: _over_tasks(loss, (model, None), part, step, key), batch, parts
        )

    return on_each_device(on_device, mesh, (model, step, loss), batch)


def _first_array(batch: Batch) -> np.ndarray:
    return jax.tree.leaves((batch.inputs, batch.outputs))[0]


def _real_pairs_first(batch: Batch) -> tuple[PyTree, PyTree, np.ndarray | None]:
    """With copies of real pairs as padding, since a masked NaN would still spoil a gradient."""
    if batch.mask is None:
        return batch.inputs, batch.outputs, None
    mask, shape = np.asarray(batch.mask, bool), jax.tree.leaves(batch.outputs)[0].shape[:2]
    if mask.shape != shape or mask.sum(1).min() < 2:
        raise InputError(f"a Batch's mask must have shape {shape}, and 2 or more pairs in a task")
    counts, places = mask.sum(1, keepdims=True), np.arange(shape[1])
    order = np.take_along_axis(np.argsort(~mask, 1, kind="stable"), places % counts, 1)
    rows = np.arange(shape[0])[:, None]
    inputs, outputs = jax.tree.map(
        lambda leaf: np.asarray(leaf)[rows, order], (batch.inputs, batch.outputs)
    )
    return inputs, outputs, places < counts


def _over_tasks(
    loss: TotalLoss, weights: Weights, batch: Placed, step: Int[Array, ""], key: PRNGKeyArray
) -> Metrics:
    def one(task: Placed) -> Metrics:
        # Keyed by the task's place in the whole batch, so that the device count changes nothing.
        task_key = jax.random.fold_in(key, task.indices)
        pairs = Spec(task.inputs, task.outputs, task.mask)
        return loss.at(step, task.programs)(weights, pairs, task_key)

    return jax.tree.map(lambda each: (each * batch.weights).sum(), jax.vmap(one)(batch))


def _group_count(tasks: int, trained: PyTree) -> int:
    """How many gradients to take side by side, each of some of the tasks.

    A small matrix's gradient is one long product, which cuBLAS leaves to a few of a GPU's cores.
    """
    if backend() != "gpu":
        return 1
    most = min(_MOST_GROUPS, _MOST_NUMBERS_IN_GRADIENTS // max(optax.tree.size(trained), 1))
    return max((count for count in range(1, most + 1) if tasks % count == 0), default=1)


def _split(batch: Placed, parts: int) -> Placed:
    return jax.tree.map(lambda leaf: leaf.reshape(parts, -1, *leaf.shape[1:]), batch)


def _sum_over_parts(function: Callable[[Placed], PyTree], batch: Placed, parts: int) -> PyTree:
    if parts == 1:
        return jax.lax.psum(function(batch), TASKS)
    function = jax.jit(function)  # Traced once, for both the shapes and the loop.
    split = _split(batch, parts)
    shapes = jax.eval_shape(function, jax.tree.map(lambda leaf: leaf[0], split))

    def add(total: PyTree, part: Placed) -> PyTree:
        return jax.tree.map(jnp.add, total, function(part))

    def step(total: PyTree, part: Placed) -> tuple[PyTree, None]:
        if backend() != "cpu":
            return add(total, part), None
        # This skips padding. It also keeps XLA from moving constants out of the loop, after which
        # it would not see the work that a loss repeats, such as a score and then its gradient.
        return jax.lax.cond(part.weights.any(), add, lambda total, _: total, total, part), None

    total, _ = jax.lax.scan(step, jax.tree.map(jnp.zeros_like, shapes), split)
    return jax.lax.psum(total, TASKS)
