"""Exact rules, which need no network: their cuts, their file, and rounding a guess to one."""

import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lpn
from lpn.domains.text import choices
from lpn.domains.text.program import Program, Slot
from lpn.domains.text.rounding.cutting import Cutter
from lpn.domains.text.rounding.markers import marker_rivals
from lpn.domains.text.rounding.rounder import Rounded, excepting, plainer, round_guesses
from lpn.domains.text.rounding.sketches import Guess
from lpn.domains.text.rule.advice import row_like
from lpn.domains.text.rule.doubts import Judge
from lpn.domains.text.rule.places import BETWEEN, TEXT, Cut, Place, Token
from lpn.domains.text.rule.rules import rule_of
from lpn.domains.text.rule.steps import Constant, Copy, Rival, run
from lpn.domains.text.rule.wording import describe
from lpn.domains.text.settling.evidence import Column

STORED = Path(__file__).parent / "formats" / "fill-rule-1.json"
TABLE = 'born,name,paid\n1882-03-23,"Noether, Emmy",7\n1906-04-28,Gödel,1234.567\n'
COMMA = Token(TEXT, ",")

quick = settings(max_examples=100, deadline=None, derandomize=True)
texts = st.text("abZé7 ,-", max_size=14).map(str.strip)


def cut(text, *cuts):
    return Place(0, cuts).text(text)


@quick
@given(texts)
def test_a_cut_does_what_the_methods_of_str_do(text):
    assert cut(text, Cut("before", COMMA, 0, optional=True)) == text.split(",")[0].strip()
    assert cut(text, Cut("after", COMMA, -1, optional=True)) == text.split(",")[-1].strip()
    assert cut(text, Cut("after", COMMA)) == text.partition(",")[2].strip()
    assert cut(text, Cut("before", COMMA, -1)) == text.rpartition(",")[0].strip()
    assert cut(text, Cut("only", Token("word"), 1)) == "".join(text.split()[1:2])
    assert cut(text, Cut("from", Token("character"), -3, optional=True)) == text[-3:]
    replacing = Copy(Place(0, each=Token(BETWEEN, ",")), separator="; ")
    assert run((replacing,), text) == text.replace(",", "; ")


@quick
@given(texts, st.integers(0, 14), st.integers(1, 14))
def test_there_are_cuts_to_any_span_and_all_of_them_lead_there(text, low, length):
    if text[low : (high := min(low + length, len(text)))]:
        found = Cutter([text]).to(text, (low, high), 2)
        assert {Place(0, cuts).spans(text) for cuts in found} == {((low, high),)}


def test_the_search_for_cuts_is_bounded(monkeypatch):
    monkeypatch.setattr("lpn.domains.text.rounding.cutting._MOST_SCANNED", 100)
    text = "ab, cd-ef (gh) ij: kl/mn op"
    assert max(map(len, (cutter := Cutter([text])).to(text, (4, 6), 2))) == 2
    assert cutter.is_spent
    assert {(len(cuts), cut(text, *cuts)) for cuts in cutter.to(text, (11, 13), 3)} == {(1, "gh")}


def rounded(examples, others, ends):
    """From a latent that copies each row up to its place among the `ends`."""
    chosen = choices.Choices._make([0] * len(choices.COUNTS))._replace(mode=choices.SPAN)
    guess = Guess(Program((Slot(0, "", chosen),)), [(((0, end),),) for end in ends])
    return round_guesses([guess], examples, others, Column([*dict(examples), *others]))


SURNAMES = [("Holt, Mr. Al", "Holt"), ("Verde, Mrs. Jo (Tate)", "Verde"), ("Quay, Ms. Di", "Quay")]


@pytest.mark.parametrize("ends", [(4, 5, 4, 5, 3), (4, 2, 7, 5, 3)], ids=["fits", "misses"])
def test_a_pointer_that_stops_early_is_rounded_to_the_comma(ends):
    others = ["Nolan-Yates, Ms. Jo", "van Bilt, Mr. Tim"]
    found = rounded(SURNAMES, others, ends)
    assert [run(found.steps, each) for each in others] == ["Nolan-Yates", "van Bilt"]
    assert describe(found.steps, ["name"], others) == ['name up to the first ", " (if any)']


@pytest.mark.parametrize("pattern", ["{}/x/y-z", "{}.p"])
def test_the_unfilled_rows_choose_among_cuts_that_fit(pattern):
    codes = [f"DE-{n}" for n in range(5, 25)]
    examples = [("AB-12/p", "AB-12"), ("CD-3/q", "CD-3"), ("EF-567/r", "EF-567")]
    found = rounded(examples, others := list(map(pattern.format, codes)), [5, 4, 6, *[1] * 20])
    assert [run(found.steps, each) for each in others] == codes


