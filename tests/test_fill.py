import io
import pickle
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import lpn
from lpn.domains.text.sources import find_sources

NAMES = ["Ada Lovelace", "Alan Turing", "Grace Hopper", "Kurt Gödel", "Emmy Noether"]
SHORT = ["A. Lovelace", "A. Turing", "G. Hopper", "K. Gödel", "E. Noether"]


def people(filled, separator=",", end="\n"):
    rows = [["id", "name", "short", "note"]]
    rows += [
        [f"00{n}", f'"{name}"', SHORT[n] * (n < filled), '"a, ""b"";\nc"']
        for n, name in enumerate(NAMES)
    ]
    return "".join(separator.join(row) + end for row in rows)


def test_a_saved_rule_fills_the_next_table(cli, tmp_path):
    (first := tmp_path / "t.csv").write_text(people(3), "utf-8")
    (later := tmp_path / "u.csv").write_text("short,name\n,Ann Lee\nkept,Bo Ray\n,Cher\n", "utf-8")
    cli("fill", first, "--column", "short", "--save", rule := tmp_path / "rule.json")
    done = cli("fill", later, "--rule", rule, "--output", "-")
    assert done.out.splitlines()[1:3] == ["A. Lee,Ann Lee", "kept,Bo Ray"]
    assert "1 unsure\n  row 4" in done.err
    assert "exists" in cli("fill", first, "--column", "short", "--save", rule).err


def test_following_the_advice_ends_in_the_right_column():
    names = ["Ann Lee", "Bob Ray", "Cy Young", "Di van Dam", "Ed de la Rue", "Flo Fox"]
    for right in ([each.split()[-1] for each in names], [each.split(" ", 1)[1] for each in names]):
        outputs = [*right[:3], None, None, None]
        asked = lpn.fill(names, outputs).ask
        outputs[asked] = right[asked]
        filled = lpn.fill(names, outputs)
        assert (filled.values, filled.unsure, filled.ask) == (right, {}, None)


@pytest.mark.ci
def test_a_job_that_needs_facts_is_not_blamed_on_typing():
    with pytest.raises(lpn.NothingFits, match="beyond the model") as caught:
        lpn.fill(["France", "Peru", "Japan", "Chad"], ["Paris", "Lima", "Tokyo"])
    assert not caught.value.mistyped


def test_the_source_columns_are_found_along_with_their_equals():
    rows = [[str(n), name, "Paris", f"{n}9.5", name] for n, name in enumerate(NAMES)]
    assert find_sources(list(zip(rows, SHORT, strict=True))) == [1, 4]
    assert find_sources([(row[:4], f"{row[3]}0 for {row[1]}") for row in rows]) == [1, 3]


def test_a_half_filled_column_is_a_source_only_if_it_is_needed():
    rows = [
        [name, short, f"x{n}7q"] for n, (name, short) in enumerate(zip(NAMES, SHORT, strict=True))
    ]
    assert find_sources(list(zip(rows, SHORT, strict=True)), half_filled={1, 2}) == [0]
    assert find_sources([(row, row[2]) for row in rows], half_filled={1, 2}) == [2]


def test_a_row_of_totals_is_unsure_whichever_columns_are_read(cli, tmp_path):
    rows = [f"A{n},${n}.25,{f'{n}.25' * (n < 4)}" for n in range(1, 21)]
    (path := tmp_path / "t.csv").write_text("\n".join(["id,paid,net", *rows, "TOTAL,$215.00,"]))
    done = cli("fill", path, "--column", "net", "--from", "paid")
    assert '1 unsure\n  row 22, "215.00": it looks like a row of totals' in done.out
    assert "... 8 more row(s)" in done.out


def test_the_command_fills_the_column_and_nothing_else(cli, tmp_path):
    (path := tmp_path / "t.csv").write_bytes(
        (people(3, ";", "\r\n") + ";;;\r\n7;Al =1+1;;\r\n").encode("cp1252")
    )
    done = cli(
        "fill", path, "--column", "short", "--output", out := tmp_path / "out.csv", "--explain"
    )
    assert out.read_bytes().startswith(
        (people(5, ";", "\r\n") + ";;;\r\n7;Al =1+1;A. ").encode("cp1252")
    )
    assert '  the first character of name\n  ". "\n' in done.out
    again = cli("fill", path, "--column", "short", "--output", out)
    assert again.status == 2
    assert "exists, so it is not replaced" in again.err


def test_several_columns_are_filled_from_standard_input_to_standard_output(
    cli, tmp_path, monkeypatch
):
    def table(filled):
        rows = [
            f"{name};{SHORT[n] * (n < filled)};{name.split()[0] * (n < filled)}\n"
            for n, name in enumerate(NAMES)
        ]
        return "name;short;first\n" + "".join(rows)

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(table(3).encode())))
    columns = "--column", "short", "--column", "first"
    done = cli("fill", "-", *columns, "--output", "-", "--unsure", unsure := tmp_path / "u.csv")
    assert (done.out, done.err.count("Filled 2 row(s)")) == (table(5), 2)
    assert unsure.read_text().startswith("row,value,why,column")


