"""A model of the string task: its program is a few scans, each with a learned table."""

from typing import ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray
from numpy.random import Generator

from lpn import Architecture, Encoder, Latent, Posterior
from lpn.domains.sequences.decoder import Logits, Row, RowDecoder
from lpn.domains.sequences.domain import END, SYMBOLS
from lpn.domains.sequences.strings import BASE
from lpn.extend import Count
from lpn.networks.layers import linear, normal, normalise, one_hot
from lpn.networks.perceptron import Perceptron
from lpn.networks.randomness import numpy_rng

Chances = Float[Array, "longest base"]
Digit = Float[Array, " base"]
Table = Float[Array, "windows base"]

_KEEP = 4.0  # The logit with which an untrained scan leaves a digit as it is.
_FLOOR = 1e-4  # The least chance of any symbol, which bounds a score.


class ScanConfig(Architecture, frozen=True, tag="row-scans"):
    """Scans that each rewrite a row from left to right, by a table that the latent chooses.

    Attributes:
        scans: how many run, one after another.
        scan_size: how many of the latent's numbers choose each one's table.
        longest: the most digits in a row.
        width: of the perceptrons.
    """

    domain: ClassVar[str | None] = "digit-rows"

    scans: Count = 5
    scan_size: Count = 12
    longest: Count = 9
    width: Count = 48

    def __post_init__(self) -> None:
        if self.longest < 3:
            raise ValueError("longest must be at least 3, for a digit with two neighbours")

    def build(self, key: PRNGKeyArray) -> tuple[Encoder, RowDecoder]:
        rng = numpy_rng(key)
        return WindowEncoder(self, rng), ScanDecoder(self, rng)


class WindowEncoder(Encoder):
    """Counts what each digit became, beside its new left neighbour and its old right one."""

    windows: Float[Array, "windows width"]
    head: Perceptron
    log_variance: Float[Array, " latent"]

    def __init__(self, config: ScanConfig, rng: Generator) -> None:
        size, width = config.scans * config.scan_size, config.width
        self.windows = normal(rng, (BASE**4, width), 0.3)
        self.head = Perceptron(rng, width, 2 * width, size)
        self.log_variance = jnp.full(size, -4.0, jnp.float32)

    def __call__(self, x: Row, y: Row) -> Posterior:
        parts = (y[:-2], x[1:-1], x[2:], y[1:-1])
        window = sum(part.astype(jnp.int32) * BASE**power for power, part in enumerate(parts))
        counts = one_hot(jnp.where(x[2:] == END, -1, window), BASE**4).sum(0)
        return Posterior(self.head(normalise(linear(counts, self.windows))), self.log_variance)


class ScanDecoder(RowDecoder):
    """It carries each digit's chances from scan to scan, as if digits were independent."""

    tables: Perceptron
    scans: int = eqx.field(static=True)
    longest: int = eqx.field(static=True)
    base: ClassVar[int] = BASE

    def __init__(self, config: ScanConfig, rng: Generator) -> None:
        self.tables = Perceptron(rng, config.scan_size, config.width, config.width, BASE**4)
        self.scans, self.longest = config.scans, config.longest

    def logits(self, x: Row, z: Latent) -> Logits:
        logits = self.tables(z.reshape(self.scans, -1)).reshape(self.scans, -1, BASE)
        own = jnp.arange(BASE**3) // BASE % BASE
        tables = jax.nn.softmax(logits + _KEEP * one_hot(own, BASE))

        def run(chances: Chances, table: Table) -> tuple[Chances, None]:
            return _scanned(chances, table, x[2:] != END), None

        chances, _ = jax.lax.scan(run, one_hot(x, BASE), tables)
        chances = jnp.pad(chances, ((0, 0), (0, SYMBOLS - BASE)))
        return jnp.log(jnp.where((x == END)[:, None], one_hot(x, SYMBOLS), chances) + _FLOOR)


def _scanned(chances: Chances, table: Table, inner: Bool[Array, " inner"]) -> Chances:
    """Only the left neighbour changes as a scan goes, so the rest is summed out beforehand."""
    own, right = chances[1:-1], chances[2:]
    by_pair = table.reshape(BASE, BASE**2, BASE).swapaxes(0, 1).reshape(BASE**2, -1)
    moves = linear((own[:, :, None] * right[:, None]).reshape(len(own), -1), by_pair)
    moves = jnp.where(inner[:, None, None], moves.reshape(-1, BASE, BASE), own[:, None])

    def step(left: Digit, move: Float[Array, "base base"]) -> tuple[Digit, Digit]:
        digit = (left[:, None] * move).sum(0)
        return digit, digit

    _, middle = jax.lax.scan(step, chances[0], moves)
    return jnp.concatenate([chances[:1], middle, chances[-1:]])
