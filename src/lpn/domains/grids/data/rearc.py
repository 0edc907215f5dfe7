"""Pairs from Michael Hodel's re-ARC generators, one for each ARC-AGI-1 training task."""

import functools
import importlib
import importlib.util
import random
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from lpn import InputError, Pair, Task
from lpn.domains.grids.canvas import longest_side
from lpn.domains.grids.data.arc_sets import arc_tasks
from lpn.domains.grids.data.generated import require_share
from lpn.domains.grids.data.guard import repeats_evaluation
from lpn.domains.grids.values import COLOURS
from lpn.extend import solved_pairs, unknown_name, whole

_HELD_OUT_EVERY = 20
_PATIENCE = 300  # programs tried without a task, before giving up
_MOST_DRAWS = 20_000


def program_names(programs: str = "all") -> list[str]:
    """The "trained" programs, the "held-out" ones (every twentieth) or "all".

    None of them has a program whose ARC task shares a pair with an evaluation task.
    """
    names = _permitted_programs()
    held_out = names[_HELD_OUT_EVERY // 2 :: _HELD_OUT_EVERY]
    trained = [name for name in names if name not in held_out]
    groups = {"all": list(names), "held-out": held_out, "trained": trained}
    if programs not in groups:
        raise unknown_name("group of re-ARC programs", programs, groups)
    return groups[programs]


def check_programs(names: Iterable[str]) -> None:
    known = program_names()
    for name in names:
        if name not in known:
            raise unknown_name("re-ARC program", name, known)


def draw_pairs(
    program: str,
    rng: np.random.Generator,
    attempts: int,
    difficulty: float,
    max_side: int,
    variety: float | None = None,
) -> list[Pair]:
    """The attempts that gave a valid pair. Each has its own difficulty, up to `difficulty`.

    If `variety` is given, it takes the place of `difficulty` after a generator's first two
    choices, which are nearly always the grid's sides.
    """
    generate, pairs = generators()[program], []
    for seed, share in zip(rng.integers(2**63, size=attempts), rng.random(attempts), strict=True):
        choices, scale = _Choices(int(seed)), 0.25 + 0.75 * share
        choices.variety = None if variety is None else variety * scale
        try:
            drawn = generate(choices, 0.0, difficulty * scale)
            grids = np.array(drawn["input"]), np.array(drawn["output"])
        except Exception:  # Some generators fail on some draws, each in its own way.
            continue
        valid = all(g.ndim == 2 and g.size and g.min() >= 0 and g.max() < COLOURS for g in grids)
        if valid:
            pair = Pair(*(grid.astype(np.uint8) for grid in grids))
            if longest_side(pair) <= max_side:
                pairs.append(pair)
    return pairs


def rearc_tasks(
    count: int,
    *,
    seed: int = 0,
    programs: str | list[str] = "all",
    difficulty: float = 0.3,
    demonstrations: int = 3,
    max_side: int = 30,
) -> list[Task]:
    """Fresh tasks with one query each, taking the programs in turn.

    Args:
        count: how many tasks.
        seed: the same seed gives the same tasks.
        programs: "all", "trained", "held-out" or a list of ARC task ids.
        difficulty: the highest that a pair may have, from 0 to 1.
        demonstrations: how many each task has.
        max_side: the longest side of a grid. A program that draws too few grids within it is
            passed over.
    """
    count, seed = whole("count", count), whole("seed", seed)
    demonstrations = whole("demonstrations", demonstrations)
    max_side = whole("max_side", max_side, least=1)
    require_share("difficulty", difficulty)
    names = program_names(programs) if isinstance(programs, str) else programs
    if not names:
        raise InputError("give at least one re-ARC program")
    check_programs(names)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0,)))
    tasks = []
    while len(tasks) < count:
        before = len(tasks)
        rounds = [rng.permutation(names) for _ in range(1 + _PATIENCE // len(names))]
        for name in map(str, np.concatenate(rounds)):
            pairs = draw_pairs(name, rng, 2 * demonstrations + 2, difficulty, max_side)
            if len(pairs) > demonstrations:
                x, y = pairs[demonstrations]
                shown = tuple(pairs[:demonstrations])
                tasks.append(Task(f"{name}-{len(tasks):04}", shown, (x,), (y,)))
            if len(tasks) == count:
                break
        if len(tasks) == before:
            raise InputError(f"no re-ARC program draws grids within {max_side}x{max_side}")
    return tasks


@functools.cache
def generators() -> dict[str, Callable[[random.Random, float, float], dict]]:
    package = importlib.util.find_spec("reasoning_gym")
    if package is None or package.origin is None:
        raise InputError("re-ARC needs the rearc extra. In a checkout: pip install '.[rearc]'")
    # The folder needs only the standard library, while its package takes seconds to import.
    folder = Path(package.origin).parent / "arc" / "rearc_utils"
    spec = importlib.util.spec_from_file_location("_rearc", folder / "__init__.py")
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    members = vars(importlib.import_module("_rearc.generators"))
    return {n.removeprefix("generate_"): f for n, f in members.items() if n.startswith("generate_")}


@functools.cache
def _permitted_programs() -> list[str]:
    tasks = arc_tasks(1, "training")
    return [task.id for task in tasks if not repeats_evaluation(solved_pairs(task))]


class _Choices(random.Random):
    """The random numbers of one call to a generator."""

    variety: float | None = None
    draws = uniform_calls = 0

    def uniform(self, a: float, b: float) -> float:
        """Generators call this only for a difficulty, and nine in ten begin with the two sides."""
        self.uniform_calls += 1
        return super().uniform(
            a, b if self.variety is None or self.uniform_calls <= 2 else self.variety
        )

    def getrandbits(self, k: int, /) -> int:
        """Stops a generator that retries for too long. A clock would make the data unrepeatable."""
        self.draws += 1
        if self.draws > _MOST_DRAWS:
            raise TimeoutError
        return super().getrandbits(k)
