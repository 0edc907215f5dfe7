"""Finding the dates and times of a cell, and reading them."""

import re
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from lpn.domains.text import languages
from lpn.domains.text.casing import folded, unaccented
from lpn.domains.text.languages import ENGLISH

FIRST_YEAR = 1969  # Of the hundred in which POSIX puts a year of two digits.
YEAR_FIRST, UNIX_TIME, MONTH_ALONE = "year first", "Unix time", "a month's number"
DIGITS = "", YEAR_FIRST, UNIX_TIME, MONTH_ALONE
MONTH_NUMBER = re.compile(r"(?<![\d.,:])(?:0?[1-9]|1[0-2])(?![.,:]?\d)")


class Style(NamedTuple):
    """How a column writes its dates, where a cell alone cannot show it.

    Attributes:
        language: of its months. English ones are always read.
        digits: `YEAR_FIRST` if a year of two digits leads, `UNIX_TIME` for seconds since 1970,
            or `MONTH_ALONE` if a number up to 12 is a month.
    """

    language: str = ENGLISH
    digits: str = ""


USUAL = Style()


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


_LETTER = r"[^\W\d_]"
_DAY = r"\d\d?(?:st|nd|rd|th|er|[º°])?(?![\d:])"
_YEAR = r"(?:(?:\d{4}|\d\d)(?![\d:])|\d{4}(?=:\d\d:\d\d))"  # The last is as in Apache's logs.
_HALF = r"[ \u00a0\u202f]?[ap]\.?m(?![a-z\d_])\.?"
_TIME = rf"\d\d?(?::\d\d?(?::\d\d?(?:\.\d+)?)?(?:{_HALF})?|{_HALF})"
_TIME_AFTER_A_DATE = r"(?:T|(?<=\d{8})[-_]?)\d{6}|[- ]\d\d\.\d\d\.\d\d(?!\.?\d\d?\b)"
_ZONE = r"(?-i:[A-Z]{3,4})|[-+]\d{4}"
_JOIN = r"(?:T|:|,? +(?:at |on |[@-] )?)"
_NUMERIC = (
    r"\d{1,4}[-/.]{1,2}\d\d?[-/.]{1,2}\d{1,4}",
    r"\d\d?\.? \d\d?\.? \d{4}|\d{4}\.? \d\d?\.? \d\d?(?!:)|\d{8}",
    r"\d{4} ?[年년] ?\d\d? ?[月월](?: ?\d\d? ?[日일])?",
    r"^(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])$|^(?:0?[1-9]|1[0-2])[-/](?:19|20)\d\d$",
)
_EPOCH = re.compile(r"(?<![\d.])(?:[1-9]\d{8}|[12]\d{9})(?:\d{3})?(?:\.\d+)?(?!\d)")
_MORE_DIGITS = {
    "": (),
    YEAR_FIRST: (r"\d{6}(?: \d{6})?",),
    UNIX_TIME: (_EPOCH.pattern,),
    MONTH_ALONE: (MONTH_NUMBER.pattern,),
}
_SHORT_DATE = re.compile(r"(?<![\d.:])(?:\d\d[-/.]\d\d[-/.]\d\d|\d{6})(?!\d)|^\w+[- ]\d\d$")
# The hour, minute, second and half of the day, within a moment.
_CLOCKS = (
    re.compile(r"(?<!\d)(\d\d?):(\d\d?)(?::(\d\d?)(?:\.\d+)?)?(?:\s?([ap])\.?m)?", re.IGNORECASE),
    re.compile(r"(?<!\d)(\d\d?)()()\s?([ap])\.?m\b", re.IGNORECASE),
    re.compile(r"(?<=\d{6})[-_T ]?(\d\d)(\d\d)(\d\d)()$", re.IGNORECASE),
    re.compile(r"(?<=\d)[-T ](\d\d)\.?(\d\d)\.?(\d\d)()$", re.IGNORECASE),
    re.compile(r"^(\d\d?)(\d\d)()()$"),
)
_OFFSET = re.compile(r" [-+]\d{4}(?= \d{4})")  # From UTC, before a year.
_NUMBER = re.compile(r"\d+")
_LEAP_YEAR = 4  # Stands in for a year that is not written.
_NO_DAY = date(_LEAP_YEAR, 1, 1), frozenset()
_WHOLE = frozenset({"century", "year", "month", "day"})
_SHORTEST_FOREIGN = len("Okt 2024")


