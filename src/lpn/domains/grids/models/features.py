"""What a model that uses clues is told about each cell, and about a grid as a whole."""

from typing import NamedTuple, Protocol, runtime_checkable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.models import clues
from lpn.domains.grids.models.base import Canvas, Shape, shape_of, within
from lpn.domains.grids.models.clues import Clues
from lpn.domains.grids.models.objects import Objects
from lpn.domains.grids.values import COLOURS
from lpn.networks.layers import lookup, one_hot

Features = Float[Array, "side side _features"]

EXAMPLE = jax.ShapeDtypeStruct((2, 2), jnp.uint8)  # To learn the number of features from.
_EDGE_DISTANCES = 5


@runtime_checkable
class ClueSettings(Protocol):
    @property
    def clues(self) -> bool: ...
    @property
    def max_side(self) -> int: ...


class Description(NamedTuple):
    cells: Features
    facts: Float[Array, " _facts"]  # About the whole grid.


def describe_input(
    x: Canvas, config: ClueSettings, objects: Objects | None = None, *, detailed: bool = False
) -> tuple[Description, Clues]:
    """`detailed` adds each colour's rank by count, and which clues agree with each other."""
    named = clues.input_clues(x)
    found = named.stacked()
    if objects:
        found = jnp.concatenate([found, objects.clues], -1)
    if not config.clues:
        found = found[..., :2]  # Only the cell's own colour and the background.
    # Each of those two is compared with the clues after it.
    cells = [
        _colour_features(x),
        _place_features(shape_of(x), len(x)),
        _agreement(found[..., 1:], named.own),
        _agreement(found[..., 2:], named.background),
    ]
    if detailed:
        cells.append(_rank_features(x))
    if detailed and config.clues:
        cells.append(named.agreements())
    if objects:
        cells.append(objects.features)
    return Description(_joined(cells), _describe_shape(shape_of(x), config)), found


def describe_frame(
    x: Canvas, shape: Shape, input_clues: Clues, config: ClueSettings
) -> tuple[Description, Clues]:
    """The frame is an empty output of this `shape`. Its clues are added to the input's."""
    resized = clues.resizing_clues(x, shape)
    if not config.clues:
        resized = resized[..., :0]
    cells = [
        _place_features(shape, len(x)),
        _tile_features(x),
        _agreement(resized, clues.background(x)),
    ]
    described = Description(_joined(cells), _describe_shape(shape, config))
    return described, jnp.concatenate([input_clues, resized], -1)


def describe_pair(
    x: Canvas, y: Canvas, config: ClueSettings, objects: Objects | None = None
) -> Description:
    given, input_clues = describe_input(x, config, objects)
    frame, all_clues = describe_frame(x, shape_of(y), input_clues, config)
    explains = _agreement(all_clues, y)
    changed = (x != y) & (y != OUTSIDE)
    cells = [given.cells, frame.cells, _colour_features(y), explains, changed[..., None]]
    new_colours = one_hot(y, COLOURS).any((0, 1)) & ~one_hot(x, COLOURS).any((0, 1))
    facts = [
        given.facts,
        frame.facts,
        (clues.size_clues(x) == shape_of(y)[:, None]).ravel(),
        (explains | (y == OUTSIDE)[..., None]).all((0, 1)),
        (explains & changed[..., None]).sum((0, 1)) / jnp.maximum(changed.sum(), 1),
        new_colours,
    ]
    return Description(_joined(cells), _joined(facts))


def _joined(features: list[Array]) -> Float[Array, "*batch _features"]:
    return jnp.concatenate(features, -1, dtype=jnp.float32)


def _describe_shape(shape: Shape, config: ClueSettings) -> Float[Array, " _facts"]:
    return one_hot(shape - 1, config.max_side).ravel()


def _agreement(found: Clues, colours: Canvas | Int[Array, ""]) -> Bool[Array, "side side _clues"]:
    return (found == colours[..., None]) & (found != OUTSIDE)


def _colour_features(grid: Canvas) -> Features:
    """Each cell's colour, and how rare that colour is."""
    colours = one_hot(grid, COLOURS)
    count = (colours * clues.colour_counts(grid)).sum(-1, keepdims=True)
    return jnp.concatenate([colours, jnp.log1p(count) / 3, count == 1], -1)


def _rank_features(x: Canvas) -> Features:
    """How many of the grid's colours are commoner than each cell's, and how many rarer."""
    counts = clues.colour_counts(x)
    commoner = (counts > counts[:, None]).sum(1)
    rarer = ((counts < counts[:, None]) & (counts > 0)).sum(1)
    return lookup(jnp.concatenate([one_hot(commoner, 5), one_hot(rarer, 3)], -1), x)


def _place_features(shape: Shape, side: int) -> Features:
    """Where each cell lies in a grid of this shape; zero beyond it."""
    near = clues.coordinates(side)
    far = shape[:, None, None] - 1 - near
    distances = one_hot(jnp.stack([*near, *far], -1), _EDGE_DISTANCES)
    relative = [
        *((near - far) / shape[:, None, None]),
        *jnp.sign(near - far),
        jnp.ones_like(far[0]),
    ]
    features = jnp.concatenate([distances.reshape(side, side, -1), jnp.stack(relative, -1)], -1)
    return features * within(shape, side)[..., None]


def _tile_features(x: Canvas) -> Features:
    """Which repeat of the input each cell lies in."""
    tiles = clues.coordinates(len(x)) // shape_of(x)[:, None, None]
    return one_hot(jnp.stack([*tiles], -1), 3).reshape(*x.shape, -1)
