"""Accuracy against a program's length, for several ways to search the learned interpreter.

Each strategy gets as many trials of its options, on tasks of their own. Beside the built-in ones
stand plain enumeration of the learned codes, two attempts to beat gumbel, and a model with a
continuous latent of the same size.

python examples/interpreter_baselines.py runs/interpreter
"""

import itertools
import sys
from pathlib import Path

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from learned_interpreter import (
    CODES,
    DIGITS,
    IDLE,
    LENGTH,
    SKIP,
    SLOTS,
    Interpreter,
    LearnedInterpreter,
    Programs,
    Step,
    agreements,
    trained,
)

import lpn
from lpn import Budget, Objective, State

BUDGET, TRIALS, LENGTHS, TASKS = 1024, 12, range(1, 6), 100
# Trials draw each option from its range, evenly in the logarithm.
GUMBEL_RANGES = {"learning_rate": (0.3, 3), "noise": (0.5, 3), "decay": (0.03, 0.3)}
RANGES = {
    "gumbel": GUMBEL_RANGES,
    "auto": {"learning_rate": (0.2, 5), "noise": (0.3, 5), "to_prior": (0.005, 0.5)},
    "gradient": {"learning_rate": (0.03, 10)},
    "cmaes": {"step_size": (1, 100), "to_prior": (0.01, 1)},
    "one-slot": {"noise": (0.2, 2)},
    "growing": GUMBEL_RANGES,
}
CONTINUOUS_RANGES = {
    "auto": {"learning_rate": (0.2, 5), "noise": (0.1, 3), "to_prior": (0.005, 0.5)},
    "gradient": RANGES["gradient"],
}

Start = np.ndarray | None
# From the encoder's sure guess a softmax has no gradient, so most start with all codes alike.
UNIFORM, ENCODER = np.zeros((SLOTS, CODES)), None


class ContinuousInterpreter(Interpreter):
    """A row of z chooses no code: one number says how much to skip, and the rest what to do."""

    def steps(self, z: jax.Array) -> Step:
        def step(row: jax.Array) -> Step:
            skip, meaning = jax.nn.sigmoid(row[0]), self.meaning(row[1:] @ self.embeddings / 5)
            return jax.tree.map(lambda idle, done: done + skip * (idle - done), IDLE, meaning)

        return jax.vmap(step)(z)

    def generate(self, x: jax.Array, z: jax.Array) -> jax.Array:
        return self.execute(x, z).argmax(-1)


class GaussianGuesser(lpn.Encoder):
    network: eqx.nn.Linear
    slots: int = eqx.field(static=True)

    def __call__(self, x: jax.Array, y: jax.Array) -> lpn.Distribution:
        mean, log_variance = jnp.split(self.network(agreements(x, y)), 2)
        others = jnp.zeros((self.slots - 1, CODES))
        mean = jnp.vstack([mean, others.at[:, 0].set(3)])
        return lpn.Posterior(mean, jnp.vstack([log_variance - 2, others]))


class Continuous(LearnedInterpreter, frozen=True):
    recipe = {  # noqa: RUF012
        "steps": 1200,
        "data": {"kind": "programs"},
        "kl_weight": 0.1,
        "optimizer": {"learning_rate": 0.03, "decay": 0.5},
    }

    def build(self, key: jax.Array) -> tuple[lpn.Encoder, Interpreter]:
        first, second = jax.random.split(key)
        _, interpreter = super().build(first)
        network = eqx.nn.Linear(LENGTH**2 + DIGITS**2, 2 * CODES, key=second)
        decoder = ContinuousInterpreter(interpreter.embeddings, interpreter.network)
        return GaussianGuesser(network, self.slots), decoder


def logits_of(program: jax.Array) -> jax.Array:
    return 30 * (jax.nn.one_hot(program, CODES) - 1)


class Enumeration(lpn.Stepwise[None]):
    """Scores these programs in turn."""

    programs: jax.Array

    def step(
        self, objective: Objective, state: State, memory: None, budget: Budget, index: jax.Array
    ) -> tuple[State, None]:
        return objective.score(state, logits_of(self.programs[index]).ravel())[0], memory


