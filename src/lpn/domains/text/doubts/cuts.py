"""Doubts about how a row's pieces are taken from it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lpn.domains.text import amounts, choices, symbols
from lpn.domains.text.program import Output, Program
from lpn.domains.text.symbols import ALPHANUMERIC, CELL_END, cell_at, symbols_of

_INSIDE = -1  # For a cut within a word or a number, in place of the symbol beyond it.
_LETTERS = (symbols.UPPER, symbols.LOWER)
_UNIT = re.compile(r"\s?([^\W\d_]+|[%\u2030])")


class Cuts:
    """Knows how a `program` cuts the examples, from their `rows` and its `outputs` for them."""

    def __init__(self, program: Program, rows: Sequence[str], outputs: Sequence[Output]) -> None:
        self._slots = program.slots
        self._beyond: dict[tuple[int, bool], set[int]] = defaultdict(set)
        self._copied: dict[int, set[int]] = defaultdict(set)  # The symbols that each slot copies.
        self._habits: dict[tuple[int, str], set[object]] = defaultdict(set)
        self._losing: set[int] = set()  # The cells of which a word, or a part of one, is dropped.
        for row, output in zip(rows, outputs, strict=True):
            for place, is_stop, beyond in _cuts(row, output):
                self._beyond[place, is_stop].add(beyond)
                if beyond == _INSIDE:
                    self._losing.add(cell_at(row, output.pieces[place].spans[0][0]))
            for place, piece in enumerate(output.pieces):
                self._copied[place].update(symbols_of(piece.source(row)))
            for place, doubt, habit in self._habits_of(row, output):
                self._habits[place, doubt].add(habit)
            self._losing.update(cell for cell, _ in unused_words(row, output))

    def doubt(self, row: str, output: Output) -> str:
        """In what way the `output` is cut from this `row` as no example is, or ""."""
        for place, doubt, habit in self._habits_of(row, output):
            seen = self._habits.get((place, doubt), ())
            if len(seen) == 1 and habit not in seen:
                return doubt
        for place, is_stop, beyond in _cuts(row, output):
            seen = self._beyond.get((place, is_stop), set())
            if not _is_like(beyond, seen):
                return "it is cut at a kind of place where no example is"
            marks = {each for each in seen if each >= symbols.SPACE} - self._copied[place]
            if not marks.isdisjoint(symbols_of(output.pieces[place].source(row))):
                return "it goes past a mark at which the examples are cut"
        # What stands beside a cell's only number or date, such as a currency, is no part of it.
        read = {cell_at(row, low) for each in output.pieces if each.exact for low, _ in each.spans}
        for cell, word in unused_words(row, output):
            if cell not in self._losing and cell not in read:
                return f'it drops "{word}", and the examples drop nothing there'
        return ""

    def _habits_of(self, row: str, output: Output) -> Iterator[tuple[int, str, object]]:
        """Each slot's facts, after the doubt about a row that differs in one from all examples."""
        for place, (slot, piece) in enumerate(zip(self._slots, output.pieces, strict=True)):
            if piece.choices is not None:
                yield place, "it lacks a part that the examples have, or has more", bool(piece.text)
            if not piece.text:
                continue
            low, high, before = piece.spans[0][0], piece.spans[-1][1], output.constants[place][-1:]
            if slot.cell is not None:
                yield place, "its cell has more numbers or dates than the examples'", piece.exact
            if slot.copies:
                is_again = any((low, high) in each.spans for each in output.pieces[:place])
                yield place, "it takes one part twice, unlike the examples", is_again
                is_also_read = before.isalnum() and row[:low].endswith(before)
                yield place, "a constant may be a part of its input", is_also_read
            if slot.copies and not (piece.exact or piece.is_number):
                ends = row[low].isalnum(), row[high - 1].isalnum()
                yield place, "a part of it begins or ends unlike the examples'", ends
            if amounts.is_currency(before):
                yield place, "no example shows where its sign goes", piece.text.startswith("-")
            if piece.is_number and piece.exact:
                yield (
                    place,
                    "its number has another unit than the examples'",
                    _unit(row, high, output),
                )


def _unit(row: str, gap: int, output: Output) -> str:
    """The word after a number, such as the K of "5K", unless it is a currency or is copied too."""
    unit = _UNIT.match(row, gap)
    if not unit or amounts.is_currency(unit[1]) or _is_taken(unit.span(1), output):
        return ""
    return unit[1].lower()


def _cuts(row: str, output: Output) -> Iterator[tuple[int, bool, int]]:
    """For each end of a copied span: its slot's place, whether it stops, and what lies beyond."""
    classes = symbols_of(CELL_END + row + CELL_END)
    for place, piece in enumerate(output.pieces):
        if piece.exact or not piece.choices or piece.choices.mode in (choices.NUMBER, choices.DATE):
            continue
        for span in piece.spans:
            for is_stop, gap in zip((False, True), span, strict=True):
                left, right = classes[gap : gap + 2]
                beyond = right if is_stop else left
                if left in _LETTERS and right in _LETTERS:  # "MiraHolt" is two words.
                    beyond = symbols.UPPER if (right, left) == _LETTERS else _INSIDE
                elif left == right == symbols.DIGIT:
                    beyond = _INSIDE
                elif beyond in _LETTERS:
                    beyond = symbols.LOWER
                yield place, is_stop, beyond


def _is_like(beyond: int, seen: set[int]) -> bool:
    """A cell's end will always do, and so will any place if the examples count characters.

    If they are cut at several marks, any mark will.
    """
    if beyond in seen or beyond == symbols.EDGE or _INSIDE in seen:
        return True
    return beyond >= symbols.SPACE and sum(each >= symbols.SPACE for each in seen) > 1


def unused_words(row: str, output: Output) -> list[tuple[int, str]]:
    """Those of which no piece takes anything, each after the number of its cell."""
    words = (word for word in ALPHANUMERIC.finditer(row) if not _is_taken(word.span(), output))
    return [(cell_at(row, word.start()), word[0]) for word in words]


def _is_taken(span: tuple[int, int], output: Output) -> bool:
    start, end = span
    return any(low < end and start < high for piece in output.pieces for low, high in piece.spans)
