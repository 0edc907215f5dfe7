"""The traits of a row, of which one that no example has may need what no example shows."""

import re
from collections.abc import Iterator, Sequence

from lpn.domains.text.casing import unaccented
from lpn.domains.text.coincidences import words_of
from lpn.domains.text.rule.places import outline
from lpn.domains.text.rule.steps import (
    Constant,
    Convert,
    Lookup,
    Steps,
    Written,
    cells_read,
    written,
)
from lpn.domains.text.symbols import CELL_END, LETTERS, Example

Trait = tuple[object, ...]

_NUMERAL = re.compile(r"([-+\u2212]?)(\d*)(?:[.,](\d+))?")
_MOST_WORDS, _MOST_DECIMALS = 4, 3  # Counts above these are all alike.


class Traits:
    """Tells which traits of a row none of the `examples` has, under some `steps`."""

    def __init__(self, steps: Steps, examples: Sequence[Example]) -> None:
        self._pieces = tuple(step for step in steps if not isinstance(step, Constant))
        self._read = cells_read(steps)
        rows = [row for row, _ in examples]
        self._shared = set.intersection(*(self._words(row, self._parts(row)) for row in rows))
        # Where the steps do nothing that shows, any word may be the one that calls for more.
        self._is_idle = all(output in row.split(CELL_END) for row, output in examples)
        self._vocabulary = words_of(" ".join(rows))
        self._shown = {trait for row in rows for trait in self._of(row)}
        self._shown.update(("word", word) for word in words_in(rows))

    def new(self, row: str) -> frozenset[Trait]:
        return frozenset(self._of(row)) - self._shown

    def unlikeness(self, row: str) -> float:
        """The share of its words and numbers that no example has."""
        words = words_of(row)
        return len(words - self._vocabulary) / max(len(words), 1)

    def _parts(self, row: str) -> list[Written]:
        return [written(piece, row) for piece in self._pieces]

    def _cells(self, row: str) -> list[str]:
        cells = row.split(CELL_END)
        return [cells[n] for n in self._read if n < len(cells)] or cells

    def _words(self, row: str, parts: Sequence[Written]) -> set[str]:
        """But for those of a date, which its conversion knows."""
        pairs = zip(self._pieces, parts, strict=True)
        known = (row[a:b] for s, part in pairs if isinstance(s, Convert) for a, b in part.spans)
        return words_in(self._cells(row)) - words_in(list(known))

    def _of(self, row: str) -> Iterator[Trait]:
        parts = self._parts(row)
        words = self._words(row, parts)
        yield from (("lacks", word) for word in self._shared - words)
        if self._is_idle or not any(part.text for part in parts):
            yield from (("word", word) for word in words)
        for number, cell in enumerate(self._cells(row)):
            yield "words", number, min(len(cell.split()), _MOST_WORDS)
        for number, (piece, part) in enumerate(zip(self._pieces, parts, strict=True)):
            if not isinstance(piece, Lookup):
                text = row[part.spans[0][0] : part.spans[-1][1]] if part.spans else ""
                yield from (
                    (*trait, number) for trait in _of_text(text, isinstance(piece, Convert))
                )


def words_in(texts: Sequence[str]) -> set[str]:
    return {word for text in texts for word in LETTERS.findall(text)}


def _of_text(text: str, is_converted: bool) -> Iterator[Trait]:
    """Those of the `text` that a piece is made from."""
    if not text:
        yield ("missing",)
    elif numeral := _NUMERAL.fullmatch(text):
        sign, whole, decimals = numeral.groups("")
        yield "sign", sign
        yield "decimals", min(len(decimals), _MOST_DECIMALS)
        if is_converted and len(whole) > 3:
            yield ("thousands",)
    else:
        yield from (("mark", each) for each in set(outline(text).lower()) - {"a", "0"})
        if unaccented(text) != text:
            yield ("accent",)
