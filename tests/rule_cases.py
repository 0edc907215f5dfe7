"""Small grids and tasks for the tests of the `rules` model."""

import numpy as np
from scipy import ndimage

import lpn
from lpn.rules.senses import SENSES
from lpn.rules.vocabulary import vocabulary_of


def grid(text):
    """Rows of digits, with spaces between them. A dot is -1."""
    return np.array([[-1 if cell == "." else int(cell) for cell in row] for row in text.split()])


def drawn(layer):
    return " ".join("".join("." if cell < 0 else str(int(cell)) for cell in row) for row in layer)


def words():
    return vocabulary_of(tuple(SENSES))


def task(name, function, inputs):
    """The last input is the query."""
    inputs = [(grid(x) if isinstance(x, str) else x).astype(np.uint8) for x in inputs]
    *shown, (query, solution) = (lpn.Pair(x, np.array(function(x), np.uint8)) for x in inputs)
    return lpn.Task(name, tuple(shown), (query,), (solution,))


def noise(seed, shape, colours):
    return np.random.default_rng(seed).choice(colours, shape).astype(np.uint8)


def filled(x):
    return np.where(ndimage.binary_fill_holes(x > 0) & (x == 0), 4, x)


def cropped(x):
    return x[ndimage.find_objects((x > 0).astype(int))[0]]


def bridged(x):
    inked = np.flatnonzero(x[0])
    return np.where(np.isin(np.arange(x.size), range(inked[0], inked[-1])), x.max(), x)


def row(colour, *places):
    return colour * np.isin(np.arange(93), places)[None]


GAPS = task(
    "gaps",
    filled,
    [
        "00000000 03330000 03030333 03330303 00000303 03300000 00303330 00000000",
        "000000000 033333000 030003030 030333000 033300333 000000300 003000333",
        "30300000 33303330 00003030 03003030 00003030 03303330 03000000",
        "000000000 033330303 030030333 030030000 033330333 000000303 030000333",
    ],
)
CROP = task(
    "crop",
    cropped,
    [
        "000000 012000 003400 000000 000000",
        "00000 00000 00560 00700 00880",
        "0000000 0009120 0003040 0005060 0000000 0000000",
        "000000 000000 027710 050030 000000",
    ],
)
ROW = task("row", bridged, [row(2, 5, 40), row(7, 61, 80), row(3, 20, 88)])
RECOLOUR = task(
    "recolour",
    lambda x: np.where(x == 6, 2, x),
    [noise(seed, (5, 6), [0, 0, 0, 6, 7, 1]) for seed in range(4)],
)
