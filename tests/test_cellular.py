"""The cellular model's parts, each against a slow and obvious version."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lpn.domains.grids.canvas import to_canvases
from lpn.domains.grids.models.cellular import mixing
from lpn.domains.grids.models.cellular.layers import Layer
from lpn.domains.grids.models.cellular.settings import StackConfig
from lpn.domains.grids.models.cellular.steering import Steering, with_direct_steering
from lpn.domains.grids.models.cellular.window import window_around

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
    found = jax.jit(mixing.of_own_colour)(cells, mixing.Layout.of(x, x < 10))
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
    layer = Layer(StackConfig(layers=1, width=4, hidden=4), 4, np.random.default_rng(0))
    x, cells = jnp.zeros((SIDE, SIDE), jnp.uint8), jnp.zeros((SIDE, SIDE, 4), jnp.bfloat16)
    mixed = jax.eval_shape(lambda z: layer(cells, mixing.Layout.of(x, x == 0), z), jnp.zeros(4))
    assert mixed.dtype == jnp.bfloat16


def test_each_steering_has_numbers_of_the_latent_to_itself():
    weights = np.random.default_rng(0).normal(size=(4, 5)).astype(np.float32)
    parts = [Steering(jnp.asarray(weights[:, :2])), Steering(jnp.asarray(weights[:, 2:]))]
    direct, size = with_direct_steering(parts, 4, 0.5)
    z = jnp.arange(9.0)
    assert size == 9 and with_direct_steering(parts, 4, 0.0)[1] == 4
    found = np.concatenate([part(z) for part in direct])
    np.testing.assert_allclose(found, z[:4] @ weights + 0.5 * z[4:], rtol=1e-5)
