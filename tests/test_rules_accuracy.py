"""The `rules` model on tasks that a short program made, where the simplest fit should win."""

from pathlib import Path

import numpy as np
import pytest
from rule_cases import noise

import lpn
from lpn.rules.layers import COLOUR_NAMES
from lpn.rules.program import Rule

EVERYDAY_CONDITIONS = (
    *["the cell's colour is {}"] * 4,
    *("the cell is beside {}", "the cell touches {}", "the cell has {} to the north"),
    *("the cell's row has {}", "the cell's column has {}", "the cell is on the border"),
    *("its own colour is ink", "the cell to the west is ink"),
)
EVERYDAY_CLUES = (
    *("the cell to the west", "the cell to the north", "the first ink to the east"),
    *("the grid flipped left to right", "the grid turned by half"),
    *("the commonest ink", "the rarest ink"),
)


def random_rule(rng, inks):
    clues, conditions = EVERYDAY_CLUES, EVERYDAY_CONDITIONS
    clue = str(rng.choice(COLOUR_NAMES if rng.random() < 0.6 else clues))
    tests = (conditions[rng.integers(len(conditions))].format(COLOUR_NAMES[rng.choice(inks)]),)
    return Rule(clue, tests) if rng.random() < 0.8 else Rule(clue, (), tests)


def random_grid(rng, inks):
    shape, density = rng.integers(5, 10, 2), rng.uniform(0.3, 0.75)
    return np.where(rng.random(shape) < density, rng.choice(inks, shape), 0).astype(np.uint8)


def shows(x, rules):
    """Whether the output would differ without any one rule, or without its condition."""
    simpler = [
        (*rules[:place], *instead, *rules[place + 1 :])
        for place, rule in enumerate(rules)
        for instead in ([], [Rule(rule.clue)])
    ]
    output = lpn.Program((), (rules,)).run(x)
    return all((lpn.Program((), (each,)).run(x) != output).any() for each in simpler)


def random_task(seed):
    """Of one rule or two. Its first query has the demonstrations' inks, and its second any."""
    rng = np.random.default_rng(seed)
    while True:
        inks = 1 + rng.permutation(9)[: rng.integers(3, 6)]
        rules = tuple(random_rule(rng, inks) for _ in range(1 + seed % 2))
        inputs = [random_grid(rng, inks) for _ in range(3)]
        if all(shows(x, rules) for x in inputs):
            break
    other_inks = 1 + rng.permutation(9)[: rng.integers(3, 10)]
    run, queries = lpn.Program((), (rules,)).run, [random_grid(rng, e) for e in (inks, other_inks)]
    pairs = tuple(lpn.Pair(x, run(x)) for x in inputs)
    return lpn.Task(str(seed), pairs, tuple(queries), tuple(map(run, queries)))


def first_attempts(tasks):
    """`(tasks, queries)`: whether each is right."""
    answers = lpn.solve(lpn.load("rules"), tasks, budget=0)
    return np.array(
        [
            [np.array_equal(x, y) for (x, _), y in zip(a.attempts, task.solutions, strict=True)]
            for task, a in zip(tasks, answers, strict=True)
        ]
    )


@pytest.mark.ci
@pytest.mark.parametrize("everyday", [True, False])
def test_random_programs_of_one_or_two_rules_are_found(everyday):
    # The others have any features and four demonstrations. They are stored, since a draw from all
    # features would change with each one that is added or retired.
    stored = Path(__file__).with_name("random_programs.json.gz")
    tasks = list(map(random_task, range(200))) if everyday else lpn.read_tasks(stored)
    same_colours, other_colours = first_attempts(tasks).mean(0)
    assert same_colours >= 0.95 and other_colours >= 0.95


@pytest.mark.ci
def test_blue_becomes_red_whatever_other_colours_a_query_has():
    def blue_to_red(seed, shown):
        inputs = [noise([seed, number], (5, 5), shown) for number in range(3)]
        queries = [noise([seed, 3], (5, 5), each) for each in (shown, range(10), [0, 1, 5, 7])]
        pairs = [lpn.Pair(x, np.where(x == 1, 2, x)) for x in inputs + queries]
        return lpn.Task(str(seed), tuple(pairs[:3]), *zip(*pairs[3:], strict=True))

    tasks = [blue_to_red(seed, range(3 + seed % 4)) for seed in range(24)]
    assert first_attempts(tasks).all()


def test_a_colour_that_is_painted_over_is_not_taken_for_a_querys_background():
    def recoloured(x):
        return np.choose(x, [0, 2, 2, 3, 4, 5, 6, 7, 7, 9]).astype(np.uint8)

    inputs = [[[1, 0, 3], [0, 1, 0]], [[1, 0, 4], [0, 1, 0]], [[8, 0, 1]], [[8, 1, 8]]]
    *pairs, (query, solution) = (lpn.Pair(np.uint8(x), recoloured(np.uint8(x))) for x in inputs)
    assert first_attempts([lpn.Task("", tuple(pairs), (query,), (solution,))]).all()
