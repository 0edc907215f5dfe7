"""Each cell that `lpn.fill` writes is right, or flagged if the examples cannot decide it."""

from datetime import date
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from text_cases import CASES, Hard, Open, days

import lpn


@pytest.fixture(scope="module")
def model():
    return lpn.load("text")


def check(model, *pairs, shown=3):
    inputs, right = zip(*pairs, strict=True)
    filled = lpn.fill(inputs, right[:shown], model=model)
    for n in range(shown, len(pairs)):
        found = inputs[n], filled.values[n], filled.unsure.get(n)
        if isinstance(right[n], Open):
            assert n in filled.unsure, found
        elif not (isinstance(right[n], Hard) and n in filled.unsure):
            assert found == (inputs[n], right[n], None)
    return filled


@pytest.mark.ci
@pytest.mark.parametrize("name", CASES)
def test_a_cell_is_right_or_flagged(model, name):
    check(model, *CASES[name])


@pytest.mark.ci
@pytest.mark.parametrize("locale", ["en_US", "de_DE", "fr_FR", "de_CH", "nl_NL", "hi_IN", "sv_SE"])
def test_a_locales_amounts_are_read_from_examples_without_a_sign(model, locale):
    texts = ["1234.56", "7.25", "310.10", "-45.00", "-7415.90", "12345678.91", "0.05"]
    cells = (
        format_currency(Decimal(each), "EUR", locale=locale, format_type="accounting")
        for each in texts
    )
    check(model, *zip(cells, texts, strict=True))


@pytest.mark.ci
@pytest.mark.parametrize("locale", ["de", "fr", "ru", "de_CH", "en_IN"])
def test_a_number_is_rounded_and_written_as_in_a_locale(model, locale):
    values = [*map(Decimal, ["123456.567", "7.211", "4310.129", "45.018", "97415.934", "0.051"])]
    written = (format_decimal(round(each, 2), locale=locale) for each in values)
    check(model, *zip(map(str, values), written, strict=True))


@pytest.mark.ci
@pytest.mark.parametrize(
    ("read", "written", "form"),
    [("fr", "es", "long"), ("pl", "de", "full"), ("en", "ru", "long"), ("ja", "fr", "medium")],
)
def test_a_date_is_put_from_one_language_into_another(model, read, written, form):
    some = days(date(2019, 2, 14), 53, 30)
    check(model, *((format_date(d, "long", read), format_date(d, form, written)) for d in some))


@pytest.mark.ci
def test_a_column_that_only_a_late_example_uses_is_a_source(model):
    suffixes = [""] * 11 + ["MD", "", "Jr", "", "PhD", "III"]
    rows = [[f"An{'na' * n}", f"Le{'e' * (n % 5)}", each] for n, each in enumerate(suffixes)]
    check(model, *((cells, " ".join(cells).strip()) for cells in rows), shown=14)


@pytest.mark.ci
def test_an_empty_example_excuses_only_cells_like_it(model):
    cells = ["19/03/2024", "12/04/2024", "21/05/2023", "TBC", "20/03/2024"]
    rule = lpn.fill(cells, ["2024-03-19", "2024-04-12", "2023-05-21", "<empty>"], model=model).rule
    filled = rule.fill(["tbd", "45390", "31/04/2024", "30/04/22"])
    assert (filled.values, list(filled.unsure)) == (["", "", "", "2022-04-30"], [1, 2])


@pytest.mark.ci
def test_a_complete_column_is_read_in_place_of_a_half_filled_one(model):
    some = days(date(2023, 3, 19), 41, 9)
    rows = [[f"{day:%d/%m/%Y}", str(day) * (n < 3)] for n, day in enumerate(some)]
    filled = check(model, *zip(rows, (f"{day:%Y-%m}" for day in some), strict=True))
    assert filled.sources == ("cell 1",)


@pytest.mark.ci
def test_the_unlike_row_is_asked_for_where_nothing_is_unsure(model):
    cells = ["12", "7", "30", "41", "5", "-8", "16", "-2"]
    filled = lpn.fill(cells, [f"{each} m" for each in cells[:3]], model=model)
    assert filled.ask in (5, 7)


@pytest.mark.ci
def test_values_are_looked_up_and_not_spelt_from_scraps(model):
    levels = {"D": "Debug", "I": "Info", "W": "Warning"}
    words = ["Influx", "fox", "window", "Item", "often", "panel", "clock", "tile", "no", "lock"]
    cells = [
        f"{n} {key} {word}" for n, (key, word) in enumerate(zip("DDIIDIDIWD", words, strict=True))
    ]
    filled = lpn.fill(cells, [levels[each.split()[1]] for each in cells[:4]], model=model)
    assert filled.values[4:] == ["Debug", "Info", "Debug", "Info", None, "Debug"]


@pytest.mark.ci
def test_a_cell_that_is_not_copied_decides_a_constant(model):
    names = ["Lance", "Adams", "Bell", "Harris", "Kreps", "Morris"]
    rows = [["Female" if n in (3, 4) else "Male", name] for n, name in enumerate(names)]
    right = [f"{'Mr.' if sex == 'Male' else 'Ms.'} {name}" for sex, name in rows]
    assert list(lpn.fill(rows, right[:3], model=model, all_columns=True).unsure) == [3, 4]
    assert lpn.fill(rows, right[:4], model=model, all_columns=True).values == right


