"""Features of earlier `rules` models, each of which helped only one task.

A printed program that names one runs after `import retired_features`. As a plugin, this file also
lets a search use them again.
"""

from collections.abc import Iterator

import numpy as np

import lpn

Features = Iterator[lpn.Clue | lpn.Condition]
COLOURS = "black blue red green yellow grey magenta orange azure maroon".split()


def draw(canvas: np.ndarray, cells: np.ndarray, colour: int) -> None:
    """Colours those of the `(count, 2)` cells that lie on the canvas."""
    inside = ((cells >= 0) & (cells < canvas.shape)).all(1)
    canvas[*cells[inside].T] = colour


@lpn.register_sense
def retired_trails(scene: lpn.Scene) -> Features:
    found, (spaced, stepped) = scene.colour_groups, scene.blank(2)
    if 1 < found.count <= 12:
        found = scene.shapes if scene.shapes.count <= 12 else found
        model = found.size.argmax()
        cells = np.argwhere(found.labels == model + 1)
        low, high = cells.min(0), cells.max(0) + 1
        for other in np.delete(np.arange(found.count), model):
            before = low - (found.top[other], found.left[other])
            after = (found.bottom[other], found.right[other]) - high
            way = (after > 0).astype(int) - (before > 0)
            for canvas, length in ((spaced, high - low + 1), (stepped, np.maximum(before, after))):
                step = way * length
                for count in range(1, max(scene.shape) // abs(step).max() + 1 if step.any() else 0):
                    draw(canvas, cells + count * step, found.main[other])
    yield lpn.Clue("the largest shape repeated towards each other one", spaced)
    yield lpn.Clue("the largest shape repeated in steps as far as each other one", stepped)


@lpn.register_sense
def retired_reflections(scene: lpn.Scene) -> Features:
    found, canvas = scene.objects, scene.blank()
    for index in np.flatnonzero((found.inks == 2) & (found.count <= 40)):
        body, mark = (
            np.argwhere((found.labels == index + 1) & (scene.grid == colour))
            for colour in (found.main[index], found.rare[index])
        )
        overhangs = [*(body.min(0) - mark.min(0)), *(mark.max(0) - body.max(0))]
        far, axis = divmod(np.argmax(overhangs), 2)
        along = body[:, axis]
        body[:, axis] = (2 * along.max() + 1 if far else 2 * along.min() - 1) - along
        draw(canvas, body, found.main[index])
    yield lpn.Clue("an object mirrored towards its mark", canvas)


@lpn.register_sense
def retired_rays(scene: lpn.Scene) -> Features:
    found, (hits, distances) = scene.objects, scene.rays
    marks = found.paint(np.where(found.inks > 1, found.rare, -1)) == scene.grid
    hits = hits[:4].reshape(4, -1)
    seconds = np.take_along_axis(hits, hits, 1)
    touching = np.take_along_axis(distances[:4].reshape(4, -1), hits, 1) == 1
    seen = (hits >= 0) & touching & marks.ravel()[seconds]
    # The nearest wins, and then the lowest colour.
    keys = 16.0 * distances[:4].reshape(4, -1) + scene.grid.ravel()[seconds]
    nearest = keys.min(0, where=seen, initial=keys.max())
    colours = np.where(seen.any(0), nearest % 16, -1).astype(int)
    yield lpn.Clue("the mark behind the object that faces it", colours.reshape(scene.shape))


@lpn.register_sense
def retired_bends(scene: lpn.Scene) -> Features:
    north, south, west, east = scene.neighbours[:4] == scene.grid
    bends = scene.parts.paint(scene.parts.total((north ^ south) & (west ^ east)))
    yield lpn.Condition(
        "the cell's part has {} bend(s)", [bends == n for n in (1, 2, 3)], (1, 2, 3)
    )


@lpn.register_sense
def retired_counts(scene: lpn.Scene) -> Features:
    counts, whole = np.zeros(len(COLOURS)), scene.source
    if whole:
        counts = np.bincount(whole.parts.main[whole.parts.size > 1], minlength=len(COLOURS))
    within = np.arange(scene.grid.size).reshape(scene.shape) < counts[:, None, None]
    yield lpn.Condition(
        "the cell's number is within the count of large parts in {}", within, COLOURS
    )


@lpn.register_sense
def retired_corners(scene: lpn.Scene) -> Features:
    whole, corners = scene.source, scene.blank()
    while whole and whole.source:
        whole = whole.source
    if whole:
        rows, columns = (-((2 * np.arange(side) + 1) // side).clip(0, 1) for side in scene.shape)
        corners = whole.grid[rows[:, None], columns]
    yield lpn.Clue("the input's corner in its quarter", corners)