@cache
def pattern(style: Style) -> re.Pattern[str]:
    """Matches a date, a time, or both. Alone in a cell, 3 or 4 digits may be a time."""
    day = _date_pattern(style)
    both = rf"(?:{day})(?:{_JOIN}{_TIME}|{_TIME_AFTER_A_DATE})?|{_TIME}(?:{_JOIN}(?:{day}))?"
    return re.compile(rf"{_start(style)}(?:{both}|^\d{{3,4}}$)(?!\d)", re.IGNORECASE)


@lru_cache(256)
def find(cell: str, style: Style) -> tuple[tuple[int, int], ...]:
    """The span of each date or time."""
    return tuple([match.span() for match in pattern(style).finditer(cell)])


def dates_in(cell: str, style: Style) -> list[str]:
    """Without their times, so that a column has few distinct ones."""
    return _whole_date(style).findall(cell)


@lru_cache(4096)
def styles_of(cell: str) -> tuple[Style, ...]:
    """The usual style, and each other in which the `cell` may have a date."""
    styles = [USUAL, *map(Style, languages_of(cell))]
    if _SHORT_DATE.search(cell):
        styles += [each._replace(digits=YEAR_FIRST) for each in styles]
    if MONTH_NUMBER.search(cell) and not any(find(cell, each) for each in styles):
        styles.append(Style(digits=MONTH_ALONE))
    return (*styles, Style(digits=UNIX_TIME)) if _EPOCH.search(cell) else tuple(styles)


def languages_of(cell: str) -> list[str]:
    """Those in which it has a date that English lacks. A stray "5 out" is no date in Portuguese."""

    def is_a_date(text: str) -> bool:
        is_long = len(text) >= _SHORTEST_FOREIGN and _NUMBER.search(text)
        return bool(is_long or text == cell.strip()) and text not in dates_in(cell, USUAL)

    named = languages.with_a_month_in(cell)
    return [each for each in named if any(map(is_a_date, dates_in(cell, Style(each))))]


@lru_cache(4096)  # Each field of a date reads it again.
def read(
    text: str, day_first: bool, first_year: int = FIRST_YEAR, style: Style = USUAL
) -> Moment | None:
    """The moment that a match of the `pattern` stands for. A leading year is followed by its month.

    A year of two digits is one of the hundred from the `first_year` on.
    """
    if style.digits == UNIX_TIME and _EPOCH.fullmatch(text):
        digits = text.partition(".")[0]
        days, seconds = divmod(int(digits if len(digits) < 12 else digits[:-3]), 86400)
        return Moment(date(1970, 1, 1) + timedelta(days), _WHOLE, seconds)
    if style.digits == MONTH_ALONE and MONTH_NUMBER.fullmatch(text):
        return Moment(date(_LEAP_YEAR, int(text), 1), frozenset({"month"}), None)
    seconds = None
    for clock in _CLOCKS:
        if found := clock.search(text):
            if (seconds := _seconds(*found.groups())) is None:
                return None
            text = f"{text[: found.start()]} {text[found.end() :]}"
            break
    day = _day(text, day_first, first_year, style)
    return day and Moment(*day, seconds)


def read_in_any_order(text: str, style: Style) -> Moment | None:
    return read(text, False, style=style) or read(text, True, style=style)


def has_one_order(text: str) -> bool:
    """Whether a date's day and month are told apart by a name, or by a leading year."""
    return bool(re.search(r"[^\W\d]|^\d{4}\D", text))


def _seconds(hour: str, minute: str, second: str | None, half: str | None) -> int | None:
    hours, minutes, seconds = int(hour), int(minute or 0), int(second or 0)
    if hours > (12 if half else 23) or minutes > 59 or seconds > 59:
        return None
    if half:
        hours = hours % 12 + 12 * (half in "pP")
    return 3600 * hours + 60 * minutes + seconds


