"""Connected components, against SciPy's."""

import jax
import jax.numpy as jnp
import msgspec
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from small_models import CONFIGS

from lpn.domains.grids.canvas import OUTSIDE, to_canvases
from lpn.domains.grids.models.cellular.mixing import of_own_objects
from lpn.domains.grids.models.clues import background
from lpn.domains.grids.models.features import describe_input
from lpn.domains.grids.models.objects import components, find_objects

SIDE, CORNERS = 6, np.ones((3, 3))
quick = settings(max_examples=25, deadline=None, derandomize=True)


def random_grid(seed):
    rng = np.random.default_rng(seed)
    return rng.choice(np.uint8([3, 3, 3, 0, 5, 7]), rng.integers(1, SIDE, 2))


def found_in(grid):
    return jax.device_get(jax.jit(find_objects)(jnp.asarray(to_canvases([grid], SIDE)[0])))


def masks_by_kind(grid):
    def masks(cells, structure=None):
        labels, count = ndimage.label(cells, structure)
        return [labels == number for number in range(1, count + 1)]

    background = np.bincount(grid.ravel()).argmax()
    areas = [mask for colour in range(10) for mask in masks(grid == colour)]
    shapes = [mask for c in range(10) if c != background for mask in masks(grid == c, CORNERS)]
    return areas, shapes, masks(grid != background, CORNERS)


@quick
@given(st.integers(0, 999))
def test_a_cell_hears_the_mean_and_the_sum_of_each_object_that_it_is_in(seed):
    grid = random_grid(seed)
    cells = np.random.default_rng(seed).normal(size=(SIDE, SIDE, 6)).astype(np.float32)
    heard = jax.jit(of_own_objects)(cells, found_in(grid).members)
    for kind, masks in enumerate(masks_by_kind(grid)):
        expected = np.zeros((SIDE, SIDE, 2))
        for places in map(np.nonzero, masks):
            sent = cells[places]
            expected[places] = sent[:, 2 * kind].mean(), np.arcsinh(sent[:, 2 * kind + 1].sum())
        np.testing.assert_allclose(heard[kind], expected, atol=1e-5)


@quick
@given(st.integers(0, 999))
def test_a_cell_is_told_its_objects_size_and_box(seed):
    grid = random_grid(seed)
    features = np.split(found_in(grid).features, 3, -1)
    for described, masks in zip(features, masks_by_kind(grid), strict=True):
        for rows, columns in map(np.nonzero, masks):
            height, width = np.ptp(rows) + 1, np.ptp(columns) + 1
            at_edge = {0, len(grid) - 1} & {*rows} or {0, grid.shape[1] - 1} & {*columns}
            box = *np.log([height, width]) / 2, height == width, height * width == len(rows)
            for cell in described[rows, columns]:
                np.testing.assert_allclose(cell[0], np.log1p(len(rows)) / 3, rtol=1e-5)
                np.testing.assert_allclose(cell[-5:], [*box, bool(at_edge)], rtol=1e-5)


def test_the_clues_are_an_objects_commonest_and_rarest_colour_and_the_colour_around():
    grid = np.zeros((5, 5), np.uint8)
    grid[:3, :3], grid[1, 1], grid[0, 0], grid[4, 4] = 2, 0, 8, 1
    clues = found_in(grid).clues
    assert clues[0, 0].tolist() == [2, 8, 2]
    assert clues[1, 1].tolist() == [OUTSIDE, OUTSIDE, 2]
    assert clues[4, 4].tolist() == [1, 1, OUTSIDE]


def test_a_model_without_clues_gets_none_from_its_objects():
    x = jnp.asarray(to_canvases([random_grid(0)], SIDE)[0])
    config = msgspec.structs.replace(CONFIGS["cellular"], clues=False)
    clues = jax.jit(lambda x: describe_input(x, config, find_objects(x))[1])(x)
    np.testing.assert_array_equal(clues, np.stack(np.broadcast_arrays(x, background(x)), -1))


def test_the_canvas_does_not_choose_which_of_many_objects_are_listed():
    grid = (1 + np.indices((7, 7)).sum(0) % 3).astype(np.uint8)  # 49 areas of one cell.
    tight, roomy = (jax.jit(find_objects)(jnp.asarray(to_canvases([grid], n)[0])) for n in (7, 9))
    assert tight.members[0].sum() == 32
    np.testing.assert_array_equal(roomy.members[:, :7, :7], tight.members)
    np.testing.assert_allclose(roomy.features[:7, :7], tight.features, rtol=1e-6)
    np.testing.assert_array_equal(roomy.clues[:7, :7], tight.clues)


def test_a_path_that_winds_through_a_whole_grid_is_one_component():
    grid = np.zeros((29, 29), int)
    grid[:, ::2], grid[-1, 1::4], grid[0, 3::4] = 1, 1, 1
    labels = jax.jit(components)(jnp.asarray(grid), jnp.array(False))
    assert not np.asarray(labels)[grid == 1].any()
