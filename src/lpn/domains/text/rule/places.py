"""Where a piece is in any row: a cell, and the cuts that narrow it down."""

from typing import Annotated, Literal

import msgspec

from lpn.domains.text.rule.tokens import BETWEEN, Span, Spans, Token, find
from lpn.domains.text.symbols import cell_span

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**14)]
Side = Literal["after", "from", "before", "through", "only"]


class Value(
    msgspec.Struct, frozen=True, cache_hash=True, omit_defaults=True, forbid_unknown_fields=True
):
    """A part of a rule, as its file holds it."""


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
