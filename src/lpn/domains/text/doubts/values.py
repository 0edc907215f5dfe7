"""Doubts about a value as a whole."""

import re
from collections.abc import Sequence

from lpn.domains.text.casing import CASES, title
from lpn.domains.text.program import Output, Program
from lpn.domains.text.symbols import form_of, symbols_of

_TITLE_CASE = list(CASES.values()).index(title)
_INNER_CAPITAL = re.compile(rb"\x01\x02+\x01\x02")  # Over `symbols_of`.
_MARKED_LETTER = re.compile(r"[\u00c0-\u024f]")


class Values:
    """Knows what a `program`'s `outputs` for the examples' `rows` look like."""

    def __init__(self, program: Program, rows: Sequence[str], outputs: Sequence[Output]) -> None:
        self._drops_accents, self._count = program.drops_accents, len(set(rows))
        self._loses_capitals = any(map(_loses_a_capital, rows, outputs))
        self._forms = {form_of(_outline(output).lower()) for output in outputs}
        self._patterns = {symbols_of(_outline(output)) for output in outputs}
        self._row_forms = set(map(form_of, rows))

    def doubt(self, row: str, output: Output) -> str:
        """In what way the `output` for this `row` is unlike them, or ""."""
        outline = _outline(output)
        if any(piece.swapped for piece in output.pieces):
            return "its day and month are in another order than the examples'"
        if not self._loses_capitals and _loses_a_capital(row, output):
            return "it loses a capital within a word, which no example does"
        if self._drops_accents and _MARKED_LETTER.search(output.text):
            return "it has a letter whose accent cannot be dropped"
        if len(self._forms) == 1 and form_of(outline.lower()) not in self._forms:
            return "it has another form than the examples"
        if self._breaks_a_fixed_pattern(row, outline):
            return "its input and its length are both unlike the examples'"
        return ""

    def _breaks_a_fixed_pattern(self, row: str, text: str) -> bool:
        """Whether all examples have one layout, and both this row and its output have another.

        An example is a phone number with a country's code, among numbers that have none.
        """
        if self._count < 2 or len(self._patterns) > 1 or len(self._row_forms) > 1:
            return False
        return symbols_of(text) not in self._patterns and form_of(row) not in self._row_forms


def _loses_a_capital(row: str, output: Output) -> bool:
    """As "McCarty" does in title case."""
    titled = (each for each in output.pieces if each.choices and each.choices.case == _TITLE_CASE)
    return any(_INNER_CAPITAL.search(symbols_of(each.source(row))) for each in titled)


def _outline(output: Output) -> str:
    """Its text, with a 0 for each number that was read, whose sign and size may be any."""
    return "".join("0" if part.is_number else part.text for part in output.parts)
