"""Doubts about a field that is cut at a space, and so may go on beyond it."""

import re
from collections.abc import Iterator, Sequence

from lpn.domains.text.program import Output, Program
from lpn.domains.text.symbols import ALPHANUMERIC, CELL_END

_End = tuple[int, bool]  # A slot's place, and whether it is where its piece stops.

_NEIGHBOUR = re.compile(r"\s+(\w+|\S)")
# A gap between columns, a number, and any word: also "J.", when it is read backwards.
_KINDS = r"\s\s", r"\s\d", r"\s\.?\w"
_MOST_DROPPED = 3  # A border that is more words away is there by chance.


class Fields:
    """Knows what stands next to the pieces that a `program` copies from the examples' `rows`."""

    def __init__(self, program: Program, rows: Sequence[str], outputs: Sequence[Output]) -> None:
        self._slots = program.slots
        self._borders: dict[_End, set[str]] = {}
        for row, output in zip(rows, outputs, strict=True):
            for end, beyond in self._beyond(row, output):
                borders = _borders(beyond)
                self._borders[end] = self._borders.get(end, borders) & borders

    def doubt(self, row: str, output: Output) -> str:
        """What the `output` drops between a piece and the border that all examples reach, or ""."""
        for (place, is_stop), beyond in self._beyond(row, output):
            for border in sorted(self._borders.get((place, is_stop), ())):
                found = re.search(border, beyond)
                between = beyond[: found.start()].strip() if found else ""
                if 0 < len(ALPHANUMERIC.findall(between)) <= _MOST_DROPPED:
                    dropped = between if is_stop else between[::-1]
                    return f'it drops "{dropped}", which may belong to the part beside it'
        return ""

    def _beyond(self, row: str, output: Output) -> Iterator[tuple[_End, str]]:
        """The rest of the cell at each end of a copied piece, read away from the piece."""
        for place, (slot, piece) in enumerate(zip(self._slots, output.pieces, strict=True)):
            if slot.copies and piece.spans and not (piece.exact or piece.is_number):
                before, after = row[: piece.spans[0][0]], row[piece.spans[-1][1] :]
                yield (place, False), before[::-1].partition(CELL_END)[0]
                yield (place, True), after.partition(CELL_END)[0]


def _borders(beyond: str) -> set[str]:
    """Patterns for what is across the space with which it begins, as the dash of " - open"."""
    if not (neighbour := _NEIGHBOUR.match(beyond)):
        return set()
    kinds = {kind for kind in _KINDS if re.search(kind, neighbour[0])}
    return {rf"\s{re.escape(neighbour[1])}", *kinds}
