import csv
import datetime
import io
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

import lpn
from lpn.domains.text.tables.formats import in_format_of, read_table
from lpn.domains.text.tables.table import Place

SHEET = "xl/worksheets/sheet2.xml"


def workbook(rows, formats=(), change=lambda sheet: None):
    book = openpyxl.Workbook()
    book.active.append(["total", 3])
    chart = BarChart()
    chart.add_data(Reference(book.active, 2, 1))
    book.active.add_chart(chart)
    sheet = book.create_sheet("People")
    for row in rows:
        sheet.append(row)
    for address, number_format in dict(formats).items():
        sheet[address].number_format = number_format
    change(sheet)
    book.save(data := io.BytesIO())
    return data.getvalue()


def parts(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def rewritten(data, part, change):
    with zipfile.ZipFile(new := io.BytesIO(), "w") as archive:
        for name, content in parts(data).items():
            archive.writestr(name, change(content) if name == part else content)
    return new.getvalue()


def opened(data, **options):
    return openpyxl.load_workbook(io.BytesIO(data), **options).worksheets[-1]


def test_all_but_the_filled_cells_stays_as_it_was():
    def style(sheet):
        sheet["B3"].font, sheet["B4"].font = Font(bold=True), Font(italic=True)

    rows = [
        ["People"],
        ["name", "short", "size"],
        ["Al", "A.", "=LEN(A3)"],
        ["Bo"],
        ["Cy", None, 7],
    ]
    data = workbook(rows, change=style)
    data = rewritten(data, SHEET, lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", xml))
    table = read_table("t.xlsx", data, "short")
    assert table.rows == [["Al", "A.", "2"], ["Bo", "", ""], ["Cy", "", "7"]]
    assert (table.first_row, table.notes) == (3, ["The table is on the sheet 'People'"])
    written = table.with_cells({Place(1, 1): "=B1 & <x>", Place(2, 1): " C. "})
    before, after = parts(data), parts(written)
    assert list(before) == list(after)
    assert [name for name in before if before[name] != after[name]] == [SHEET, "xl/workbook.xml"]
    sheet = opened(written)
    assert list(sheet.values)[2:] == [
        ("Al", "A.", "=LEN(A3)"),
        ("Bo", "=B1 & <x>", None),
        ("Cy", " C. ", 7),
    ]
    assert (sheet["B4"].data_type, sheet["B4"].font.i, sheet["B5"].font.b) == ("s", True, True)
    assert opened(written, data_only=True)["C3"].value == 2


@pytest.mark.parametrize("source", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_a_column_is_added_in_either_format(source, output):
    data = b"name\nAl\nBo\n" if source == "t.csv" else workbook([["name"], ["Al"], ["Bo"]])
    table = read_table(source, data, "name")
    place = table.add_column("short")
    written = in_format_of(Path(output), table, "short").with_cells({Place(1, place): "B."})
    assert read_table(output, written, "short").rows == [["Al", ""], ["Bo", "B."]]
    if output == "out.xlsx":
        assert list(opened(written, read_only=True).values)[2] == ("Bo", "B.")


def test_a_workbook_may_leave_out_addresses_and_how_it_is_computed():
    data = workbook([["name", "short", "size"], ["Al", "A.", 1], ["Bo", " ", 2]])
    data = rewritten(data, SHEET, lambda xml: re.sub(rb' r="\w+"', b"", xml))
    data = rewritten(data, "xl/workbook.xml", lambda xml: re.sub(rb"<calcPr[^>]*>", b"", xml))
    written = read_table("t.xlsx", data, "short").with_cells({Place(1, 1): "B\x01_x0041_"})
    assert read_table("t.xlsx", written, "short").rows[1] == ["Bo", "B\x01_x0041_", "2"]
    assert b'<calcPr fullCalcOnLoad="1"/></workbook>' in parts(written)["xl/workbook.xml"]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1e16, "General", "10000000000000000"),
        (-1.5e-7, "0.00E+00", "-0.00000015"),
        (501, "00000", "00501"),
        (-1234.5, "[$€-407] #,##0.00;[Red]-0", "-1234.50"),
        (1.239, "0.0", "1.239"),
        (True, "General", "TRUE"),
        (datetime.datetime(2024, 3, 5), '"as of" d/m/yy', "2024-03-05"),
        (datetime.datetime(2024, 3, 5), "d/m/yy h:mm", "2024-03-05 00:00:00"),
        (datetime.time(14, 30), "h:mm", "14:30:00"),
        (datetime.timedelta(hours=26, minutes=5), "[h]:mm:ss", "26:05:00"),
    ],
)
def test_a_typed_cell_is_read_as_text(value, number_format, text):
    data = workbook([["x", "y"], [value]], {"A2": number_format})
    assert read_table("t.xlsx", data, "y").rows == [[text, ""]]


