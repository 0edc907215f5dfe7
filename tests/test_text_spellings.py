"""A rule may read its rows in another spelling, if the examples show one."""

import html
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lpn
from lpn.domains.text.spellings import SPELLINGS, respelt, spellings_in

quick = settings(max_examples=100, deadline=None, derandomize=True)
texts = st.text("aZäÖßłÆé' &<%20;", max_size=12)


@quick
@given(texts)
def test_decoding_undoes_the_standard_librarys_encoding(text):
    assert respelt(quote(text), ["no percent codes"]) == text
    assert respelt(html.escape(text), ["no entities"]) == text


@quick
@given(texts, st.sampled_from([str, str.upper, str.lower]))
def test_no_spelling_is_found_for_a_copy(text, case):
    assert spellings_in([(text, case(text))]) == ()


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_spelling_keeps_a_rows_cells_apart(name):
    assert respelt("a%00b\0&#0;\0ö'x", [name]).count("\0") == 2


@pytest.mark.parametrize(
    ("name", "text", "right"),
    [
        ("German", "Öl für Gießen, ÜBER GIEßEN", "Oel fuer Giessen, UEBER GIESSEN"),
        ("plain", "Łódź, Tromsø, Æbeltoft, Đà", "Lodz, Tromso, Aebeltoft, Da"),
        ("plain", "Йосип", "Йосип"),
        ("no percent codes", "caf%E9 100%beef", "caf%E9 100%beef"),
        ("no entities", "R&copyright; &#0;", "R&copyright; &#0;"),
        ("no apostrophes", "O'Neil's 'dog'", "ONeils 'dog'"),
    ],
)
def test_a_text_is_respelt(name, text, right):
    assert respelt(text, [name]) == right


@pytest.mark.parametrize(
    ("examples", "right"),
    [
        ([("Köln", "koeln"), ("Bonn", "bonn")], ("German",)),
        ([("Gießen", "Giessen"), ("Köln", "Koln")], ("plain",)),
        ([("Gießen", "Giessen"), ("Köln", "Köln")], ()),
        ([("Köln", "Koln")], ()),
        ([("Jo Müller\0mueller@example.org", "mueller")], ()),
        ([("Jörg O'Neil", "joerg.oneil")], ("German", "no apostrophes")),
    ],
)
def test_a_spelling_is_found_only_if_every_example_agrees(examples, right):
    assert spellings_in(examples) == right


@pytest.mark.ci
def test_a_saved_rule_respells_and_shows_the_cells_as_given(tmp_path):
    towns = ["Bad Tölz", "München", "Neu Ulm", "Groß Rönnau"]
    filled = lpn.fill(towns, ["bad-toelz", "muenchen", "neu-ulm"])
    assert (filled.values[3], filled.inputs(3)) == ("gross-roennau", {"cell 1": "Groß Rönnau"})
    assert "ae, oe, ue and ss" in str(filled.rule)
    filled.rule.save(tmp_path / "rule.json")
    assert lpn.FillRule.load(tmp_path / "rule.json").fill(["Alt Lübars"]).values == ["alt-luebars"]


@pytest.mark.ci
def test_a_spelling_that_the_rule_does_not_need_is_dropped():
    rows = ["Lund, ø 12 mm", "Oslo, ø 14 mm", "Tromsø, ø 9 mm"]
    assert lpn.fill(rows, ["From Lund", "From Oslo"]).values[2] == "From Tromsø"


@pytest.mark.ci
def test_a_row_is_unsure_if_it_is_respelt_in_another_column_than_the_examples():
    rows = [["Jörg", "Bonn"], ["Ann", "Ulm"], ["Tom", "Köln"], ["Sören", "Kiel"]]
    filled = lpn.fill(rows, ["Joerg (Bonn)", "Ann (Ulm)"])
    assert (filled.values[3], list(filled.unsure)) == ("Soeren (Kiel)", [2])
