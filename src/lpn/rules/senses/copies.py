"""A model object, copied to where smaller ones mark its place."""

from typing import NamedTuple

import numpy as np

from lpn.rules.features import Clue, Features
from lpn.rules.layers import DIRECTIONS, Layer, Whole, only, paste, sampled, turns
from lpn.rules.regions import Regions
from lpn.rules.scene import Scene

_MOST_OBJECTS, _MOST_ENLARGED, _LARGEST_MODEL = 40, 8, 120


class _Placement(NamedTuple):
    """The model's cells in one turn and place, the objects that they cover and the ink matched."""

    matches: Whole
    turn: Whole
    covered: set[int]
    rows: np.ndarray
    columns: np.ndarray
    colours: np.ndarray


def stamps(scene: Scene) -> Features:
    found, (centred, tinted, twin) = scene.objects, scene.blank(3)
    if 1 < found.count <= _MOST_OBJECTS:
        model = np.lexsort((found.size, found.inks))[-1]
        picture = found.picture(model)
        for index in np.delete(np.arange(found.count), model):
            top = (found.top[index] + found.bottom[index] - found.height[model]) // 2
            left = (found.left[index] + found.right[index] - found.width[model]) // 2
            paste(centred, picture, top, left)
            paste(tinted, only(picture >= 0, found.main[index]), top, left)
            # The richest object that has this outline in some turn.
            turn, other = np.nonzero(found.outlines == found.outlines[0, index])
            best = found.inks[other].argmax()
            if found.inks[other[best]] > found.inks[index]:
                source = found.picture(int(other[best]))
                paste(
                    twin, [source, *turns(source)][turn[best]], found.top[index], found.left[index]
                )
    yield Clue("the model object centred on each other one", centred)
    yield Clue("the model's outline centred on each other object, in that one's colour", tinted)
    yield Clue("the colours of a richer object with its outline", twin)


def completions(scene: Scene) -> Features:
    found, completed = scene.objects, scene.blank(2)
    if 1 < found.count <= _MOST_OBJECTS:
        order = np.lexsort((-found.size, -found.inks))[:3]
        models = [
            m
            for m in order
            if m == order[0]
            or (
                found.inks[m] == found.inks[order[0]] > 1
                and 2 * found.size[m] > found.size[order[0]]
            )
        ]
        placements = [
            p
            for m in models
            if found.size[m] <= _LARGEST_MODEL
            for p in _placements(scene, found, m)
        ]
        placements.sort(key=lambda p: (-p.matches, p.turn))
        for canvas, any_turn in zip(completed, (False, True), strict=True):
            done: set[int] = set()
            for p in placements:
                if (any_turn or not p.turn) and done.isdisjoint(p.covered):
                    done |= p.covered
                    fits = sampled(scene.grid, p.rows, p.columns) >= 0
                    canvas[p.rows[fits], p.columns[fits]] = p.colours[fits]
    yield Clue("the model object fitted over each fragment of it", completed[0])
    yield Clue("the model object turned to fit each fragment of it", completed[1])


def enlargements(scene: Scene) -> Features:
    """The model, enlarged until its mark matches a larger block of that colour."""
    found, parts, canvas = scene.objects, scene.parts, scene.blank()
    if 1 < found.count <= _MOST_ENLARGED:
        squares = np.minimum(parts.height, parts.width) ** 2 == parts.size
        irregular = found.total(parts.paint(~squares, False)) > 0
        model = np.lexsort((-found.size, irregular, found.inks))[-1]
        if 4 * found.size[model] <= _LARGEST_MODEL:
            for index in np.delete(np.arange(found.count), model):
                _enlarge_onto(canvas, found, model, index)
    yield Clue("the model object enlarged to fit each block", canvas)


def _enlarge_onto(canvas: Layer, found: Regions, model: Whole, block: Whole) -> None:
    shared = np.flatnonzero((found.palette[block] > 0) & (found.palette[model] > 0))
    if not len(shared):
        return
    mark, picture = shared[found.palette[model, shared].argmin()], found.picture(model)
    own, other = np.argwhere(picture == mark), np.argwhere(found.picture(block) == mark)
    scale = int(min(np.ptp(other, axis=0) + 1)) if len(own) < 3 else 1
    down, right = other.min(0) - scale * own[0]
    # A block that shows another colour for the body gives the copy that colour.
    recoloured = found.main[model] not in shared and found.inks[block] > 1
    body = found.main[block if recoloured else model]
    tinted = np.where(
        picture == found.main[model], found.rare[block] if body == mark else body, picture
    )
    paste(
        canvas,
        tinted.repeat(scale, 0).repeat(scale, 1),
        found.top[block] + down,
        found.left[block] + right,
    )


def reflections(scene: Scene) -> Features:
    found, sides = scene.objects, scene.blank(4)
    for index in range(found.count if found.count <= _MOST_OBJECTS else 0):
        picture, top, left = found.picture(index), found.top[index], found.left[index]
        for canvas, placed in zip(sides, _across_sides(picture, top, left), strict=True):
            paste(canvas, *placed)
    yield Clue("an object mirrored over its {} side", sides, DIRECTIONS[:4])


def _across_sides(picture: Layer, top: Whole, left: Whole) -> list[tuple]:
    (height, width), upturned, reversed_ = picture.shape, picture[::-1], picture[:, ::-1]
    return [
        (upturned, top - height, left),
        (upturned, top + height, left),
        (reversed_, top, left - width),
        (reversed_, top, left + width),
    ]


def _placements(scene: Scene, found: Regions, model: Whole) -> list[_Placement]:
    """For each smaller object and each turn, the model's place that covers it and matches most."""
    picture, placements = found.picture(model), []
    i, j = np.nonzero(picture >= 0)
    colours = picture[i, j]
    rows, columns = np.stack([i, -i, i, -i, j, -j, j, -j]), np.stack([j, j, -j, -j, i, i, -i, -i])
    for index in np.flatnonzero(
        (found.size < found.size[model]) & (found.palette <= found.palette[model]).all(1)
    )[:12]:
        corner = found.top[index], found.left[index]
        spot = np.argwhere(found.picture(index) == found.rare[index])[0] + corner
        anchors = np.flatnonzero(colours == found.rare[index])[:24]
        r = (rows[:, None] - rows[:, anchors, None] + spot[0]).reshape(-1, len(i))
        c = (columns[:, None] - columns[:, anchors, None] + spot[1]).reshape(-1, len(i))
        under, labels = sampled(scene.ink, r, c), sampled(found.labels, r, c)
        fits = ((under < 0) | (under == colours)).all(1) & (labels != model + 1).all(1)
        fits &= (labels == index + 1).sum(1) == found.size[index]
        matches = fits * (under >= 0).sum(1)
        for best in {matches[: len(anchors)].argmax(), matches.argmax()}:
            if matches[best]:
                covered = set(labels[best][labels[best] > 0].tolist())
                turn = best // len(anchors)
                placements.append(
                    _Placement(matches[best], turn, covered, r[best], c[best], colours)
                )
    return placements
