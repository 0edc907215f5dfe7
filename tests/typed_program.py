"""A user's program with types, in the forms that the manual gives. Pyright checks it in CI."""

from typing import Any, assert_type

import jax
import numpy as np

import lpn
from lpn.extend import Count


class Words(lpn.Domain[str, int], frozen=True):
    most_views = 2

    def to_arrays(self, value: str) -> np.ndarray:
        return np.array(len(value))

    def draw(self, rng: np.random.Generator, pairs: int) -> list[tuple[str, int]]:
        return [("a", 1)] * pairs


class Scaling(lpn.Decoder):
    has_gradient = False

    @property
    def has_costly_pairs(self) -> bool:
        return True

    def log_prob(self, x: jax.Array, y: jax.Array, z: lpn.Latent) -> lpn.Score:
        return -((self.generate(x, z) - y) ** 2).sum()

    def generate(self, x: jax.Array, z: lpn.Latent) -> jax.Array:
        return x * z


class Smooth(lpn.Policy):
    has_gradient = True

    def reward(self, x: jax.Array, output: jax.Array) -> lpn.Score:
        return output @ x


class Scaler(lpn.Architecture, frozen=True):
    domain = "words"

    size: Count = 3

    def build(self, key: jax.Array) -> tuple[lpn.PriorEncoder, Scaling]:
        return lpn.PriorEncoder(self.size), Scaling()


class Still(lpn.Stepwise[float]):
    def step(
        self, objective: lpn.Objective, state: lpn.State, rate: float, budget: lpn.Budget, _: Any
    ) -> tuple[lpn.State, float]:
        return state, rate


def use(model: lpn.Model) -> None:
    task = lpn.Task("a", (lpn.Pair("a", 1),), ("b",))
    assert_type(task, lpn.Task[str, Any])
    strategy = assert_type(model.strategy("cmaes"), lpn.Strategy)
    (answer,) = lpn.solve(model, [task], strategy)
    model.decoder.generate(np.zeros(3), answer.latent)