@pytest.mark.parametrize(
    ("value", "fits"), [("", True), ("Acme (Ltd), Kent", True), ("Acne", False)]
)
def test_an_example_of_another_kind_is_an_exception_unless_it_looks_mistyped(value, fits):
    examples = [("Holt, Al", "Holt"), ("Verde, Jo", "Verde"), ("Acme (Ltd), Kent", value)]
    found = rounded(examples, others := ["Quay, Di", "Zeta (Inc), York"], (4, 5, 4, 4, 4))
    assert found.misfits == ([] if fits else [2])
    if fits:
        assert [run(found.steps, each) for each in others] == ["Quay", value and others[1]]


WHOLE, FIRST = Copy(Place(0)), Copy(Place(0, (Cut("only", Token("word")),)))


@pytest.mark.parametrize(
    ("usual", "rest", "odd", "later"),
    [
        ((FIRST, Constant("!")), ("Al Roe", "Al!"), ("", "nobody!"), ("Bo Ray", "Bo!")),
        (
            (WHOLE,),
            ("Kent", "Kent"),
            ("Yale University", "Yale Univ."),
            ("University Z", "Univ. Z"),
        ),
        ((WHOLE, Constant(" N")), ("3.5", "3.5 N"), ("-20.6", "20.6 S"), ("-1.5", "1.5 S")),
    ],
    ids=["a default", "a replacement", "a sign"],
)
def test_a_rule_is_mended_for_an_odd_example(usual, rest, odd, later):
    found = excepting(Rounded(usual, [], [1], 0), [rest, odd], [later[0]])
    assert [run(found.steps, row) for row, _ in (rest, odd, later)] == [rest[1], odd[1], later[1]]


@pytest.mark.parametrize("typed", ["Yale Univeristy", "Yale Universit"])
def test_a_rule_is_not_mended_for_a_slip(typed):
    examples = [("Kent", "Kent"), ("Yale University", typed)]
    assert excepting(Rounded((WHOLE,), [], [1], 0), examples, ["Rice University"]) is None


def test_after_a_refusal_a_row_like_the_odd_example_is_asked_for():
    assert row_like("-3%", ["1%", "2%"], {3: "4%", 4: "-3%", 5: "-7%"}) == 5
    assert row_like("-3%", ["1%", "2%"], {3: "4%", 4: "-3%"}) is None


def test_a_verdict_does_not_depend_on_the_rows_before_it():
    examples = [
        (f"user {n} from {host} port 2", host) for n, host in enumerate(["a.b", "cd.e", "f.g"])
    ]
    steps = (Copy(Place(0, (Cut("after", Token(TEXT, "from")), Cut("only", Token("word"))))),)
    rows = ["user 7 from h.i port 2", "user 7 into h.i from 2", "user 7 from h.i more 2"]
    judge = Judge(steps, (), examples, ["line"])
    alone = [Judge(steps, (), examples, ["line"]).verdict(row) for row in rows]
    assert list(map(judge.verdict, rows)) == alone
    assert [each.value for each in alone] == ["h.i", "2", "h.i"]


def test_a_stored_rule_fills_and_flags_as_it_did(tmp_path):
    rule = lpn.FillRule.load(STORED)
    frame = pd.read_csv(io.StringIO(TABLE), dtype=str)
    filled = rule.fill(frame)
    assert filled.values[0] == "E. NOETHER (Mar 1882) 7.00"
    assert (list(filled.unsure), filled.answer) == ([1], None)
    rule.save(again := tmp_path / "again.json")
    assert lpn.FillRule.load(again) == rule
    with pytest.raises(lpn.InputError, match="reads a column 'paid', which the inputs lack"):
        rule.fill(frame[["name", "born"]])


