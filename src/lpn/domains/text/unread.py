"""Doubts that come from the columns of a table that are not read."""

from collections.abc import Mapping, Sequence

from lpn.domains.text.choices import NOTHING
from lpn.domains.text.coincidences import Coincidences, broken
from lpn.domains.text.doubts.constants import may_vary
from lpn.domains.text.lookup import Lookup
from lpn.domains.text.program import Output, Program
from lpn.domains.text.symbols import joined

Table = Sequence[Sequence[str]]


class Unread:
    """The columns of a `table` beside those `used`, on which the `known` values may depend too.

    The `program` is None if values are looked up.
    """

    def __init__(
        self,
        table: Table,
        names: Sequence[str],
        used: Sequence[int],
        known: Mapping[int, str],
        program: Program | None,
    ) -> None:
        self._table, self._names = table, names
        unread = [n for n in range(len(names)) if n not in used]
        self._links, self._optional, self._lookups, self._reads_none = [], [], {}, False
        if program is None:
            lookups = {n: Lookup.of([cells[n] for cells in table], known) for n in unread}
            self._lookups = {n: each for n, each in lookups.items() if each}
        elif unread:
            shared = Coincidences([(joined(table[n]), text) for n, text in known.items()])
            links = shared.links([slot.constant for slot in program.slots])
            self._links = [(cell, word) for cell, word in links if cell in unread]
            self._reads_none = all(slot.choices.mode == NOTHING for slot in program.slots)
            beside = (n for n in _beside_those_joined(program, used) if n in unread)
            self._optional = [n for n in beside if not any(table[k][n].strip() for k in known)]

    def doubt(self, row: int, output: Output) -> str:
        """Why one of them makes the `output` for the row in that place a guess, or ""."""
        cells = self._table[row]
        if self._reads_none:
            return "the examples do not show which column their value depends on"
        if self._links and (link := broken(self._links, joined(cells), output.constants)):
            return may_vary(link[1], self._names[link[0]])
        for cell in self._optional:
            if cells[cell].strip():
                return f"it leaves out {self._names[cell]}, which is empty in every example"
        for cell, lookup in self._lookups.items():
            if lookup.values.get(cells[cell]) != output.text:
                return f"the examples' values may as well stand for their {self._names[cell]}"
        return ""


def _beside_those_joined(program: Program, used: Sequence[int]) -> range:
    """The columns among or next to several that are copied whole, as an address's are."""
    whole = {
        used[cell]
        for slot in program.slots
        if slot.copies and slot.cell is not None
        for cell in (slot.cell, slot.cell + slot.further_cells)
    }
    return range(min(whole) - 1, max(whole) + 2) if len(whole) > 1 else range(0)
