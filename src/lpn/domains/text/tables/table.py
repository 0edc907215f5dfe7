"""What a table is in any format: a header, and rows of text below it."""

import abc
import difflib
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, TypeVar

import lpn

MOST_TITLE_ROWS = 20
HEADER = -1  # Its row in a Place.

Records = Sequence[list[str]]  # A file's rows from its top, with any titles and the header.
Reading = TypeVar("Reading")


class Place(NamedTuple):
    """A cell's `row` below the header, and its `column`, both from 0."""

    row: int
    column: int


class Table(abc.ABC):
    """The `records` of a file, whose header is the one that names the `column`.

    Attributes:
        source: what messages call the file.
        records: all its rows, from the top.
        names: of its columns.
        rows: each row below the header, with as many cells as there are names.
        first_row: the number that a spreadsheet shows beside the first of them.
        notes: what a user should know of how it was read.
        is_text: whether its file is plain text, in which a spreadsheet would run =1+1.
    """

    is_text: ClassVar[bool]

    def __init__(self, source: str, records: Records, column: str, notes: Sequence[str]) -> None:
        self.source, self.records, self.notes = source, records, notes
        _, header = find_header(source, {None: records}, column)
        self.names = [each.strip() for each in records[header]]
        self.first_row = header + 2
        count, body = len(self.names), records[header + 1 :]
        # Most rows are the records themselves, so that a large file is held once.
        self.rows = [each if len(each) == count else (each + [""] * count)[:count] for each in body]
        self._added: dict[int, str] = {}
        for number, cells in enumerate(body, self.first_row):
            if len(cells) > count and any(cell.strip() for cell in cells[count:]):
                cause = f"has {len(cells)} cells, and the header {count}: is a quote missing?"
                raise lpn.InputError(f"{source}: row {number} {cause}")

    def place_of(self, name: str) -> int:
        """That of the one column with this `name`."""
        exact = [n for n, each in enumerate(self.names) if each == name.strip()]
        places = exact or [n for n, each in enumerate(self.names) if key(each) == key(name)]
        if len(places) > 1:
            raise lpn.InputError(f"{self.source}: {len(places)} columns are named '{name}'")
        if not places:
            raise _no_column(self.source, name, self.names)
        return places[0]

    def add_column(self, name: str) -> int:
        """Puts an empty column with this `name` after the others, and returns its place."""
        place = len(self.names)
        if obstacle := self.obstacle(Place(HEADER, place), name):
            raise lpn.InputError(f"{self.source}: cannot add the column '{name}': {obstacle}")
        self._added[place] = name
        self.names.append(name)
        self.records[self.first_row - 2].append(name)
        for cells in self.rows:
            cells.append("")
        return place

    @abc.abstractmethod
    def obstacle(self, place: Place, value: str) -> str | None:
        """Why the `value` cannot be written at that `place`, or None if it can."""

    @abc.abstractmethod
    def with_cells(self, cells: Mapping[Place, str]) -> bytes:
        """The file, with these `cells` filled, and any columns that were added."""


def find_header(
    source: str, readings: Mapping[Reading, Records], column: str
) -> tuple[Reading, int]:
    """The reading and the row of the header: the widest top row that names the `column`."""
    top = {
        (reading, row): cells
        for reading, records in readings.items()
        for row, cells in enumerate(records[:MOST_TITLE_ROWS])
    }
    if not any(top.values()):
        raise lpn.InputError(f"{source}: is empty")

    def width(candidate: tuple[Reading, int]) -> tuple[bool, int]:
        # Empty cells do not count, since a spreadsheet pads a title with them.
        used = [n for n, cell in enumerate(top[candidate]) if cell.strip()]
        return len(used) > 1, max(used, default=-1)

    naming = [each for each, cells in top.items() if names_column([cells], column)]
    if not naming:
        raise _no_column(source, column, [each.strip() for each in top[max(top, key=width)]])
    return max(naming, key=width)


def names_column(records: Records, column: str) -> bool:
    return any(key(column) in map(key, cells) for cells in records)


def key(name: str) -> str:
    """What is left of a `name` when case and spacing do not matter."""
    return " ".join(name.split()).casefold()


def _no_column(source: str, name: str, names: Sequence[str]) -> lpn.InputError:
    near = difflib.get_close_matches(name, names, 1)
    advice = f"Did you mean '{near[0]}'?" if near else f"It has {', '.join(names[:20])}"
    return lpn.InputError(f"{source}: has no column named '{name}'. {advice}")
