"""The region that a cell is in: its size, its form, its colours and the cell's place in it."""

import numpy as np

from lpn.rules.features import Clue, Condition, Features, each
from lpn.rules.layers import (
    COLOUR_NAMES,
    DIRECTIONS,
    NONE,
    TURNS,
    commonest,
    first,
    only,
    rarest,
    sampled,
)
from lpn.rules.regions import Regions, copies, highest
from lpn.rules.scene import Scene


def parts(scene: Scene) -> Features:
    found = scene.parts
    yield from _measures("part", found, scene)
    yield from _standing("part", found)
    yield from _box("part", found, scene)
    yield from _surroundings("part", found, scene)
    holes = found.paint(found.holes, 0) > each(0, 1, 2)
    yield Condition("the cell's part has over {} hole(s)", holes, (0, 1, 2))
    ranks = found.paint([highest(found.size), highest(-found.size)], False)[:, *scene.nearest]
    yield Condition("the nearest part is the {}", ranks, ("largest", "smallest"))


def shapes(scene: Scene) -> Features:
    yield from _measures("shape", scene.shapes, scene)
    yield from _standing("shape", scene.shapes)


def objects(scene: Scene) -> Features:
    found = scene.objects
    yield from _measures("object", found, scene)
    yield from _standing("object", found)
    yield from _box("object", found, scene)
    main, rare = found.paint([found.main, found.rare])
    yield Clue("its object's {} colour", [main, rare], ("commonest", "rarest"))
    yield Clue("its object's other colour", np.where(scene.grid == main, rare, main))
    nearest = [main[scene.nearest], rare[scene.nearest]]
    yield Clue("the nearest object's {} colour", nearest, ("commonest", "rarest"))
    yield Clue(
        "the rarest colour of the object around it", found.paint(found.rare, NONE, found.box_labels)
    )
    yield Condition("the cell's object has several colours", found.paint(found.inks > 1, False))
    yield Condition(
        "the cell's object has {}", found.paint(found.palette.T > 0, False), COLOUR_NAMES
    )
    marks = found.size - found.palette.max(1, initial=0)
    ranks = found.paint([highest(marks), highest(-marks)], False)
    yield Condition("the cell's object has the {} marks", ranks, ("most", "fewest"))
    top, bottom, left, right = found.paint(
        [found.top, found.bottom, found.left, found.right], 0, found.box_labels
    )
    row, column = scene.places
    flipped_row, flipped_column = top + bottom - 1 - row, left + right - 1 - column
    rows = np.stack([flipped_row, row, flipped_row, top + column - left])
    columns = np.stack([column, flipped_column, flipped_column, left + row - top])
    turned = only(found.box_labels > 0, sampled(scene.grid, rows, columns))
    yield Clue("its object {}", turned, TURNS[:4])
    yield Clue(
        "the ink of its object's mirror images",
        first(*only(turned != scene.background, turned)[:3]),
    )


def gaps(scene: Scene) -> Features:
    yield from _measures("gap", scene.gaps, scene)
    yield from _surroundings("gap", scene.gaps, scene)
    enclosed = scene.gaps.paint(~_at_border(scene.gaps, scene), False)
    yield Condition("the cell is in an enclosed gap", enclosed)
    yield Condition(
        "the nearest part has a hole",
        scene.parts.paint(scene.parts.holes > 0, False)[scene.nearest],
    )


def colour_groups(scene: Scene) -> Features:
    yield from _box("ink", scene.colour_groups, scene)


def _measures(noun: str, found: Regions, scene: Scene) -> Features:
    size, height, width = found.size, found.height, found.width
    painted, exact, over = found.paint(size, 0), range(1, 9), (1, 2, 3, 4, 6, 9, 16)
    yield Condition(f"the cell's {noun} has {{}} cell(s)", painted == each(*exact), exact)
    yield Condition(f"the cell's {noun} has over {{}} cell(s)", painted > each(*over), over)
    sizes = [0, 0, 0, *np.unique(size).tolist()]
    facts = {
        "is the largest": highest(size),
        "is the smallest": highest(-size),
        "is the second largest": size == sizes[-2],
        "is the third largest": size == sizes[-3],
        "has an odd size": size % 2 == 1,
        "is a rectangle": size == found.area,
        "is a square": (size == found.area) & (height == width),
        "is tall": height > width,
        "is wide": width > height,
        "is a line": (height == 1) | (width == 1),
        "reaches the border": _at_border(found, scene),
    }
    yield from _facts(noun, found, facts)


