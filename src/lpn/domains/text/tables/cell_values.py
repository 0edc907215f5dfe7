"""A workbook's numbers, dates and times as text, and back."""

import contextlib
import datetime
import math
import re
from decimal import Decimal

from openpyxl.utils.escape import unescape

Typed = int | float | datetime.datetime | datetime.time

# What a format shows as it is: text in quotes, a colour or a currency, an escape, and padding.
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def cell_text(value: object, number_format: str) -> str:
    """A cell's `value` in one form for each type, whatever the locale that would show it."""
    match value:
        case None:
            return ""
        case str():
            return unescape(value)
        case bool():
            return str(value).upper()
        case int() | float():
            return _number_text(value, _codes(number_format))
        case datetime.datetime() if not re.search("[hs]", _codes(number_format)):
            return str(value.date())
        case datetime.timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def typed_like(text: str, example: Typed, number_format: str) -> Typed | None:
    """The value of the `example`'s type that reads as this very `text`, if there is one."""
    parse = float if isinstance(example, int | float) else type(example).fromisoformat
    with contextlib.suppress(ValueError):
        value = parse(text)
        if isinstance(value, int | float):
            is_storable = math.isfinite(value)
        else:  # A workbook knows no time zones, and no days before 1900.
            is_storable = value.tzinfo is None and getattr(value, "year", 1900) >= 1900
        if is_storable and cell_text(value, number_format) == text:
            return value
    return None


def escaped(text: str) -> str:
    """With the characters that XML cannot hold in a workbook's own escapes."""
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _codes(number_format: str) -> str:
    return _LITERAL.sub("", number_format).partition(";")[0].lower()


def _number_text(number: int | float, codes: str) -> str:
    """All 15 digits that a spreadsheet keeps, and the zeros that its format adds, as in 00501."""
    digits = str(abs(number)) if isinstance(number, int) else f"{abs(number):.15g}"
    whole, _, fraction = f"{Decimal(digits):f}".partition(".")
    if not re.search("[%e/]", codes):
        before, _, after = codes.partition(".")
        whole, fraction = whole.zfill(before.count("0")), fraction.ljust(after.count("0"), "0")
    return "-" * (number < 0) + whole + "." * bool(fraction) + fraction
