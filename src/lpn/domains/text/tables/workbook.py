"""A table on a sheet of an Excel workbook."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.datetime import to_excel

import lpn
from lpn.domains.text.tables.cell_values import Typed, cell_text, escaped, typed_like
from lpn.domains.text.tables.sheet_xml import SheetXml
from lpn.domains.text.tables.table import (
    HEADER,
    MOST_TITLE_ROWS,
    Place,
    Records,
    Table,
    find_header,
    key,
    names_column,
)

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_576, 16_384, 32_767

Cell = Any  # One of openpyxl's, which share no class.


class Workbook(Table):
    """The `sheet` of a `source`'s `data`; by default, the one that names the `column`."""

    is_text = False

    def __init__(self, source: str, data: bytes, column: str, sheet: str | None = None) -> None:
        with _reading(source):
            book = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
            sheets = {each.title: each for each in book.worksheets}
            tops = {title: _texts(_cells(each, MOST_TITLE_ROWS)) for title, each in sheets.items()}
            title = _choose_sheet(source, tops, column, sheet)
            self._cells, self._xml = _cells(sheets[title]), SheetXml(data, title)
            records = _texts(self._cells)
            self.suffix = ".xlsm" if self._xml.has_macros() else ".xlsx"
        self._epoch, self._taken = book.epoch, {}
        notes = [f"The table is on the sheet '{title}'"] if len(sheets) > 1 else []
        if count := self._xml.formulas_without_values():
            notes.append(
                f"{count:,} formula(s) have no saved value, and are read as empty. "
                "To compute them, save the file from a spreadsheet"
            )
        super().__init__(source, records, column, notes)

    def obstacle(self, place: Place, value: str) -> str | None:
        row, column = self._address(place)
        if column not in self._taken:
            self._taken[column] = self._xml.taken(column)
        reason = self._taken[column].get(row)
        return reason and f"its cell {reason}"

    def with_cells(self, cells: Mapping[Place, str]) -> bytes:
        for column, name in self._added.items():
            style = self._xml.style(self._address(Place(HEADER, column - 1)))
            self._xml.put(self._address(Place(HEADER, column)), name, style)
            self._xml.forget_size()
        models = {column: self._model_row(column) for column in {each.column for each in cells}}
        for place, text in cells.items():
            model = Place(models[place.column], place.column)
            self._xml.put(self._address(place), *self._stored(place, text, model))
        return self._xml.saved()

    def _model_row(self, column: int) -> int:
        """That of the example that new cells follow: a number or a date, if any is one."""
        examples = [n for n, cells in enumerate(self.rows) if cells[column].strip()]
        return max(examples, key=lambda n: _is_typed(self._cell(Place(n, column))), default=0)

    def _stored(self, place: Place, text: str, model: Place) -> tuple[str | float, str | None]:
        """The value and the style for a `text`. A number or a date needs the `model`'s format."""
        own_style, model_style = (self._xml.style(self._address(at)) for at in (place, model))
        style, example = own_style or model_style, self._cell(model)
        if not _is_typed(example):
            return text, style
        if (value := typed_like(text, example.value, example.number_format)) is None:
            return text, style
        if own_style and example.number_format not in ("General", self._cell(place).number_format):
            style = model_style
        return value if isinstance(value, float) else to_excel(value, self._epoch), style

    def _address(self, place: Place) -> tuple[int, int]:
        return place.row + self.first_row, place.column + 1

    def _cell(self, place: Place) -> Cell:
        cells = self._cells[place.row + self.first_row - 1]
        return cells[place.column] if place.column < len(cells) else None


def new_workbook(source: str, records: Records) -> bytes:
    """A workbook with the `records` of a `source`, as text, so that no zero or digit is lost."""
    if len(records) > _MOST_ROWS or max(map(len, records)) > _MOST_COLUMNS:
        limit = f"{_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns"
        raise lpn.InputError(f"{source}: a sheet holds only {limit}: write CSV")
    for number, cells in enumerate(records, 1):
        if any(len(escaped(text)) > _LONGEST_CELL for text in cells):
            limit = f"a workbook's cell holds only {_LONGEST_CELL:,} characters"
            raise lpn.InputError(f"{source}: row {number}: {limit}: write CSV")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def text_cell(text: str) -> Cell:
        cell = WriteOnlyCell(sheet, escaped(text))
        cell.data_type = "s"  # Or =1+1 would be a formula.
        return cell

    for cells in records:
        sheet.append([text_cell(text) if text else None for text in cells])
    book.save(data := io.BytesIO())
    return data.getvalue()


@contextlib.contextmanager
def _reading(source: str) -> Iterator[None]:
    with warnings.catch_warnings():
        # openpyxl warns of what it would drop in saving, which is not left to it.
        warnings.simplefilter("ignore")
        try:
            yield
        except (lpn.InputError, MemoryError):
            raise
        except Exception as error:  # A damaged file raises errors of almost any kind.
            cause = f"is no workbook that can be read ({error!s:.100})"
            raise lpn.InputError(f"{source}: {cause}: save it as CSV or .xlsx") from None


def _choose_sheet(source: str, tops: Mapping[str, Records], column: str, sheet: str | None) -> str:
    """The title of the `sheet`, or of the only one whose top rows name the `column`."""
    if sheet is None:
        titles = [title for title, top in tops.items() if names_column(top, column)]
    elif not (titles := [title for title in tops if key(title) == key(sheet)]):
        raise lpn.InputError(f"{source}: has no sheet named '{sheet}'. It has {', '.join(tops)}")
    if sheet is None and len(titles) > 1:
        cause = f"the sheets {', '.join(titles)} all have a column '{column}'"
        raise lpn.InputError(f"{source}: {cause}. Choose one with --sheet")
    return find_header(source, {title: tops[title] for title in titles or tops}, column)[0]


def _cells(sheet: Any, most_rows: int | None = None) -> list[Sequence[Cell]]:
    sheet.reset_dimensions()  # Some programs record them wrongly.
    return list(sheet.iter_rows(max_row=most_rows))


def _texts(rows: Sequence[Sequence[Cell]]) -> list[list[str]]:
    """Each row as far as the last column that holds anything."""
    texts = [[cell_text(cell.value, cell.number_format or "") for cell in cells] for cells in rows]
    width = max((n + 1 for cells in texts for n, text in enumerate(cells) if text), default=0)
    return [(cells + [""] * width)[:width] for cells in texts]


def _is_typed(cell: Cell) -> bool:
    return cell is not None and isinstance(cell.value, Typed) and not isinstance(cell.value, bool)