@pytest.mark.parametrize(
    ("example", "number_format", "text", "stored"),
    [
        (12.5, "0.00", "-3.10", -3.1),
        (10001, "00000", "00501", 501),
        (10001, "General", "00501", "00501"),
        (12, "General", "12345678901234567", "12345678901234567"),
        (12, "General", "nan", "nan"),
        ("12", "General", "13", "13"),
        (datetime.date(2024, 3, 5), "d mmm yy", "1999-12-31", datetime.datetime(1999, 12, 31)),
        (datetime.date(2024, 3, 5), "d mmm yy", "1815-12-10", "1815-12-10"),
        (datetime.time(9), "h:mm", "14:30:00", datetime.time(14, 30)),
    ],
)
def test_a_new_cell_has_the_examples_type_if_that_loses_nothing(
    example, number_format, text, stored
):
    data = workbook([["x", "y"], ["a", example], ["b"], ["c"]], {"B2": number_format, "B4": "@"})
    written = read_table("t.xlsx", data, "y").with_cells({Place(1, 1): text, Place(2, 1): text})
    sheet = opened(written)
    assert (sheet["B3"].value, sheet["B4"].value) == (stored, stored)
    assert sheet["B3"].number_format == number_format


def test_a_formula_or_a_merged_cell_is_not_written_over():
    rows = [["x", "y"], ["a", '=""'], ["b"], ["c"], ["d"]]
    table = read_table(
        "t.xlsx", workbook(rows, change=lambda sheet: sheet.merge_cells("B3:B4")), "y"
    )
    obstacles = [table.obstacle(Place(row, 1), "new") for row in range(4)]
    assert obstacles == ["its cell holds a formula", None, "its cell is merged into another", None]
    assert "1 formula(s) have no saved value" in table.notes[1]


def test_a_column_on_two_sheets_needs_the_sheet_named():
    data = workbook([["total", "x"], [1, 2]])
    assert read_table("t.xlsx", data, "total", sheet="people").rows == [["1", "2"]]
    for column, sheet, message in [
        ("total", None, "Choose one with --sheet"),
        ("total", "Places", "no sheet named 'Places'. It has Sheet, People"),
        ("totals", None, "Did you mean 'total'?"),
    ]:
        with pytest.raises(lpn.InputError, match=message):
            read_table("t.xlsx", data, column, sheet=sheet)


def test_the_outputs_name_chooses_its_format():
    table = read_table("t.csv", b"x;y\n007;=1+1\n#N/A;\n", "y")
    written = in_format_of(Path("o.XLSX"), table, "y").with_cells({Place(1, 1): "é"})
    assert list(opened(written, data_only=True).values) == [
        ("x", "y"),
        ("007", "=1+1"),
        ("#N/A", "é"),
    ]
    back = in_format_of(Path("o.tsv"), read_table("t.xlsx", written, "y"), "y").with_cells({})
    rows = csv.reader(back.decode("utf-8-sig").splitlines(), delimiter="\t")
    assert list(rows) == [["x", "y"], ["007", "'=1+1"], ["#N/A", "é"]]


@pytest.mark.parametrize(
    ("name", "cell", "message"),
    [
        ("o.parquet", "a", "is written as .csv, .tsv or .xlsx"),
        ("o.xlsm", "a", "must end in .xlsx"),
        pytest.param("o.xlsx", "a" * 40_000, "row 2: a workbook's cell holds only", id="long"),
    ],
)
def test_a_format_that_cannot_be_written_is_refused(name, cell, message):
    with pytest.raises(lpn.InputError, match=message):
        in_format_of(Path(name), read_table("t.csv", f"x,y\n{cell},\n".encode(), "y"), "y")


def test_a_title_that_names_the_column_is_not_the_header_in_any_format():
    table = read_table("t.csv", b"To fill:,y\nw,x,y\n1,2,\n", "y")
    written = in_format_of(Path("o.xlsx"), table, "y").with_cells({Place(0, 2): "3"})
    assert list(opened(written).values)[1:] == [("w", "x", "y"), ("1", "2", "3")]
