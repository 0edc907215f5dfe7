"""Each cell that `lpn.fill` writes is right, or flagged if the examples cannot decide it."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal

import lpn


class Open(str):
    """A right value that the examples leave open, so that its row must be flagged."""


class Hard(str):
    """A right value that may be missed, as long as its row is flagged."""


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


def days(first, step, count):
    return [first + timedelta(n * step) for n in range(count)]


NUMBERS = {
    "rounded": [
        *[("1.234", "1.23"), ("17.678", "17.68"), ("250.1", "250.10"), (".5", "0.50")],
        *[("\u22123.456", "-3.46"), ("(3.456)", "-3.46"), ("3.456-", "-3.46"), ("-$5.50", "-5.50")],
        *[("1 234.5", "1234.50"), ("1.234,20", "1234.20"), (1e16, "10000000000000000.00")],
        ("5K", Open("5000.00")),
    ],
    "put together from scraps": [
        *[("$2,310.00", "2310.00"), ("-$4.80", "-4.80"), ("$57.25", "57.25")],
        *[("-$7,415.90", "-7415.90"), ("($1,000,300.00)", "-1000300.00")],
    ],
    "copied": [
        *[
            ("paid $35.00 to Al", "35.00"),
            ("paid $12.10 to Bo", "12.10"),
            ("got $7.25 on 3 May", "7.25"),
        ],
        ("paid -$200.50 to Cy", "-200.50"),
    ],
    "the column shows the mark": [
        *[("17,567", "17.57"), ("5,004", "5.00"), ("0,126", "0.13")],
        *[("1.234,206", "1234.21"), ("-3,5", "-3.50"), ("2,500", "2.50")],
    ],
    "nothing shows the mark": [
        *[
            ("5", "5.00"),
            ("12", "12.00"),
            ("7", "7.00"),
            ("-3", "-3.00"),
            ("1,234", Open("1234.00")),
        ],
    ],
    "scaled, and not rounded": [
        *[("3750", "3.750 kg"), ("3800", "3.800 kg"), ("3250", "3.250 kg"), ("4671", "4.671 kg")],
    ],
    "rounded, or cut off": [
        ("12.3", "12"),
        ("7.1", "7"),
        ("845.4", "845"),
        ("3.2", "3"),
        ("7.9", Open("8")),
    ],
    "a sign before a currency": [
        *[("1234.5", "$1,234.50"), ("7", "$7.00"), ("31.25", "$31.25"), ("-4.8", Open("-$4.80"))],
    ],
    "a sign that an example shows": [
        *[("1234.5", "$1,234.50"), ("-7", "-$7.00"), ("31.25", "$31.25")],
        *[("-4100.8", "-$4,100.80"), ("6", "$6.00")],
    ],
    "cents": [
        *[("1016.46", "$1,016.46"), ("296.75", "$296.75"), ("5630.91", "$5,630.91")],
        *[("4175.5", "$4,175.50"), ("7.126", Open("$7.13"))],
    ],
    "scaled, with a last zero": [
        *[("5.3", "0.053"), ("5.4", "0.054"), ("18.6", "0.186"), ("7.0", Open("0.070"))],
    ],
    "left as they are": [
        *[("145.61", "145.61"), ("27.35", "27.35"), ("-3.97", "-3.97"), ("6.12", "6.12")],
        ("166.62900000000002", Open("166.63")),
    ],
    "a share's digits": [
        *[("0.95", "95%"), ("0.88", "88%"), ("0.17", "17%"), ("0.5", "50%"), ("0.03", "3%")],
        ("0.029", Open("3%")),
    ],
    "in thousands": [
        *[("24,297", "24k"), ("85,061", "85k"), ("7,584", "8k")],
        *[("1,983,156", "1983k"), ("975", "1k")],
    ],
    "rounded up": [
        ("0.063", "0.07"),
        ("0.011", "0.02"),
        ("2.542", "2.55"),
        ("-0.012", Hard("-0.02")),
    ],
    "a band": [(str(n), f"{n // 20 * 20}-{n // 20 * 20 + 19}") for n in (25, 44, 63, 34, 95)],
    "a postcode that lost its zero": [
        *((each, each) for each in ("99519", "36207", "72701", "10001")),
        ("6610", Open("06610")),
    ],
    "padded and run together": [
        ([str(a), str(b)], f"{a:02}{b:03}")
        for a, b in ((1, 51), (22, 79), (6, 137), (48, 201), (8, 1), (55, 9))
    ],
    "a postcode": [
        *[(["Ann", "72701"], "Ann 72701"), (["Bo", "12345"], "Bo 12345")],
        *[(["Cy", "55512"], "Cy 55512"), (["Di", "01752"], "Di 01752")],
    ],
}
CONSTANTS = {
    "a late currency": [
        *[([f"{n}.50", "USD"], f"{n}.50 USD") for n in range(7, 308)],
        (["900.00", "JPY"], "900.00 JPY"),
        *[([f"{n}.25", "USD"], f"{n}.25 USD") for n in range(100)],
    ],
    "a currency's sign": [
        *[([f"{n}.50", "USD"], f"${n}.50") for n in range(8, 12)],
        (["900.00", "JPY"], Open("¥900.00")),
    ],
    "a quarter": [
        (str(day), f"{day.year}-Q{(day.month + 2) // 3}") for day in days(date(2012, 1, 1), 9, 60)
    ],
    "a month's name": [
        ([f"No {n}", str(day)], f"No {n} ({day:%B})")
        for n, day in enumerate(days(date(2012, 1, 4), 9, 12), 41)
    ],
    "a year": [
        ([name, f"Jun 12 {year}"], f"{name} ({year})")
        for name, year in (("Up", 1998), ("Big Fish", 1998), ("Heat", 1998), ("Jaws", 1975))
    ],
    "run together": [
        (f"{day:%b} {day.day}, {day.year}", f"{day:%Y%m%d}")
        for day in days(date(2012, 1, 2), 3, 30)
    ],
    "the first of the month": [
        *[(f"2012-01-{day}", "2012-01-01") for day in (15, 17, 20)],
        ("2012-02-09", Hard("2012-02-01")),
    ],
    "another language": [
        *[(f"{day}. Januar 2012", f"2012-01-{day:02}") for day in (1, 2, 3, 15)],
        ("5. Juli 2012", "2012-07-05"),
    ],
    "a unit": [
        ("5 kg", "5000"),
        ("3 kg", "3000"),
        ("12 kg", "12000"),
        ("7 kg", "7000"),
        ("30 g", Open("30")),
    ],
    "a code's start": [(each, each[:2]) for each in ("18049", "18051", "18053", "19001", "20175")],
    "a day that is its month too": [
        (f"2012-01-{day:02} {hour:02}:00:00", kind(f"{day:02}.01.2012 {hour:02}:00"))
        for day, kind in ((1, str), (2, Hard), (13, Hard))
        for hour in (9, 10, 11)
    ],
    "a category": [("22", "adult"), ("38", "adult"), ("26", "adult"), ("2", Open("child"))],
}
PROGRAMS = [
    *("chrome.exe", "svchost.exe", "Dropbox.exe", "git.exe"),
    *map(Hard, ("chrome.exe *64", "Skype.exe (32 bit)", "my app.exe", "java 17")),
]
CUTS = {
    "surnames": [
        *[("Holt, Mr. Olaf Harris", "Holt"), ("Verde, Mrs. Joan (Flora Tate)", "Verde")],
        *[("Quay, Miss. Lena", "Quay"), ("Stone, Mr. Al", "Stone")],
        *[("Nolan-Yates, Miss. Jo", "Nolan-Yates"), ("van Bilt, Mr. Tim", "van Bilt")],
    ],
    "hosts": [
        *[("http://www.example.org/a/b/", "www.example.org"), ("https://example.io", "example.io")],
        ("https://example.com/c/d-e-f", "example.com"),
        ("http://www.my-example.com/g_h", "www.my-example.com"),
        ("http://www.example.ch/i2/", "www.example.ch"),
    ],
    "camel case": [
        (f"{first}{last}@example.org", f"{first} {last}")
        for first, last in map(
            str.split, ["Mira Holt", "Tom Verde", "Olaf Quay", "Rajesh Pillai", "Jo Stone"]
        )
    ],
    "a middle name": [
        *[("Ann Lee", "Lee, Ann"), ("Bob Ray", "Ray, Bob"), ("Cy Young", "Young, Cy")],
        *[("Tim McCarty", "McCarty, Tim"), ("bell hooks", Hard("hooks, bell"))],
        *[("Mary Jo Fox", Hard("Fox, Mary Jo")), ("Cher", Open("Cher"))],
    ],
    "a log's field": [
        (f"[10.30 16:49:{10 + n}] {name} - example.org:80 open", name)
        for n, name in enumerate(PROGRAMS)
    ],
    "a field before a number": [
        (f"{name} {1000 + 37 * n} Console", name) for n, name in enumerate(PROGRAMS)
    ],
    "a field in aligned columns": [(f"{name:<22}running", name) for name in PROGRAMS],
    "a field after a mark": [
        (f"{1000 + 37 * n} | {name} | root", name) for n, name in enumerate(PROGRAMS)
    ],
    "a first word, whatever follows": [
        (name, name.split()[0])
        for name in ("ford torino", "fiat uno turbo", "audi fox", "peugeot 504 wagon", "saab 99")
    ],
    "a last word, whatever precedes": [
        *[(name, name.split()[-1]) for name in ("Ann Lee", "Bob Ray", "Cy Young", "Al Roe")],
        ("Di J. Fox", Hard("Fox")),
    ],
    "an optional cell": [
        (cells, ", ".join(filter(None, cells)))
        for cells in (
            ["606 Maple St", "#306", "Fairville"],
            ["16 Red Way", "", "Marlton"],
            ["81 Deer Hill Rd", "", "Gilford"],
            ["531 Elm Ln", "APT C", "Bloomfield"],
        )
    ]
    + [(["78 Cliff Dr", "207", "Mansfield"], Hard("78 Cliff Dr, 207, Mansfield"))],
    "a cell that no example has": [
        *[(["1 A St", "", "Rome"], "1 A St, Rome"), (["2 B Rd", "", "Oslo"], "2 B Rd, Oslo")],
        *[(["33 C Way", "", "Bern"], "33 C Way, Bern"), (["5 E St", "", "Linz"], "5 E St, Linz")],
        (["4 D St", "Apt 2", "Graz"], Open("4 D St, Apt 2, Graz")),
    ],
    "a stray word in one example": [
        *[("Maria Keller", "Keller, M."), ("Mark Hill Jr.", "Hill, M.")],
        *[("Tom Baker", "Baker, T."), ("Chen Wei", "Wei, C.")],
        *[("Piet van Dijk", Hard("Dijk, P.")), ("Jill Ann Moss", Hard("Moss, J."))],
    ],
    "a comma that no example has": [
        *[("Maria Keller", "Keller, M."), ("Tom Baker", "Baker, T."), ("Chen Wei", "Wei, C.")],
        *[("Liam Foster", "Foster, L."), ("Grant, Lucy", Open("Grant, L."))],
    ],
    "a part with no letters": [
        *[("A/5 21171", "A/5"), ("PC 17599", "PC"), ("STON/O2. 3101282", "STON/O2.")],
        ("113803", Open("")),
    ],
    "a word for a missing value": [
        *((each, each.title()) for each in ("RED", "GREEN", "BLUE", "PINK")),
        ("N/A", Open("")),
    ],
    "a word that is dropped, and decides nothing": [
        (f"{town}, {state}", town)
        for town, state in (("Troy", "NY"), ("Glen Cove", "NY"), ("Rye", "NY"), ("Erie", "PA"))
    ],
    "a path's last part": [
        (f"https://example.org/{path}", path.strip("/").split("/")[-1])
        for path in ("news/big-day/", "a/b/story", "maps/", "news/2024/vote/", "x/y")
    ],
    "accents in one of two cells": [
        *[
            (["Zoé", "Abad"], "zoe.abad"),
            (["Luc", "Roy"], "luc.roy"),
            (["Léa", "Petit"], "lea.petit"),
        ],
        (["Marc", "Bécot"], Hard("marc.becot")),
    ],
    "an accent in an identifier": [
        *((each, each.lower()) for each in ("Aachen", "Aalen", "Bonn", "Ulm")),
        ("Köln", Open("koeln")),
    ],
    "a count of letters": [
        (name, name[:3].upper()) for name in ("Albania", "Chad", "Peru", "Costa Rica")
    ],
    "title case": [
        *[
            ("king street", "King Street"),
            ("old mill lane", "Old Mill Lane"),
            ("high rd", "High Rd"),
        ],
        *[("king's cross", "King's Cross"), ("3rd avenue", "3rd Avenue")],
        ("McCarty road", Open("McCarty Road")),
    ],
    "sharp s": [
        *[("Große Straße 12", "12 GROSSE STRASSE"), ("Maße 3", "3 MASSE"), ("Weg 7", "7 WEG")],
        ("Süßer Platz 44", "44 SÜSSER PLATZ"),
    ],
    "accents": [
        *[
            ("México", "Mexico"),
            ("Setúbal", "Setubal"),
            ("Potosí", "Potosi"),
            ("Córdoba", "Cordoba"),
        ],
        ("Tromsø", Hard("Tromso")),
    ],
}
SOLD = {"Keller": "19", "Baker": "12", "Nair": "21", "Wei": "09", "Vogt": "07"}.items()
DATES = {
    "one century": [
        (f"{day:%d-%m-%y}", str(day))
        for day in (
            date(year, 4, 21) + timedelta(2 * year % 200) for year in (1986, 1993, 1980, 1964, 1951)
        )
    ],
    "two centuries": [(f"{day:%m/%d/%y}", str(day)) for day in days(date(1997, 10, 25), 110, 20)],
    "an open century": [
        *[("21-04-86", "1986-04-21"), ("15-10-93", "1993-10-15"), ("28-06-80", "1980-06-28")],
        ("17-02-30", Open("1930-02-17")),
    ],
    "the century of the full years": [
        *((f"{day:%d/%m/%Y}", str(day)) for day in days(date(2024, 3, 19), 17, 5)),
        *[("9/3/24", "2024-03-09"), ("30/12/23", "2023-12-30"), ("1/2/55", Open("1955-02-01"))],
    ],
    "padded beside other digits": [
        *(([name, f"{day}/03/2024"], f"{name.upper()}-2403{day}") for name, day in SOLD),
        (["Sato", "9/3/24"], "SATO-240309"),
    ],
    "nothing shows the padding": [
        *((str(day), f"{day:%d %b %Y}") for day in days(date(2023, 11, 14), 35, 3)),
        *[("2024-06-25", "25 Jun 2024"), ("2024-07-04", Open("4 Jul 2024"))],
    ],
    "the column shows the order": [
        *[("01/01/2024", "Jan 2024"), ("02/02/2024", "Feb 2024"), ("03/03/2024", "Mar 2024")],
        *[(f"04/05/{year}", f"May {year}") for year in range(1800, 2001)],
        *[("25/06/2024", "Jun 2024"), *[("01/08/2024", "Aug 2024")] * 100],
    ],
    "nothing shows the order": [
        *[("01/01/2024", "Jan 2024"), ("02/02/2024", "Feb 2024"), ("03/03/2024", "Mar 2024")],
        *[("06/06/2024", "Jun 2024"), ("04/05/2024", Open("May 2024"))],
    ],
    "padded after a year": [
        (f"{day.month}/{day.day}/{day.year}", str(day)) for day in days(date(2020, 10, 14), 33, 9)
    ],
    "examples that could be English": [
        (format_date(day, "long", "de"), str(day)) for day in days(date(2023, 4, 3), 11, 30)
    ],
    "a name that begins as another does": [
        (format_date(day, "long", "de"), f"{day:%B %Y}") for day in days(date(2023, 1, 3), 11, 40)
    ],
    "a name that passes for a constant": [
        (str(day), format_date(day, "long", "fr")) for day in days(date(2023, 1, 3), 11, 40)
    ],
    "Spanish or Italian": [
        *[(f"2024-03-{day}", f"{day} marzo") for day in (11, 15, 27)],
        ("2024-05-13", Open("13 maggio")),
    ],
    "Unix time": [
        (str(86400 * (day - date(1970, 1, 1)).days + 4321 * n), str(day))
        for n, day in enumerate(days(date(2001, 6, 14), 433, 9))
    ],
    "a short year first": [
        (f"{day:%y%m%d} 203615 INFO", f"{day:%d %b %Y}") for day in days(date(2008, 11, 9), 47, 9)
    ],
    "unpadded in words, as in the column": [
        (f"{day.month}/{day.day}/{day.year}", f"{day:%b} {day.day}, {day.year}")
        for day in days(date(2023, 1, 19), 33, 8)
    ],
    "a month's number": [(str(n), f"{date(2024, n, 1):%B}") for n in (3, 7, 12, 1, 10)],
    "a morning": [
        ("09:30", "9:30 AM"),
        ("08:05", "8:05 AM"),
        ("11:00", "11:00 AM"),
        ("13:10", "1:10 PM"),
    ],
}
CASES = NUMBERS | CONSTANTS | CUTS | DATES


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
