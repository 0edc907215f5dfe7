"""A plain Python function as a decoder.

The compiled search runs in a thread of its own, and hands its latents to the caller's thread. So
the function keeps that thread's settings, such as `torch.no_grad()`, and its exceptions and Ctrl-C.
"""

import functools
import itertools
import logging
import queue
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from lpn._support.errors import InputError
from lpn.search.callbacks import call_host
from lpn.search.populations import TakesPopulations
from lpn.search.problem import Latent, Score, Spec

T = TypeVar("T")
Latents = Float[np.ndarray, "new latent"]
# A row for each latent: its score, and then any gradient.
Evaluate = Callable[[Latents], Float[np.ndarray, "new _columns"]]


class _AbandonedError(Exception):
    """Ends a compiled search whose function has raised."""


class _Channel(NamedTuple):
    asked: "queue.SimpleQueue[np.ndarray | None]"
    answered: "queue.SimpleQueue[np.ndarray | None]"


# By number, which is data: so that a new function needs no new compilation.
_CHANNELS: dict[int, _Channel] = {}
_NUMBERS = itertools.count()

logging.getLogger("jax._src.callback").addFilter(
    lambda record: not (record.exc_info and record.exc_info[0] is _AbandonedError)
)


class HostFunction(TakesPopulations):
    """Its `x` is the number of a channel."""

    gives_gradient: bool = eqx.field(static=True)

    @property
    def has_gradient(self) -> bool:
        return self.gives_gradient

    def log_prob(self, x: Int[Array, ""], y: None, z: Latent) -> Score:
        return _score(self.gives_gradient, x, z)


def serve(evaluate: Evaluate, search: Callable[[Spec], T]) -> T:
    """Runs `search` on the CPU in 64 bits, with a Spec for a HostFunction that is `evaluate`."""
    number = next(_NUMBERS)
    channel = _CHANNELS[number] = _Channel(queue.SimpleQueue(), queue.SimpleQueue())

    def run() -> T:
        try:
            with jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]):
                return jax.device_get(search(Spec(jnp.array([number], jnp.int32))))
        finally:
            channel.asked.put(None)

    with ThreadPoolExecutor(1) as worker:
        running = worker.submit(run)
        try:
            while (latents := channel.asked.get()) is not None:
                channel.answered.put(evaluate(latents))
        finally:
            del _CHANNELS[number]
            channel.answered.put(None)
    return running.result()


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _score(with_gradient: bool, number: Array, z: Array) -> Array:
    return _call(with_gradient, number, z)[0]


@_score.defjvp
def _score_jvp(with_gradient: bool, primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    row = _call(with_gradient, *primals)
    return row[0], row[1:] @ tangents[1]


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _call(with_gradient: bool, number: Array, z: Array) -> Array:
    row = jax.ShapeDtypeStruct((1 + with_gradient * len(z),), jnp.float64)
    return call_host(functools.partial(_ask, row.size), row, number, z, vmap_method="broadcast_all")


@_call.defjvp
def _call_jvp(with_gradient: bool, primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    raise InputError("this strategy needs second derivatives, and a plain function has none")


def _ask(columns: int, numbers: np.ndarray, z: np.ndarray) -> np.ndarray:
    latents = z.reshape(-1, z.shape[-1])
    rows, wanted = np.full((len(latents), columns), np.nan), np.isfinite(latents).all(1)
    if (channel := _CHANNELS.get(int(numbers.flat[0]))) is None:
        raise _AbandonedError
    if wanted.any():
        channel.asked.put(latents[wanted])
        if (answer := channel.answered.get()) is None:
            raise _AbandonedError
        rows[wanted] = answer
    return rows.reshape(*numbers.shape, columns)