def test_the_summary_names_a_guessed_encoding_and_a_workbook_is_written(cli, tmp_path):
    (path := tmp_path / "t.csv").write_bytes((people(3) + "5,Łukasz Żak,,\n").encode("cp1250"))
    done = cli("fill", path, "--column", "short", "--output", out := tmp_path / "out.xlsx")
    assert "The encoding is guessed to be windows-1250" in done.out
    assert [cell.value for cell in openpyxl.load_workbook(out).active["C"]][1:] == [
        *SHORT,
        "Ł. Żak",
    ]


@pytest.mark.ci
def test_an_example_that_does_not_fit_is_named_and_nothing_is_filled(cli, tmp_path):
    (path := tmp_path / "t.csv").write_text(people(4).replace("A. Turing", "A. Turnig"), "utf-8")
    done = cli("fill", path, "--column", "short", "--output", tmp_path / "out.csv")
    assert done.status == 2
    assert 'row 3: nothing reproduces the examples. "A. Turnig" does not fit' in done.err
    assert 'the other examples give "A. Turing", so it looks mistyped' in done.err
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"name,shorts\nA,B\n", "no column named 'short'. Did you mean 'shorts'?"),
        (b"name,short,short\nA,B,\n", "2 columns are named 'short'"),
        (b"name,short\nA,\n", "no row is filled"),
        (b'name,short\nA,B\n"C,\nD,\n', "line 3: not valid CSV"),
        (b"name,short\nA,B\nLee, Ann,x\n", "row 3 has 3 cells"),
        (b"PK\x03\x04\x00\x00\x81\x8d", "save it as CSV"),
    ],
)
def test_a_bad_table_gets_one_message(cli, tmp_path, content, message):
    (path := tmp_path / "t.csv").write_bytes(content)
    done = cli("fill", path, "--column", "short")
    assert done.status == 2
    assert done.err.startswith(f"error: {path}: ")
    assert message in done.err


def test_lists_and_pandas_give_the_same_column():
    frame = pd.DataFrame(
        {"id": range(5), "name": NAMES, "short": [*SHORT[:3], None, None]}, index=list("vwxyz")
    )
    filled = lpn.fill(frame, frame["short"])
    assert filled.values.to_dict() == dict(zip("vwxyz", SHORT, strict=True))
    assert (filled.sources, filled.unsure, filled.ask) == (("name",), {}, None)
    assert lpn.fill(NAMES, SHORT[:3]).values == SHORT
    with pytest.raises(lpn.InputError, match="the same index"):
        lpn.fill(frame["name"], frame["short"][::-1])


@pytest.mark.parametrize("taken_out", [list, np.asarray, lambda column: column.rename("new")])
def test_the_column_to_fill_is_no_source_in_any_form(taken_out):
    frame = pd.DataFrame({"name": NAMES, "short": [*SHORT[:3], None, None]})
    filled = lpn.fill(frame, taken_out(frame["short"]))
    assert (list(filled.values), filled.sources) == (SHORT, ("name",))


def test_rows_may_hold_the_column_to_fill():
    rows = list(zip(NAMES, [*SHORT[:3], "", ""], strict=True))
    filled = lpn.fill(rows, SHORT[:3])
    assert (filled.values, filled.sources) == (SHORT, ("cell 1",))


def test_a_frame_is_filled_from_outputs_that_are_not_its_column():
    frame = pd.DataFrame({"name": NAMES})
    assert lpn.fill(frame, SHORT[:3]).values == SHORT
    filled = lpn.fill(frame, pd.Series(SHORT[:3]), columns=pd.Index(["person"]))
    assert (filled.values.tolist(), filled.sources) == (SHORT, ("person",))


@pytest.mark.parametrize(
    ("inputs", "outputs", "message"),
    [
        (NAMES, pd.DataFrame({"short": SHORT}), "outputs must be one column"),
        ([{"name": each} for each in NAMES], SHORT[:3], "not a dict"),
    ],
)
def test_the_names_of_columns_are_not_taken_for_cells(inputs, outputs, message):
    with pytest.raises(lpn.InputError, match=message):
        lpn.fill(inputs, outputs)


def test_an_example_may_say_that_its_value_is_empty(cli, tmp_path):
    rows = ["555-0100 x12,12", "555-0142, <Empty>", "555-0199 x7,7", "555-0123,", "555-0111 x345,"]
    (path := tmp_path / "t.csv").write_text("\n".join(["phone,extension", *rows]))
    done = cli("fill", path, "--column", "extension", "--output", out := tmp_path / "out.xlsx")
    column = [cell.value for cell in openpyxl.load_workbook(out).active["B"]]
    assert column == ["extension", "12", None, "7", None, "345"]
    assert "from 3 example(s)" in done.out
    frame = pd.read_csv(path, dtype=str)
    assert lpn.fill(frame, list(frame["extension"])).values == ["12", "", "7", "", "345"]


