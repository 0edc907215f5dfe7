"""Keeps a value in a CSV file from being run by the spreadsheet that opens it."""

import re
import unicodedata
from collections.abc import Sequence

_STARTS = ("=", "+", "-", "@")
_UNIT = r"(?:[^\W\d_]|[%‰°$¢-¥฿\u20a0-\u20cf])+\.?"  # Letters, and signs such as a currency's.
_NUMBER = r"[\d.,][\d.,'\u2019 ]*+(?:[eE][-+]?\d+)?"
_AMOUNT = re.compile(rf"[-+](?: ?(?:{_UNIT} ?)?{_NUMBER} ?(?:{_UNIT})?)?")
_PHONE = re.compile(r"\+[\d ]{8,}")
# A function's call, another program's, and a reference to another file.
_POWER = re.compile(r"\b[^\W\d][\w.]*+\s*\(|[|!\[]")


def as_text(value: str, examples: Sequence[str]) -> str:
    """The `value`, after an apostrophe if it would be a formula that the `examples` do not show.

    Unless all examples are formulas, they vouch only for values that start as they do and can do
    no more than they can. So a phone number lets through other phone numbers, and no function.
    """
    text = _as_read(value)
    if not text.startswith(_STARTS) or _AMOUNT.fullmatch(text):
        return value
    shown = [_as_read(each) for each in examples]
    alike = [
        each
        for each in shown
        if each.startswith(text[0]) and (_PHONE.fullmatch(each) or not _AMOUNT.fullmatch(each))
    ]
    all_formulas = text[0] == "=" and alike == shown
    if alike and (all_formulas or _powers(text) <= _powers(",".join(alike))):
        return value
    return f"'{value}"


def _as_read(text: str) -> str:
    """A spreadsheet skips spaces, and in East Asia it takes full-width signs for plain ones."""
    return unicodedata.normalize("NFKC", text).strip()


def _powers(text: str) -> set[str]:
    return set(_POWER.findall(text.upper()))
