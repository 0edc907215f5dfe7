"""Which format a table is read in, and which it is written in."""

from pathlib import PurePath

import lpn
from lpn.domains.text.tables.delimited import Delimited, new_delimited
from lpn.domains.text.tables.table import Table

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOKS = ".xlsx", ".xlsm"
_OTHER_FORMATS = ".xls .xlsb .ods .numbers .parquet .feather .arrow .json .jsonl .gz .zip".split()


def read_table(
    source: str, data: bytes, column: str, *, encoding: str | None = None, sheet: str | None = None
) -> Table:
    """The table that has a `column`, in the `data` of a `source`, whatever that is named."""
    if data.startswith(_OLD_OFFICE):
        cause = "is an old workbook, or has a password"
        raise lpn.InputError(f"{source}: {cause}: save it as CSV, or as .xlsx without one")
    if data.startswith(_ZIP):
        from lpn.domains.text.tables.workbook import Workbook

        return Workbook(source, data, column, sheet)
    if sheet is not None:
        raise lpn.InputError(f"{source}: is no workbook, so it has no sheet '{sheet}'")
    return Delimited(source, data, column, encoding)


def in_format_of(output: PurePath, table: Table, column: str) -> Table:
    """The `table`, or a copy of its cells if the `output`'s name asks for another format."""
    suffix = output.suffix.lower()
    if not suffix or (is_text_name(output) and isinstance(table, Delimited)):
        return table
    if is_text_name(output):
        data = new_delimited(table.records, "\t" if suffix == ".tsv" else ",")
        return Delimited(table.source, data, column, "utf-8")
    if suffix in _OTHER_FORMATS:
        raise lpn.InputError(f"{output}: a table is written as .csv, .tsv or .xlsx")

    from lpn.domains.text.tables.workbook import Workbook, new_workbook

    if not isinstance(table, Workbook):
        table = Workbook(table.source, new_workbook(table.source, table.records), column)
    if suffix != table.suffix:  # Excel opens no workbook whose name is wrong about its macros.
        raise lpn.InputError(f"{output}: the name of this workbook must end in {table.suffix}")
    return table


def is_text_name(output: PurePath) -> bool:
    """Whether CSV may be written under the name of this `output`."""
    return output.suffix.lower() not in (*_WORKBOOKS, *_OTHER_FORMATS)
