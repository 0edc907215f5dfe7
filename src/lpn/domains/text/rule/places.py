"""Where a piece is in any row: a cell, and the cuts at tokens that narrow it down."""

import re
import unicodedata
from functools import lru_cache
from typing import Annotated, Literal

import msgspec

from lpn.domains.text.symbols import cell_span

Span = tuple[int, int]
Spans = tuple[Span, ...]

OUTSIDE_BRACKETS = "part outside brackets"
_UNBRACKETED = r"([^()\[\]\0]*[^\s()\[\]\0])"
# Each kind's name, and its pattern over an `outline`. If that has a group, only the group counts.
KINDS = {
    "word": r"[^\s\0]+",
    "number": r"0+",
    "signed number": r"[-+\u2212]0+(?:\.0+)?",
    "run of letters": r"[Aa]+",
    "run of letters and digits": r"[Aa0]+",
    "word of camel case": r"A+(?!a)0*|A?a+0*|0+",
    "capitalised word": r"Aa*",
    "word in capitals": r"(?<![Aa])AA+(?![Aa])",
    "initial": r"(?<![Aa0])[Aa0]",
    "word's initial": r"(?<![^\s\0])[^\s\0Aa0]*([Aa0])",
    "capital": r"A",
    "letter": r"[Aa]",
    "digit": r"0",
    "character": r"(?s:.)",
    "mark": r"[^Aa0\s]",
    "wide gap": r"\s\s+|\t",
    "item of a list": r"[^\s\0,;|/\\](?:[^\0,;|/\\]*[^\s\0,;|/\\])?",
    OUTSIDE_BRACKETS: rf"(?:^(?:\s*[(\[][^)\]]*[)\]])*\s*|[)\]]){_UNBRACKETED}",
    "text in quotes": r"""(?<![Aa0])a?(?:'([^'\0]*)'|"([^"\0]*)")""",
    "cell": r"[^\s\0](?:[^\0]*[^\s\0])?",
}
# These kinds have a text too.
TEXT, BETWEEN, WORD_WITH, LIKE = "text", "part between", "word with", "text like"
WHOLE = "whole text"
LITERAL = TEXT, BETWEEN, WORD_WITH, WHOLE  # Their text is looked for as it is.
_RUNS = {"9": "0+", "x": "[Aa]+"}
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**14)]
Side = Literal["after", "from", "before", "through", "only"]


class Value(
    msgspec.Struct, frozen=True, cache_hash=True, omit_defaults=True, forbid_unknown_fields=True
):
    """A part of a rule, as its file holds it."""


class Token(Value, frozen=True):
    """One of the `KINDS`, or a kind that has a `text`.

    The text of LIKE is an outline, in which 9 stands for any digits and x for any letters.
    """

    kind: str
    text: str = ""

    def __post_init__(self) -> None:
        if self.kind not in ((*LITERAL, LIKE) if self.text else KINDS):
            raise ValueError(f"no token is a '{self.kind}' of the text '{self.text}'")


