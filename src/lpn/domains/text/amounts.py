"""Finding the numbers in a cell, each with all that belongs to it: sign, groups and exponent."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from lpn.domains.text.numbers import Number

# How surely some marks make a number negative: -5, then -$5 or (5) alone, then "Lee (5)".
PLAIN, CLEAR, POSSIBLE = range(3)


class Notation(NamedTuple):
    """How a column writes its numbers.

    Attributes:
        mark: the decimal mark. The other one groups thousands.
        spaces: whether an ordinary space groups thousands too.
        signs: the least sure kind of sign that counts.
    """

    mark: str = "."
    spaces: bool = False
    signs: int = CLEAR


MARKS = (".", ",")
NOTATIONS = tuple(
    Notation(mark, spaces, signs)
    for signs in (CLEAR, PLAIN, POSSIBLE)
    for spaces in (False, True)
    for mark in MARKS
)


class Amount(NamedTuple):
    """The `number` from `low` to `high`. Its `text` is its digits as written, after any "-"."""

    low: int
    high: int
    text: str
    number: Number


_MINUS = "\u2212\u2010\u2011\u2012\u2013\ufe63\uff0d"
_DIRECTIONS = "\u200e\u200f\u061c\u202a\u202b\u202c"  # Right-to-left text has them around signs.
_GROUPING = "\u00a0\u202f\u2009'\u2019\u066c\u060c\u2e41"  # These never are a decimal mark.
_ARABIC_MARK = "\u066b"
# Each character stays in its place, so that a position is the cell's too.
_SIMPLER = str.maketrans(dict.fromkeys(_MINUS, "-") | dict.fromkeys(_DIRECTIONS, "\u200e"))
# For each decimal mark, what leaves only a number's digits and a point.
_PLAINER = {
    mark: str.maketrans(dict.fromkeys(f"., {_GROUPING}") | {mark: ".", _ARABIC_MARK: "."})
    for mark in MARKS
}
_PADDING = " \u00a0\u202f\u2009\u200e"
# Spaces, some marks, and currency signs. Any other point ends a word, as in "Rs.50".
_BEFORE_A_POINT = r"-+\s(\[=:;~<>\"'$\u00a2-\u00a5\u20a0-\u20cf\u200e"
_UNIT = r"[^-()]{0,10}"
_PLAIN_CELL = {
    mark: re.compile(
        rf"(-?)([$€£]?)((?:[1-9][0-9]{{0,2}}(?:[{other}][0-9]{{3}}){{1,5}}|[0-9]{{1,18}})"
        rf"(?:[{mark}][0-9]+)?)"
    )
    for mark, other in (MARKS, MARKS[::-1])
}
_SYMBOL = re.compile(r"\D{1,5}")
_SIGN = re.compile(rf"-({_UNIT})$")
_TRAILING_SIGN = re.compile(rf"({_UNIT})(?<![.,])-")  # "5,-" is a round price.
_OPENING, _CLOSING = re.compile(rf"\(({_UNIT})$"), re.compile(rf"({_UNIT})\)")


@cache
def _pattern(mark: str, spaces: bool) -> re.Pattern[str]:
    other = "," if mark == "." else "."
    grouped = [
        rf"\d{{1,3}}(?P<by>[{other}{_GROUPING}])\d{{3}}(?:(?P=by)\d{{3}}){{0,4}}(?!(?P=by)?\d)",
        rf"\d\d?(?:[{other}\u066c]\d\d){{1,6}}[{other}\u066c]\d{{3}}(?!\d)",  # Lakhs and crores.
        *[r"\d{1,3}(?: \d{3}){1,5}(?!\w)"] * spaces,
    ]
    # Longer runs of digits are ids, not amounts.
    whole = rf"(?<!\d)(?:(?!0)(?:{'|'.join(grouped)})|\d{{1,18}}(?!\d))"
    fraction = rf"[{mark}{_ARABIC_MARK}]\d+"
    return re.compile(
        rf"(?P<digits>{whole}(?:{fraction})?|(?<![^{_BEFORE_A_POINT}]){fraction})"
        r"(?:(?:[eE\u0415]|[\u00d7\u00b7]10\^)\u200e?(?P<power>[-+]?0?\d\d?)(?!\w))?"
    )


@lru_cache(4096)
def find(cell: str, notation: Notation) -> tuple[Amount, ...]:
    """The numbers of a `cell`, in order."""
    if plain := _PLAIN_CELL[notation.mark].fullmatch(cell):  # Most are, and this is much faster.
        sign, currency, digits = plain.groups()
        if not (sign and currency and notation.signs == PLAIN):
            number = Number.of(Decimal(sign + digits.translate(_PLAINER[notation.mark])))
            return (Amount(0 if sign else len(currency), len(cell), sign + digits, number),)
    return tuple(_amounts(cell if cell.isascii() else cell.translate(_SIMPLER), notation))


def only(cell: str, notation: Notation) -> Amount | None:
    """The cell's one number. A cell such as "1 234,5" is that in one notation only."""
    if len(found := find(cell, notation)) == 1:
        return found[0]
    for mark in (notation.mark, *MARKS):
        for spaces in (notation.spaces, True):
            if len(found := find(cell, Notation(mark, spaces, notation.signs))) == 1:
                return found[0]
    return None


