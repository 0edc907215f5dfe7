"""Rounding and scaling a number, and writing it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from lpn.domains.text import languages

# As `write` writes one. A sign counts only where it could not be a hyphen.
_WRITTEN = re.compile(
    r"(?:(?<![\w.-])-)?(?<![0-9])"
    r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}(?![0-9])|[0-9]{1,18}(?![0-9]))"
    r"(?:\.[0-9]{1,18}(?![0-9]))?(?:[eE][-+]0{0,2}[0-9](?![0-9]))?"
)
_IN_LAKHS = re.compile(
    r"(?:(?<![\w.-])-)?(?<![0-9])[0-9]{1,2}(?:,[0-9]{2}){1,6},[0-9]{3}(?:\.[0-9]+)?"
)
_DIGITS = re.compile(r"(?<![0-9])[0-9]{1,18}(?![0-9])")

# Values are whole numbers of this unit, so that rounding is exact.
_PLACES = 36
_ONE = 10**_PLACES


class Operation(NamedTuple):
    """Multiplies by 10 ** `power`, then goes to a multiple of `step` in a `direction`."""

    direction: str = "exactly"
    step: str = "0"
    power: int = 0

    def __str__(self) -> str:
        if self == _UNSIGNED:
            return "unsigned"
        scaled = f"times {Decimal(10) ** self.power:f}" if self.power else ""
        rounded = f"{self.direction} {self.step}" if self.step != "0" else ""
        return ", ".join(filter(None, [scaled, rounded]))


_UNSIGNED = Operation("unsigned")
_STEPS = "0.0001 0.001 0.01 0.05 0.1 0.25 0.5 1 5 10 20 25 50 100 500 1000"
_DIRECTIONS = ("to the nearest", "down to", "up to", "towards zero to", "away from zero to")
_BAND_ENDS = ("to the end of its band of", "to the last in its band of")
LEARNED_OPERATIONS = (  # A latent chooses among these, so the weights depend on them.
    Operation(),
    _UNSIGNED,
    *(Operation(direction, step) for step in _STEPS.split() for direction in _DIRECTIONS),
    *(Operation(end, step) for step in _STEPS.split()[7:] for end in _BAND_ENDS),
    *(
        Operation("to the nearest" if step != "0" else "exactly", step, power)
        for power in (-6, -3, -2, -1, 1, 2, 3)
        for step in ("0", "0.01", "0.1", "1")
    ),
)
# Settling and rounding try these too.
FURTHER_OPERATIONS = (
    *(Operation("to the nearest", f"{Decimal(10) ** n:f}") for n in (-8, -7, -6, -5, 4, 5, 6)),
    *(Operation("to the nearest", step, -9) for step in ("0.01", "0.1", "1")),
    *(Operation("to the nearest", "0.001", power) for power in (-9, -6, -3, 2)),
)
OPERATIONS = LEARNED_OPERATIONS + FURTHER_OPERATIONS
DECIMALS = (*range(9), None)  # The least number of them; None is as many as were written.
WIDTHS = tuple(range(1, 11))  # The least number of digits before the point.
GROUPINGS = ("", ",")


class Number(NamedTuple):
    """A value in units of 1e-36, and how many decimals it was written with."""

    units: int
    decimals: int

    @classmethod
    def of(cls, value: Decimal) -> "Number":
        numerator, denominator = value.as_integer_ratio()
        return cls(numerator * _ONE // denominator, max(0, -int(value.as_tuple().exponent)))


class Marks(NamedTuple):
    """Those that a number is written with.

    Attributes:
        decimal: before its decimals.
        group: between its thousands, if they are grouped.
        lakhs: whether groups are of two digits above the thousands, as in India.
    """

    decimal: str = "."
    group: str = ","
    lakhs: bool = False


USUAL_MARKS = Marks()


@cache
def all_marks() -> tuple[Marks, ...]:
    """The usual ones, then those of Babel's locales, and then those as a keyboard types them."""
    found = []
    for locale in map(languages.locale, (*languages.LANGUAGES, "de_CH", "en_ZA")):
        symbols, sizes = locale.number_symbols["latn"], locale.decimal_formats[None].grouping
        found.append(Marks(symbols["decimal"], symbols["group"], lakhs=sizes[1] == 2))
    found += [Marks(mark, group) for group in " '\u2019\u00a0\u202f" for mark in ".,"]
    return tuple(dict.fromkeys(found))