class _Outlines(dict[int, str]):
    """A table for `str.translate`, which works out a character's class on first use."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category[0] in "LM":
            character = "A" if character.isupper() else "a"
        self[code] = "0" if category == "Nd" else character
        return self[code]


_OUTLINES = _Outlines()


def outline(text: str) -> str:
    """With A for each capital, a for any other letter and 0 for a digit."""
    return text.translate(_OUTLINES)


def likeness(text: str) -> str:
    """Its outline with each run collapsed, as LIKE takes it: "ab-12.5" is like "x-9.9"."""
    return re.sub("[Aa]+", "x", re.sub("0+", "9", outline(text)))


@lru_cache(2**16)
def find(token: Token, text: str) -> Spans:
    """Where it is in that `text`, in order."""
    searched = text if token.kind in LITERAL else outline(text)
    spans = tuple(match.span(match.lastindex or 0) for match in _pattern(token).finditer(searched))
    if token.kind != BETWEEN:
        return spans
    lows, highs = (0, *(high for _, high in spans)), (*(low for low, _ in spans), len(text))
    return tuple(zip(lows, highs, strict=True))


@lru_cache(4096)
def _pattern(token: Token) -> re.Pattern[str]:
    text = token.text
    if token.kind == LIKE:
        runs = "".join(_RUNS.get(each, re.escape(each)) for each in text)
        return re.compile(f"(?<![Aa0]){runs}(?![Aa0])")
    if token.kind == WORD_WITH:
        return re.compile(rf"(?<!\S)\S*{re.escape(text)}\S*")
    if token.kind == WHOLE:
        return re.compile(rf"\A{re.escape(text)}\Z")
    if not text:
        return re.compile(KINDS[token.kind])
    # A word is not found within a longer one.
    before, after = r"(?<![^\W\d_])" * text[0].isalpha(), r"(?![^\W\d_])" * text[-1].isalpha()
    return re.compile(before + re.escape(text) + after)


class Cut(Value, frozen=True):
    """Keeps one side of a token, or only the token.

    Attributes:
        keeps: "from" and "through" include the token, where "after" and "before" do not.
        token: what it looks for.
        index: which one that is, from 0, or from -1 at the end.
        optional: a text that lacks it is kept whole. Otherwise nothing is.
    """

    keeps: Side
    token: Token
    index: int = 0
    optional: bool = False

    @property
    def is_usually_optional(self) -> bool:
        """What comes up to a first mark, or after a last, is all of a text that has none."""
        if self.token.kind in ("character", "word"):
            return self.keeps == ("through" if self.index >= 0 else "from")
        if self.keeps == "after" and not set(self.token.text).isdisjoint("([{<"):
            return False
        return self.keeps == ("before" if self.index >= 0 else "after")

    def of(self, text: str) -> Span | None:
        """What it keeps of a `text`, without the spaces around it unless it counts characters."""
        found = find(self.token, text)
        if not -len(found) <= self.index < len(found):
            return (0, len(text)) if self.optional else None
        low, high = found[self.index]
        match self.keeps:
            case "after":
                low, high = high, len(text)
            case "from":
                high = len(text)
            case "before":
                low, high = 0, low
            case "through":
                low = 0
        return (low, high) if self.token.kind == "character" else trimmed(text, low, high)


FIRST_CHARACTER = Cut("through", Token("character"), optional=True)
UNSIGNED = Cut("after", Token(TEXT, "-"), optional=True)


class Place(Value, frozen=True):
    """The spans of a row that a piece is made from.

    Attributes:
        cell: the one that it starts from.
        cuts: each narrows down what the last one kept.
        each: if given, the spans are all such tokens in what is left.
        further_cells: how many it takes after the first.
        test: if given, it is only in rows that have that place,
        unless: or only in those that lack it.
    """

    cell: Count
    cuts: tuple[Cut, ...] = ()
    each: Token | None = None
    further_cells: Count = 0
    test: "Place | None" = None
    unless: bool = False

    def spans(self, row: str) -> Spans:
        """There are none if the `row` has no such part, or an empty one."""
        if self.test and bool(self.test.spans(row)) == self.unless:
            return ()
        low, high = cell_span(row, self.cell)
        if self.further_cells:
            high = cell_span(row, self.cell + self.further_cells)[1]
        for cut in self.cuts:
            if (kept := cut.of(row[low:high])) is None:
                return ()
            low, high = low + kept[0], low + kept[1]
        if low == high:
            return ()
        if self.each is None:
            return ((low, high),)
        return tuple((low + start, low + stop) for start, stop in find(self.each, row[low:high]))

    def skipped(self, row: str) -> list[int]:
        """The numbers of its optional cuts whose token the `row` lacks."""
        text, found = row[slice(*cell_span(row, self.cell))], []
        for number, cut in enumerate(self.cuts):
            count = len(find(cut.token, text))
            if cut.optional and not -count <= cut.index < count:
                found.append(number)
            text = text[slice(*(cut.of(text) or (0, 0)))]
        return found

    def text(self, row: str) -> str:
        return "".join(row[low:high] for low, high in self.spans(row))

    @property
    def tokens(self) -> list[Token]:
        own = [cut.token for cut in self.cuts] + ([self.each] if self.each else [])
        return own + (self.test.tokens if self.test else [])

    @property
    def cells(self) -> list[int]:
        own = list(range(self.cell, self.cell + self.further_cells + 1))
        return own + (self.test.cells if self.test else [])

    @property
    def replaces(self) -> bool:
        """Whether its spans are all but one text, so that joining them replaces that."""
        return self.each is not None and self.each.kind == BETWEEN


def trimmed(text: str, low: int, high: int) -> Span:
    """That span of the `text`, without the spaces around it."""
    kept = text[low:high].rstrip()
    return low + len(kept) - len(kept.lstrip()), low + len(kept)