def marks_shown(cell: str) -> set[str]:
    """The decimal mark, if the other one would break a number of the `cell` in two."""
    counts = {mark: len(_pattern(mark, False).findall(cell)) for mark in MARKS}
    return {mark for mark in MARKS if counts[mark] < max(counts.values())}


def is_currency(text: str) -> bool:
    """Whether it is a currency's code, or a short text with a currency's sign, as "US$" is."""
    text = text.strip(_PADDING)
    has_sign = any(unicodedata.category(each) == "Sc" for each in text)
    return (has_sign and bool(_SYMBOL.fullmatch(text))) or (len(text) == 3 and text in _codes())


@cache
def _codes() -> frozenset[str]:
    from babel.core import get_global

    return frozenset(get_global("all_currencies"))


def _amounts(cell: str, notation: Notation) -> Iterator[Amount]:
    matches = list(_pattern(notation.mark, notation.spaces).finditer(cell))
    limits = [*(match.start() for match in matches[1:]), len(cell)]
    taken, has_signs = 0, "-" in cell or "(" in cell
    for match, limit in zip(matches, limits, strict=False):
        signs = _signs(cell, range(taken, limit), match) if has_signs else ()
        signed = next((span for kind, span in signs if kind <= notation.signs), None)
        sign, digits = "-" if signed else "", match["digits"].translate(_PLAINER[notation.mark])
        value = Decimal(f"{sign}{digits}e{match['power'] or 0}")
        low, taken = signed or match.span()
        yield Amount(low, taken, sign + match[0], Number.of(value))


def _signs(cell: str, free: range, number: re.Match[str]) -> Iterator[tuple[int, tuple[int, int]]]:
    """What in the `free` part of a cell could make a number negative: its kind, and their span."""
    start, end = number.span()

    def is_bare(text: str) -> bool:
        return not text.strip(_PADDING) or is_currency(text)

    if minus := _SIGN.search(cell, free.start, start):
        before, between = cell[: minus.start()], minus[1].replace("\u200e", "").rstrip("[")
        span, is_hyphen = (minus.start(), end), re.search(r"[\w.-]$", before)
        is_price = not number["digits"].isdigit()
        if not is_hyphen and not between:
            yield PLAIN, span
        elif not is_hyphen and is_currency(between):
            # In "Tea - $5" it is a dash.
            yield CLEAR if is_bare(before) or between == between.lstrip() else POSSIBLE, span
        elif is_bare(before) and len(between.strip()) <= 5:  # "CHF-5.50", or "-kr 5,50".
            yield CLEAR if is_price and (is_bare(between) or not before) else POSSIBLE, span
        elif free.start == 0 and len(before) <= 5 and is_bare(between):  # "kr.-5,50", or "ID-5".
            yield (
                CLEAR
                if is_price and ("." in before or (between and before[-1:].isalpha()))
                else POSSIBLE,
                span,
            )
    opening = _OPENING.search(cell, free.start, start)
    if opening and (closing := _CLOSING.match(cell, end, free.stop)):
        alone = is_bare(cell[: opening.start()] + cell[closing.end() :])
        is_clear = alone or is_currency(opening[1] + closing[1])
        yield CLEAR if is_clear else POSSIBLE, (opening.start(), closing.end())
    if (minus := _TRAILING_SIGN.match(cell, end, free.stop)) and is_bare(minus[1]):
        if is_bare(after := cell[minus.end() :]):
            yield CLEAR, (start, minus.end())
        elif after[0].isspace() and not minus[1]:
            yield POSSIBLE, (start, minus.end())
