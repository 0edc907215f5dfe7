import itertools

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rule_cases import GAPS, drawn, grid, noise, words
from scipy import ndimage

import lpn
from lpn.rules.frames.step import framed
from lpn.rules.layers import STEPS, first, look, only
from lpn.rules.program import after_pass
from lpn.rules.senses import SENSES
from lpn.rules.senses.blocks import largest_rectangle
from lpn.rules.vocabulary import LazyFeatures

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def in_frame(steps, picture):
    return framed(lpn.Program.parse(steps).frame, lpn.Scene.of(picture))


WALL = "00500 20500 00500"
PANELS = "10500 00500 55555 00500 00502"
RINGS = "11111 12221 12321 12221 11111"
# For each sense: a name that it yields, a grid or a scene, and what each cell sees.
EXAMPLES = {
    "palette": [
        ("the other ink", "110 020", "221 111"),
        ("the cell's colour occurs once", "110 020", "000 010"),
    ],
    "whereabouts": [
        ("the cell is beside red", "000 020 000", "010 101 010"),
        ("the cell's diagonals have red", "0000 0200 0000", "1010 0100 1010"),
        ("the cell has red to the west", "0020 0000", "0011 0000"),
    ],
    "neighbours": [
        ("the cell to the east", "12 34", "2. 4."),
        ("the cell to the south-west", "12 34", ".3 .."),
        ("the cell has ink on 2+ sides", "010 100 000", "100 010 000"),
    ],
    "distances": [
        ("the nearest ink", "100002", "111222"),
        ("ink is within 2 cell(s)", "1000 0000", "1110 1110"),
    ],
    "blocks": [("the cell is in a solid 2x2 block", "1101 1101 0001", "1100 1100 0000")],
    "rays": [
        ("the first ink to the east", "01020", "122.."),
        ("the ink on both sides in its row", "0300302", "..33..."),
        ("the cell is midway between inks in its row", "100020", "001000"),
    ],
    "rays_past_walls": [("the first minor ink to the west", WALL, "..... .2222 .....")],
    "ray_targets": [
        ("the next colour to the east", "11223", "2233."),
        ("the last ink to the east", "01020", "222.."),
    ],
    "lines": [
        ("the commonest ink of its row", "1102 0003 0000", "1111 3333 ...."),
        ("the grid with its cells fallen south", "120 003 400", "000 100 423"),
    ],
    "places": [
        ("the cell is on the border", "0000 0000 0000", "1111 1001 1111"),
        ("the north-east corner", "12 34", "22 22"),
    ],
    "parts": [
        ("the cell's part is the largest", "1100 0010", "1100 0000"),
        ("the cell's part has over 0 hole(s)", "11100 10102 11100", "11100 10100 11100"),
    ],
    "shapes": [("the cell's shape has 3 cell(s)", "1100 0012", "1100 0010")],
    "objects": [
        ("its object's rarest colour", "1120030", "222..3."),
        ("its object flipped left to right", "01200 01000", ".21.. .01.."),
    ],
    "gaps": [("the cell is in an enclosed gap", "0100 1010 0101", "0000 0100 0000")],
    "colour_groups": [
        ("the colour of the ink whose box holds it", "2000 0020 0000", "222. 222. ....")
    ],
    "mirrors": [
        ("the grid turned left", "12 34", "24 13"),
        ("the grid transposed", "123 456", "... ..."),
        ("the ink's box flipped left to right", "01230", "03210"),
    ],
    "mending": [
        ("the ink completed by repetition", "123123103123", "123123123123"),
        ("the ink completed by symmetry", "123454021", "123454321"),
    ],
    "periods": [("the repeating pattern of its row", "121212131212", "121212121212")],
    "continuations": [("the sequence in its row continued", "102010200000", "102010201020")],
    "offsets": [("the cell is west of the nearest ink", "00100", "11000")],
    "halos": [
        (
            "the cell is on the outer ring of the nearest part's box",
            "00000 00110 00000 00000",
            "01111 01001 01111 00000",
        )
    ],
    "sightlines": [
        ("the cell lies between two different inks", "1002020", "0111000"),
        ("the smaller of two parts that it lies between", "1100020", ".2222.."),
    ],
    "walls": [("its mirror image in the nearest wall", WALL, "..... 00.02 .....")],
    "leaks": [("the cell has a clear line to a slit", "00000 11011 00000", "00100 00100 00100")],
    "likenesses": [
        (
            "the shape that has its gap's outline",
            "1111000 1001022 1111000",
            "....... .22.... .......",
        )
    ],
    "clusters": [("the cluster of ink whose box holds it", "1010001", "111....")],
    "panels": [
        ("the ink at its spot in any panel", PANELS, "1..1. .2..2 ..... 1..1. .2..2"),
        ("the commonest ink of its panel", PANELS, "11... 11... ..... ...22 ...22"),
    ],
    "relations": [("the colour of the nearest other shape", "1020003", "2.1...2")],
    "keys": [("its colour's partner left/right in a key", "12000 00010", "21... ...2.")],
    "nesting": [
        ("its colour with the nested colours reversed", RINGS, "33333 32223 32123 32223 33333")
    ],
    "falling": [
        ("the grid with its shapes fallen south", "110 000 022 000", "000 000 110 022"),
        ("the grid with each shape moved east by its length", "11000 00020", "00110 00002"),
    ],
    "attraction": [
        ("the grid with small shapes drawn to large ones", "11000 11002", "11000 11200")
    ],
    "alignment": [
        (
            "the grid with its shapes aligned with the largest one's north side",
            "1100 1100 0002",
            "1102 1100 0000",
        )
    ],
    "stamps": [
        (
            "the model object centred on each other one",
            "0100000 1210030 0100000",
            ".....1. ....121 .....1.",
        )
    ],
    "completions": [
        ("the model object fitted over each fragment of it", "120000 130030", "...12. ...13.")
    ],
    "enlargements": [
        (
            "the model object enlarged to fit each block",
            "1200000 0000022 0000022",
            "....... ...1122 ...1122",
        )
    ],
    "reflections": [("an object mirrored over its east side", "12000", "..21.")],
    "pieces": [
        (
            "the ink of the first piece that has any",
            in_frame("split it 1 down and 2 across, and stack the pieces", grid("1022 0030")),
            "12 3.",
        )
    ],
    "tiles": [
        (
            "the input unfolded from the first tile",
            in_frame("tile it 1 down and 2 across", grid("12 30")),
            "1221 3003",
        )
    ],
    "source": [
        (
            "the cell's number is within the count of the input's objects",
            in_frame("put it on a canvas of 2 by 2", grid("10101")),
            "11 10",
        )
    ],
    "stretched": [
        (
            "the input's ink stretched over the grid",
            in_frame("put it on a canvas of 2 by 4", grid("120")),
            "1122 1122",
        )
    ],
    "earlier": [
        (
            "the last pass changed the cell",
            after_pass(lpn.Scene.of(grid("120")), grid("130")),
            "010",
        )
    ],
}


