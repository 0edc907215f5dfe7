"""The paper's string task with each string folded into a square grid."""

import math

import numpy as np

from lpn import InputError, Task
from lpn.domains.grids.data.generated import SquarePairs, generated_tasks
from lpn.domains.sequences.strings import draw_string_pairs
from lpn.extend import whole, wrong_type


def draw_strings(
    rng: np.random.Generator, tasks: int, pairs: int, *, length: int, rules: tuple[int, int]
) -> SquarePairs:
    """Inputs and outputs, folded row by row into squares, where no cell is padding."""
    inputs, outputs = draw_string_pairs(rng, tasks, pairs, length, rules)
    folded = tasks, pairs, math.isqrt(length), math.isqrt(length)
    return inputs.reshape(folded), outputs.reshape(folded)


def require_valid_strings(length: int, rules: tuple[int, int]) -> None:
    if length < 4 or math.isqrt(length) ** 2 != length:
        raise InputError(
            f"a string's length must be a square of 4 or more, such as 9 or 16, not {length}"
        )
    if not 1 <= rules[0] <= rules[1]:
        raise InputError(
            f"rules must be the fewest and the most, from 1 up, not {rules[0]} and {rules[1]}"
        )


def string_tasks(
    count: int = 64,
    *,
    seed: int = 0,
    length: int = 16,
    rules: tuple[int, int] = (3, 5),
    demonstrations: int = 3,
) -> list[Task]:
    """Fresh string tasks, each with one query. A longer list begins with the shorter one.

    Args:
        count: how many tasks.
        seed: the same seed gives the same tasks.
        length: the digits in a string. It is a square number, since a string is held as a square
            grid, read row by row.
        rules: the fewest and the most rules in a program.
        demonstrations: how many each task has.
    """
    length = whole("length", length, least=None)
    demonstrations = whole("demonstrations", demonstrations)
    if np.shape(rules) != (2,):
        raise wrong_type("rules", "the fewest and the most, such as (3, 5)", rules)
    for bound in rules:
        whole("rules", bound, least=None)
    require_valid_strings(length, rules)
    return generated_tasks(
        "string",
        lambda rng: draw_strings(rng, 1, demonstrations + 1, length=length, rules=rules),
        count,
        seed,
    )