@lru_cache(2**16)
def _day(
    text: str, day_first: bool, first_year: int, style: Style
) -> tuple[date, frozenset[str]] | None:
    """And which of its parts are written."""
    if not (parts := _parts(text, day_first, style)):
        return _NO_DAY
    numbers = {part: int(digits) for part, digits in parts.items()}
    year, known = numbers.get("year", _LEAP_YEAR), set(parts)
    if len(parts.get("year", "")) == 4:
        known.add("century")
    elif "year" in parts:
        year = first_year + (year - first_year) % 100
    try:
        return date(year, numbers.get("month", 0), numbers.get("day", 1)), frozenset(known)
    except ValueError:
        return None


def _parts(text: str, day_first: bool, style: Style) -> dict[str, str]:
    """The digits of a date's year, month and day."""
    text = _OFFSET.sub("", text)
    name = _month_pattern(style.language).search(text)
    numbers = _NUMBER.findall(text.replace(name[0], " ") if name else text)
    if not (name or numbers):
        return {}
    if len(numbers) == 1 and len(numbers[0]) > 4:
        numbers = _split(numbers[0])
    has_short_year = all(len(each) <= 2 for each in numbers)
    year_leads = numbers and (
        len(numbers[0]) > 2 or (style.digits == YEAR_FIRST and has_short_year)
    )
    if name:
        year_leads = year_leads or (numbers and int(numbers[0]) > 31)
        month = _month_numbers(style.language)[folded(name[0])]
        order = ("year", "day") if year_leads else ("day", "year")
        return dict(zip(order, numbers, strict=False), month=str(month))
    if year_leads:
        order = ("year", "month", "day")
    elif len(numbers) == 2 and not has_short_year:
        order = ("month", "year")
    else:
        order = ("day", "month", "year") if day_first else ("month", "day", "year")
    return dict(zip(order, numbers, strict=False))


def _split(digits: str) -> list[str]:
    """Six or eight digits, as three numbers."""
    has_long_lead = len(digits) == 8 and 17 <= int(digits[:2]) <= 22 and 1 <= int(digits[4:6]) <= 12
    lead = 4 if has_long_lead else 2
    return [digits[:lead], digits[lead : lead + 2], digits[lead + 2 :]]


@cache
def _month_numbers(language: str) -> dict[str, int]:
    return {folded(name): number for name, number in languages.month_numbers(language).items()}


def _month_names(language: str) -> list[str]:
    """With their accents and without, the longest first."""
    names = {
        form for each in languages.month_numbers(language) for form in (each, unaccented(each))
    }
    return sorted(names, key=lambda name: (-len(name), name))


@cache
def _month_pattern(language: str) -> re.Pattern[str]:
    names = "|".join(map(re.escape, _month_names(language)))
    return re.compile(rf"(?:{names})(?!{_LETTER})", re.IGNORECASE)


@cache
def _whole_date(style: Style) -> re.Pattern[str]:
    return re.compile(rf"{_start(style)}(?:{_date_pattern(style)})(?!\d)", re.IGNORECASE)


def _start(style: Style) -> str:
    """Where a moment may start. Ruling out most places at once makes a long cell much faster."""
    initials = "".join(sorted({name[0] for name in _month_names(style.language)}))
    name = rf"(?<![^\W_])(?={_month_pattern(style.language).pattern})"
    return rf"(?=[\d{initials}])(?:(?<!\d)(?=\d)|{name})"


def _date_pattern(style: Style) -> str:
    month = _month_pattern(style.language).pattern
    words = "|".join(map(re.escape, languages.joining_words(style.language)))
    joining = rf"(?:(?:{words})\.? ?)?" if words else ""
    day_first = rf"{_DAY}[-/. ]*(?:of )?{joining}{month}"
    leading = rf"(?<!{_LETTER}){month}"
    if style.language != ENGLISH:  # The "mar." of "mar. 5 mars" is a Tuesday.
        leading += rf"(?![., ]+{day_first})"
    named = (
        rf"\d{{4}}(?:[-/. ]|\. | {joining}){month}(?:[-/. ]|\. ){_DAY}",
        rf"{day_first}(?:[-/., ]*{joining}{_YEAR})?",
        rf"{leading}[-/. ]*{_DAY}(?: {_TIME}(?: (?:{_ZONE}))? \d{{4}}|[-/., ]+{_YEAR})?",
        rf"{leading}(?:[-/., ]*{joining}\d{{4}})?",
    )
    return "|".join([*_MORE_DIGITS[style.digits], *_NUMERIC, *named])