def test_every_sense_has_an_example():
    with_features = {name for name, sense in SENSES.items() if list(sense(lpn.Scene.of([[1]])))}
    assert {name for name, examples in EXAMPLES.items() if examples} == with_features


@pytest.mark.parametrize("sense", EXAMPLES)
def test_a_sense_sees_what_its_names_say(sense):
    for name, shown, expected in EXAMPLES[sense]:
        scene = lpn.Scene.of(grid(shown)) if isinstance(shown, str) else shown
        layers = {
            each.name.format(variant): layer
            for each in SENSES[sense](scene)
            for variant, layer in zip(
                each.variants,
                np.broadcast_to(each.values, (len(each.variants), *scene.shape)),
                strict=True,
            )
        }
        assert drawn(layers[name]) == expected, name


FEW = settings(max_examples=30, deadline=None, derandomize=True, database=None)
SHAPES = st.tuples(st.integers(1, 7), st.integers(1, 7))


def grids(*colours):
    return arrays(np.int8, SHAPES, elements=st.sampled_from(colours), fill=st.nothing())


@FEW
@given(grids(0, 0, 1))
def test_looking_equals_walking(picture):
    (rows, columns), (indices, distances) = picture.shape, look(picture > 0)
    for (way, (down, right)), (i, j) in itertools.product(
        enumerate(STEPS), np.ndindex(rows, columns)
    ):
        path = [(i + n * down, j + n * right, n) for n in range(1, 8)]
        met = [
            (row * columns + column, n)
            for row, column, n in path
            if 0 <= row < rows and 0 <= column < columns and picture[row, column]
        ]
        assert (indices[way, i, j], distances[way, i, j]) == [*met, (-1, 0)][0]


@FEW
@given(grids(0, 0, 1), st.integers(0, 7))
def test_looking_some_ways_is_part_of_looking_every_way(picture, way):
    ways = slice(way, way + 2)
    for some, every in zip(look(picture > 0, ways), look(picture > 0), strict=True):
        assert np.array_equal(some, every[ways])