def _standing(noun: str, found: Regions) -> Features:
    """How a region compares with the others."""
    outlines, designs = found.outlines, found.designs
    alike, kin = copies(outlines[0]), found.main[:, None] == found.main
    facts = {
        "has a unique outline": alike == 1,
        "has the commonest outline": highest(alike),
        "is unique however turned": copies(designs.min(0)) == 1,
        "is symmetric left to right": designs[0] == designs[2],
        "is symmetric top to bottom": designs[0] == designs[1],
        "is alone in its colour": kin.sum(1) == 1,
        "is the largest of its colour": (kin * found.size).max(1, initial=0) == found.size,
    }
    yield from _facts(noun, found, facts)
    edges = [highest(each) for each in (-found.top, found.bottom, -found.left, found.right)]
    yield Condition(
        f"the cell's {noun} is furthest {{}}", found.paint(edges, False), DIRECTIONS[:4]
    )
    if noun == "object":
        for axis, place in (("west", found.left), ("north", found.top)):
            rank = found.paint(np.unique(place, return_inverse=True)[1], -1)
            yield Condition(
                f"the cell's object is at an even place from the {axis}",
                rank % 2 == 1 - 2 * (rank < 0),
            )
    if noun != "shape":
        ranked = found.main[np.argsort(found.size, kind="stable")] if found.count else [NONE]
        yield Clue(
            f"the colour of the {{}} {noun}", each(ranked[-1], ranked[0]), ("largest", "smallest")
        )


def _box(noun: str, found: Regions, scene: Scene) -> Features:
    measures = [found.main, found.top, found.bottom - 1, found.left, found.right - 1]
    colour, top, bottom, left, right = found.paint(measures, NONE, found.box_labels)
    (row, column), inside = scene.places, found.box_labels > 0
    down, up, across, back = row - top, bottom - row, column - left, right - column
    middle = inside & np.stack([abs(down - up) <= 1, abs(across - back) <= 1])
    edge = inside & np.stack([(down == 0) | (up == 0), (across == 0) | (back == 0)])
    lines, box = ("row", "column"), f"its {noun}'s box"
    yield Clue(f"the colour of the {noun} whose box holds it", colour)
    yield Condition(f"the cell is in the middle {{}} of {box}", middle, lines)
    yield Condition(f"the cell is at the centre of {box}", middle.all(0))
    yield Condition(f"the cell is on the edge of {box}", edge.any(0))
    yield Condition(f"the cell is at a corner of {box}", edge.all(0))
    halves = inside & np.stack([down < up, down > up, across < back, across > back])
    yield Condition(f"the cell is in the {{}} half of {box}", halves, DIRECTIONS[:4])
    even = inside & (np.stack([down, across]) % 2 == 1)
    yield Condition(f"the cell is in an even {{}} of {box}", even, lines)
    axes, large = [], found.size > 1
    for place, doubled in (
        (row, found.top + found.bottom - 1),
        (column, found.left + found.right - 1),
    ):
        on_axis = np.full(2 * max(scene.shape), NONE)
        on_axis[doubled[large]] = found.main[large]
        axes.append(on_axis[2 * place])
    yield Clue(f"the {noun} centred on its {{}}", axes, lines)


def _surroundings(noun: str, found: Regions, scene: Scene) -> Features:
    near = scene.neighbours[: 4 if noun == "gap" else 8]
    around = found.colours_in(only((near != scene.background) & (near != scene.grid), near))
    colours = found.paint([commonest(around), rarest(around)])
    yield Clue(f"the {{}} ink that its {noun} touches", colours, ("commonest", "rarest"))
    touches = found.paint(around.T > 0, False)
    yield Condition(f"the cell's {noun} touches {{}}", touches, COLOUR_NAMES)
    yield Condition(f"the cell's {noun} touches several inks", touches.sum(0) > 1)


def _facts(noun: str, found: Regions, facts: dict[str, np.ndarray]) -> Features:
    for fact, values in zip(facts, found.paint(list(facts.values()), False), strict=True):
        yield Condition(f"the cell's {noun} {fact}", values)


def _at_border(found: Regions, scene: Scene) -> np.ndarray:
    height, width = scene.shape
    return (found.top == 0) | (found.left == 0) | (found.bottom == height) | (found.right == width)
