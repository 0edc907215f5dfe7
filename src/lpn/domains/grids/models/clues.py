"""Guesses at each output cell's colour, read off the input by fixed rules.

re-ARC redraws most colours in every pair, so a small network spends most of its training learning
to copy. Given clues such as "the colour to my left" or "the colour at my mirror image", it need
only learn which one to trust where, and that carries over to any colours and any grid size.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, Shaped

from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.models.base import Canvas, Shape, shape_of
from lpn.domains.grids.values import COLOURS

Clues = Int[Array, "side side _clues"]  # OUTSIDE where a rule has nothing to say


class InputClues(NamedTuple):
    """Each clue broadcasts to the canvas. Saved weights depend on their order."""

    own: Canvas
    background: Int[Array, ""]
    commonest: Int[Array, ""]  # This and the next three leave out the background.
    rarest: Int[Array, ""]
    commonest_in_row: Int[Array, "side 1"]
    commonest_in_column: Int[Array, " side"]
    neighbours: list[Canvas]
    nearest: list[Canvas]  # The nearest foreground colour above, below, left and right.
    symmetries: list[Canvas]
    cropped: Canvas  # The foreground's box, moved to the top left.

    def stacked(self) -> Clues:
        return jnp.stack(jnp.broadcast_arrays(*jax.tree.leaves(self)), -1)

    def agreements(self) -> Bool[Array, "side side _pairs"]:
        """For some pairs of clues, whether both guess the same colour."""
        above, below, left, right = self.nearest
        row, column = self.commonest_in_row, self.commonest_in_column
        opposite_neighbours = zip(self.neighbours[:4], reversed(self.neighbours[4:]), strict=True)
        pairs = [
            *opposite_neighbours,
            (above, below),
            (left, right),
            *((row, other) for other in (column, self.commonest, self.rarest, above, below)),
            *((column, other) for other in (self.commonest, self.rarest, left, right)),
        ]
        agree = [(first == second) & (first != OUTSIDE) for first, second in pairs]
        return jnp.stack(jnp.broadcast_arrays(*agree), -1)


def input_clues(x: Canvas) -> InputClues:
    x = x.astype(int)
    foreground = jnp.where(is_foreground(x), x, OUTSIDE)
    counts = colour_counts(foreground)
    rarest = jnp.where(counts > 0, counts, x.size).argmin()
    corner, _ = _foreground_box(x)
    return InputClues(
        own=x,
        background=background(x),
        commonest=commonest(counts),
        rarest=jnp.where(counts.any(), rarest, OUTSIDE),
        commonest_in_row=commonest(jax.vmap(colour_counts)(foreground))[:, None],
        commonest_in_column=commonest(jax.vmap(colour_counts, 1)(foreground)),
        neighbours=list(jnp.unstack(neighbours(x, OUTSIDE), axis=-1)),
        nearest=_nearest_in_each_direction(foreground),
        symmetries=_tiled_symmetries(x),
        cropped=_read(x, *(coordinates(len(x)) + corner[:, None, None])),
    )


def resizing_clues(x: Canvas, output_shape: Shape) -> Clues:
    """The input stretched over the output, and the input aligned at the bottom right."""
    cells = coordinates(len(x))
    old, new = shape_of(x)[:, None, None], output_shape[:, None, None]
    rules = [_read(x, *((2 * cells + 1) * old // (2 * new))), _read(x, *(cells + old - new))]
    return jnp.stack(rules, -1).astype(int)


def size_clues(x: Canvas) -> Int[Array, "2 _clues"]:
    """Guesses at the output's rows and columns."""
    shape = shape_of(x)
    _, box = _foreground_box(x)
    multiples = [shape * factor for factor in (1, 2, 3, 4)]
    parts = [shape // 2, shape // 3, shape - 2, shape + 2]
    return jnp.stack([*multiples, *parts, shape[::-1], shape**2, box, box - 2, box * 2], -1)


def logits_with_clues(
    outputs: Float[Array, "*batch outputs"], guesses: Int[Array, "*batch guesses"]
) -> Float[Array, "*batch classes"]:
    """The last outputs say how far to trust each guess; the first are plain logits."""
    logits, trust = jnp.split(outputs, [outputs.shape[-1] - guesses.shape[-1]], -1)
    agrees = guesses[..., None, :] == jnp.arange(logits.shape[-1])[:, None]
    return logits + jnp.where(agrees, trust[..., None, :], 0).sum(-1)


def coordinates(side: int) -> Int[Array, "2 side side"]:
    return jnp.indices((side, side))


def _read(x: Canvas, rows: Int[Array, "side side"], columns: Int[Array, "side side"]) -> Canvas:
    return x.at[rows, columns].get(mode="fill", fill_value=OUTSIDE, wrap_negative_indices=False)


def colour_counts(cells: Array) -> Int[Array, " colours"]:
    return (cells.reshape(-1, 1) == jnp.arange(COLOURS)).sum(0)


def background(x: Canvas) -> Int[Array, ""]:
    return colour_counts(x).argmax()


def is_foreground(x: Canvas) -> Bool[Array, "side side"]:
    return (x != background(x)) & (x != OUTSIDE)


def commonest(counts: Int[Array, "*batch colours"]) -> Int[Array, "*batch"]:
    return jnp.where(counts.any(-1), counts.argmax(-1), OUTSIDE)


def _foreground_box(x: Canvas) -> tuple[Shape, Shape]:
    """The corner and the shape of what is not background."""
    foreground = is_foreground(x)
    occupied = jnp.stack([foreground.any(1), foreground.any(0)])
    corner = occupied.argmax(-1)
    return corner, jnp.where(occupied, jnp.arange(len(x)) + 1, 0).max(-1) - corner


def neighbours(
    cells: Shaped[Array, "side side *channels"], beyond: int
) -> Shaped[Array, "side side 8 *channels"]:
    """What each of the eight cells around holds, with `beyond` past the canvas's edge."""
    margins = [(1, 1)] * 2 + [(0, 0)] * (cells.ndim - 2)
    padded, side = jnp.pad(cells, margins, constant_values=beyond), len(cells)
    offsets = [(i, j) for i in range(3) for j in range(3) if (i, j) != (1, 1)]
    return jnp.stack([padded[i : i + side, j : j + side] for i, j in offsets], 2)


def _nearest_in_each_direction(foreground: Canvas) -> list[Canvas]:
    side, found = len(foreground), []
    for axis, place in enumerate(coordinates(side)):
        for reverse in (False, True):
            # The nearest cell has the highest rank. Its colour is in the lowest 4 bits.
            rank = side - place if reverse else place + 1
            coded = jnp.where(foreground == OUTSIDE, OUTSIDE, rank * 16 + foreground)
            found.append(jax.lax.cummax(coded, axis, reverse) % 16)
    return found


def _tiled_symmetries(x: Canvas) -> list[Canvas]:
    """The input's eight rotations and mirror images, each repeated over the canvas."""
    images = []
    for grid in (x, x.T):
        shape = shape_of(grid)[:, None, None]
        forward = coordinates(len(x)) % shape
        backward = shape - 1 - forward
        images += [
            _read(grid, r[0], c[1]) for r in (forward, backward) for c in (forward, backward)
        ]
    return images
