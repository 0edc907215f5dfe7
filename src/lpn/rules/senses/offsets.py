"""Where a cell lies from the ink nearest to it."""

import numpy as np

from lpn.rules.features import Clue, Condition, Features, each
from lpn.rules.layers import DIRECTIONS, NONE, only
from lpn.rules.regions import nearest_in
from lpn.rules.scene import Scene

_AXES = ("row", "column")


def offsets(scene: Scene) -> Features:
    minor = scene.is_ink & (scene.grid != scene.ranked(0))
    nearest_minor = nearest_in(minor)
    yield Clue("the nearest minor ink", only(minor.any(), scene.grid[*nearest_minor]))
    for noun, nearest in (("ink", scene.nearest), ("minor ink", nearest_minor)):
        down, right = apart = scene.places - nearest
        ways = np.stack([down < 0, down > 0, right < 0, right > 0])
        yield Condition(f"the cell is {{}} of the nearest {noun}", ways, DIRECTIONS[:4])
        yield Condition(
            f"the nearest {noun} is an even number of {{}}s away", apart % 2 == 0, _AXES
        )
        yield Condition(f"the nearest {noun} is at most one {{}} away", abs(apart) <= 1, _AXES)
        yield Condition(
            f"the nearest {noun} is an even number of steps away", (down + right) % 2 == 0
        )
    ring = abs(apart).max(0)
    yield Condition(
        "minor ink is within {} cell(s)", minor.any() & (ring <= each(1, 2, 3)), (1, 2, 3)
    )
    yield Condition("the nearest minor ink is diagonally away", abs(down) == abs(right))


def halos(scene: Scene) -> Features:
    """Distances that grow with the size of what they are measured from."""
    parts, (row, column) = scene.parts, scene.places
    measures = [
        parts.top,
        parts.bottom - 1,
        parts.left,
        parts.right - 1,
        np.minimum(parts.height, parts.width),
    ]
    top, bottom, left, right, side = parts.paint(measures, 0)[:, *scene.nearest]
    ring = np.maximum(
        np.maximum(top - row, row - bottom), np.maximum(left - column, column - right)
    )
    reaches = np.stack([ring <= side, 2 * ring <= side])
    yield Condition(
        "the nearest part is within {}", reaches, ("its thickness", "half its thickness")
    )
    yield Condition("the cell is on the outer ring of the nearest part's box", ring == 1)
    yield Condition("the nearest part is a dot", (top == bottom) & (left == right))
    for noun, found in (("part", parts), ("object", scene.objects)):
        twice = found.paint([found.top + found.bottom - 1, found.left + found.right - 1], NONE)[
            :, *scene.nearest
        ]
        down, across = abs(2 * scene.places - twice)
        yield Condition(
            f"the cell is on an axis of the nearest {noun}", np.minimum(down, across) <= 1
        )
        yield Condition(f"the cell is on a diagonal of the nearest {noun}", down == across)
