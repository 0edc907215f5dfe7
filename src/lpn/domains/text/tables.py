"""One column of a CSV file, changed so that every other byte stays as it was."""

import codecs
import csv
import difflib
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import lpn

_SEPARATORS = ",;\t|"
# With the byte order named, the mark stays in the text, and is written back as it was.
_UTF_16_BY_MARK = {codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}
_MOST_TITLE_ROWS = 20
_FORMULA = re.compile(r"\s*([=+\-@])")
_PLAIN_NUMBER = re.compile(r"\s*[-+]?[$€£¥]?[\d.,]*%?\s*")
_HARMLESS = re.compile(r"[\w\s.,/+\-@]*|[\d\s.()+\-]*")  # It can call no function.


class Record(NamedTuple):
    """A row of a file: its `cells`, and the `text` that they were read from."""

    cells: list[str]
    text: str


class _Header(NamedTuple):
    """A `row` that may be the header, and its `cells` under a `separator`."""

    separator: str
    row: int
    cells: list[str]


class Table:
    """The file at `path`, whose header is the first row that names the `column`.

    Attributes:
        names: of its columns.
        column: the place of that one among them.
        rows: each row below the header, with as many cells as there are names.
        first_row: the number that a spreadsheet shows beside the first of them.
    """

    def __init__(self, path: Path, column: str) -> None:
        self.path = path
        text, self._encoding = _read_text(path)
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        lines = io.StringIO(text.removeprefix(self._mark), newline="").readlines()
        header = self._find_header(lines, column)
        self._separator = header.separator
        try:
            self._records = list(_records(lines, self._separator, strict=True))
        except csv.Error as error:
            raise lpn.InputError(f"{path}: {error}") from None
        self.names = [each.strip() for each in self._records[header.row].cells]
        self.first_row = header.row + 2
        self.column = self.place_of(column)
        count, body = len(self.names), [each.cells for each in self._records[header.row + 1 :]]
        self.rows = [(cells + [""] * count)[:count] for cells in body]
        for number, cells in enumerate(body, self.first_row):
            if any(cell.strip() for cell in cells[count:]):
                cause = f"has {len(cells)} cells, and the header {count}: is a quote missing?"
                raise lpn.InputError(f"{path}: row {number} {cause}")

    def place_of(self, name: str) -> int:
        """That of the one column with this `name`."""
        exact = [n for n, each in enumerate(self.names) if each == name.strip()]
        places = exact or [n for n, each in enumerate(self.names) if _key(each) == _key(name)]
        if len(places) > 1:
            raise lpn.InputError(f"{self.path}: {len(places)} columns are named '{name}'")
        if not places:
            raise _no_column(self.path, name, self.names)
        return places[0]

    def can_hold(self, text: str) -> bool:
        """Whether the file's encoding has all the characters of a `text`."""
        return text.encode(self._encoding, "ignore").decode(self._encoding) == text

    def with_cells(self, cells: Mapping[int, str]) -> bytes:
        """The file, with these `cells` of the column, by their place in `rows`."""
        separator, texts = self._separator, [record.text for record in self._records]
        cell = rf'(?:"(?:[^"]|"")*"|(?!")[^{separator}\r\n]*)'
        pattern = re.compile(
            rf"(?P<before>(?:{cell}[{separator}]){{{self.column}}})(?P<old>{cell})"
        )
        for row, value in cells.items():
            place = row + self.first_row - 1
            record = self._records[place]
            line = record.text.rstrip("\r\n")
            line_end = record.text[len(line) :]
            # A short row is padded up to the column.
            line += separator * (self.column + 1 - max(len(record.cells), 1))
            match = pattern.match(line)
            assert match
            if match["old"].startswith('"') or re.search(rf'["\r\n{separator}]', value):
                value = '"' + value.replace('"', '""') + '"'
            texts[place] = match["before"] + value + line[match.end() :] + line_end
        return (self._mark + "".join(texts)).encode(self._encoding)

    def _find_header(self, lines: Sequence[str], column: str) -> _Header:
        """Of the first rows under each separator, the widest one that names the column."""
        top = [
            _Header(separator, row, record.cells)
            for separator in _SEPARATORS
            for row, record in enumerate(_records(lines[:_MOST_TITLE_ROWS], separator))
        ]
        naming = [each for each in top if _key(column) in map(_key, each.cells)]
        widest = max(naming or top, key=lambda each: len(each.cells), default=None)
        if widest is None:
            raise lpn.InputError(f"{self.path}: is empty")
        if not naming:
            raise _no_column(self.path, column, [each.strip() for each in widest.cells])
        return widest


def as_text(value: str, examples: Sequence[str]) -> str:
    """The `value`, after an apostrophe if it would be a formula and the `examples` are none."""
    if not (formula := _FORMULA.match(value)) or _PLAIN_NUMBER.fullmatch(value):
        return value
    alike = [each for each in examples if each.lstrip().startswith(formula[1])]
    if any(not _HARMLESS.fullmatch(each) for each in alike):
        return value
    like_them = _HARMLESS.fullmatch(value) and not all(map(_PLAIN_NUMBER.fullmatch, alike))
    return value if like_them else f"'{value}"


def _read_text(path: Path) -> tuple[str, str]:
    """A file's text and its encoding. Text in Windows-1252 is hardly ever valid UTF-8."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise lpn.InputError(f"{path}: cannot read: {error.strerror}") from None
    utf_16 = _UTF_16_BY_MARK.get(data[:2])
    for encoding in [utf_16] if utf_16 else ["utf_8", "cp1252"]:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text, encoding
    raise lpn.InputError(f"{path}: is no text in UTF-8, UTF-16 or Windows-1252: save it as CSV")


def _records(lines: Sequence[str], separator: str, *, strict: bool = False) -> Iterator[Record]:
    reader, start = csv.reader(lines, delimiter=separator, strict=strict), 0
    try:
        for cells in reader:
            yield Record(cells, "".join(lines[start : reader.line_num]))
            start = reader.line_num
    except csv.Error as error:
        if strict:
            raise csv.Error(f"line {start + 1}: not valid CSV: {error}") from None


def _key(name: str) -> str:
    return " ".join(name.split()).casefold()


def _no_column(path: Path, name: str, names: Sequence[str]) -> lpn.InputError:
    near = difflib.get_close_matches(name, names, 1)
    advice = f"Did you mean '{near[0]}'?" if near else f"It has {', '.join(names[:20])}"
    return lpn.InputError(f"{path}: has no column named '{name}'. {advice}")
