"""Reading a part of a cell as a date or a time, with dateutil, and writing a field of it."""

import re
from collections import defaultdict
from collections.abc import Callable
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser

_MONTHS = [names[-1] for names in parser.parserinfo.MONTHS]
_WEEKDAYS = [names[-1] for names in parser.parserinfo.WEEKDAYS]

_MONTH = "(?<![a-z])(?:{})(?![a-z])".format("|".join([*_MONTHS, "sept", *(m[:3] for m in _MONTHS)]))
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![\d:])"
_YEAR = r"(?:(?:\d{4}|\d\d)(?![\d:])|\d{4}(?=:\d\d:\d\d))"  # The last is as in Apache's logs.
_HALF = r"[ \u00a0\u202f]?[ap]\.?m\b\.?"
_TIME = rf"\d\d?(?::\d\d?(?::\d\d?(?:\.\d+)?)?(?:{_HALF})?|{_HALF})"
_DATE = "|".join(
    [
        r"\d{1,4}[-/.]{1,2}\d\d?[-/.]{1,2}\d{1,4}|\d\d? \d\d? \d{4}|\d{4} \d\d? \d\d?(?!:)|\d{8}",
        rf"\d{{4}}[-/. ]{_MONTH}[-/. ]{_DAY}",
        rf"{_DAY}[-/. ]*(?:of )?{_MONTH}(?:[-/., ]*{_YEAR})?",
        rf"{_MONTH}[-/. ]*{_DAY}(?: {_TIME} \d{{4}}|[-/., ]+{_YEAR})?",
        rf"{_MONTH}(?:[-/., ]*\d{{4}})?",
    ]
)
_JOIN = r"(?:T|:|,? +(?:at |on |[@-] )?)"
# Where dateutil is asked to look. Alone in a cell, 3 or 4 digits may be a time.
MOMENT = re.compile(
    rf"(?<!\d)(?:(?:{_DATE})(?:{_JOIN}{_TIME})?|{_TIME}(?:{_JOIN}(?:{_DATE}))?|^\d{{3,4}}$)(?!\d)",
    re.IGNORECASE | re.ASCII,
)

_WHOLE_DATE = re.compile(rf"(?<!\d)(?:{_DATE})(?!\d)", re.IGNORECASE | re.ASCII)

ORDERS = ("month first", "day first")
FIRST_YEAR = 1969  # Of the hundred in which POSIX puts a year of two digits.


class Moment(NamedTuple):
    """A day, the parts of it that were written, and the seconds since midnight if they were.

    Those parts are "century", "year", "month" and "day".
    """

    day: date
    known: frozenset[str]
    seconds: int | None

    @property
    def has_short_year(self) -> bool:
        return "year" in self.known and "century" not in self.known


