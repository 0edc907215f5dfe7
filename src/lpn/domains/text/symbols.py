"""A row as one string, the classes of its characters, and which rows are examples."""

import re
import string
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

Cells = str | Sequence[str]
Example = tuple[str, str]  # A row's cells, joined, and its output.

CELL_END = "\0"
LONGEST = 1000  # Characters in a row or an output.
WORD = re.compile(r"[^\W\d_]+|\d+")
LETTERS = re.compile(r"[^\W\d_]+")
ALPHANUMERIC = re.compile(r"[^\W_]+")
_MISSING = re.compile(r"(?:^|\0) *(?:#?n/?a|nan|null|none|\\N) *(?:$|\0)", re.IGNORECASE)
_RUN = re.compile(rb"(.)\1+", re.DOTALL)

EDGE, UPPER, LOWER, DIGIT, SPACE, OTHER = range(6)
PUNCTUATION = string.punctuation + "\n\t"
EMPTY = "<empty>"  # A blank cell is one to fill, so this says that its right value is empty.


class _SymbolTable(dict[int, str]):
    """A table for `str.translate`, which works out a character's symbol on first use."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in PUNCTUATION or category == "Sc":
            symbol = OTHER + 1 + PUNCTUATION.index("$" if category == "Sc" else character)
        elif category[0] in "LM":
            symbol = UPPER if character.isupper() else LOWER
        elif character == CELL_END:
            symbol = EDGE
        else:
            symbol = {"Nd": DIGIT, "Zs": SPACE}.get(category, OTHER)
        self[code] = chr(symbol)
        return self[code]


_TABLE = _SymbolTable()


def joined(cells: Cells) -> str:
    """A row's cells as one string."""
    return cells if isinstance(cells, str) else CELL_END.join(cells)


def rows_of(table: Iterable[Sequence[str]], columns: Sequence[int]) -> list[str]:
    """Each row's cells in those `columns`, joined."""
    return [CELL_END.join([cells[n] for n in columns]) for cells in table]


def has_text(row: str) -> bool:
    return bool(row.replace(CELL_END, "").strip())


def is_missing(row: str) -> bool:
    """Whether one of its cells is a word for a missing value."""
    return bool(_MISSING.search(row))


def cell_at(row: str, gap: int) -> int:
    """The number of the cell that has that `gap`."""
    return row.count(CELL_END, 0, gap)


@lru_cache(1024)
def cell_span(row: str, cell: int) -> tuple[int, int]:
    """Where that `cell` is in a row, without the spaces around it."""
    cells = row.split(CELL_END)
    if cell >= len(cells):
        return len(row), len(row)
    high = sum(map(len, cells[:cell])) + cell + len(cells[cell].rstrip())
    return high - len(cells[cell].strip()), high


def form_of(text: str) -> bytes:
    """Its symbols with each run collapsed, so that "Ann 12" and "Robert 3" have one form."""
    return _RUN.sub(rb"\1", symbols_of(text))


def symbols_of(text: str) -> bytes:
    """Each character's class, or the mark itself if it is punctuation."""
    return text.translate(_TABLE).encode()


def examples_in(cells: Iterable[str]) -> dict[int, str]:
    """The right value of each row whose cell is not blank."""
    return {
        n: "" if cell.strip().lower() == EMPTY else cell
        for n, cell in enumerate(cells)
        if cell.strip()
    }
