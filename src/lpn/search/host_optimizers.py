"""Makes a mutable Python optimizer a pure function of its start, its seed and the scores so far.

JAX may repeat or reorder a callback, and a paused search may go on in another program. So the
optimizers kept here are only a cache: one that is missing is rebuilt from the scores.
"""

import contextlib
import hashlib
import random
import threading
from collections.abc import Iterator
from typing import Any

import equinox as eqx
import jax
import numpy as np

from lpn._support.errors import InputError

# More than the tasks of a batch, or each would be rebuilt at every generation.
_MOST_KEPT = 1024
# Devices call back from several threads, and the global random generators are shared.
_LOCK = threading.Lock()


class HostOptimizers:
    """The optimizers of one compiled program, by all that they have been given."""

    def __init__(self) -> None:
        self.runs: dict[bytes, _Run] = {}

    def ask(self, rest: Any, *arrays: Any) -> np.ndarray:
        """Generation number `index`, given the `scores` of those before it."""
        options, z0, seed, scores, index, live = arrays
        if not live:
            return np.zeros((rest.population, z0.size), z0.dtype)
        given, told = [*jax.tree.leaves(options), z0, seed], scores[:index]
        name = _digest(*given, told)
        with _LOCK:
            # Tasks that pad a batch are copies of others, and ask for the same generation.
            if (run := self.runs.get(name)) is None:
                run = self.runs.pop(_digest(*given, told[:-1]), None)
                if run is None or run.optimizer is None:
                    run = _Run(eqx.combine(options, rest), z0, int(seed))
                for generation in told[run.generations :]:
                    run.tell(generation)
                if index == len(scores) - 1:
                    run.optimizer = None
                self.runs[name] = run
                if len(self.runs) > _MOST_KEPT:
                    del self.runs[next(iter(self.runs))]
            latents = np.array(run.asked, z0.dtype)
        if latents.shape != (expected := (rest.population, z0.size)):
            raise InputError(f"ask gave shape {latents.shape}, not (population, latent) {expected}")
        return latents


class _Run:
    """One task's optimizer, with the generation that it has last asked for."""

    def __init__(self, strategy: Any, z0: np.ndarray, seed: int) -> None:
        self.strategy, self.generations = strategy, 0
        self.randomness = np.random.RandomState(seed).get_state(), random.Random(seed).getstate()
        with self._own_randomness():
            self.optimizer = strategy.optimizer(z0.astype(float), seed)
            self.asked = strategy.ask(self.optimizer)

    def tell(self, scores: np.ndarray) -> None:
        finite, scores = np.isfinite(scores), scores.astype(float)
        costs = np.where(finite, -scores, 2 * np.abs(scores).max(where=finite, initial=0) + 1)
        with self._own_randomness():
            self.strategy.tell(self.optimizer, self.asked, costs.tolist())
            self.asked = self.strategy.ask(self.optimizer)
        self.generations += 1

    @contextlib.contextmanager
    def _own_randomness(self) -> Iterator[None]:
        """pycma draws from the global generator, through which tasks would affect each other."""
        others = _swap_randomness(self.randomness)
        try:
            yield
        finally:
            self.randomness = _swap_randomness(others)


def _swap_randomness(new: tuple) -> tuple:
    old = np.random.get_state(), random.getstate()
    np.random.set_state(new[0])
    random.setstate(new[1])
    return old


def _digest(*arrays: np.ndarray) -> bytes:
    return hashlib.blake2b(b"".join(array.tobytes() for array in arrays)).digest()
