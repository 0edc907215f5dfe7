import itertools

import numpy as np
import pytest
from rule_cases import CROP, GAPS, drawn, grid, noise, words

import lpn
from lpn.rules.frames import best_framings, crops, find_framings
from lpn.rules.frames import step as steps
from lpn.rules.frames.step import Step
from lpn.rules.program import Rule

OVERLAY = "\neverywhere: the ink of the first piece that has any"
PANELS = "10500 00530 55555 00500 00502"
RING = "0000000 0222200 0213200 0222200 0000007"
# A program that begins with the step in question, an input, and the output.
STEPS = [
    ("put it on a canvas of 3 by 2", "120 340", "12 34 00"),
    ("add 1 rows and 2 columns", "10", "1000 0000"),
    ("add -1 rows and 0 columns", "12 34", "12"),
    ("add a border of 1", "10", "0000 0100 0000"),
    ("put it on a canvas 2 times as tall and 1 times as wide", "10", "10 00"),
    ("start a blank row with a cell for each object", "10101", "000"),
    ("start a blank column with a cell for each ink", "10102", "0 0"),
    ("start a blank square with a cell for each ink cell", "0110", "00 00"),
    ("transpose it", "123 456", "14 25 36"),
    ("take red as the background\ncut out the ink", "2202 2212", "0 1"),
    ("take the commonest colour as the background\ncut out the ink", "33003", "00"),
    ("take green as the blot\neverywhere: the blot's colour", "12", "33"),
    ("cut out the ink", "0000 0120 0300", "12 30"),
    ("cut out the object with the least ink", RING, "7"),
    ("cut out the part with the largest box", RING, "2222 2132 2222"),
    ("cut out the panel with the most green", PANELS, "00 30"),
    ("cut out the inside of all red", RING, "13"),
    ("cut out all blue, with a margin", RING, "222 213 222"),
    ("cut out all orange, with a margin", RING, "00 07"),
    (
        "look at the whole grid, but answer only within all grey\n"
        "everywhere: the grid flipped left to right",
        "123055",
        "21",
    ),
    ("tile it 2 down and 3 across", "12", "121212 121212"),
    ("scale it 2 down and 3 across", "12", "111222 111222"),
    ("tile it by its own shape", "12", "1212"),
    ("scale it by its number of inks", "102", "110022 110022"),
    ("stack its panels" + OVERLAY, PANELS, "10 32"),
    ("split it 1 down and 2 across, and stack the pieces" + OVERLAY, "1022 0030", "12 30"),
    ("stack its corners of 1 by 2" + OVERLAY, "10900 99999 00902", "12"),
    ("stack its objects on their centres" + OVERLAY, "00002 11102 00002", "020 121 020"),
    ("stack its inks on their centres" + OVERLAY, "1010020", "121"),
    (
        "stack the 1 by 3 cells around each cell of its shared ink" + OVERLAY,
        "1500052",
        "152",
    ),
    ("give each panel one cell", PANELS, "13 02"),
    ("shrink it to 1 by 2", "1000 0022", "12"),
    ("give each block of 1 by 2 one cell", "1000 0022", "10 02"),
    ("give each band of ink one row or column", "1102 0000 3004", "12 34"),
    ("merge equal neighbouring rows and columns", "1122 1122 3334", "122 334"),
    ("drop the rows and columns without ink", "102 000 300", "12 30"),
    ("drop the rows and columns without minor ink", "2110 0010 0013", "20 03"),
    ("drop the lines", PANELS, "1000 0030 0000 0002"),
    ("keep one period of its pattern", "12121 34343 12121", "12 34"),
    ("list its inks by count in a row", "1022203300", "231"),
    ("list its inks by count, without the commonest in a row", "1022203300", "31"),
    ("list its inks from the west, without the commonest in a row", "1022203300", "13"),
    ("stack the 1 by 3 cells around each cell of its rarest ink" + OVERLAY, "1152022", "152"),
    ("list its inks from the west in a column", "1022203300", "1 2 3"),
    ("draw a bar for each ink, as long as its count", "1022203300", "231 230 200"),
]


def run(text, picture):
    return drawn(lpn.Program.parse(text).run(grid(picture)))


def test_every_step_has_an_example():
    assert {lpn.Program.parse(text).frame[0].wording for text, *_ in STEPS} == set(steps._FUNCTIONS)


@pytest.mark.parametrize(("text", "picture", "expected"), STEPS)
def test_a_step_does_what_it_says_and_prints_as_it_was_read(text, picture, expected):
    assert run(text, picture) == expected
    assert str(lpn.Program.parse(text)).removesuffix("\notherwise keep it") == text


def test_every_box_is_read_back_in_every_step_that_takes_one():
    wordings = [each for each in steps._FUNCTIONS if each.startswith(("cut out", "look at"))]
    for wording, box in itertools.product(wordings, crops.BOXES):
        program = lpn.Program((Step(wording, (box,)),))
        assert lpn.Program.parse(str(program)) == program


