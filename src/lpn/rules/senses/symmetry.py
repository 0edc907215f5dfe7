"""Mirror images and repeats."""

from typing import cast

import numpy as np
from scipy import fft

from lpn.domains.grids.values import COLOURS
from lpn.rules.features import Clue, Condition, Features
from lpn.rules.layers import TURNS, Layer, Whole, first, only, picked, sampled, turns
from lpn.rules.scene import Scene

_SHIFTS_USED = 12
_PHASES = np.append(np.exp(2j * np.pi * np.arange(COLOURS) / COLOURS), 0).astype(np.complex64)


def mirrors(scene: Scene) -> Features:
    whole = [each if each.shape == scene.shape else scene.blank() for each in turns(scene.grid)]
    yield Clue("the grid {}", whole, TURNS)
    symmetric = [np.array([[(each == scene.grid).all()]]) for each in whole[:2]]
    yield Condition("the grid is the same when {}", symmetric, TURNS[:2])
    yield Clue(
        "the ink of the grid's mirror images",
        first(*(only(each != scene.background, each) for each in whole[:3])),
    )
    rows, columns = scene.ink_box
    boxed = _about(scene, rows.start + rows.stop - 1, columns.start + columns.stop - 1)
    yield Clue("the ink's box {}", boxed[:4], TURNS[:4])
    inked = only(boxed != scene.background, boxed)
    yield Clue("the ink of the mirror images of the ink's box", first(*inked))
    groups, pivoted = scene.colour_groups, scene.blank(7)
    if groups.count:
        pivot = int(np.lexsort((groups.area, groups.size < groups.area))[0])
        pivoted = _about(
            scene,
            groups.top[pivot] + groups.bottom[pivot] - 1,
            groups.left[pivot] + groups.right[pivot] - 1,
        )
    yield Clue("the grid {} about its most compact ink", pivoted[:2], TURNS[:2])
    inked = only(pivoted != scene.background, pivoted)
    yield Clue("the ink mirrored about the most compact ink", first(*inked[:3]))
    yield Clue("the ink turned about the most compact ink", first(inked[2], inked[4], inked[5]))


def mending(scene: Scene) -> Features:
    """A picture completed from its own mirror images, or from its repeats."""
    mended = _mended(scene.ink)
    yield Clue("the ink completed by {}", mended, ("symmetry", "repetition", "both"))
    if scene.blot != scene.background:
        mended = _mended(only(scene.grid != scene.blot, scene.grid))
    yield Clue("the blot mended by {}", mended, ("symmetry", "repetition", "both"))
    yield Clue("the blot's colour", scene.blot)


def continued(known: Layer) -> Layer:
    """The layer, with its unknown cells filled in from its repeats."""
    return known if known.min() >= 0 else _filled(known, _self_maps(known)[1])


def _about(scene: Scene, doubled_row: Whole, doubled_column: Whole) -> np.ndarray:
    """The grid under each of TURNS about a point, which may lie between cells."""
    i, j = 2 * scene.places[0] - doubled_row, 2 * scene.places[1] - doubled_column
    rows = np.stack([-i, i, -i, j, j, -j, -j]) + doubled_row
    columns = np.stack([j, -j, -j, i, -i, i, -i]) + doubled_column
    return only(rows % 2 == 0, sampled(scene.grid, rows // 2, columns // 2))


def _mended(known: Layer) -> list[Layer]:
    mirrors, shifts = _self_maps(known)
    by_mirrors = _filled(known, mirrors)
    return [by_mirrors, _filled(known, shifts), _filled(by_mirrors, shifts + mirrors)]


def _filled(layer: Layer, maps: list[np.ndarray]) -> Layer:
    for index in maps * 3:
        if layer.min() >= 0:
            break
        layer = first(layer, picked(layer, index))
    return layer


def _self_maps(known: Layer) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The turns and the shifts under which the known cells agree, as flat indices, the best first.

    With each colour as a point on the unit circle, a correlation equals the overlap only where
    all colours match.
    """
    height, width = known.shape
    cells = np.arange(known.size).reshape(known.shape)
    # A long strip cannot match its own transpose, and would need a huge square to try.
    views = [cells, *turns(cells)][: 8 if max(known.shape) <= 3 * min(known.shape) else 4]
    sides = np.max([view.shape for view in views], 0)
    size = tuple(cast(int, fft.next_fast_len(2 * side - 1)) for side in sides.tolist())
    indices = np.full((len(views), *size), -1)
    for index, view in zip(indices, views, strict=True):
        index[: view.shape[0], : view.shape[1]] = view
    points = _PHASES[picked(known, indices[:, : sides[0], : sides[1]])]
    spectra = np.asarray(fft.fft2(np.stack([points, abs(points)]), size))
    correlations = np.asarray(fft.ifft2(spectra[:, :1] * spectra.conj()), np.complex64)
    agreement, overlap = correlations.real.reshape(2, len(views), -1)
    least = max(3, 0.15 * (known >= 0).sum())
    quality = np.where(agreement >= 0.985 * overlap, overlap.round(), 0)
    quality[0, 0] = 0

    def index_map(view: Whole, offset: Whole) -> np.ndarray:
        down, right = divmod(offset, size[1])
        return indices[view][np.arange(height) - down][:, np.arange(width) - right]

    best, offsets = quality.max(1), quality.argmax(1)
    mirrors = [
        v
        for v in np.argsort(-best, kind="stable")
        if v and best[v] >= max(least, 0.5 * best[1:].max())
    ]
    shifts = np.flatnonzero(quality[0] >= least)
    shifts = shifts[np.argsort(-quality[0, shifts], kind="stable")[:_SHIFTS_USED]]
    return [index_map(v, offsets[v]) for v in mirrors], [index_map(0, s) for s in shifts]
