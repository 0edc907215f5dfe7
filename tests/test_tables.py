import csv
import io
import subprocess
import sys

import pytest
from babel.numbers import format_currency
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import lpn
from lpn.domains.text.tables.formats import read_table
from lpn.domains.text.tables.formulas import as_text
from lpn.domains.text.tables.table import Place

seeded = settings(max_examples=150, deadline=None, derandomize=True)
POLISH = "name;short\nAdam Kruk;A. Kruk\nŻaneta Mazur;\nŁukasz Kot;\n"
RUSSIAN = "name;short\nИван Петров;И. Петров\nОльга Белова;\n"  # noqa: RUF001
GERMAN = "name;short\nKurt Gödel;K. Gödel\nJürgen Weiß;\n"
SIGNS = "£5.20", "25°C", "1½ cup", "10 µg", "¥300"


def read(content, column="short", **options):
    data = content.encode() if isinstance(content, str) else content
    return read_table("t.csv", data, column, **options)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        ("", "utf-8"),
        ("\ufeff", "utf-8"),
        ("\ufeff", "utf-16-le"),
        ("\ufeff", "utf-16-be"),
        ("", "cp1252"),
    ],
)
def test_a_file_is_written_as_it_was_saved(separator, end, mark, encoding):
    def saved(short):
        rows = [
            ["Short", "", "", ""],
            [],
            ["id", "name", "short", "note"],
            ["001", '"Ada Lovelace"', "A. Lovelace", '"a, ""b"";\nc"'],
            ["002", '"Kurt Gödel"', short, ""],
        ]
        return (mark + "".join(separator.join(row) + end for row in rows)).encode(encoding)

    table = read(saved(""))
    assert [cells[1] for cells in table.rows] == ["Ada Lovelace", "Kurt Gödel"]
    assert (table.first_row, table.with_cells({Place(1, 2): "K. Gödel"})) == (4, saved("K. Gödel"))


@seeded
@given(st.text(st.characters(codec="utf-8", exclude_characters='\0\ufeff",\r\n')))
@example("25°C")
@example("<meta charset=windows-1252> é")
@example("# coding: cp1251 é")
@example("+AGE- ~{ab~} \x1b$B")
@example("ID3")
@example("%PDF-")
def test_valid_utf_8_is_read_as_utf_8(cell):
    table = read(f"{cell} x,short\n{cell},{cell}\n")
    assert (table.rows, table.notes) == ([[cell, cell]], [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (POLISH, "windows-1250"),
        (RUSSIAN, "windows-1251"),
        (GERMAN, "windows-1252"),
        *((f"x;short\nTea;\n{cell};\n", "windows-1252") for cell in SIGNS),
    ],
)
def test_a_code_page_is_guessed_and_named(text, encoding):
    table = read(text.encode(encoding))
    assert table.rows == [line.split(";") for line in text.splitlines()[1:]]
    assert f"guessed to be {encoding}." in table.notes[0]
    assert "cannot hold" in table.obstacle(Place(1, 1), "東")


def test_an_encoding_overrules_the_guess():
    table = read(GERMAN.encode("mac-roman"), encoding="mac-roman")
    assert (table.rows[1][0], table.notes) == ("Jürgen Weiß", [])
    for name, message in [("utf-8", "no text in utf-8 .at byte 18"), ("hex", "named 'hex'")]:
        with pytest.raises(lpn.InputError, match=message):
            read(GERMAN.encode("cp1252"), encoding=name)


cells = st.text('ab é,;"\n\t', max_size=4)


@seeded
@given(
    st.lists(st.lists(cells, min_size=3, max_size=3), min_size=1, max_size=4),
    st.dictionaries(st.integers(0, 2), cells),
    st.sampled_from(",\t^"),
    st.integers(1, 3),
)
def test_only_the_cells_that_are_filled_change(rows, values, separator, first_length):
    if separator != "\t":  # A short row of a TSV with a tab in a cell has two readings.
        rows[0] = rows[0][:first_length]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([["x", "y", "z"], *rows])
    # Nor can lines that all look like whole rows be told from those with bare quotes.
    assume(not any("\n" in "".join(row) and "".join(row).count("\t") > 1 for row in rows))
    table = read(f"sep={separator}\n{text.getvalue()}", "x")
    written = table.with_cells({Place(0, n): value for n, value in values.items()}).decode()
    found = csv.reader(io.StringIO(written, newline=""), delimiter=separator)
    expected = [(each + [""] * 3)[:3] for each in rows]
    assert table.rows == expected
    expected[0] = [values.get(n, old) for n, old in enumerate(expected[0])]
    assert [(each + [""] * 3)[:3] for each in found][2:] == expected


