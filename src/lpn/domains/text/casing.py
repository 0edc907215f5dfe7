"""Changing a text's case and dropping its accents, and comparing texts whatever theirs are."""

import re
import unicodedata
from functools import cache

_MARKS = "\u0300-\u036f"  # Accents, as characters of their own.
_ACCENT = re.compile(f"[{_MARKS}]")
_WORD = re.compile(rf"(?:[^\W_][{_MARKS}]*)+(?:['\u2019](?:[^\W\d_][{_MARKS}]*)+)*")
_PARTICLE = re.compile(r"[dlo]['\u2019](?=\w\w)", re.IGNORECASE)  # As in O'Brien.
_NUMERAL = re.compile(r"\d+(?:st|nd|rd|th|['\u2019]?s)", re.IGNORECASE)


def title(text: str) -> str:
    """As `str.title`, but for its "King'S" and "3Rd". A code such as "12B" stays as it is."""
    return _WORD.sub(lambda word: _capitalised(word[0]), text)


def _capitalised(word: str) -> str:
    if word[0].isdigit():
        return word.lower() if _NUMERAL.fullmatch(word) else word
    if _PARTICLE.match(word):
        return word[:2].upper() + word[2:].capitalize()
    return word.capitalize()


CASES = {"": str, "upper case": str.upper, "lower case": str.lower, "title case": title}


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


@cache
def _folded(character: str) -> str:
    return unaccented(character.upper().casefold())


def folded(text: str) -> str:
    """Without case or accents."""
    return text.lower() if text.isascii() else "".join(map(_folded, text))


class Folded:
    """A text without case or accents. Its length may change, since "ß" is "SS" in upper case.

    Attributes:
        text: the folded text.
        offsets: for each gap of the original, that of the folded text.
        gaps: the reverse, for the gaps that are not within one character of the original.
    """

    def __init__(self, original: str) -> None:
        self.text, self.offsets = "", [0]
        for character in original:
            self.text += _folded(character)
            self.offsets.append(len(self.text))
        self.gaps = {offset: gap for gap, offset in enumerate(self.offsets)} | {0: 0}
