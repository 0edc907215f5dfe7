"""Dates and times are read whole and rightly, in the forms of logs and of other languages."""

import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from lpn.domains.text import choices, dates, languages, moments, numbers
from lpn.domains.text.casing import unaccented
from lpn.domains.text.languages import Names
from lpn.domains.text.moments import UNIX_TIME, USUAL, YEAR_FIRST, Style
from lpn.domains.text.program import Program, Slot
from lpn.domains.text.rule import wording
from lpn.domains.text.rule.conversions import conversion_of

quick = settings(max_examples=100, deadline=None, derandomize=True)


def field(cell, name, day_first=False, style=USUAL, rounding=dates.ROUNDINGS[0]):
    """Of the last date or time in the `cell`."""
    moment = moments.read(moments.pattern(style).findall(cell)[-1], day_first, style=style)
    return moment and dates.write(moment, dates.FIELDS.index(name), rounding)


@quick
@given(
    st.datetimes(datetime(1800, 1, 1), datetime(2200, 1, 1)),
    st.sampled_from(
        [
            *[
                "%Y-%m-%dT%H:%M:%S",
                "%d %b %Y %I:%M:%S %p",
                "%d.%m.%Y, %H:%M:%S",
                "%Y%m%dT%H%M%SZ",
                "%d-%b-%Y %T",
            ],
            *["%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S CET %Y", "%a %b %d %H:%M:%S +0100 %Y"],
            *["[%d/%b/%Y:%H:%M:%S +0000]", "%Y-%m-%d-%H.%M.%S.%f", "%Y%m%d%H%M%S", "%Y%m%d_%H%M%S"],
            *["%Y-%m-%d %H:%M:%S,123", "%d. %m. %Y %H:%M:%S", "%Y年%m月%d日 %H:%M:%S"],
        ]
    ),
)
def test_dates_are_written_as_strftime_writes_them(time, form):
    cell = f"seen on {time:{form}}; id 12"
    codes = {"weekday": "%A", "two-digit ISO week": "%V", "ISO date": "%F", "hh:mm:ss p": "%r"}
    for name, code in codes.items():
        assert field(cell, name, day_first=True) == f"{time:{code}}"
    end = time.replace(minute=time.minute // 15 * 15) + timedelta(minutes=15)
    assert field(cell, "HH:mm", True, rounding=dates.Rounding("end", 15)) == f"{end:%H:%M}"


@pytest.mark.parametrize("language", languages.LANGUAGES)
def test_babels_dates_are_read_back(language):
    for day in (date(2023, month, 2 * month + 1) for month in range(1, 13)):
        for form in ("long", "full", "d MMM y", "d LLLL y"):
            if language in ("ja", "zh", "ko") and form.startswith("d"):
                continue
            cell = format_date(day, form, language)
            for each in (cell, unaccented(cell.upper())):
                assert field(each, "ISO date", style=Style(language)) == str(day), each
                found = {field_or_none(each, style) for style in moments.styles_of(each)}
                assert str(day) in found, each


def field_or_none(cell, style):
    return moments.pattern(style).search(cell) and field(cell, "ISO date", style=style)


@quick
@given(st.dates(), st.sampled_from(languages.LANGUAGES), st.booleans())
def test_names_are_written_as_babel_writes_them(day, language, alone):
    moment = moments.Moment(day, frozenset({"year", "month", "day"}), None)
    codes = ("LLLL", "LLL", "cccc", "ccc") if alone else ("MMMM", "MMM", "EEEE", "EEE")
    for name, code in zip(dates.NAMED_FIELDS, codes, strict=True):
        text = dates.write(
            moment, dates.FIELDS.index(name), dates.Rounding(), Names(language, alone)
        )
        assert text == format_date(day, code, language)


@quick
@given(st.integers(10**8, 3 * 10**9 - 1), st.sampled_from(["", "123", ".25"]))
def test_unix_time_is_read_in_utc(seconds, fraction):
    time, cell, style = (
        datetime.fromtimestamp(seconds, UTC),
        f"{seconds}{fraction}",
        Style(digits=UNIX_TIME),
    )
    assert style in moments.styles_of(cell)
    assert [field(cell, name, style=style) for name in ("ISO date", "HH:mm:ss")] == [
        f"{time:%F}",
        f"{time:%T}",
    ]


def test_nothing_of_a_date_is_made_up():
    assert field("March 2020", "year") == field("2020-03", "year") == "2020"
    assert field("March 2020", "day") is field("03/2020", "day") is None
    assert field("10:30", "month") is field("Mar 30", "weekday") is None
    assert field("2020-03-04", "H") is field("30/3/2002", "day") is field("25:00", "H") is None
    assert field("30/3/2002", "day", day_first=True) == "30"
    assert (field("1/2/68", "year"), field("1/2/69", "year")) == ("2068", "1969")
    assert moments.languages_of("5 out of 7, set 3 days ago") == []


@pytest.mark.parametrize(
    ("cell", "style", "name", "written"),
    [
        ("3/5/2024, 2:30\u202fPM", USUAL, "HH:mm", "14:30"),
        ("12:05\xa0a.m.", USUAL, "HH:mm", "00:05"),
        ("5pm, 20240305", USUAL, "ISO date", "2024-03-05"),
        ("17/06/09 20:10:40", Style(digits=YEAR_FIRST), "ISO date", "2017-06-09"),
        ("081109 203615", Style(digits=YEAR_FIRST), "HH:mm:ss", "20:36:15"),
        ("Jan-24", Style(digits=YEAR_FIRST), "year", "2024"),
        ("mar. 1er avril 2025", Style("fr"), "ISO date", "2025-04-01"),
        ("5 listopada 2024", Style("pl"), "month", "11"),
        ("5 listopada 2024", Style("hr"), "month", "10"),
    ],
)
def test_a_moment_is_read_whole(cell, style, name, written):
    assert style in moments.styles_of(cell)
    assert len(moments.pattern(style).findall(cell)) == 1
    assert field(cell, name, day_first=True, style=style) == written


def slot(mode, **options):
    return Slot(0, "", choices.Choices._make([0] * len(choices.COUNTS))).choosing(
        mode=mode, **options
    )


def test_a_piece_is_described_with_what_makes_a_difference():
    program = Program((), first_year=1950, names=Names("fr"), marks=numbers.Marks(",", " "))
    month = slot(choices.DATE, field=dates.FIELDS.index("month's name"), order=1)
    year, number = slot(choices.DATE), slot(choices.NUMBER, decimals=2, grouping=1)
    described = [
        wording._conversion(conversion_of(program, each), "it", example)
        for each, example in (
            (month, "3/4/05"),
            (month, "2005-04-03"),
            (year, "3/4/05"),
            (number, "7"),
        )
    ]
    assert described == [
        "the month's name of it, written in French, read day first",
        "the month's name of it, written in French",
        "the year of it, in 1950 to 2049",
        "it, with at least 2 decimals, written with a decimal comma, in thousands parted by spaces",
    ]


def test_a_program_is_imported_without_slow_libraries():
    code = "import sys, lpn.domains.text.program; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"babel", b"jax", b"numpy"} & set(modules.split())


@pytest.mark.parametrize(("name", "has_case"), [("two-digit month", False), ("weekday", True)])
def test_only_a_field_with_letters_is_said_to_have_a_case(name, has_case):
    plain = Slot(0, "", choices.Choices._make([0] * len(choices.COUNTS)))
    slot = plain.choosing(mode=choices.DATE, field=dates.FIELDS.index(name), case=1)
    assert bool(conversion_of(Program((slot,)), slot).case) == has_case
