"""Solid rectangles of one colour."""

import numpy as np

from lpn.rules.features import Condition, Features
from lpn.rules.layers import Box, Mask, look, padded
from lpn.rules.scene import Scene

_SIZES = ((2, 2), (3, 3), (4, 4), (2, 3), (3, 2))


def blocks(scene: Scene) -> Features:
    solid = [_in_block(scene, rows, columns) for rows, columns in _SIZES]
    yield Condition("the cell is in a solid {} block", solid[:3], ("2x2", "3x3", "4x4"))
    yield Condition("the cell is in a solid block of 2 by 3", solid[3] | solid[4])
    masks = np.stack([~scene.is_ink, scene.grid == scene.ranked(0)])
    largest = np.zeros_like(masks)
    for mask, found in zip(masks, largest, strict=True):
        found[largest_rectangle(mask)] = True
    nouns = ("background", "the commonest ink")
    yield Condition("the cell is in the largest rectangle of {}", largest, nouns)


def largest_rectangle(mask: Mask) -> Box:
    """The largest box within the mask that is at least 2 by 2; or an empty one."""
    _, distance = look(padded(~mask, 1, True), np.s_[:4])
    up, _, left, right = distance[:, 1:-1, 1:-1] * mask
    # How far the column of cells above each cell can be swept to either side.
    for row in range(1, len(mask)):
        joined = mask[row - 1]
        for reach in (left, right):
            np.minimum(reach[row], reach[row - 1], out=reach[row], where=joined)
    width = left + right - 1
    area = up * width * (up > 1) * (width > 1)
    at = row, column = np.unravel_index(area.argmax(), area.shape)
    if not area[at]:
        return np.s_[0:0, 0:0]
    return np.s_[row + 1 - up[at] : row + 1, column + 1 - left[at] : column + right[at]]


def _in_block(scene: Scene, rows: int, columns: int) -> Mask:
    offsets = [(down, right) for down in range(rows) for right in range(columns)]
    corner = np.all([scene.at(*offset) == scene.grid for offset in offsets], 0)
    wider, (height, width) = padded(corner, 4, False), scene.shape
    return np.any([wider[4 - i : 4 - i + height, 4 - j : 4 - j + width] for i, j in offsets], 0)