class OneSlot(lpn.Stepwise[jax.Array]):
    """Walks among programs. It changes the one slot that the gradient, with noise, favours most."""

    noise: lpn.Hyperparameter = lpn.hyperparameter(0.6)

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, jax.Array]:
        return state, state.z.reshape(SLOTS, CODES).argmax(-1)

    def step(
        self, objective: Objective, state: State, codes: jax.Array, budget: Budget, index: jax.Array
    ) -> tuple[State, jax.Array]:
        z = logits_of(codes)
        state, _, grad = objective.score_and_grad(state, z.ravel())
        gains = grad.reshape(z.shape) / jax.nn.softmax(z)
        noise = self.noise * jax.random.gumbel(jax.random.fold_in(budget.key, index), z.shape)
        appeal = jnp.where(z < 0, gains + gains.std() * noise, -jnp.inf)
        slot, code = divmod(appeal.argmax(), CODES)
        return state, codes.at[slot].set(code)


def growing(gumbel: lpn.Strategy) -> lpn.Strategy:
    """It searches two slots while the others skip, and then one more at a time."""

    def stage(length: int) -> lpn.Strategy:
        lower = np.array(logits_of(jnp.full(SLOTS, SKIP)))
        upper = lower.copy()
        lower[:length], upper[:length] = -np.inf, np.inf
        return lpn.get_strategy("bounded", strategy=gumbel, lower=lower, upper=upper)

    return lpn.get_strategy("chain", stages=tuple(map(stage, range(2, SLOTS + 1))))


def build(name: str, options: dict[str, float]) -> lpn.Strategy:
    if name == "growing":
        return growing(lpn.get_strategy("gumbel", **options))
    return OneSlot(**options) if name == "one-slot" else lpn.get_strategy(name, **options)


def shortest_programs(model: lpn.Model) -> jax.Array:
    """A budget's worth, from the codes that the encoder uses for single primitives."""
    pairs = [task.demonstrations[0] for task in Programs().tasks(256, seed=1000)]
    guesses = jax.vmap(model.encoder)(*map(np.stack, zip(*pairs, strict=True)))
    assert isinstance(guesses, lpn.Categorical)
    counts = np.bincount(guesses.logits[:, 0].argmax(-1))
    codes = np.flatnonzero(counts > 2)
    programs = (
        program + (SKIP,) * (SLOTS - length)
        for length in range(1, SLOTS + 1)
        for program in itertools.product(codes, repeat=length)
    )
    return jnp.array(list(itertools.islice(programs, BUDGET)))


def accuracy(model: lpn.Model, start: Start, strategy: lpn.Strategy, tasks: list) -> float:
    strategy = lpn.get_strategy("early-stopping", strategy=strategy)
    top1 = lpn.score_answers(tasks, lpn.solve(model, tasks, strategy, BUDGET, start=start)).top1
    assert top1 is not None  # Every task has its solution.
    return top1


def print_row(label: str, model: lpn.Model, start: Start, strategy: lpn.Strategy) -> None:
    task_sets = (Programs(steps=(length,)).tasks(TASKS, seed=length) for length in LENGTHS)
    cells = (f"{100 * accuracy(model, start, strategy, tasks):5.0f}" for tasks in task_sets)
    print(*cells, "", label, flush=True)


def print_tuned(label: str, model: lpn.Model, start: Start, name: str, ranges: dict) -> None:
    """The row for the best of the strategy's defaults and some random options."""
    rng, tasks = np.random.default_rng(0), Programs(steps=(2, 3, 4, 5)).tasks(48, seed=1000)

    def trial() -> dict[str, float]:
        return {key: float(f"{np.exp(rng.uniform(*np.log(ranges[key]))):.2g}") for key in ranges}

    trials = [{}, *(trial() for _ in range(TRIALS - 1))]
    best = max(trials, key=lambda options: accuracy(model, start, build(name, options), tasks))
    print_row(f"{label} {best}", model, start, build(name, best))


lpn.register("continuous-interpreter", Continuous)

if __name__ == "__main__":
    print(*(f"{length:5}" for length in LENGTHS), " steps: top-1 in %")
    model = trained(Path(sys.argv[1], "Comp-I-0"), "interpreter", "all", 0)
    print_row("enumeration", model, UNIFORM, Enumeration(shortest_programs(model)))
    for name, ranges in RANGES.items():
        print_tuned(name, model, UNIFORM, name, ranges)
    print_tuned("cmaes from the encoder", model, ENCODER, "cmaes", RANGES["cmaes"])
    model = trained(Path(sys.argv[1], "continuous-0"), "continuous-interpreter", "all", 0)
    for name, ranges in CONTINUOUS_RANGES.items():
        print_tuned(f"continuous, {name}", model, ENCODER, name, ranges)
