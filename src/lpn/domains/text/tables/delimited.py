"""CSV and its like, changed so that every other byte stays as it was."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import lpn
from lpn.domains.text.tables.encodings import decode
from lpn.domains.text.tables.formulas import as_text
from lpn.domains.text.tables.table import MOST_TITLE_ROWS, Place, Records, Table, find_header

_SEPARATORS = ",;\t|"
# A byte-order mark, and the line that tells Excel the separator, which it shows as no row.
_PREAMBLE = re.compile(r'\ufeff?(?:("?)sep=(?P<separator>[^"\r\n])\1\2*(?:\r\n?|\n))?', re.I)
_LONGEST_CELL = 2**31 - 1  # The highest limit that `csv` takes on Windows.


class _Record(NamedTuple):
    """A row's `cells`, and the `lines` that they were read from."""

    cells: list[str]
    lines: Sequence[str]


class Delimited(Table):
    """A `source` whose `data` names the `column`, in an `encoding`, which by default is found."""

    is_text = True

    def __init__(self, source: str, data: bytes, column: str, encoding: str | None = None) -> None:
        text, self._encoding = decode(source, data, encoding)
        notes = []
        if not (encoding or text.startswith("\ufeff") or text.encode() == data):
            name = self._encoding.replace("cp125", "windows-125")
            notes.append(f"The encoding is guessed to be {name}. If it is not, give --encoding")
        preamble = _PREAMBLE.match(text)
        assert preamble
        self._preamble = preamble[0]
        lines = io.StringIO(text[preamble.end() :], newline="").readlines()
        tops = {
            separator: [each.cells for each in _records(lines[:MOST_TITLE_ROWS], separator)]
            for separator in preamble["separator"] or _SEPARATORS
        }
        self._separator, header = find_header(source, tops, column)
        self._has_quoting = self._separator != "\t" or _quotes_cells(lines, len(tops["\t"][header]))
        if self._has_quoting:
            try:
                records = _records(lines, self._separator, strict=True)
            except csv.Error as error:
                raise lpn.InputError(f"{source}: {error}") from None
        else:
            records = [_Record(line.rstrip("\r\n").split("\t"), [line]) for line in lines]
            notes.append("Quotation marks are read as text, and each line as a row")
        self._texts = ["".join(record.lines) for record in records]
        super().__init__(source, [record.cells for record in records], column, notes)

    def obstacle(self, place: Place, value: str) -> str | None:
        if value.encode(self._encoding, "ignore").decode(self._encoding) != value:
            return f'the encoding of the file cannot hold "{value}"'
        return None

    def with_cells(self, cells: Mapping[Place, str]) -> bytes:
        texts, separator = list(self._texts), re.escape(self._separator)
        bare = rf"[^{separator}\r\n]*"
        cell = rf'(?:"(?:[^"]+|"")*+"|(?!"){bare})' if self._has_quoting else bare
        for (row, column), value in cells.items():
            record = row + self.first_row - 1
            line = texts[record].rstrip("\r\n")
            line_end = texts[record][len(line) :]
            pattern = re.compile(rf"(?:{cell}{separator}){{{column}}}({cell})")
            while not (old := pattern.match(line)):  # A short row is padded up to the column.
                line += self._separator
            new = self._quoted(value, old[1])
            texts[record] = line[: old.start(1)] + new + line[old.end() :] + line_end
        return (self._preamble + "".join(texts)).encode(self._encoding)

    def _quoted(self, value: str, old: str) -> str:
        """The `value` in quotes if it needs them, or if the `old` cell had them."""
        # Many readers of TSV know no quoting, and those that do take a later quote as text.
        has_quote = value.startswith('"') if self._separator == "\t" else '"' in value
        breaks_out = any(mark in value for mark in (self._separator, "\r", "\n"))
        if self._has_quoting and (has_quote or breaks_out or old.startswith('"')):
            return '"' + value.replace('"', '""') + '"'
        return value


def new_delimited(records: Records, separator: str) -> bytes:
    """A file of these `records`, with the byte-order mark that Excel needs to read UTF-8."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [as_text(cell, ()) for cell in cells] for cells in records
    )
    return text.getvalue().encode("utf-8-sig")


def _quotes_cells(lines: Sequence[str], width: int) -> bool:
    """Whether quotes in a TSV enclose cells, as a spreadsheet's do, or are text, as most are."""
    try:
        records = _records(lines, "\t", strict=True)
    except csv.Error:
        return False
    # Some programs leave out an empty last cell.
    least = max(2, width - any(len(record.cells) == width - 1 for record in records))

    def swallows_cells(record: _Record) -> bool:
        has_extra_tabs = len(record.cells) > width or any("\t" in cell for cell in record.cells)
        return has_extra_tabs and all(
            least <= line.count("\t") + 1 <= width for line in record.lines if line.strip("\r\n")
        )

    return not any(map(swallows_cells, records))


def _records(lines: Sequence[str], separator: str, *, strict: bool = False) -> list[_Record]:
    reader, records, start = csv.reader(lines, delimiter=separator, strict=strict), [], 0
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        for cells in reader:
            records.append(_Record(cells, lines[start : reader.line_num]))
            start = reader.line_num
    except csv.Error as error:
        raise csv.Error(f"line {start + 1}: not valid CSV: {error}") from None
    finally:
        csv.field_size_limit(limit)
    return records