class _Info(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """dateutil's century would depend on today's date. `read` puts in the right one."""
        return year if year >= 100 or century_specified else year + 2000


_PARSER = parser.parser(_Info())
# What dateutil fills in from these was not written. Both are leap years with months of 31 days.
_DEFAULTS = datetime(4, 1, 1, 0), datetime(8, 3, 2, 1)


def read(text: str, day_first: bool, first_year: int = FIRST_YEAR) -> Moment | None:
    """The moment that a match of `MOMENT` stands for. A leading year is followed by its month.

    A year of two digits is one of the hundred from the `first_year` on.
    """
    moment = _parsed(text, day_first)
    if moment is None or not moment.has_short_year:
        return moment
    year = first_year + (moment.day.year - first_year) % 100
    try:
        return moment._replace(day=moment.day.replace(year=year))
    except ValueError:  # 1900 had no 29 February.
        return None


def has_one_order(text: str) -> bool:
    """Whether a date's day and month are told apart by a name, or by a leading year."""
    return bool(re.search(r"[^\W\d]|^\d{4}\D", text))


def has_long_year(text: str) -> bool:
    return bool(re.search(r"\d{4}", text))


def dates_in(cell: str) -> list[str]:
    """Without their times, so that a column has few distinct ones."""
    return _WHOLE_DATE.findall(cell)


@lru_cache(2**16)
def _parsed(text: str, day_first: bool) -> Moment | None:
    if text.isdigit() and len(text) <= 4:
        text = f"{text[:-2]}:{text[-2:]}"
    elif text.isdigit() and not ("01" <= text[4:6] <= "12" and "17" <= text[:2] <= "22"):
        text = f"{text[:2]}/{text[2:4]}/{text[4:]}"
    elif re.match(r"\d{4}", text):
        day_first = False
    text = re.sub(r"(?<=\d{4}):|[@\u00a0\u202f]", " ", text.replace("--", "-"))
    try:
        first, second = (_PARSER.parse(text, each, dayfirst=day_first) for each in _DEFAULTS)
    except (ValueError, OverflowError):
        return None
    # dateutil would swap them to make the date fit, and so read one column in two ways.
    numeric = re.search(r"(?<![\d:./-])(\d\d?)[-/. ]\d\d?[-/. ]\d", text)
    if numeric and int(numeric[1]) != (first.day if day_first else first.month):
        return None
    known = [
        part for part in ("year", "month", "day") if getattr(first, part) == getattr(second, part)
    ]
    if "year" in known and f"{first.year:04}" in text:
        known.append("century")
    seconds = 3600 * first.hour + 60 * first.minute + first.second
    return Moment(first.date(), frozenset(known), seconds if first.hour == second.hour else None)


def _ordinal(day: int) -> str:
    if 11 <= day <= 13:
        return f"{day}th"
    return str(day) + {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")


_WHOLE = "year month day"
# Each field's name, the parts that it needs, and how it is written.
_DAY_FIELDS: dict[str, tuple[str, Callable[[date], object]]] = {
    "year": ("year", lambda d: d.year),
    "two-digit year": ("year", lambda d: f"{d.year % 100:02}"),
    "month": ("month", lambda d: d.month),
    "two-digit month": ("month", lambda d: f"{d.month:02}"),
    "month's name": ("month", lambda d: _MONTHS[d.month - 1]),
    "month's short name": ("month", lambda d: _MONTHS[d.month - 1][:3]),
    "quarter": ("month", lambda d: (d.month + 2) // 3),
    "day": ("day", lambda d: d.day),
    "two-digit day": ("day", lambda d: f"{d.day:02}"),
    "ordinal day": ("day", lambda d: _ordinal(d.day)),
    "week of the month": ("day", lambda d: (d.day + 6) // 7),
    "weekday": (_WHOLE, lambda d: _WEEKDAYS[d.weekday()]),
    "short weekday": (_WHOLE, lambda d: _WEEKDAYS[d.weekday()][:3]),
    "ISO week": (_WHOLE, lambda d: d.isocalendar().week),
    "two-digit ISO week": (_WHOLE, lambda d: f"{d.isocalendar().week:02}"),
    "day of the year": (_WHOLE, lambda d: d.timetuple().tm_yday),
    "ISO date": (_WHOLE, date.isoformat),
}
# H is the hour of 24, h that of 12, and p is AM or PM. A doubled letter has two digits.
_CLOCK_FIELDS = (
    "H|HH|h|hh|m|mm|s|ss|p|hp|h p|H:mm|HH:mm|h:mm|hh:mm|h:mmp|h:mm p|hh:mm p"
    "|H:mm:ss|HH:mm:ss|h:mm:ssp|h:mm:ss p|hh:mm:ss p"
).split("|")
# Each as a format string: "h:mmp" is "{h}:{m:02}{p}".
_TEMPLATES = [
    re.sub(r"(\w)(\1)?", lambda m: m.expand(r"{\1:02}" if m[2] else r"{\1}"), field)
    for field in _CLOCK_FIELDS
]
FIELDS = (*_DAY_FIELDS, *_CLOCK_FIELDS)
FIRST_CLOCK_FIELD = len(_DAY_FIELDS)


class Rounding(NamedTuple):
    """To a `place` in the band of as many `minutes`, where bands begin `offset` minutes late."""

    place: str = ""
    minutes: int = 0
    offset: int = 0

    def __str__(self) -> str:
        if not self.minutes:
            return ""
        band = f"at the {self.place} of its {self.minutes} minutes"
        return f"{band}, which begin at {self.offset} past" if self.offset else band


_BANDS = [(each, 0) for each in (5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 240, 360)]
_BANDS += [(30, 15), (60, 30), (90, 30), (90, 60), (120, 60)]
_PLACES = ("start", "end", "last second", "nearer end")
ROUNDINGS = (Rounding(), *(Rounding(place, *band) for band in _BANDS for place in _PLACES))


def rounded(seconds: int, rounding: Rounding) -> int:
    if not (size := 60 * rounding.minutes):
        return seconds
    rest = (seconds - 60 * rounding.offset) % size
    nearer_end = size if 2 * rest >= size else 0
    into_band = {"start": 0, "end": size, "last second": size - 1, "nearer end": nearer_end}
    return (seconds - rest + into_band[rounding.place]) % 86400


def write(moment: Moment, field: int, rounding: Rounding) -> str | None:
    """None if the moment lacks what the field needs."""
    if field >= FIRST_CLOCK_FIELD:
        if moment.seconds is None:
            return None
        return _clock_texts(rounded(moment.seconds, rounding))[field - FIRST_CLOCK_FIELD]
    needs, written = _DAY_FIELDS[FIELDS[field]]
    return str(written(moment.day)) if moment.known.issuperset(needs.split()) else None


@lru_cache(4096)
def _clock_texts(seconds: int) -> tuple[str, ...]:
    hour, minute, second = seconds // 3600, seconds // 60 % 60, seconds % 60
    half = "AM" if hour < 12 else "PM"
    parts = {"H": hour, "h": hour % 12 or 12, "m": minute, "s": second, "p": half}
    return tuple(template.format_map(parts) for template in _TEMPLATES)


def forms_in(moment: Moment, folded: str) -> dict[tuple[str, int], int]:
    """The ways of writing a `moment` that occur in a lower-case text.

    A key is what is written, and its field as a bit. Its value has a bit for each rounding that
    gives it, or is 0 for a field of the day, which is never rounded.
    """
    found, times = defaultdict(int), defaultdict(int)
    for field in range(FIRST_CLOCK_FIELD):
        if (text := write(moment, field, ROUNDINGS[0])) and text.lower() in folded:
            found[text, 1 << field] = 0
    if moment.seconds is None:
        return found
    for bit, rounding in enumerate(ROUNDINGS):
        times[rounded(moment.seconds, rounding)] |= 1 << bit
    for seconds, bits in times.items():
        for field, text in enumerate(_clock_texts(seconds), FIRST_CLOCK_FIELD):
            if text.lower() in folded:
                found[text, 1 << field] |= bits
    return found