@pytest.mark.ci
def test_a_value_that_no_program_writes_is_looked_up(model):
    filled = lpn.fill(["M", "F", "F", "M", "X"], ["Male", "Female"], model=model)
    assert (filled.values[2:], list(filled.unsure)) == (["Female", "Male", None], [4])
    assert filled.explain(2) == '"Female"  what cell 1 stands for: "Male" for "M", "Female" for "F"'
    rows = [["M", "1"], ["F", "2"], ["F", "2"], ["M", "2"]]
    assert list(lpn.fill(rows, ["Male", "Female"], model=model).unsure) == [3]


@pytest.mark.ci
@pytest.mark.parametrize(
    ("cells", "right"),
    [
        ("78.95119396 40.42601227 11.93448526 -3.1234567", "78.95119 40.42601 11.93449 -3.12346"),
        ("9134566 9266225 1344324 55001", "9130000 9270000 1340000 60000"),
        ("25216887845 94078692695 77971694416 1460000000", "25.2B 94.1B 78.0B 1.5B"),
    ],
    ids=["five decimals", "tens of thousands", "billions"],
)
def test_a_rounding_that_no_latent_holds_is_found(model, cells, right):
    assert lpn.fill(cells.split(), right.split()[:3], model=model).values == right.split()


@pytest.mark.ci
def test_examples_that_round_to_zero_show_their_step_by_their_decimals(model):
    cells, right = ["3.7e-09"] * 3 + ["4.51821e-06", "0.25"], ["0.000000"] * 3
    assert lpn.fill(cells, right, model=model).values[3:] == ["0.000005", "0.250000"]


@pytest.mark.ci
@pytest.mark.parametrize(
    "cells",
    [
        ["COZINE AVENUE", "LIBERTY AVENUE", "86 STREET", "67 STREET", "AVENUE C", "BROADWAY"],
        [
            *["Autauga County, AL", "Bibb County, AL", "Lee County, GA", "Kern County, CA"],
            *["Hot Spring County, AR", "Nome Census Area, AK"],
        ],
    ],
)
def test_words_are_replaced_though_no_example_is_a_plain_copy(model, cells):
    right = [
        each.replace("AVENUE", "AVE").replace("STREET", "ST").replace("County", "Co.")
        for each in cells
    ]
    assert lpn.fill(cells, right[:3], model=model).values == right


@pytest.mark.ci
def test_a_word_that_every_example_moves_may_be_a_condition(model):
    titles = ["Red Barn", "Mill", "Long Way Home", "Old Bridge", "Last Train", "Deep End"]
    moved = [(f"The {each}", f"{each}, The") for each in titles]
    check(model, *moved[:4], ("Night Shift", Hard("Night Shift")), *moved[4:])


@pytest.mark.ci
def test_a_short_group_of_digits_says_nothing_of_a_long_one(model):
    ids = ["163-52-7877", "130-54-6890", "470-86-7698", "201-33-4410"]
    check(model, *((x, f"***-**-{x[-4:]}") for x in ids), ("394396137", Hard("***-**-6137")))


def salutations(names, sexes):
    numbered = enumerate(names.split())
    rows = [[str(101 + 7 * n), name, sexes[n in (3, 5, 6)]] for n, name in numbered]
    return rows, [f"Dear {'Mr.' if sex == sexes[0] else 'Ms.'} {name}" for _, name, sex in rows]


@pytest.mark.ci
def test_a_constant_is_not_spelt_from_scraps_where_a_column_decides_it(model):
    rows, right = salutations("Lance Adams Bell Harris Kreps Morris Quay Holt", ("Male", "Female"))
    assert lpn.fill(rows, right[:4], model=model).values == right


@pytest.mark.ci
@pytest.mark.parametrize("sexes", [("Male", "Female"), ("1", "2")])
def test_a_column_that_decides_a_constant_is_found_from_two_examples(model, sexes):
    rows, right = salutations("Lance Novak Bell Meyer Kreps Tanaka Quay Holt", sexes)
    with pytest.raises(lpn.NothingFits, match=f'on cell 3, which is "{sexes[1]}"') as caught:
        lpn.fill(rows, right[:4], model=model)
    assert caught.value.ask == 5
    assert lpn.fill(rows, [*right[:4], None, right[5]], model=model).values == right


@pytest.mark.ci
def test_a_value_typed_in_the_wrong_row_is_no_label(model):
    towns = [
        "Paris",
        "Rome",
        "Oslo",
        "New York",
        *(f"Town{'n' * n}" for n in range(30)),
        "New York",
    ]
    with pytest.raises(lpn.NothingFits) as caught:
        lpn.fill(towns, ["PARIS", "ROME", "OSLO", "BERN"], model=model)
    assert caught.value.rows == (3,)


@pytest.mark.ci
@pytest.mark.parametrize(
    ("cells", "typed"),
    [
        ("ann|bob|carl|IBM|dora|IBM", "Ann|Bob|Carl|Dora"),
        ("28|5|1|3|7|9|12|14|1", "28 items|5 items|1 ite"),
        ("Ann Lee|Bob Ray|Cy Hill|Mary-Jo Fox|Di Fox|Jean-Luc Roy", "active|active|active|retired"),
    ],
    ids=["another row's value", "a slip in a singular", "a hyphen that is no sign"],
)
def test_an_odd_example_makes_no_exception_of_other_rows(model, cells, typed):
    try:
        filled = lpn.fill(cells.split("|"), typed.split("|"), model=model)
    except lpn.NothingFits as refusal:
        assert refusal.rows == (typed.count("|"),)
    else:
        assert str(filled.rule).startswith("what cell 1 stands for")
        assert filled.unsure