@pytest.mark.parametrize(
    "rows",
    [
        [['"Rose Villa" 4 Mill Lane', "Ines", ""], ["Flat 2", "Raj", ""]],
        [['"Rose Villa', "Ines", ""], ['Pipe 2"', "Raj", ""]],
        [['"', "Ines"], ["Flat 2", "Al", "A."], ['"', "Raj"]],
        [['"', '"', ""], ["Flat 2", "Raj", ""]],
        [["Flat 1", "Ines", '"I.'], ['Pipe 2"', "Raj", ""]],
        [['"Rose Villa', "Ines", ""], ["Flat 2", "Raj", ""]],
    ],
)
def test_bare_quotes_in_a_tsv_are_text(rows):
    def saved(rows):
        return "".join("\t".join(row) + "\n" for row in [["place", "name", "short"], *rows])

    table = read(saved(rows))
    assert table.rows == [[*row, ""][:3] for row in rows]
    written = table.with_cells({Place(len(rows) - 1, 2): '"R"'})
    assert written.decode() == saved([*rows[:-1], [*rows[-1][:2], '"R"']])


@pytest.mark.parametrize("line", ["sep=~", "\ufeffSEP=~", '"sep=~"', "sep=~~"])
def test_a_first_line_may_name_the_separator(line):
    table = read(f"{line}\r\nname~short\r\nHolt, Mira~\r\n")
    assert (table.rows, table.first_row) == ([["Holt, Mira", ""]], 2)
    written = table.with_cells({Place(0, 1): "M~H"})
    assert written.decode() == f'{line}\r\nname~short\r\nHolt, Mira~"M~H"\r\n'


def test_a_column_is_added_to_the_header_and_to_every_row():
    table = read('Staff\r\nid;name\r\n1;"A\nB"\r\n\r\n2\r\n3;Cy;\r\n4;Di', "name")
    assert (table.add_column("a;b"), table.place_of("a;b"), table.rows[2]) == (2, 2, ["2", "", ""])
    written = table.with_cells({Place(0, 2): "x", Place(3, 2): "y"})
    assert written == b'Staff\r\nid;name;"a;b"\r\n1;"A\nB";x\r\n\r\n2;;\r\n3;Cy;y\r\n4;Di;'
    with pytest.raises(lpn.InputError, match="cannot add the column"):
        read(GERMAN.encode("cp1252")).add_column("東")


def test_a_file_in_utf_8_needs_no_slow_import():
    code = (
        "import sys; from lpn.domains.text.tables import formats, table;"
        "formats.read_table('t', b'a,b\\n1,', 'b').with_cells({table.Place(0, 1): '2'});"
        "print(*{'jax', 'numpy', 'chardet', 'openpyxl'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_a_cell_may_be_of_any_length():
    limit, text = csv.field_size_limit(), 'note,short\n"' + 'a""\n' * 70_000 + '",'
    assert read(text).with_cells({Place(0, 1): "x"}).decode() == text + "x"
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("value", "examples", "inert"),
    [
        ("=1+1", ["plain"], True),
        (" @SUM(A1)", ["plain"], True),
        ("\uff1dSUM(A1)", ["plain"], True),
        ("-2+3", ["-5"], True),
        ("-2+3", ["-5.2 €"], True),
        ("+cmd|x!A0", ["+1 555 0100"], True),
        ("@SUM(A1)", ["@ada"], True),
        ("=1+1", ["+1 555 0100"], True),
        ("+HYPERLINK(A1)", ["+1 (555) 010-2000 x12"], True),
        ("+1+SUM (1,2)", ["+1 555 0100 ext (12)"], True),
        ("-cmd|x!A0", ["- done!"], True),
        ("=HYPERLINK(A1)", ["=)", "fine"], True),
        ("-12.5", ["3"], False),
        ("-5.2 €", ["5.2 €"], False),
        ("-1.2E+5", ["3"], False),
        ("-", ["3"], False),
        ("+44 (20) 7946-0000", ["+1 555 0100"], False),
        ("+44 (20) 7946-0000 x3", ["+1 (555) 010-2000 x12"], False),
        ("@alan", ["@ada"], False),
        ('=HYPERLINK("b")', ['=HYPERLINK("a")', "none"], False),
        ("=SUM(A2:B2)", ["=A1+B1"], False),
    ],
)
def test_a_value_is_a_formula_only_if_the_examples_are(value, examples, inert):
    assert as_text(value, examples) == "'" * inert + value


@seeded
@given(
    st.floats(-1e9, -0.01),
    st.sampled_from(["USD", "EUR", "GBP", "JPY", "CHF", "PLN", "BRL", "INR", "DKK", "THB"]),
    st.sampled_from(["en_US", "de_DE", "fr_FR", "pl_PL", "pt_BR", "en_IN", "da_DK", "de_CH"]),
)
def test_a_negative_amount_gets_no_apostrophe(number, currency, locale):
    amount = format_currency(number, currency, locale=locale)
    assert as_text(amount, ["plain"]) == amount
