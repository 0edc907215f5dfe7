"""One sheet's XML, edited inside its workbook.

A library that loads and saves a workbook drops what it does not know, such as shapes, slicers and
the values of formulas. So only the sheet is written again, and the other parts are copied.
"""

import copy
import io
import posixpath
import zipfile
from typing import Any, cast

import lxml.etree as etree
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries

from lpn.domains.text.tables.cell_values import escaped

Element = Any  # lxml has no types.
Address = tuple[int, int]  # A row and a column, from 1.
Bounds = tuple[int, int, int, int]

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
# The format fixes the order of a workbook's elements.
_BEFORE_CALCULATION = "sheets", "functionGroups", "externalReferences", "definedNames"


class SheetXml:
    """The sheet with this `title`, in the workbook whose file holds the `data`."""

    def __init__(self, data: bytes, title: str) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._book_part = self._target("", "Type", f"{_RELATIONS}/officeDocument")
        self._book = self._parse(self._book_part)
        (entry,) = (each for each in self._book.iter(f"{_MAIN}sheet") if each.get("name") == title)
        self._part = self._target(self._book_part, "Id", entry.get(f"{{{_RELATIONS}}}id"))
        self._sheet = self._parse(self._part)
        self._rows, number = {}, 0
        for row in self._sheet.iterfind(f"{_MAIN}sheetData/{_MAIN}row"):
            number = int(row.get("r", number + 1))
            self._rows[number] = row

    def has_macros(self) -> bool:
        return b"macroEnabled" in self._archive.read("[Content_Types].xml")

    def taken(self, column: int) -> dict[int, str]:
        """The rows whose cell in this `column` takes no value, each with the reason."""
        merged, arrays = f"{_MAIN}mergeCell", f"{_MAIN}f[@t='array']"
        reasons = {}
        for path, reason in (merged, "is merged into another"), (arrays, "holds a formula"):
            for area in self._sheet.iterfind(f".//{path}"):
                left, top, right, bottom = cast(Bounds, range_boundaries(area.get("ref")))
                if left <= column <= right:
                    reasons |= dict.fromkeys(range(top + (left == column), bottom + 1), reason)
        for row in self._rows:
            cell = self._cells(row).get(column)
            if cell is not None and cell.find(f"{_MAIN}f") is not None:
                reasons[row] = "holds a formula"
        return reasons

    def formulas_without_values(self) -> int:
        """How many no spreadsheet has computed yet, as when a program wrote the file."""
        cells = (formula.getparent() for formula in self._sheet.iter(f"{_MAIN}f"))
        return sum(cell.get("t") != "str" and not cell.findtext(f"{_MAIN}v") for cell in cells)

    def style(self, address: Address) -> str | None:
        """The number of the style of the cell at that `address`, if there is such a cell."""
        cell = self._cells(address[0]).get(address[1])
        return None if cell is None else cell.get("s", "0")

    def put(self, address: Address, value: str | float, style: str | None) -> None:
        """Writes text or a number, in a `style`."""
        (number, column), cells = address, self._cells(address[0])
        row = self._rows[number]
        row.attrib.pop("spans", None)  # An optional hint, which a new cell may make wrong.
        for place, other in cells.items():  # A cell without an address follows the one before it.
            other.set("r", f"{get_column_letter(place)}{number}")
        if column in cells:
            row.remove(cells[column])
        cell = row.makeelement(f"{_MAIN}c", r=f"{get_column_letter(column)}{number}")
        row.insert(sum(place < column for place in cells), cell)
        if style:
            cell.set("s", style)
        if value == "":  # A spreadsheet would not count a cell of no text as blank.
            return
        if isinstance(value, str):
            cell.set("t", "inlineStr")
            inline = etree.SubElement(cell, f"{_MAIN}is")
            etree.SubElement(inline, f"{_MAIN}t", _KEEP_SPACES).text = escaped(value)
        else:
            etree.SubElement(cell, f"{_MAIN}v").text = str(value).removesuffix(".0")

    def forget_size(self) -> None:
        """Drops the optional record of it, since some programs read no cell beyond that."""
        etree.strip_elements(self._sheet, f"{_MAIN}dimension")

    def saved(self) -> bytes:
        """The workbook, marked so that formulas that read the new cells are computed on opening."""
        if (calculation := self._book.find(f"{_MAIN}calcPr")) is None:
            *_, before = self._book.iterchildren(*(_MAIN + tag for tag in _BEFORE_CALCULATION))
            before.addnext(calculation := self._book.makeelement(f"{_MAIN}calcPr"))
        calculation.set("fullCalcOnLoad", "1")
        changed = {
            part: etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)
            for part, root in ((self._part, self._sheet), (self._book_part, self._book))
        }
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            for member in self._archive.infolist():
                content = changed.get(member.filename) or self._archive.read(member)
                archive.writestr(copy.copy(member), content)
        return data.getvalue()

    def _cells(self, row: int) -> dict[int, Element]:
        cells, column = {}, 0
        for cell in self._rows[row].iterchildren(f"{_MAIN}c"):
            column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
            cells[column] = cell
        return cells

    def _parse(self, part: str) -> Element:
        return etree.fromstring(self._archive.read(part), etree.XMLParser(resolve_entities=False))

    def _target(self, part: str, attribute: str, value: str) -> str:
        """The part that a `part` links to, by the link whose `attribute` has this `value`."""
        folder, name = posixpath.split(part)
        links = self._parse(posixpath.join(folder, "_rels", f"{name}.rels"))
        link = next(each for each in links if each.get(attribute) == value)
        return posixpath.normpath(posixpath.join("/", folder, link.get("Target"))).lstrip("/")
