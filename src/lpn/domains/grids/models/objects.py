"""A grid's connected components, which a few layers of neighbours cannot trace."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.models import clues
from lpn.domains.grids.models.base import Canvas, shape_of
from lpn.domains.grids.values import COLOURS
from lpn.networks.layers import contract, one_hot

KINDS = 3
_LISTED = 32  # Of each kind, only so many of the largest have their members listed.
_NONE = -1

Labels = Int[Array, "side side"]
Members = Float[Array, "kinds side side listed"]


class Objects(NamedTuple):
    """Of three kinds: areas of one colour joined by sides, the background's too; foreground of one
    colour joined by sides or corners; and foreground of any colours, joined likewise.
    """

    members: Members
    features: Float[Array, "side side _features"]
    clues: clues.Clues


def find_objects(x: Canvas) -> Objects:
    x, foreground = x.astype(int), clues.is_foreground(x)
    present = jnp.stack([x != OUTSIDE, foreground, foreground])
    colours = jnp.where(present, jnp.stack([x, x, jnp.zeros_like(x)]), _NONE)
    labels = jax.vmap(components)(colours, jnp.array([False, True, True]))
    members, features = jax.vmap(_describe, (0, 0, None))(labels, present, x)
    features = jnp.concatenate(list(features), -1)
    return Objects(members, features, _colour_clues(x, members[0], members[2]))


def components(colours: Int[Array, "side side"], by_corners: Bool[Array, ""]) -> Labels:
    """For each cell, the flat index of the first cell that is joined to it by cells of its colour.

    Each round hooks trees onto lower neighbours and shortens them (Shiloach and Vishkin, 1982).
    Mazes of 30 by 30 need up to six rounds, and get ten. To stop early, a GPU would have to wait.
    """
    by_sides = jnp.array([False, True, False, True, True, False, True, False])
    alike = clues.neighbours(colours, _NONE) == colours[..., None]
    joined = alike & (by_sides | by_corners) & (colours != _NONE)[..., None]

    def merge(_: object, labels: Labels) -> Labels:
        around = clues.neighbours(labels, 0)
        lowest = jnp.where(joined, around, labels[..., None]).min(-1)
        parents = labels.ravel().at[labels].min(lowest)
        return parents[parents[parents[parents[labels]]]]

    own = jnp.arange(colours.size).reshape(colours.shape)
    return jax.lax.fori_loop(0, colours.size.bit_length(), merge, own)


def _describe(
    labels: Labels, present: Bool[Array, "side side"], x: Canvas
) -> tuple[Float[Array, "side side listed"], Float[Array, "side side _features"]]:
    """The members of the largest components, and the size and box of each cell's own."""
    sizes = jnp.zeros(x.size, int).at[labels].add(present)
    listed_sizes, listed = jax.lax.top_k(sizes, min(_LISTED, x.size))
    members = (labels[..., None] == listed) & present[..., None]
    ranked = jnp.where(clues.is_foreground(x).ravel()[listed], listed_sizes, 0)
    size = sizes[labels][..., None]
    features = [*_size_features(size, ranked), *_box_features(labels, size, x)]
    joined = jnp.concatenate(features, -1, dtype=jnp.float32)
    return members.astype(jnp.float32), joined * present[..., None]


def _size_features(size: Int[Array, "side side 1"], others: Int[Array, " listed"]) -> list[Array]:
    """With how many of the `others` are larger, smaller and as large. A size of 0 is none."""
    comparisons = others > size, (others < size) & (others > 0), others == size
    counts = [one_hot(each.sum(-1), 3) for each in comparisons]
    return [jnp.log1p(size) / 3, size % 2, one_hot(size[..., 0] - 1, 6), *counts]


def _box_features(labels: Labels, size: Int[Array, "side side 1"], x: Canvas) -> list[Array]:
    """Where a cell lies in the box around its component, and what that box is like."""
    places = jnp.moveaxis(clues.coordinates(len(x)), 0, -1)
    # Negated, the bottom and the right are minima like the top and the left.
    signed = jnp.concatenate([places, -places], -1)
    edges = jnp.full((x.size, 4), len(x)).at[labels].min(signed)[labels]
    distances = signed - edges
    near, far = jnp.split(distances, 2, -1)
    sides = near + far + 1
    border = jnp.concatenate([jnp.zeros(2, int), 1 - shape_of(x)])
    return [
        one_hot(distances, 3).reshape(*x.shape, -1),
        jnp.sign(near - far),
        near == far,
        jnp.log(sides) / 2,
        sides[..., :1] == sides[..., 1:],
        sides.prod(-1, keepdims=True) == size,
        (edges == border).any(-1, keepdims=True),
    ]


def _colour_clues(
    x: Canvas, areas: Float[Array, "side side listed"], objects: Float[Array, "side side listed"]
) -> clues.Clues:
    """An object's commonest and rarest colour, and the commonest foreground around an area."""

    def counts(members: Array, colours: Array) -> Array:
        return contract("ijk,kc->ijc", members, contract("ijk,ijc->kc", members, colours))

    foreground = jnp.where(clues.is_foreground(x), x, OUTSIDE)
    colours = one_hot(foreground, COLOURS)
    around = clues.neighbours(colours, 0).sum(2) * (1 - colours)
    inside, outside = counts(objects, colours), counts(areas, around)
    fewest = jnp.where(inside > 0, x.size + 1 - inside, 0)
    return clues.commonest(jnp.stack([inside, fewest, outside], -2).astype(int))
