"""Curves, where a pair is one point, and the sinusoids of few-shot regression."""

from typing import ClassVar, SupportsFloat

import numpy as np
from jaxtyping import Float32

from lpn import Batch, Domain, Generator
from lpn.extend import Pairs, Positive

REACH = 5.0  # A sinusoid's inputs lie within this of 0.

Points = Float32[np.ndarray, "tasks pairs"]


class Curves(Domain, frozen=True):
    """An input and an output are one real number each."""

    tolerance: ClassVar[float] = 0.05

    def check(self, value: object) -> None:
        number = np.asarray(value)
        if number.ndim or number.dtype.kind not in "iuf" or not abs(number) < 1e30:
            raise ValueError("expected one finite number")

    def to_arrays(self, value: object) -> Float32[np.ndarray, ""]:
        return np.asarray(value, np.float32)

    def from_arrays(self, decoded: SupportsFloat) -> float:
        return float(decoded)


class Sinusoids(Generator, frozen=True):
    """Points on `amplitude * sin(x - phase)`, with a phase from 0 to pi and x from -5 to 5.

    The defaults are those of Finn, Abbeel and Levine (2017), "Model-Agnostic Meta-Learning for Fast
    Adaptation of Deep Networks".
    """

    domain: ClassVar[str | None] = "real-curves"

    pairs: Pairs = 6
    amplitude: tuple[Positive, Positive] = (0.1, 5.0)

    def __post_init__(self) -> None:
        if self.amplitude[0] > self.amplitude[1]:
            raise ValueError("amplitude must be the least and then the greatest")

    def draw(self, domain: Domain, rng: np.random.Generator, pairs: int) -> list[tuple]:
        (inputs,), (outputs,) = self._points(rng, 1, pairs)
        return list(zip(inputs.tolist(), outputs.tolist(), strict=True))

    def draw_batch(self, domain: Domain, rng: np.random.Generator, tasks: int) -> Batch:
        return Batch(*self._points(rng, tasks, self.pairs))

    def _points(self, rng: np.random.Generator, tasks: int, pairs: int) -> tuple[Points, Points]:
        amplitude = rng.uniform(*self.amplitude, (tasks, 1))
        phase = rng.uniform(0, np.pi, (tasks, 1))
        x = rng.uniform(-REACH, REACH, (tasks, pairs)).astype(np.float32)
        return x, (amplitude * np.sin(x - phase)).astype(np.float32)
