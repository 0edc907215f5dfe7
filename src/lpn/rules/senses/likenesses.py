"""Places where a shape would fit, and groups of ink that lie close together."""

import numpy as np
from scipy import ndimage

from lpn.rules.features import Clue, Condition, Features
from lpn.rules.layers import NONE, only, padded, paste, turns
from lpn.rules.regions import Regions, labelled
from lpn.rules.scene import Scene

_LARGEST_SHAPE = 40


def likenesses(scene: Scene) -> Features:
    """Holes in the commonest ink that the rarest ink's shape fills."""
    groups, fitted = scene.colour_groups, np.zeros((2, *scene.shape), bool)
    if (
        groups.count > 1
        and 2 < groups.size[-1] <= _LARGEST_SHAPE
        and 4 * groups.area[-1] < scene.grid.size
    ):
        outline = groups.picture(groups.count - 1) >= 0
        views = {(v.shape, v.tobytes()): v for v in [outline, *turns(outline)]}
        each = np.array([ndimage.binary_opening(~scene.is_ink, view) for view in views.values()])
        fitted = np.stack([each[0], np.any(each, 0)])
    yield Condition(
        "the cell is in a gap that the rarest ink's shape fits, {}",
        fitted,
        ("as it is", "however turned"),
    )
    shapes, filled = scene.shapes, scene.blank()
    gaps, used = scene.gaps, np.zeros(shapes.count, bool)
    if shapes.count * gaps.count <= 400:
        matches = np.argwhere(gaps.outlines.min(0)[:, None] == shapes.outlines.min(0))
        for gap, shape in matches.tolist():
            picture = only(gaps.picture(gap) >= 0, shapes.main[shape])
            paste(filled, picture, gaps.top[gap], gaps.left[gap])
            used[shape] = True
    yield Clue("the shape that has its gap's outline", filled)
    yield Condition("the cell's shape has the outline of a gap", shapes.paint(used, False))


def clusters(scene: Scene) -> Features:
    """Ink with at most one cell between, of all colours or of the rarest."""
    for noun, mask in (("ink", scene.is_ink), ("the rarest ink", scene.grid == scene.ranked(-1))):
        wide = padded(mask, 1, False)
        grown = wide[1:, 1:] | wide[:-1, 1:] | wide[1:, :-1] | wide[:-1, :-1]
        labels = labelled(grown, np.ones((3, 3)))
        found = Regions(scene.grid, labels[:-1, :-1] * mask)
        yield Clue(
            f"the cluster of {noun} whose box holds it",
            found.paint(found.main, NONE, found.box_labels),
        )
