"""Writing a field of a date or a time. `moments` reads them."""

import re
from collections import defaultdict
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from lpn.domains.text.casing import folded
from lpn.domains.text.languages import IN_ENGLISH, Names, months, names_in, weekdays
from lpn.domains.text.moments import Moment

ORDERS = ("month first", "day first")


def _ordinal(day: int) -> str:
    if 11 <= day <= 13:
        return f"{day}th"
    return str(day) + {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")


_WHOLE = "year month day"
# Each field's name, the parts that it needs, and how it is written.
_DAY_FIELDS: dict[str, tuple[str, Callable[[date, Names], object]]] = {
    "year": ("year", lambda d, _: d.year),
    "two-digit year": ("year", lambda d, _: f"{d.year % 100:02}"),
    "month": ("month", lambda d, _: d.month),
    "two-digit month": ("month", lambda d, _: f"{d.month:02}"),
    "month's name": ("month", lambda d, names: months(names, False)[d.month - 1]),
    "month's short name": ("month", lambda d, names: months(names, True)[d.month - 1]),
    "quarter": ("month", lambda d, _: (d.month + 2) // 3),
    "day": ("day", lambda d, _: d.day),
    "two-digit day": ("day", lambda d, _: f"{d.day:02}"),
    "ordinal day": ("day", lambda d, _: _ordinal(d.day)),
    "week of the month": ("day", lambda d, _: (d.day + 6) // 7),
    "weekday": (_WHOLE, lambda d, names: weekdays(names, False)[d.weekday()]),
    "short weekday": (_WHOLE, lambda d, names: weekdays(names, True)[d.weekday()]),
    "ISO week": (_WHOLE, lambda d, _: d.isocalendar().week),
    "two-digit ISO week": (_WHOLE, lambda d, _: f"{d.isocalendar().week:02}"),
    "day of the year": (_WHOLE, lambda d, _: d.timetuple().tm_yday),
    "ISO date": (_WHOLE, lambda d, _: d.isoformat()),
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
NAMED_FIELDS = ("month's name", "month's short name", "weekday", "short weekday")
LETTERED_FIELDS = (*NAMED_FIELDS, "ordinal day", *(each for each in _CLOCK_FIELDS if "p" in each))
_WRITERS = [(frozenset(needs.split()), written) for needs, written in _DAY_FIELDS.values()]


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


def write(moment: Moment, field: int, rounding: Rounding, names: Names = IN_ENGLISH) -> str | None:
    """None if the moment lacks what the field needs."""
    if field >= FIRST_CLOCK_FIELD:
        if moment.seconds is None:
            return None
        parts = _clock_parts(rounded(moment.seconds, rounding))
        return _TEMPLATES[field - FIRST_CLOCK_FIELD].format_map(parts)
    needs, written = _WRITERS[field]
    return str(written(moment.day, names)) if needs <= moment.known else None


def _clock_parts(seconds: int) -> dict[str, int | str]:
    hour, minute, second = seconds // 3600, seconds // 60 % 60, seconds % 60
    half = "AM" if hour < 12 else "PM"
    return {"H": hour, "h": hour % 12 or 12, "m": minute, "s": second, "p": half}


@lru_cache(4096)
def _clock_texts(seconds: int) -> tuple[str, ...]:
    parts = _clock_parts(seconds)
    return tuple(template.format_map(parts) for template in _TEMPLATES)


def forms_in(moment: Moment, output: str) -> dict[tuple[str, int], int]:
    """The ways of writing a `moment` that occur in a folded `output`, in any language.

    A key is what is written, and its field as a bit. Its value has a bit for each rounding that
    gives it, or is 0 for a field of the day, which is never rounded.
    """
    found, times = defaultdict(int), defaultdict(int)
    for field in range(FIRST_CLOCK_FIELD):
        if (text := write(moment, field, ROUNDINGS[0])) and text.lower() in output:
            found[text, 1 << field] = 0
    for names, field in product(names_in(output)[1:], map(FIELDS.index, NAMED_FIELDS)):
        text = write(moment, field, ROUNDINGS[0], names)
        is_foreign = text and folded(text) != str(write(moment, field, ROUNDINGS[0])).lower()
        if text and is_foreign and _has_word(output, folded(text)):
            found[text, 1 << field] = 0
    if moment.seconds is None:
        return found
    for bit, rounding in enumerate(ROUNDINGS):
        times[rounded(moment.seconds, rounding)] |= 1 << bit
    for seconds, bits in times.items():
        for field, text in enumerate(_clock_texts(seconds), FIRST_CLOCK_FIELD):
            if text.lower() in output:
                found[text, 1 << field] |= bits
    return found


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<![a-z]){re.escape(word)}(?![a-z])", text))
