"""What a cell sees along its row, its column and its diagonals."""

import numpy as np

from lpn.rules.features import Clue, Condition, Features, each
from lpn.rules.layers import COLOUR_NAMES, DIRECTIONS, LINES, PALETTE, first, look, only, picked
from lpn.rules.scene import Scene

_FAR = 20_000
_BUNDLES = ("straight", "diagonal")


def rays(scene: Scene) -> Features:
    (_, distance), seen = scene.rays, scene.ray_colours
    yield from _sightings("ink", seen, distance)
    variants = [f"{way} is {name}" for way in DIRECTIONS for name in COLOUR_NAMES]
    matches = (seen[:, None] == PALETTE).reshape(-1, *scene.shape)
    yield Condition("the first ink to the {}", matches, variants)
    found, far = seen >= 0, np.where(distance > 0, distance, _FAR)
    even = found & (distance % 2 == 0)
    yield Condition("ink is an even way to the {}", even[:4], DIRECTIONS[:4])
    yield Condition("the cell is between inks in its {}", found[::2] & found[1::2], LINES)
    midway = found[::2] & (distance[::2] == distance[1::2])
    yield Condition("the cell is midway between inks in its {}", midway, LINES)
    yield Condition("the cell is midway between inks", midway.any(0))
    yield Clue(
        "the nearer ink in its {}", np.where(far[::2] <= far[1::2], seen[::2], seen[1::2]), LINES
    )
    walls = found[:4].sum(0) >= each(1, 2, 3, 4)
    yield Condition("the cell sees ink in {}+ straight direction(s)", walls, (1, 2, 3, 4))
    opening = found[:4].sum(0) == 3
    yield Condition("the cell sees ink in all but one straight direction", opening)


def rays_past_walls(scene: Scene) -> Features:
    """Lines, walls and noise are most often of the commonest ink, and hide what matters."""
    wall = scene.lattice.colour if scene.lattice.colour in scene.inks else scene.ranked(0)
    dots = scene.parts.paint(scene.parts.size == 1, False)
    indices, distances = look(np.stack([scene.is_ink & (scene.grid != wall), dots]))
    for noun, index, distance in zip(("minor ink", "dot"), indices, distances, strict=True):
        yield from _sightings(noun, picked(scene.grid, index), distance)


def ray_targets(scene: Scene) -> Features:
    """What kind of thing a ray meets."""
    (index, distance), seen, near = scene.rays, scene.ray_colours, scene.neighbours
    same, inked = near == scene.grid, (near >= 0) & (near != scene.background)
    yield Clue(
        "the ink of a {} stroke that points at it",
        _by_bundle(only(_met(same, index), seen), distance),
        _BUNDLES,
    )
    sides = [(0, 2), (1, 3), (0, 3), (1, 2)]
    thin = np.stack(
        [~(same[2] | same[3])] * 2 + [~(same[0] | same[1])] * 2 + [~same[:4].any(0)] * 4
    )
    yield Clue(
        "the ink of a thin {} line that points at it",
        _by_bundle(only(_met(same & thin, index), seen), distance),
        _BUNDLES,
    )
    # Seen from the south-east, a corner has its body to the north and the west, and no more.
    corners = [inked[i] & inked[j] & ~inked[i ^ 1] & ~inked[j ^ 1] for i, j in sides]
    pointing = only(_met(np.stack([*inked[:4], *corners]), index), seen)
    yield Clue("the ink of a corner that points at it", _by_bundle(pointing, distance)[1])
    objects = scene.objects
    marks = objects.paint(np.where(objects.inks > 1, objects.rare, -1)) == scene.grid
    yield Clue(
        "the mark that faces it along a {} line",
        _by_bundle(only(picked(marks, index, False), seen), distance),
        _BUNDLES,
    )
    runs = _straight_ahead(~same & (near >= 0))
    ends = np.where(~same[:4], np.arange(scene.grid.size).reshape(scene.shape), runs)
    yield Clue("the next colour to the {}", _met(near[:4], ends, -1), DIRECTIONS[:4])
    furthest = picked(scene.grid, _straight_ahead(scene.is_ink & (seen < 0)))
    yield Clue("the last ink to the {}", furthest, DIRECTIONS[:4])


def _sightings(noun: str, seen: np.ndarray, distance: np.ndarray) -> Features:
    yield Clue(f"the first {noun} to the {{}}", seen[:4], DIRECTIONS[:4])
    yield Clue(f"the first {noun} to the {{}}", seen[4:], DIRECTIONS[4:])
    between = only(seen[::2] == seen[1::2], seen[::2])
    yield Clue(f"the {noun} on both sides in its {{}}", between, LINES)
    joined = [first(between[0], between[1]), first(between[2], between[3])]
    yield Clue(f"the {noun} on both sides in a {{}} line", joined, _BUNDLES)
    yield Clue(f"the closest {noun} in a {{}} line", _by_bundle(seen, distance), _BUNDLES)


def _straight_ahead(masks: np.ndarray) -> np.ndarray:
    """For each straight direction, the flat index of the first cell of that direction's mask."""
    return np.concatenate([look(masks[way], np.s_[way : way + 1])[0] for way in range(4)])


def _met(values: np.ndarray, index: np.ndarray, missing: int = 0) -> np.ndarray:
    """For each direction, that direction's value at the cell that the ray meets."""
    offsets = np.arange(len(values))[:, None, None] * values[0].size
    return picked(values, only(index >= 0, index + offsets), missing)


def _by_bundle(seen: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """The closest sighting of the straight directions, and of the diagonal ones."""
    key = np.where(seen >= 0, distance.astype(np.int32) * 16 + seen, 16 * _FAR)
    closest = key.reshape(2, 4, *seen.shape[1:]).min(1)
    return only(closest < 16 * _FAR, closest % 16)
