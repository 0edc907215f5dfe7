"""How the cellular model spends its views, and how they vote."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax

import lpn
from lpn.core.rounds import Outputs
from lpn.domains.grids.decoding import Decoded
from lpn.domains.grids.domain import Grids
from lpn.domains.grids.models.cellular.deliberation import deliberate, likeliest_under_all
from lpn.domains.grids.views import first_views

RIGHT = np.array([[1, 2, 3], [4, 5, 6]], np.uint8)
TASK = lpn.Task("", (lpn.Pair(RIGHT, RIGHT),), (RIGHT,))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999))
def test_the_vote_is_the_best_of_all_grids_under_every_view(seed):
    rng = np.random.default_rng(seed)
    logits, weights = list(rng.normal(size=(3, 1, 3, 4))), rng.random(3).tolist()

    def total(cells):
        each = [log_softmax(view[0], -1)[range(3), cells].sum() for view in logits]
        return np.dot(weights, each)

    best = max(itertools.product(range(4), repeat=3), key=total)
    assert likeliest_under_all(logits, weights).tolist() == [list(best)]


def test_the_shape_with_most_weight_wins():
    logits = [np.zeros((1, 1, 4)), np.zeros((2, 1, 4)), np.zeros((2, 1, 4))]
    assert likeliest_under_all(logits, [1.0, 0.6, 0.6]).shape == (2, 1)
    assert likeliest_under_all(logits, [1.0, 0.4, 0.4]).shape == (1, 1)


def outcome(view, reading, score, wrong_cell):
    """A view that is sure of the right grid, or has one cell wrong."""
    grid = RIGHT.copy()
    if wrong_cell is not None:
        grid.flat[wrong_cell] = 9
    seen, z, score = view.apply(grid), jnp.zeros(1), jnp.float32(score)
    decoded = Decoded(seen, seen, np.array(seen.shape), 5 * np.eye(10)[seen])
    counts = dict.fromkeys(["gradients", "revisits", "non_finite"], jnp.array(0))
    result = lpn.Result(z, score, score, z[None], score[None], evaluations=jnp.array(1), **counts)
    outputs = iter([Outputs(grid, [grid], decoded)])
    return lpn.Outcome(jax.device_get(result), reading.mask, outputs, np.zeros(1))


def answer(scores, wrong_cells, budget=5):
    rounds = deliberate(Grids(), TASK, len(scores), budget, True)
    replies = zip(first_views(len(scores)), scores, wrong_cells, strict=True)
    outcomes = None
    try:
        while True:
            asked = zip(rounds.send(outcomes), replies, strict=False)
            outcomes = [outcome(view, each.reading, *rest) for each, (view, *rest) in asked]
    except StopIteration as stop:
        return stop.value


def test_views_that_each_have_another_cell_wrong_agree_on_the_right_grid():
    ((first, second),) = answer([-0.1] * 11, [view % 6 for view in range(11)]).attempts
    assert np.array_equal(first, RIGHT)
    assert (second != RIGHT).sum() == 1


@pytest.mark.parametrize(
    ("scouts", "wrong_cells", "budget", "searched"),
    [
        ([-9, -9], [0, 1], 5, 2),  # Hopeless.
        ([-9, -9], [0, 1], 0, 4),  # Without search, views cost little.
        ([-9, -0.1], [0, 1], 5, 4),
        ([0, 0], [None, None], 5, 2),  # Settled.
        ([0, 0], [None, 1], 5, 4),
        ([0, -0.1], [None, None], 5, 4),
    ],
)
def test_further_views_are_searched_only_while_the_answer_is_open(
    scouts, wrong_cells, budget, searched
):
    assert answer([*scouts, 0, 0], [*wrong_cells, None, None], budget).evaluations == searched
