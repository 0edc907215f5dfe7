"""What a cut can look for in a text."""

import re
import unicodedata
from functools import lru_cache

import msgspec

Span = tuple[int, int]
Spans = tuple[Span, ...]

# Each kind's name, and its pattern over an `outline`. If that has a group, only the group counts.
KINDS = {
    "word": r"[^\s\0]+",
    "number": r"0+",
    "run of letters": r"[Aa]+",
    "run of letters and digits": r"[Aa0]+",
    "word of camel case": r"A+(?!a)0*|A?a+0*|0+",
    "capitalised word": r"Aa*",
    "word in capitals": r"(?<![Aa])AA+(?![Aa])",
    "initial": r"(?<![Aa0])[Aa0]",
    "word's initial": r"(?<![^\s\0])[^\s\0Aa0]*([Aa0])",
    "capital": r"A",
    "letter": r"[Aa]",
    "digit": r"0",
    "character": r"(?s:.)",
    "mark": r"[^Aa0\s]",
    "wide gap": r"\s\s+|\t",
    "item of a list": r"[^\s\0,;|/\\](?:[^\0,;|/\\]*[^\s\0,;|/\\])?",
    "cell": r"[^\s\0](?:[^\0]*[^\s\0])?",
}
# These kinds have a text too.
TEXT, BETWEEN, WORD_WITH, LIKE = "text", "part between", "word with", "text like"
LITERAL = TEXT, BETWEEN, WORD_WITH  # Their text is looked for as it is.
_RUNS = {"9": "0+", "x": "[Aa]+"}


class Token(
    msgspec.Struct, frozen=True, cache_hash=True, omit_defaults=True, forbid_unknown_fields=True
):
    """One of the `KINDS`, or a kind that has a `text`.

    The text of LIKE is an outline, in which 9 stands for any digits and x for any letters.
    """

    kind: str
    text: str = ""

    def __post_init__(self) -> None:
        if self.kind not in ((TEXT, BETWEEN, WORD_WITH, LIKE) if self.text else KINDS):
            raise ValueError(f"no token is a '{self.kind}' of the text '{self.text}'")


class _Outlines(dict[int, str]):
    """A table for `str.translate`, which works out a character's class on first use."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category[0] in "LM":
            character = "A" if character.isupper() else "a"
        self[code] = "0" if category == "Nd" else character
        return self[code]


_OUTLINES = _Outlines()


def outline(text: str) -> str:
    """With A for each capital, a for any other letter and 0 for a digit."""
    return text.translate(_OUTLINES)


def likeness(text: str) -> str:
    """Its outline with each run collapsed, as LIKE takes it: "ab-12.5" is like "x-9.9"."""
    return re.sub("[Aa]+", "x", re.sub("0+", "9", outline(text)))


@lru_cache(2**16)
def find(token: Token, text: str) -> Spans:
    """Where it is in that `text`, in order."""
    searched = text if token.kind in LITERAL else outline(text)
    spans = tuple(match.span(match.lastindex or 0) for match in _pattern(token).finditer(searched))
    if token.kind != BETWEEN:
        return spans
    lows, highs = (0, *(high for _, high in spans)), (*(low for low, _ in spans), len(text))
    return tuple(zip(lows, highs, strict=True))


@lru_cache(4096)
def _pattern(token: Token) -> re.Pattern[str]:
    text = token.text
    if token.kind == LIKE:
        runs = "".join(_RUNS.get(each, re.escape(each)) for each in text)
        return re.compile(f"(?<![Aa0]){runs}(?![Aa0])")
    if token.kind == WORD_WITH:
        return re.compile(rf"(?<!\S)\S*{re.escape(text)}\S*")
    if not text:
        return re.compile(KINDS[token.kind])
    # A word is not found within a longer one.
    before, after = r"(?<![^\W\d_])" * text[0].isalpha(), r"(?![^\W\d_])" * text[-1].isalpha()
    return re.compile(before + re.escape(text) + after)