def marks_in(text: str) -> list[Marks]:
    """The usual ones, and any others with which a `text` may have a number."""
    between = set(re.findall(r"(?<=[0-9])\D(?=[0-9])", text))
    if not between:
        return [USUAL_MARKS]
    return [each for each in all_marks() if each == USUAL_MARKS or _shows(each, between, text)]


def _shows(marks: Marks, between: set[str], text: str) -> bool:
    if marks.lakhs:
        return bool(_IN_LAKHS.search(text))
    # Where no digits are grouped, one way with a decimal comma stands for all.
    return marks.group in between or (marks == Marks(",", ".") and "," in between)


def read(text: str) -> Number:
    """The number that `write` wrote as this `text`. `amounts` reads those of a cell."""
    return Number.of(Decimal(text.replace(",", "")))


_STEP_UNITS = {each.step: read(each.step).units for each in OPERATIONS}


def apply(operation: Operation, units: int) -> int:
    direction, step, power = operation
    if power:
        units = units * 10**power if power > 0 else units // 10**-power
    if not (size := _STEP_UNITS[step]):
        return abs(units) if operation == _UNSIGNED else units
    rest = units % size
    down = units - rest
    up = down + size
    if direction == "to the nearest":  # A half goes away from zero, as in spreadsheets.
        return up if 2 * rest > size or (2 * rest == size and units > 0) else down
    if direction == "to the end of its band of":
        return up
    if direction == "to the last in its band of":
        return up - _ONE
    upwards = "away from zero to" if units > 0 else "towards zero to"
    return up if rest and direction in ("up to", upwards) else down


def write(units: int, decimals: int, width: int, grouping: str, marks: Marks = USUAL_MARKS) -> str:
    whole, fraction = divmod(abs(units), _ONE)
    after = str(fraction).zfill(_PLACES).rstrip("0").ljust(decimals, "0")
    before = f"{whole:{grouping}}"
    if grouping and marks.lakhs:
        before = re.sub(r"(?<=\d)(?=(?:\d\d)*\d{3}$)", ",", str(whole))
    sign, before = "-" if units < 0 else "", before.zfill(width).replace(",", marks.group)
    return f"{sign}{before}{marks.decimal}{after}" if after else f"{sign}{before}"


def results(number: Number) -> dict[int, int]:
    """What the operations make of it, each with a bit for every operation that gives it."""
    found = defaultdict(int)
    for bit, operation in enumerate(LEARNED_OPERATIONS):
        found[apply(operation, number.units)] |= 1 << bit
    return found


def written_in(text: str) -> Iterator[tuple[int, int, str]]:
    """Where a number could have been written, and how it is with the usual marks.

    That is each one whole, each run of its digits, and then each one that has other marks.
    """
    found = [(*m.span(), m[0]) for pattern in (_WRITTEN, _DIGITS) for m in pattern.finditer(text)]
    for marks in marks_in(text)[1:]:
        swapped = {".": ";", ",": ";", marks.decimal: ".", marks.group: ","}
        usual = text.translate(str.maketrans(swapped))
        for match in (_IN_LAKHS if marks.lakhs else _WRITTEN).finditer(usual):
            if not match[0].lstrip("-").isdigit() and not is_in_a_list(text, *match.span()):
                found.append((*match.span(), match[0]))
    return (each for each in dict.fromkeys(found) if "e" not in each[2].lower())


def is_in_a_list(row: str, low: int, high: int) -> bool:
    """Whether a point or a comma joins that span to more digits, as in "1.2.3" or "5,12"."""
    before, after = row[max(low - 2, 0) : low][::-1], row[high : high + 2]
    return any(side[1:].isdigit() and side[0] in ".," for side in (before, after))


class Styles(NamedTuple):
    """Sets of `DECIMALS`, `WIDTHS` and `GROUPINGS`, with a bit for each option."""

    decimals: int
    widths: int
    groupings: int


def styles(text: str, source: Number) -> Styles:
    """Those that write this value as `text`."""
    whole, _, after = text.lstrip("-").partition(".")
    least = len(after) if after.endswith("0") else 0
    padded = len(whole) if whole[0] == "0" and whole != "0" else 1
    counts = (source.decimals if each is None else each for each in DECIMALS)
    if "," in whole:
        groupings = 0b10
    elif len(whole.lstrip("0")) > 3:
        groupings = 0b01
    else:  # It is too short to tell.
        groupings = 0b11
    return Styles(
        sum((least <= count <= len(after)) << bit for bit, count in enumerate(counts)),
        sum((padded <= width <= len(whole)) << bit for bit, width in enumerate(WIDTHS)),
        groupings,
    )