def test_the_command_runs_a_rule_without_jax_and_adds_its_column(tmp_path):
    (table := tmp_path / "t.csv").write_text(TABLE, "utf-8")
    arguments = ["fill", str(table), "--rule", str(STORED), "--output", "-"]
    code = "import sys; sys.modules.update(jax=None, numpy=None); import lpn.cli; "
    code += f"lpn.cli.main({arguments})"
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, encoding="utf-8", check=True
    )
    assert done.stdout.splitlines()[:2] == [
        "born,name,paid,badge",
        '1882-03-23,"Noether, Emmy",7,E. NOETHER (Mar 1882) 7.00',
    ]
    assert "Filled 2 row(s) by the rule; 1 unsure" in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "is a rule of version 2"),
        ('"format"', '"form"', "is no rule of lpn fill"),
        ('"upper case"', '"eval"', "no case is named 'eval' - at `$.steps[2]`"),
        ('"kind": "character"', '"kind": "(a+)+"', "no token is a '(a+)+'"),
        ('"field": "year"', '"field": "era"', "'era' is no known field"),
        ('"cell": 2', '"cell": 3', "reads a column that the rule does not name"),
        ('"links": []', '"spellings": ["Old"]', "no spelling is named 'Old'"),
        ("{", "", "is no rule of lpn fill"),
    ],
)
def test_a_bad_rule_gets_one_message(cli, tmp_path, old, new, message):
    (rule := tmp_path / "r.json").write_text(STORED.read_text("utf-8").replace(old, new), "utf-8")
    done = cli("fill", tmp_path / "t.csv", "--rule", rule)
    assert done.status == 2
    assert done.err.startswith(f"error: {rule}: ")
    assert message in done.err


@pytest.mark.parametrize("label", ["Total", " GRAND TOTAL:", "Summe"])
def test_a_last_row_of_totals_is_unsure(label):
    rule = rule_of(["shop"], (Copy(Place(0), "upper case"),), (), [("Holt", "HOLT"), ("Al", "AL")])
    filled = rule.fill(["Total", "Quay", "Verde", "Totalmix", label, ""])
    assert filled.unsure == {4: "it looks like a row of totals"}
    frame = pd.DataFrame({"id": ["1", "2", label], "shop": ["Quay", "Verde", "Both"]})
    assert rule.fill(frame).unsure == {2: "it looks like a row of totals"}


def test_a_word_that_the_examples_repeat_by_chance_is_no_landmark():
    examples = [(f"{n}:05 mira-1 job{n} ends", "mira-1") for n in range(3)]
    hosts = ["mira-1", "Quay", "tom.b", "Verde"] * 5
    others = [f"{n}:06 {host} task{n} starts" for n, host in enumerate(hosts)]
    chosen = choices.Choices._make([0] * len(choices.COUNTS))._replace(mode=choices.SPAN)
    guess = Guess(Program((Slot(0, "", chosen),)), [(((5, 11),),)] * 23)
    found = round_guesses([guess], examples, others, Column([*dict(examples), *others]))
    assert [run(found.steps, each) for each in others] == hosts


AFTER_COLON = (Copy(Place(0, (Cut("after", Token(TEXT, ":"), optional=True),))),)


def test_a_word_that_all_examples_drop_is_a_marker_unless_the_table_is_sorted_by_it():
    shown, rest = ["RE: lunch", "RE: the bill"], ["Note: call Al", "Fwd: keys"]
    (rival,) = marker_rivals(AFTER_COLON, shown, [*shown, *rest, "RE: car"])
    assert [run(rival.steps, row) for row in ("RE: car", *rest)] == ["car", *rest]
    assert not list(marker_rivals(AFTER_COLON, shown, [*shown, "RE: car", *rest, *rest]))


def test_one_recased_word_as_every_value_may_be_a_label():
    shown = ["a:pdf", "b:pdf"]
    steps = (Copy(AFTER_COLON[0].place, "upper case"),)
    (rival,) = marker_rivals(steps, shown, [*shown, "c:html", "d:html"])
    assert [run(rival.steps, row) for row in ("e:pdf", "c:html")] == ["PDF", ""]


def test_a_row_that_loses_more_than_the_one_word_that_the_examples_do_is_unsure():
    steps = (Copy(Place(0, (Cut("after", Token(TEXT, "The"), optional=True),))),)
    examples = [("The Mill", "Mill"), ("The Red Barn", "Red Barn"), ("Heat", "Heat")]
    filled = rule_of(["title"], steps, (), examples).fill(["The Fog", "Leon: The Cook", "Up"])
    assert filled.unsure == {1: 'it drops more than the "The" that the examples drop'}


def test_an_earlier_rule_is_kept_only_if_it_fits_and_is_plainer():
    spliced = Rounded((*AFTER_COLON, Copy(Place(0, (Cut("only", COMMA),)))), [], [], 0)
    earlier, examples = Rounded((FIRST,), [Rival(AFTER_COLON, 1.0)], [], 0), [("a:b c", "b c")]
    assert plainer(spliced, earlier, examples).steps == AFTER_COLON
    assert plainer(spliced, earlier, [*examples, ("a,:b", "b,")]) == spliced
    assert plainer(plain := Rounded(AFTER_COLON, [], [], 0), spliced, examples) == plain