def test_every_clue_and_condition_is_read_back_in_every_place():
    clues, conditions = words().clues.names, words().conditions.names
    pairs = zip(conditions, conditions[1:] + conditions[:1], strict=True)
    rules = tuple(Rule(clue, pair, pair) for clue, pair in zip(itertools.cycle(clues), pairs))
    bare = Rule("red"), Rule("red", (), ("always",)), Rule("red", ("always",))
    program = lpn.Program((), (rules, bare))
    assert lpn.Program.parse(str(program)) == program


def test_the_empty_program_keeps_every_cell():
    assert str(lpn.Program()) == "keep every cell"
    assert run("keep every cell", "12 30") == "12 30"


IS_BLUE, IS_RED = "the cell's colour is blue", "the cell's colour is red"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([f"where {IS_BLUE}: red", "everywhere: grey"], "2552"),
        (["everywhere: grey", f"where {IS_BLUE}: red"], "5555"),
        (["everywhere: the cell to the west", "everywhere: grey"], "5120"),
        ([f"where {IS_BLUE} and the cell is in column 1: grey"], "5201"),
        ([f"everywhere, unless {IS_BLUE} or {IS_RED}: grey"], "1251"),
        ([f"where {IS_BLUE}, unless the cell is in column 1: grey"], "1205"),
        ([f"where {IS_BLUE}: red", f"where {IS_RED}: green"], "2302"),
        ([f"where {IS_BLUE}: red", "otherwise keep it", f"where {IS_RED}: green"], "3303"),
        (
            [
                "everywhere: grey",
                "otherwise keep it",
                "where the cell's column is even: its colour before the last pass",
            ],
            "5251",
        ),
    ],
)
def test_the_first_rule_with_a_colour_wins_and_each_pass_sees_the_last(lines, expected):
    assert run("\n".join(lines), "1201") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("everywhere: yelow", "yellow"),
        ("where the cell is on the boarder: red", "the cell is on the border"),
        ("everywhere, unless it rains: red", "it rains"),
        ("transpose it\ndance", "line 2"),
        ("everywhere: red\ntranspose it", "line 2"),
        ("everywhere: red\notherwise keep it\ntranspose it", "line 3"),
    ],
)
def test_a_wrong_line_is_named(text, message):
    with pytest.raises(lpn.InputError, match=message):
        lpn.Program.parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "cut out all maroon",
        "cut out the inside of all blue",
        "stack its panels",
        "shrink it to 2 by 2",
        "tile it 100 down and 100 across",
        "add -5 rows and 0 columns",
    ],
)
def test_a_frame_that_does_not_apply_is_an_input_error(text):
    with pytest.raises(lpn.InputError, match="cannot be framed"):
        run(text, "100 020 003")


@pytest.mark.parametrize(
    "text",
    [
        "tile it x down and 2 across",
        "add a border of wide",
        "shrink it to 1.5 by 2",
        "tile it 0 down and 2 across",
        "tile it 999999 down and 1 across",
        "stack the -1 by -1 cells around each cell of its shared ink",
        "tile it by 2",
        "cut out the moon",
        "take beige as the blot",
        "take beige as the background",
        "start a blank circle with a cell for each object",
        "stack its hats on their centres",
        "drop the rows and columns without hats",
        "list its inks by count in a circle",
    ],
)
def test_a_senseless_argument_is_refused_as_it_is_read(text):
    with pytest.raises(lpn.InputError, match=r"line 2, .*(unknown choice|a whole number)"):
        lpn.Program.parse(f"transpose it\n{text}")


@pytest.mark.parametrize("value", [[], [1, 2], [[10]], [[-1]], [[0.5]], [[1], [1, 2]]], ids=str)
def test_a_program_runs_only_on_a_grid(value):
    with pytest.raises(lpn.InputError):
        lpn.Program().run(value)


def test_the_most_promising_frame_comes_first():
    inputs = [noise(seed, (2, 3), range(10)) for seed in range(2)]
    for function, expected in (
        (lambda x: np.tile(x, (2, 2)), "tile it 2 down and 2 across"),
        (lambda x: x.repeat(2, 0).repeat(2, 1), "scale it 2 down and 2 across"),
        (np.transpose, "transpose it"),
    ):
        first = find_framings([lpn.Pair(x, function(x)) for x in inputs])[0]
        assert str(lpn.Program(first.frames[0])) == expected
    assert find_framings(GAPS.demonstrations)[0].frames[0] == ()


def test_without_a_frame_for_all_pairs_the_most_that_one_fits_are_kept():
    x = CROP.demonstrations[0].input
    odd = [lpn.Pair(x, np.ones(shape, np.uint8)) for shape in ((2, 7), (3, 1), (7, 4))]
    first, second, third = CROP.demonstrations
    for pairs, expected in (
        ([first, second, third], [first, second, third]),
        ([first, odd[0], second], [first, second]),
        ([odd[1], first, second, third, odd[0]], [first, second, third]),
        (odd[:1], odd[:1]),
    ):
        places, framings = best_framings(pairs)
        assert [id(pairs[place]) for place in places] == list(map(id, expected))
        assert [scene.shape for scene in framings[0].scenes] == [y.shape for _, y in expected]
