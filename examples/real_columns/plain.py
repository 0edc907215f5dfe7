"""The plain code that computes right values. None of it is lpn's."""

import re
import unicodedata
from collections.abc import Callable
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

from babel.dates import format_datetime, get_month_names


def found(pattern: str, otherwise: str = "") -> Callable[[str], str]:
    """What the pattern's group first matches."""
    return lambda text: match[1] if (match := re.search(pattern, text)) else otherwise


def before(mark: str) -> Callable[[str], str]:
    """The text up to the first mark, or all of it."""
    return lambda text: text.partition(mark)[0].strip()


def after_last(mark: str) -> Callable[[str], str]:
    """The text after the last mark, or all of it."""
    return lambda text: text.rpartition(mark)[2].strip()


def mapped(values: dict[str, str]) -> Callable[[str], str]:
    return values.__getitem__


def redated(read: str, write: str, locale: str = "en_US") -> Callable[[str], str]:
    """A date that is read by a pattern of `strptime`, and written by one of Babel."""
    return lambda text: format_datetime(datetime.strptime(text, read), write, locale=locale)


def month_number(name: str, locale: str) -> int:
    """That of the month whose name starts so."""
    names = get_month_names(locale=locale)
    return next(number for number in range(1, 13) if names[number].startswith(name.lower()))


def rounded(number: str | Decimal, places: int = 0) -> Decimal:
    """As a spreadsheet rounds."""
    return Decimal(number).quantize(Decimal(10) ** -places, ROUND_HALF_UP) + 0


def with_point(number: str) -> str:
    """1.234,5 as 1234.5."""
    return number.replace(".", "").replace(",", ".")


def with_comma(number: str) -> str:
    """1,234.5 as 1.234,5."""
    return number.translate(str.maketrans(",.", ".,"))


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def titled(text: str) -> str:
    """With a capital at the start of each word, and after a hyphen, a slash or O'."""
    return re.sub(r"O'|[^\s/-]+", lambda word: word[0].capitalize(), text)


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", unaccented(text).lower()))
