"""The cellular model's parts against slow and obvious versions, and how its views vote."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax
from small_models import CONFIGS

import lpn
from lpn.core.rounds import Outputs
from lpn.domains.grids.canvas import to_canvases
from lpn.domains.grids.decoding import Decoded
from lpn.domains.grids.domain import Grids
from lpn.domains.grids.models.cellular import mixing
from lpn.domains.grids.models.cellular.deliberation import deliberate, likeliest_under_all
from lpn.domains.grids.models.cellular.steering import Steering, with_direct_steering
from lpn.domains.grids.models.cellular.window import window_around
from lpn.domains.grids.models.objects import find_objects
from lpn.domains.grids.views import first_views

SIDE = 4
quick = settings(max_examples=15, deadline=None, derandomize=True)
seeds = st.integers(0, 999)


def random_cells(seed, channels=2):
    return np.random.default_rng(seed).normal(size=(SIDE, SIDE, channels)).astype(np.float32)


@pytest.mark.parametrize(
    ("sums", "directions"),
    [
        (mixing.straight_sums, [(-1, 0), (1, 0), (0, -1), (0, 1)]),
        (mixing.diagonal_sums, [(-1, 1), (-1, -1), (1, -1), (1, 1)]),
    ],
)
def test_a_line_sum_adds_every_cell_on_the_way_to_the_edge(sums, directions):
    cells = random_cells(0)
    for found, (down, right) in zip(jax.jit(sums)(cells), directions, strict=True):
        for i, j in np.ndindex(SIDE, SIDE):
            way = [(i + n * down, j + n * right) for n in range(1, SIDE)]
            expected = sum(cells[at] for at in way if min(at) >= 0 and max(at) < SIDE)
            np.testing.assert_allclose(found[i, j], expected, atol=1e-5)


@quick
@given(seeds)
def test_a_cell_hears_the_mean_and_the_sum_of_its_own_colour(seed):
    grid, cells = np.random.default_rng(seed).integers(0, 3, (3, 2), np.uint8), random_cells(seed)
    x = jnp.asarray(to_canvases([grid], SIDE)[0])
    found = jax.jit(mixing.of_own_group)(cells, mixing.Layout.of(x, x < 10, None).colours)
    for at in np.ndindex(grid.shape):
        alike = cells[:3, :2][grid == grid[at]]
        expected = alike[:, 0].mean(), np.arcsinh(alike[:, 1].sum())
        np.testing.assert_allclose(found[at], expected, atol=1e-5)


@quick
@given(seeds)
def test_a_window_of_certain_marks_crops_to_their_bounding_box(seed):
    marked, cells = np.random.default_rng(seed).random((SIDE, SIDE)) < 0.15, random_cells(seed)
    marked.flat[seed % marked.size] = True
    rows, columns = np.nonzero(marked)
    box = cells[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    window = jax.jit(window_around)(np.where(marked, 30, -30).astype(np.float32))
    assert tuple(window.log_sizes.argmax(-1) + 1) == box.shape[:2]
    cropped = window.crop(jnp.asarray(cells))
    np.testing.assert_allclose(cropped[: len(box), : box.shape[1]], box, atol=1e-5)


def test_a_windows_heights_are_those_of_every_way_to_mark_its_rows():
    marks = random_cells(0)[..., 0] - 1
    odds, heights = np.exp(marks).sum(1), np.zeros(SIDE)
    for marked in map(np.array, itertools.product([False, True], repeat=SIDE)):
        if marked.any():
            heights[np.ptp(np.flatnonzero(marked))] += odds[marked].prod()
    found = np.exp(jax.jit(window_around)(marks).log_sizes[0])
    np.testing.assert_allclose(found, heights / heights.sum(), rtol=1e-4)


def test_a_layer_keeps_its_cells_in_bfloat16():
    layer = lpn.build_model(CONFIGS["cellular"]).decoder.layers[-1]
    x, cells = jnp.zeros((SIDE, SIDE), jnp.uint8), jnp.zeros((SIDE, SIDE, 4), jnp.bfloat16)
    mixed = jax.eval_shape(
        lambda z: layer(cells, mixing.Layout.of(x, x == 0, find_objects(x)), z), jnp.zeros(4)
    )
    assert mixed.dtype == jnp.bfloat16


def test_each_steering_has_numbers_of_the_latent_to_itself():
    weights = np.random.default_rng(0).normal(size=(4, 5)).astype(np.float32)
    parts = [Steering(jnp.asarray(weights[:, :2])), Steering(jnp.asarray(weights[:, 2:]))]
    direct, size = with_direct_steering(parts, 4, 0.5)
    z = jnp.arange(9.0)
    assert size == 9 and with_direct_steering(parts, 4, 0.0)[1] == 4
    found = np.concatenate([part(z) for part in direct])
    np.testing.assert_allclose(found, z[:4] @ weights + 0.5 * z[4:], rtol=1e-5)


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


def outcome(view, reading, guess_score, score, wrong_cell):
    """A view that starts at the right grid, and ends sure of that or with one cell wrong."""
    grid = RIGHT.copy()
    if wrong_cell is not None:
        grid.flat[wrong_cell] = 9
    seen, z, score = view.apply(grid), jnp.zeros(1), jnp.float32(score)
    decoded = Decoded(seen, seen, np.array(seen.shape), 5 * np.eye(10)[seen])
    counts = dict.fromkeys(["gradients", "revisits", "non_finite"], jnp.array(0))
    scores = score, jnp.float32(guess_score)
    result = lpn.Result(z, *scores, z[None], score[None], evaluations=jnp.array(1), **counts)
    outputs = iter([Outputs(RIGHT, [grid], decoded)])
    return lpn.Outcome(jax.device_get(result), reading.mask, outputs, np.zeros(1))


def answer(scores, wrong_cells, budget=5, guess_score=-99):
    rounds = deliberate(Grids(), TASK, len(scores), budget, True)
    replies = zip(first_views(len(scores)), scores, wrong_cells, strict=True)
    outcomes = None
    try:
        while True:
            asked = zip(rounds.send(outcomes), replies, strict=False)
            outcomes = [
                outcome(view, each.reading, guess_score, *rest) for each, (view, *rest) in asked
            ]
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


@pytest.mark.parametrize(("dissenting", "searched"), [(2, 8), (3, 14), (4, 20)])
def test_rounds_of_views_end_once_three_quarters_agree(dissenting, searched):
    wrong_cells = [*range(dissenting), *[None] * (20 - dissenting)]
    assert answer([0] * 20, wrong_cells).evaluations == searched


@pytest.mark.parametrize(
    ("guess_score", "right"), [(-99, [False, False]), (-0.5, [False, True]), (0, [True, False])]
)
def test_the_better_the_encoders_guess_fits_the_earlier_it_is_attempted(guess_score, right):
    (attempts,) = answer([0, 0], [1, 1], guess_score=guess_score).attempts
    assert [np.array_equal(each, RIGHT) for each in attempts] == right


@pytest.mark.ci
def test_views_that_share_weights_also_stop_once_the_scouts_agree():
    grids = np.random.default_rng(0).choice(np.uint8([6, 7]), (4, 4, 4))
    *shown, last = (lpn.Pair(grid, np.where(grid == 6, np.uint8(2), grid)) for grid in grids)
    task, model = lpn.Task("", tuple(shown), (last.input,)), lpn.load("arc")
    (found,) = lpn.solve(model, [task], model.strategy("shared-weights"), budget=15)
    np.testing.assert_array_equal(found.attempts[0][0], last.output)
    assert found.evaluations == 2 * 15 and found.latent is None
