"""The fixed routes by which cells hear from each other. None depends on the grid's size."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from lpn.domains.grids.models.base import Canvas
from lpn.domains.grids.models.objects import Members, Objects
from lpn.domains.grids.values import COLOURS
from lpn.networks.layers import contract, one_hot

Cells = Float[Array, "side side _channels"]


class Layout(NamedTuple):
    """Which cells of the canvas take part, and their colours and objects in the input."""

    present: Bool[Array, "side side 1"]
    colours: Float[Array, "side side colours"]
    objects: Members | None

    @staticmethod
    def of(x: Canvas, present: Bool[Array, "side side"], objects: Objects | None) -> "Layout":
        return Layout(present[..., None], one_hot(x, COLOURS), objects.members if objects else None)


def straight_sums(cells: Cells) -> list[Cells]:
    """The sums over all the cells above, below, to the left and to the right."""
    sides = _before_and_after(len(cells))
    return [*contract("dik,kjc->dijc", sides, cells), *contract("djk,ikc->dijc", sides, cells)]


def diagonal_sums(cells: Cells) -> list[Cells]:
    """The same along the diagonals: up right, up left, down left and down right."""
    side, both = len(cells), jnp.concatenate([cells, cells[:, ::-1]], -1)
    # Reading the rows with a stride of one less turns each rising diagonal into a column.
    flat = jnp.pad(both, ((0, 0), (0, side), (0, 0))).reshape(2 * side * side, -1)
    sheared = flat[:-side].reshape(side, 2 * side - 1, -1)
    sums = contract("dik,kjc->dijc", _before_and_after(side), sheared)
    flat = jnp.pad(sums.reshape(2, side * (2 * side - 1), -1), ((0, 0), (0, side), (0, 0)))
    rising, falling = jnp.split(flat.reshape(2, side, 2 * side, -1)[:, :, :side], 2, -1)
    return [rising[0], falling[0, :, ::-1], rising[1], falling[1, :, ::-1]]


def means_over(
    groups: Float[Array, "side side groups"], cells: Cells
) -> Float[Array, "groups _channels"]:
    """The mean over each group of cells, or 0 if it is empty."""
    return contract("ijg,ijc->gc", groups, cells) / jnp.maximum(groups.sum((0, 1)), 1)[:, None]


def of_own_group(cells: Cells, groups: Float[Array, "side side groups"]) -> Cells:
    """Over the cells of each one's group: half of the channels' means, and the others' sums."""
    sums = contract("ijk,ijc->kc", groups, cells)
    averaged, counted = jnp.split(sums, 2, -1)
    sizes = jnp.maximum(groups.sum((0, 1)), 1)[:, None]
    pooled = jnp.concatenate([averaged / sizes, jnp.arcsinh(counted)], -1)
    return contract("ijk,kc->ijc", groups, pooled.astype(cells.dtype))


def of_own_objects(cells: Cells, objects: Members) -> list[Cells]:
    """`of_own_group` for each kind of object, on its share of the channels."""
    by_kind = cells.reshape(*cells.shape[:2], len(objects), -1)
    return list(jax.vmap(of_own_group, (2, 0))(by_kind, objects))


def of_whole_grid(cells: Cells, layout: Layout) -> Float[Array, " _two_per_channel"]:
    """Each channel's mean, and the log of its sum, in which a single cell still shows."""
    cells = jnp.where(layout.present, cells, 0).astype(jnp.float32)
    means = cells.sum((0, 1)) / layout.present.sum()
    return jnp.concatenate([means, jnp.log1p(jax.nn.relu(cells).sum((0, 1))) / 2])


def _before_and_after(side: int) -> Float[np.ndarray, "2 side side"]:
    before = np.tri(side, k=-1, dtype=np.float32)
    return np.stack([before, before.T])