@FEW
@given(grids(-1, 0, 3, 9), st.integers(-1, 9))
def test_masking_and_stacking_layers_equal_choosing_cell_by_cell(top, colour):
    below = top[::-1, ::-1]
    assert np.array_equal(only(below > 0, top), np.where(below > 0, top, -1))
    stacked = np.select([top >= 0, below >= 0], [top, below], colour)
    assert np.array_equal(first(top, below, colour), stacked)


@FEW
@given(grids(1, 1, 1, 0))
def test_the_largest_rectangle_is_the_largest_of_all(picture):
    mask = picture > 0
    spans = (itertools.combinations(range(side + 1), 2) for side in mask.shape)
    boxes = [mask[slice(*rows), slice(*columns)] for rows, columns in itertools.product(*spans)]
    largest = max((box.size for box in boxes if box.all() and min(box.shape) > 1), default=0)
    found = mask[largest_rectangle(mask)]
    assert found.all() and found.size == largest


@FEW
@given(grids(1, 1, 1, 0, 2))
@example(grid("11111 10101 11111 10011 11110"))
def test_parts_and_their_holes_equal_scipys(picture):
    parts = lpn.Scene.of(picture, background=0).parts
    assert parts.count == sum(ndimage.label(picture == colour)[1] for colour in (1, 2))
    for index in range(parts.count):
        own = parts.labels == index + 1
        assert ndimage.label(own)[1] == 1 and set(picture[own]) == {parts.main[index]}
        outside = np.pad(~own, 1, constant_values=True)
        assert parts.holes[index] == ndimage.label(outside, np.ones((3, 3)))[1] - 1


@FEW
@given(grids(0, 1, 2))
@example(grid("1100110 1000010 0000000 2020011 2220001"))
def test_outlines_are_equal_exactly_where_the_turned_pictures_are(picture):
    parts = lpn.Scene.of(picture, background=0).parts
    masks = [parts.labels[box] == label for label, box in enumerate(parts.boxes, 1)]
    for (i, one), (j, other) in itertools.product(enumerate(masks), repeat=2):
        turned = [one, np.flipud(one), np.fliplr(one), np.rot90(one, 2), one.T]
        turned += [np.rot90(one), np.rot90(one, -1), np.rot90(one, 2).T]
        equal = [np.array_equal(each, other) for each in turned]
        assert (parts.outlines[:, i] == parts.outlines[0, j]).tolist() == equal


def check_senses(scene):
    """It looks at what they yield, which a table's int8 and bool would hide."""
    for name, sense in SENSES.items():
        for each in sense(scene):
            values = np.broadcast_to(each.values, (len(each.variants), *scene.shape))
            if isinstance(each, lpn.Condition):
                assert values.dtype == bool, (name, each.name)
            else:
                assert values.dtype.kind == "i", (name, each.name)
                assert values.min() >= -1 and values.max() <= 9, (name, each.name)


@pytest.mark.parametrize("colours", [[0], [7], [0, 0, 0, 1, 2], range(10)], ids=str)
@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (6, 1), (2, 2), (1, 93), (9, 12)], ids=str)
def test_every_sense_takes_any_shape(shape, colours):
    check_senses(lpn.Scene.of(noise(0, shape, colours)))


@pytest.mark.parametrize("shape", [(100, 100), (1, 10_000)], ids=str)
def test_every_sense_takes_ten_thousand_cells(shape):
    check_senses(lpn.Scene.of(noise(0, shape, [0] * 8 + [1, 2])))


@FEW
@given(grids(0, 0, 0, 0, 1, 2, 3))
def test_every_sense_takes_any_small_grid(picture):
    check_senses(lpn.Scene.of(picture))


@pytest.mark.parametrize(
    "steps",
    [
        "",
        "cut out the rarest ink",
        "scale it 2 down and 1 across",
        "stack its panels",
        "add a border of 1",
        "look at the whole grid, but answer only within all grey",
    ],
)
def test_what_a_rule_sees_by_name_is_what_the_networks_see(steps):
    scene = in_frame(steps, grid(PANELS) if steps else GAPS.queries[0])
    check_senses(scene)
    table, lazy = words().perceive(scene), LazyFeatures(words(), scene)
    for names, rows, see in (
        (words().clues.names, table.clues, lazy.clue),
        (words().conditions.names, table.conditions, lazy.condition),
    ):
        assert len(set(names)) == len(names)
        for name, row in zip(names, rows, strict=True):
            assert np.array_equal(scene.visible(see(name)).ravel(), row), name
