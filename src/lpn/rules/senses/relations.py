"""Colours that one region takes from another, and colour keys written in the grid."""

import numpy as np

from lpn.domains.grids.values import COLOURS
from lpn.rules.features import Clue, Condition, Features
from lpn.rules.layers import NONE, commonest, first, only, tally
from lpn.rules.regions import Regions
from lpn.rules.scene import Scene

_MOST_REGIONS = 80  # More than this is noise, and comparing them pairwise is slow.


def relations(scene: Scene) -> Features:
    found = scene.shapes
    colours = scene.blank(7)
    if 1 < found.count <= _MOST_REGIONS:
        differs, gaps = found.main[:, None] != found.main, found.gaps
        distance = np.maximum(gaps + 1, 0).sum(0)
        outline, turned = found.outlines[0], found.outlines.min(0)
        within = _within(found)
        kinds = [
            True,
            gaps.min(0) < 0,
            outline[:, None] == outline,
            turned[:, None] == turned,
            found.size[:, None] == found.size,
            within,
            within.T,
        ]
        allowed = np.stack([differs & kind for kind in kinds])
        closest = np.where(allowed, distance + 1e-4 * found.area, np.inf).argmin(-1)
        colours = found.paint(only(allowed.any(-1), found.main[closest]))
    yield Clue("the colour of the nearest other shape", colours[0])
    yield Clue("the colour of the nearest other shape in line", colours[1])
    yield Clue("the colour of another shape with its outline", colours[2])
    yield Clue("the colour of another shape with its outline, however turned", colours[3])
    yield Clue("the colour of another shape of its size", colours[4])
    yield Clue("the colour of the shape around its own", colours[5])
    yield Clue("the colour of a shape inside its own", colours[6])
    box = found.paint(found.main, NONE, found.box_labels)
    yield Condition(
        "the cell is in the box of another ink's shape", (box >= 0) & (box != scene.grid)
    )


def keys(scene: Scene) -> Features:
    """A key is a pair of inks side by side, apart from all else: the one stands for the other."""
    found, near = scene.objects, scene.neighbours
    in_key = found.paint((found.inks > 1) & (found.size <= 4) & (found.size == found.area), False)
    if not in_key.any():
        in_key = found.paint(found.inks > 1, False)
    partners = only(in_key & (near[:4] != scene.background) & (near[:4] != scene.grid), near[:4])
    tables = [commonest(tally(scene.grid.astype(int), each, COLOURS)) for each in partners]
    upright, level = first(tables[0], tables[1]), first(tables[3], tables[2])
    yield Clue(
        "its colour's partner {} in a key",
        np.stack([upright, level])[:, scene.grid],
        ("above/below", "left/right"),
    )
    yield Clue(
        "the nearest ink's partner in a key", first(level, upright)[scene.grid[scene.nearest]]
    )
    yield Condition("the cell is in a key", in_key)


def nesting(scene: Scene) -> Features:
    """Inks in the order of their boxes' size, as rings inside each other are."""
    groups = scene.colour_groups
    order = groups.main[np.argsort(-groups.area, kind="stable")]
    if (scene.grid[scene.ink_box] == scene.background).any() or scene.background:
        order = np.append(scene.background, order)
    tables = np.full((3, COLOURS), NONE)
    tables[:, order] = order[::-1], np.roll(order, 1), np.roll(order, -1)
    yield Clue("its colour with the nested colours reversed", tables[0, scene.grid])
    yield Clue("the next colour {}", tables[1:, scene.grid], ("outwards", "inwards"))


def _within(found: Regions) -> np.ndarray:
    """`[i, j]`: whether region i's box lies in region j's."""
    starts = (found.top[:, None] >= found.top) & (found.left[:, None] >= found.left)
    return starts & (found.bottom[:, None] <= found.bottom) & (found.right[:, None] <= found.right)