def test_a_row_that_the_examples_leave_open_is_unsure():
    rows = [[name, name] for name in NAMES] + [["Ann Lee", "Bob Ray"], ["", ""], ["x" * 1001, ""]]
    filled = lpn.fill(rows, SHORT[:3])
    assert (list(filled.unsure), filled.ask) == ([5, 7], 5)
    assert filled.values[6:] == [None, None]


@pytest.mark.ci
def test_a_late_example_that_the_first_search_did_not_see_is_fitted_too():
    prices = [f"{n}.{n % 3}1" for n in range(11, 31)] + ["40.79", "50.88"]
    filled = lpn.fill(prices, [str(round(float(each))) for each in prices[:-1]])
    assert filled.values[-1] == "51"


def test_the_manual_shows_what_its_example_prints(cli, monkeypatch):
    monkeypatch.chdir(root := Path(__file__).parent.parent)
    page = (root / "docs" / "text.md").read_text("utf-8")
    done = cli("fill", "examples/people.csv", "--column", "badge")
    rows = [re.split(r"  +", line.strip()) for line in done.out.splitlines()[4:7]]
    assert [row[4] for row in rows] == ["Emmy N. 1882", "Kurt G. 1906", "John N. 1903"]
    assert all(row[4] in page for row in rows)
    assert any(row[3] != row[4] for row in rows)


def test_searches_start_again_before_they_give_up():
    people = [
        ["Ada Lovelace", "1815-12-10"],
        ["Alan Turing", "1912-06-23"],
        ["Grace M. Hopper", "1906-12-09"],
        ["Emmy Noether", "1882-03-23"],
        ["Kurt Gödel", "1906-04-28"],
        ["John von Neumann", "1903-12-28"],
    ]
    badges = ["Ada L. (Dec 1815)", "Alan T. (Jun 1912)", "Grace H. (Dec 1906)"]
    assert lpn.fill(people, badges).values[3] == "Emmy N. (Mar 1882)"


def test_a_number_of_another_layout_is_not_filled_in_silence():
    phones = ["(425) 555-0100", "(206) 555-0199", "(312) 555-0142", "+1 (415) 555-0123"]
    filled = lpn.fill(phones, ["425-555-0100", "206-555-0199", "312-555-0142"])
    assert filled.values[3] == "415-555-0123" or 3 in filled.unsure


def test_a_terminal_that_lacks_a_character_shows_its_escape(cli, monkeypatch):
    monkeypatch.setattr("sys.stdout", ascii_only := io.TextIOWrapper(io.BytesIO(), "ascii"))
    cli("fill", Path(__file__).parent.parent / "examples" / "people.csv", "--column", "badge")
    assert rb"G\xf6del" in ascii_only.buffer.getvalue()


def test_nothing_fits_can_come_back_from_another_process():
    error = pickle.loads(pickle.dumps(lpn.NothingFits("why", [2], mistyped=True)))
    assert (str(error), error.rows, error.mistyped) == ("why", (2,), True)


@pytest.mark.ci
def test_the_preview_tells_two_columns_of_one_name_apart(cli, tmp_path):
    rows = [f"x,{name},{SHORT[n] if n < 3 else ''}" for n, name in enumerate(NAMES)]
    (path := tmp_path / "t.csv").write_text("\n".join(["name,name,short", *rows]), "utf-8")
    shown = cli("fill", path, "--column", "short").out
    assert "name (column 2)" in shown and re.search("Emmy Noether .* E. Noether", shown)


@pytest.mark.ci
@pytest.mark.parametrize(
    ("rows", "right"),
    [
        (["OVAL", "DISK", "FLASH", "", "", "CONE"], "Oval Disk Flash Unknown Unknown Cone"),
        (["1.031", "0.875", "0.679", "2.5", "-0.072", "-3"], "+1.03 +0.88 +0.68 +2.50 -0.07 -3.00"),
        (
            ["+4230+0131", "+2518+5518", "+341+69", "+17-6148", "-848+1314", "-34-58"],
            "+4230 +2518 +341 +17 -848 -34",
        ),
    ],
    ids=["default", "plus", "signed"],
)
def test_rows_unlike_the_examples_get_what_a_person_would_write(rows, right):
    rows = [[row, "NY"] for row in rows]
    assert lpn.fill(rows, right.split()[:4]).values == right.split()


@pytest.mark.ci
def test_a_case_that_no_latent_holds_is_found_by_rounding():
    rows = ["roll purge", "voter id rules", "early voting", "mail-in ballots", "drop/pick up"]
    right = list(map(str.capitalize, rows))
    assert lpn.fill(rows, right[:3]).values == right
