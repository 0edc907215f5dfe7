"""CSV and its like, changed so that every other byte stays as it was."""

import array
import codecs
import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import lpn
from lpn.domains.text.tables.formulas import as_text
from lpn.domains.text.tables.table import (
    HEADER,
    MOST_TITLE_ROWS,
    Place,
    Records,
    Table,
    find_header,
)

_SEPARATORS = ",;\t|"
# A byte-order mark, and the line that tells Excel the separator, which it shows as no row.
_PREAMBLE = re.compile(r'\ufeff?(?:("?)sep=(?P<separator>[^"\r\n])\1\2*(?:\r\n?|\n))?', re.I)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LONGEST_CELL = 2**31 - 1  # The highest limit that `csv` takes on Windows.
# What spreadsheets save. With rarer ones among them, short files are guessed wrongly more often.
_WESTERN = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252"
_OTHERS = "cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 cp932 cp949 gb18030 big5hkscs"
_SIGN_BY_A_DIGIT = re.compile(rb"[\x80\xa0-\xbf](?:(?<=\d.)|(?<=\d .)|(?= ?\d))")


class _Reading(NamedTuple):
    """The `records` of a text, and the `bounds` at which each starts and the last one ends."""

    records: list[list[str]]
    bounds: Sequence[int]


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
        self._text, start = text, preamble.end()
        top = list(itertools.islice(_lines(text, start), MOST_TITLE_ROWS))
        tops = {
            separator: _read("".join(top), 0, separator).records
            for separator in preamble["separator"] or _SEPARATORS
        }
        self._separator, header = find_header(source, tops, column)
        if self._separator == "\t":
            reading = _read_quoted_tsv(text, start, len(tops["\t"][header]))
        else:
            try:
                reading = _read(text, start, self._separator, strict=True)
            except csv.Error as error:
                raise lpn.InputError(f"{source}: {error}") from None
        self._has_quoting = reading is not None
        if reading is None:
            reading = _read(text, start, "\t", quoting=csv.QUOTE_NONE)
            notes.append("Quotation marks are read as text, and each line as a row")
        self._bounds = reading.bounds
        super().__init__(source, reading.records, column, notes)

    def obstacle(self, place: Place, value: str) -> str | None:
        if value.encode(self._encoding, "ignore").decode(self._encoding) != value:
            return f'the encoding of the file cannot hold "{value}"'
        return None

    def with_cells(self, cells: Mapping[Place, str]) -> bytes:
        columns = {place.column for place in cells} | self._added.keys()
        patterns = {column: self._cell_pattern(column) for column in columns}
        file = io.TextIOWrapper(io.BytesIO(), self._encoding, newline="")
        bounds = self._bounds[self.first_row - 2 :]
        file.write(self._text[: bounds[0]])
        for row, (start, end) in enumerate(itertools.pairwise(bounds), HEADER):
            text = self._text[start:end]
            line = text.rstrip("\r\n")
            line_end = text[len(line) :]
            for column, pattern in patterns.items():
                value = cells.get(Place(row, column))
                if value is None and line and column in self._added:
                    value = self._added[column] if row == HEADER else ""
                if value is not None:
                    line = self._with_cell(line, pattern, value)
            file.write(line + line_end)
        return file.detach().getvalue()

    def _cell_pattern(self, column: int) -> re.Pattern[str]:
        """One whose group is a line's cell in that `column`."""
        separator = re.escape(self._separator)
        bare = rf"[^{separator}\r\n]*"
        cell = rf'(?:"(?:[^"]+|"")*+"|(?!"){bare})' if self._has_quoting else bare
        return re.compile(rf"(?:{cell}{separator}){{{column}}}({cell})")

    def _with_cell(self, line: str, pattern: re.Pattern[str], value: str) -> str:
        while not (old := pattern.match(line)):  # A short row is padded up to the column.
            line += self._separator
        return line[: old.start(1)] + self._quoted(value, old[1]) + line[old.end() :]

    def _quoted(self, value: str, old: str) -> str:
        """The `value` in quotes if it needs them, or if the `old` cell had them."""
        # Many readers of TSV know no quoting, and those that do take a later quote as text.
        has_quote = value.startswith('"') if self._separator == "\t" else '"' in value
        breaks_out = self._separator in value or "\r" in value or "\n" in value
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


def _read_quoted_tsv(text: str, start: int, width: int) -> _Reading | None:
    """None unless quotes enclose cells, as a spreadsheet's do. In most TSV files they are text."""
    try:
        reading = _read(text, start, "\t", strict=True)
    except csv.Error:
        return None
    # Some programs leave out an empty last cell.
    least = max(2, width - any(len(cells) == width - 1 for cells in reading.records))

    def swallows_cells(cells: list[str], span: tuple[int, int]) -> bool:
        has_extra_tabs = len(cells) > width or "\t" in "".join(cells)
        return has_extra_tabs and all(
            least <= line.count("\t") + 1 <= width
            for line in _lines(text[slice(*span)], 0)
            if line.strip("\r\n")
        )

    spans = itertools.pairwise(reading.bounds)
    return None if any(map(swallows_cells, reading.records, spans)) else reading


def _lines(text: str, start: int) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text, start))


def _read(text: str, start: int, separator: str, **dialect: Any) -> _Reading:
    """The `text` from a `start`, with the options of `csv.reader`."""
    records, bounds, end, lines_read = [], array.array("q", [start]), start, 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _lines(text, start):
            end += len(line)
            yield line

    reader = csv.reader(lines(), delimiter=separator, **dialect)
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        for cells in reader:
            records.append(cells)
            bounds.append(end)
            lines_read = reader.line_num
    except csv.Error as error:
        raise csv.Error(f"line {lines_read + 1}: not valid CSV: {error}") from None
    finally:
        csv.field_size_limit(limit)
    return _Reading(records, bounds)


def decode(source: str, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, with any byte-order mark, and the encoding that makes the same `data` of it."""
    name = encoding or _guess(data) or "utf-8"
    try:
        codec = _keeping_the_mark(codecs.lookup(name).name, data)
        text = data.decode(codec)
    except LookupError:
        advice = "Give one such as utf-8 or windows-1250"
        raise lpn.InputError(f"no encoding of text is named '{name}'. {advice}") from None
    except UnicodeError as error:
        cause = f"is no text in {name} (at byte {getattr(error, 'start', 0) + 1:,})"
    else:
        if "\0" not in text:
            return text, codec
        cause = f"is no text in {name} (it has the character U+0000)"
    raise lpn.InputError(f"{source}: {cause}: save it as CSV or .xlsx, or give its --encoding")


def _guess(data: bytes) -> str | None:
    with contextlib.suppress(UnicodeError):
        if "\0" not in data.decode():
            return "utf-8"  # Loading chardet would take longer than filling a small table.

    import chardet

    # chardet knows words. With none to go by, it would take £5 for Ł5, and 25°C for Chinese.
    has_words = not _SIGN_BY_A_DIGIT.sub(b"", data).isascii()
    likely = f"{_WESTERN} {_OTHERS}" if has_words else _WESTERN
    return chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=likely.split(), compat_names=False
    )["encoding"]


def _keeping_the_mark(codec: str, data: bytes) -> str:
    """With the byte order named, the mark stays in the text, and is written back as it was."""
    if codec in ("utf-16", "utf-32"):
        return codec + ("-be" if data.startswith("\ufeff".encode(f"{codec}-be")) else "-le")
    return "utf-8" if codec in ("ascii", "utf-8-sig") else codec
