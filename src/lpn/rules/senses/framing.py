"""What a frame, or an earlier pass, left beside the grid."""

import numpy as np

from lpn.domains.grids.values import COLOURS
from lpn.rules.features import Clue, Condition, Features, each
from lpn.rules.layers import (
    COLOUR_NAMES,
    DIRECTIONS,
    NONE,
    PALETTE,
    TURNS,
    box_of,
    commonest,
    first,
    majority,
    only,
    sampled,
    turns,
)
from lpn.rules.scene import Scene

_STRETCHED = (
    *("the input", "the input's ink", "the input's largest object", "the input's smallest object"),
    *("the input's widest ink", "the input's tightest ink", "the input's ink that the frame lacks"),
)


def pieces(scene: Scene) -> Features:
    stack = np.stack(scene.pieces or [scene.blank()])
    inks = only(stack != scene.background, stack)
    count = (inks >= 0).sum(0) if scene.pieces else NONE
    yield Clue("the ink of piece {}", np.concatenate([inks, scene.blank(4)])[:5], range(1, 6))
    yield Clue("the last piece", stack[-1])
    yield Clue(
        "the ink of the {} piece that has any",
        [first(*inks), first(*inks[::-1])],
        ("first", "last"),
    )
    yield Clue("the commonest ink of the pieces", majority(inks))
    yield Clue("the commonest colour of the pieces", majority(stack))
    yield Clue("the ink of the last piece {}", [inks[-1][::-1], inks[-1][:, ::-1]], TURNS[:2])
    yield Condition("the cell has ink in {} piece(s)", count == each(0, 1, 2), (0, 1, 2))
    yield Condition("the cell has ink in every piece", count == len(stack))
    yield Condition("the pieces agree", (stack == stack[0]).all(0) & bool(scene.pieces))


def tiles(scene: Scene) -> Features:
    (height, width), source = scene.tile or scene.shape, scene.source
    (i, down), (j, across) = divmod(scene.places[0], height), divmod(scene.places[1], width)
    found, plan = scene.blank(len(TURNS) + 3), scene.blank()
    if scene.tile and source:
        grid, (rows, columns) = source.grid, source.shape
        for layer, turned in zip(found, [*turns(grid), grid], strict=False):
            layer[:] = sampled(turned, down, across)
        for layer, odd in zip(found[-2:], (1, 0), strict=True):
            layer[:] = sampled(
                grid,
                np.where(i % 2 == odd, rows - 1 - down, down),
                np.where(j % 2 == odd, columns - 1 - across, across),
            )
        plan = sampled(grid, i, j)
    yield Clue("the input {} in each tile", found[: len(TURNS) + 1], (*TURNS, "as it is"))
    yield Clue("the input unfolded from the {} tile", found[-2:], ("first", "last"))
    yield Clue("the input's cell for its tile", plan)
    ranks = each(*([source.counts.argmax(), source.ranked(-1)] if source else [COLOURS] * 2))
    yield Condition(
        "the input's cell for its tile is the {} colour", plan == ranks, ("commonest", "rarest")
    )
    yield Condition("the input's cell for its tile is {}", plan == PALETTE, COLOUR_NAMES)
    tiled = bool(scene.tile)
    yield Condition("the cell's tile is in row {}", tiled & (i == each(0, 1, 2, 3)), (1, 2, 3, 4))
    yield Condition(
        "the cell's tile is in column {}", tiled & (j == each(0, 1, 2, 3)), (1, 2, 3, 4)
    )
    yield Condition("the cell's tile is on the diagonal", tiled & (i == j))
    yield Condition("the cell's tile is a light square of a chessboard", tiled & ((i + j) % 2 == 0))


def source(scene: Scene) -> Features:
    """The input as a whole, where a frame has changed its shape."""
    whole, (row, column) = scene.source, scene.places
    ranked = [NONE] * 3 if whole is None else [whole.ranked(rank) for rank in (0, 1, -1)]
    yield Clue("the input's {} ink", each(*ranked), ("commonest", "second commonest", "rarest"))
    corners, facts = scene.blank(6), [NONE] * 5
    if whole:
        rows, columns = np.subtract(whole.shape, scene.shape)
        starts = [
            (0, 0),
            (rows, columns),
            (0, columns),
            (rows, 0),
            (rows // 2, columns // 2),
            [s.start for s in whole.ink_box],
        ]
        top, left = np.array(starts).T[..., None, None]
        corners = sampled(whole.grid, row + top, column + left)
        parts = whole.parts
        largest = parts.main[parts.size.argmax()] if parts.count else NONE
        holed = parts.main[parts.holes.argmax()] if parts.count else NONE
        facts = [
            holed,
            largest,
            commonest(np.bincount(parts.main, minlength=COLOURS)),
            whole.grid[whole.shape[0] // 2, whole.shape[1] // 2],
            whole.counts.argmax(),
        ]
    yield Clue("the input from its {} corner", corners[:4], DIRECTIONS[4:])
    yield Clue("the middle of the input", corners[4])
    yield Clue("the input from the corner of its ink", corners[5])
    names = (
        "part with the most holes",
        "largest part",
        "ink with the most parts",
        "centre",
        "commonest colour",
    )
    yield Clue("the input's {}", each(*facts), names)
    symmetric = [
        bool(whole and np.array_equal(whole.grid, turned))
        for turned in turns((whole or scene).grid)[:2]
    ]
    yield Condition("the input is the same when {}", each(*symmetric), TURNS[:2])
    order, numbers = row * scene.shape[1] + column, range(1, 6)
    counts = {"objects": 0, "inks": 0, "ink cells": 0, "large parts": 0}
    if whole:
        counts = {
            "objects": whole.objects.count,
            "inks": len(whole.inks),
            "ink cells": whole.is_ink.sum(),
            "large parts": (whole.parts.size > 1).sum(),
        }
    yield Condition(
        "the cell's number is within the count of the input's {}",
        order < each(*counts.values()),
        list(counts),
    )
    for noun in ("objects", "inks"):
        yield Condition(f"the input has {{}} {noun}", counts[noun] == each(*numbers), numbers)


def stretched(scene: Scene) -> Features:
    """Parts of the input, enlarged or shrunk to the frame's shape."""
    whole, pictures = scene.source, []
    while whole and whole.source:
        whole = whole.source
    if whole and whole.inks:
        objects, groups = whole.objects, whole.colour_groups
        pictures = [whole.grid, whole.grid[whole.ink_box]]
        pictures += [
            whole.grid[objects.boxes[i]] for i in (objects.area.argmax(), objects.area.argmin())
        ]
        pictures += [
            only(groups.picture(i) >= 0, groups.main[i])
            for i in (groups.area.argmax(), groups.area.argmin())
        ]
        absent = box_of(whole.is_ink & (scene.counts[whole.grid] == 0))
        pictures += [whole.grid[absent]] if absent else []
    layers, inner = scene.blank(2, len(_STRETCHED))
    for index, picture in enumerate(pictures):
        for target in (layers[index], inner[index, 1:-1, 1:-1]):
            target[:] = _resized(picture, target.shape)
    yield Clue("{} stretched over the grid", layers, _STRETCHED)
    yield Clue("{} stretched inside the border", inner[3:], _STRETCHED[3:])


def _resized(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new or 1)
        for old, new in zip(picture.shape, shape, strict=True)
    )
    return picture[rows[:, None], columns]


def earlier(scene: Scene) -> Features:
    before = scene.blank() if scene.earlier is None else scene.earlier
    yield Clue("its colour before the last pass", before)
    yield Condition("the last pass changed the cell", (before >= 0) & (before != scene.grid))
