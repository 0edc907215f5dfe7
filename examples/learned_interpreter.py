"""Learns a small language from pairs alone, and then writes longer programs in it than it has seen.

A program is a row of discrete codes, and one shared network runs a code at a time. The tests are
after Macfarlane et al. (2026), "Gradient-Based Program Synthesis with Neurally Interpreted
Languages". docs/discrete.md explains it.

python examples/learned_interpreter.py runs/interpreter [SEED]
"""

import functools
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

import lpn

LENGTH, DIGITS, CODES, SLOTS = 20, 10, 32, 6
SKIP = 0  # The one code with a given meaning: it does nothing, so a program can be short.
PLACES = np.arange(LENGTH)

# The tasks. The networks are told nothing of these.

Primitive = Callable[[np.ndarray], np.ndarray]


def reorder(places: np.ndarray) -> Primitive:
    return lambda x: x[..., places.ravel()]


def shifts(*distances: int) -> list[Primitive]:
    return [reorder(np.roll(PLACES, distance)) for distance in distances]


PRIMITIVES = [
    *shifts(1, -1, 3, 10),
    reorder(PLACES[::-1]),  # Reverse the whole,
    reorder(np.r_[9:-1:-1, 10:20]),  # the first half,
    reorder(np.r_[:10, 19:9:-1]),  # the second half,
    reorder(PLACES.reshape(-1, 2)[:, ::-1]),  # each two,
    reorder(PLACES.reshape(-1, 4)[:, ::-1]),  # or each four.
    reorder(np.roll(PLACES.reshape(-1, 5), 1, axis=1)),  # Shift each five.
    reorder(PLACES.reshape(2, -1).T),  # Interleave the halves.
    reorder(PLACES.reshape(-1, 2).T),  # Put the even places first.
    lambda x: x + 1,
    lambda x: x - 1,
    lambda x: x + 5,
    lambda x: 9 - x,
    lambda x: 3 * x,
    lambda x: x**3,
    lambda x: x + PLACES % 2,
    lambda x: x + (PLACES < 10),
    lambda x: np.where(PLACES < 10, x, -x),
]
PRIMITIVE_SETS = {
    "shifts 1-5": shifts(1, 2, 3, 4, 5),
    "shifts 6-10": shifts(6, 7, 8, 9, 10),
    "shifts 7-9": shifts(7, 8, 9),
    "shifts 1-3": shifts(1, 2, 3),
    "all": PRIMITIVES,
}
PROBE = np.random.default_rng(0).integers(DIGITS, size=(4, LENGTH), dtype=np.int16)


def run(program: Sequence[Primitive], x: np.ndarray) -> np.ndarray:
    return functools.reduce(lambda x, primitive: primitive(x) % DIGITS, program, x).astype(x.dtype)


@functools.cache
def reachable(primitives: str, steps: int) -> dict[bytes, np.ndarray]:
    """What the programs of up to so many steps make of the probe."""
    if not steps:
        return {PROBE.tobytes(): PROBE}
    before = reachable(primitives, steps - 1)
    outputs = np.stack([*before.values()])
    after = (run([primitive], outputs) for primitive in PRIMITIVE_SETS[primitives])
    return before | {output.tobytes(): output for each in after for output in each}


class Digits(lpn.Domain, frozen=True):
    """Arrays of one shape need none of a domain's methods."""


class Programs(lpn.Generator, frozen=True):
    """Tasks whose program has one of these numbers of steps, and equals no shorter program."""

    primitives: str = "all"
    steps: tuple[int, ...] = (1,)

    def draw(self, domain: lpn.Domain, rng: np.random.Generator, pairs: int) -> list[tuple]:
        choices, steps = PRIMITIVE_SETS[self.primitives], int(rng.choice(self.steps))
        while True:
            program = [choices[each] for each in rng.integers(len(choices), size=steps)]
            if run(program, PROBE).tobytes() not in reachable(self.primitives, steps - 1):
                inputs = rng.integers(DIGITS, size=(pairs, LENGTH))
                return list(zip(inputs, run(program, inputs), strict=True))

    def tasks(self, count: int, seed: int) -> list[lpn.Task]:
        return self.draw_tasks(Digits(), "test", count, seed, demonstrations=4)


# The model.


class Step(NamedTuple):
    """Where each place reads a digit from, and what it writes for each digit that it reads."""

    reads: jax.Array  # (place, place)
    writes: jax.Array  # (place, digit, digit)


IDLE = Step(jnp.eye(LENGTH), jnp.tile(jnp.eye(DIGITS), (LENGTH, 1, 1)))


