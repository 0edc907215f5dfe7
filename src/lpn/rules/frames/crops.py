"""Frames that keep one box of the input."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lpn.rules.frames.step import Step, made_from, require, step
from lpn.rules.layers import COLOUR_NAMES, Box, box_of
from lpn.rules.regions import Regions, copies
from lpn.rules.scene import Scene
from lpn.rules.senses.blocks import largest_rectangle

_MEASURES: dict[tuple[str, str], Callable[[Regions, Scene], np.ndarray]] = {
    ("with the most ink", "with the least ink"): lambda r, s: r.total(s.is_ink),
    ("with the largest box", "with the smallest box"): lambda r, s: r.area,
    ("with the most colours", "with the fewest colours"): lambda r, s: r.inks,
    ("with the most marks", "with the fewest marks"): lambda r, s: r.size - r.palette.max(1),
    ("with most of the rarest ink", "with least of the rarest ink"): lambda r, s: _in_boxes(r, s),
    ("with the most copies", "with the fewest copies"): lambda r, s: copies(r.designs[0]),
    ("with the commonest outline", "with the rarest outline"): lambda r, s: copies(r.outlines[0]),
    ("of the commonest colour", "of the rarest colour"): lambda r, s: copies(r.main),
    ("that is symmetric", "that is not symmetric"): lambda r, s: r.designs[0] == r.designs[2],
    ("that equals its transpose", "unlike its transpose"): lambda r, s: (
        r.designs[0] == r.designs[4]
    ),
    ("furthest south", "furthest north"): lambda r, s: r.top,
    ("furthest east", "furthest west"): lambda r, s: r.left,
}
_KINDS = {
    "object": "objects",
    "part": "parts",
    "shape": "shapes",
    "panel": "panel_regions",
    "square": "squares",
    "patch": "patches",
}


def _in_boxes(found: Regions, scene: Scene, colour: int | None = None) -> np.ndarray:
    cells = scene.grid == (scene.ranked(-1) if colour is None else colour)
    return np.array([cells[box].sum() for box in found.boxes])


def _extreme(kind: str, measure: Callable, sign: int) -> Callable[[Scene], Box | None]:
    def find(scene: Scene) -> Box | None:
        found: Regions = getattr(scene, kind)
        if not found.count:
            return None
        return found.boxes[np.argmax(sign * measure(found, scene).astype(int))]

    return find


def _of_colour(colour: Callable[[Scene], int]) -> Callable[[Scene], Box | None]:
    return lambda scene: box_of(scene.grid == colour(scene))


def _between_lines(scene: Scene) -> Box | None:
    return box_of(np.all(scene.is_ink, 1, keepdims=True) & scene.is_ink.all(0))


# Each way to find a box, with its cost.
BOXES: dict[str, tuple[Callable[[Scene], Box | None], float]] = {
    "the ink": (lambda scene: scene.ink_box, 1),
    "the blot": (_of_colour(lambda scene: scene.blot), 4),
    "the rarest ink": (_of_colour(lambda scene: scene.ranked(-1)), 3),
    "the commonest ink": (_of_colour(lambda scene: scene.ranked(0)), 3),
    "the second commonest ink": (_of_colour(lambda scene: scene.ranked(1)), 5),
    "the largest rectangle of background": (lambda scene: largest_rectangle(~scene.is_ink), 4),
    "the minor ink": (lambda scene: box_of(scene.is_ink & (scene.grid != scene.ranked(0))), 4),
    "the outermost full lines": (_between_lines, 4),
    **{f"all {name}": (_of_colour(lambda _, c=c: c), 3) for c, name in enumerate(COLOUR_NAMES)},
    **{
        f"the {noun} with the most {name}": (
            _extreme(_KINDS[noun], partial(_in_boxes, colour=c), 1),
            6,
        )
        for noun in ("object", "panel")
        for c, name in enumerate(COLOUR_NAMES)
    },
    **{
        f"the {noun} {phrase}": (_extreme(kind, measure, sign), 4 + 0.2 * (number + order))
        for order, (noun, kind) in enumerate(_KINDS.items())
        for number, (phrases, measure) in enumerate(_MEASURES.items())
        for phrase, sign in zip(phrases, (1, -1), strict=True)
    },
}


def find_box(scene: Scene, name: str, margin: int = 0) -> Box:
    if name not in scene.boxes:
        scene.boxes[name] = BOXES[name][0](scene)
    box = scene.boxes[name]
    require(box)
    assert box is not None
    rows, columns = (slice(max(span.start - margin, 0), max(span.stop + margin, 0)) for span in box)
    return rows, columns


@step("cut out {}", BOXES)
def cut_out(scene: Scene, name: str) -> Scene:
    return made_from(scene, scene.grid[find_box(scene, name)])


@step("cut out the inside of {}", BOXES)
def cut_inside(scene: Scene, name: str) -> Scene:
    return made_from(scene, scene.grid[find_box(scene, name, -1)])


@step("cut out {}, with a margin", BOXES)
def cut_around(scene: Scene, name: str) -> Scene:
    return made_from(scene, scene.grid[find_box(scene, name, 1)])


@step("look at the whole grid, but answer only within {}", BOXES)
def window(scene: Scene, name: str) -> Scene:
    box = find_box(scene, name)
    require((cells := scene.grid[box]).size)
    solid = (cells == cells[0, 0]).all()
    return replace(scene, window=box, blot=int(cells[0, 0]) if solid else scene.blot)


def candidates() -> Iterator[Step]:
    for name, (_, cost) in BOXES.items():
        yield cut_out(name, cost=cost)
        yield cut_inside(name, cost=cost + 1.5)
        yield cut_around(name, cost=cost + 2.5)