class Interpreter(lpn.Decoder):
    embeddings: jax.Array  # A row for each code but SKIP.
    network: eqx.nn.Linear

    def meaning(self, embedding: jax.Array) -> Step:
        gate, table, attention = jnp.split(self.network(embedding), [LENGTH, LENGTH + DIGITS**2])
        table = jax.nn.softmax(table.reshape(DIGITS, DIGITS))
        writes = IDLE.writes + jax.nn.sigmoid(gate)[:, None, None] * (table - IDLE.writes)
        return Step(jax.nn.softmax(attention.reshape(LENGTH, LENGTH)), writes)

    def steps(self, z: jax.Array) -> Step:
        """Each slot's step is a blend of the codes' meanings, by the softmax of its row of z."""
        shares, meanings = jax.nn.softmax(z), jax.vmap(self.meaning)(self.embeddings)

        def blend(idle: jax.Array, learned: jax.Array) -> jax.Array:
            return jnp.tensordot(shares, jnp.insert(learned, SKIP, idle, axis=0), 1)

        return jax.tree.map(blend, IDLE, meanings)

    def execute(self, x: jax.Array, z: jax.Array) -> jax.Array:
        """The probability of each digit in each place of the output."""
        digits = jax.nn.one_hot(x, DIGITS)
        for reads, writes in zip(*self.steps(z), strict=True):
            digits = jnp.einsum("pd,pde->pe", reads @ digits, writes)
        return digits

    def log_prob(self, x: jax.Array, y: jax.Array, z: jax.Array) -> jax.Array:
        right = (self.execute(x, z) * jax.nn.one_hot(y, DIGITS)).sum(-1)
        return jnp.log(0.99 * right + 0.01 / DIGITS).sum()  # So that no digit is impossible.

    def explains(self, x: jax.Array, y: jax.Array, log_prob: jax.Array) -> jax.Array:
        return log_prob > jnp.log(0.5)

    def generate(self, x: jax.Array, z: jax.Array) -> jax.Array:
        """Whatever the strategy, an answer is that of the rounded program."""
        return self.execute(x, jnp.log(jax.nn.one_hot(z.argmax(-1), CODES))).argmax(-1)


def agreements(x: jax.Array, y: jax.Array) -> jax.Array:
    """Which places of a pair hold the same digit, and which digits stand in the same place."""
    x, y = (jax.nn.one_hot(each, DIGITS) - 1 / DIGITS for each in (x, y))
    return jnp.append(y @ x.T, x.T @ y)


class Guesser(lpn.Encoder):
    """Guesses the first code. The other slots skip."""

    network: eqx.nn.Linear
    temperature: lpn.Schedule
    slots: int = eqx.field(static=True)

    def __call__(self, x: jax.Array, y: jax.Array) -> lpn.Distribution:
        first = self.network(agreements(x, y))
        others = jnp.zeros((self.slots - 1, CODES)).at[:, SKIP].set(20)
        return lpn.Categorical(jnp.vstack([first, others]), self.temperature.value)


def loss(model: lpn.Model, task: lpn.Spec, step: lpn.TrainingStep, key: jax.Array) -> tuple:
    """The paper's, and a term that offers a task to every code, as far as it is badly explained.

    Without it, two similar primitives may share a code for good, while other codes lie unused.
    """
    terms, metrics = lpn.paper_loss(model, task, step, key)
    error = jax.lax.stop_gradient(terms["reconstruction"].mean())
    assert isinstance(task.posterior, lpn.Categorical)
    neglect = -jax.nn.log_softmax(task.posterior.logits).mean()
    return terms | {"exploration": error * neglect}, metrics


class LearnedInterpreter(lpn.Architecture, frozen=True):
    domain = "digits"
    free_settings = frozenset({"slots"})
    recipe = {  # noqa: RUF012
        "steps": 1200,
        "data": {"kind": "programs"},
        "loss": loss,
        "loss_weights": {"exploration": lpn.Schedule(0.3, 0.0)},
        # A code that is little used fades, and is free to take up what the others do badly.
        "optimizer": {"learning_rate": 0.03, "weight_decay": 0.3, "decay": 0.2},
    }

    slots: int = 1
    width: int = 64
    temperature: lpn.Schedule = lpn.Schedule(2.0, 0.5, "geometric")

    def build(self, key: jax.Array) -> tuple[lpn.Encoder, Interpreter]:
        keys, size = jax.random.split(key, 3), LENGTH**2 + DIGITS**2
        guesser = Guesser(eqx.nn.Linear(size, CODES, key=keys[0]), self.temperature, self.slots)
        network = eqx.nn.Linear(self.width, size + LENGTH, use_bias=False, key=keys[1])
        return guesser, Interpreter(jax.random.normal(keys[2], (CODES - 1, self.width)), network)


lpn.register("digits", Digits)
lpn.register("programs", Programs)
lpn.register("interpreter", LearnedInterpreter)

# Each test: the primitives that it trains on, one at a time; its tasks; and its budget.
TESTS = {
    "Shift-L": ("shifts 1-5", Programs(primitives="shifts 6-10"), 1024),
    "Shift-P": ("shifts 7-9", Programs(primitives="shifts 1-3"), 1024),
    "Comp-I": ("all", Programs(steps=(2, 3, 4, 5)), 8192),
}


def trained(folder: Path, kind: str, primitives: str, seed: int) -> lpn.Model:
    """It trains with one slot, and is given more. A run that has finished is not repeated."""
    config = lpn.read_config(kind, {"data.primitives": primitives, "seed": seed})
    lpn.train(config, folder, resume=True)
    return lpn.load(folder, slots=SLOTS)


if __name__ == "__main__":
    seed = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    for name, (primitives, programs, budget) in TESTS.items():
        model = trained(Path(sys.argv[1], f"{name}-{seed}"), "interpreter", primitives, seed)
        tasks = programs.tasks(128, seed)
        answers = lpn.solve(model, tasks, lpn.get_strategy("early-stopping(gumbel)"), budget)
        print(f"{name} {lpn.score_answers(tasks, answers).top1:.1%} {budget:,} evaluations")
