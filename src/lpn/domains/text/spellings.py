"""Other ways to spell a row, such as "Koeln" for "Köln". A rule then reads the row so spelt."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from html.entities import html5
from typing import NamedTuple
from urllib.parse import unquote

from lpn.domains.text.casing import unaccented
from lpn.domains.text.symbols import CELL_END, Example

_WORD = re.compile(r"[^\W\d_]+(?:['\u2019][^\W\d_]+)*")
_APOSTROPHE = re.compile(r"(?<=[^\W\d_])['\u2019](?=[^\W\d_])")
_PERCENT_CODES = re.compile(r"(?:%(?!00)[0-9A-Fa-f]{2})+")  # A zero byte would end the cell.
_ENTITY = re.compile(r"&#?\w+;")
_ACCENTED_LATIN = re.compile(r"[\u00c0-\u024f\u1e00-\u1eff]|[A-Za-z][\u0300-\u036f]+")
_UMLAUTS = {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"}
# Unicode does not count these as letters with accents.
_STROKED = dict(zip("łøđðħ\u0131", "loddhi", strict=True))
_LIGATURES = {"æ": "ae", "œ": "oe", "ß": "ss", "þ": "th"}


def _replacing(letters: dict[str, str]) -> Callable[[str], str]:
    capitals = (each.upper() for each in letters if not each.upper().isascii())
    pattern = re.compile(f"[{''.join([*letters, *capitals])}]")

    def spelt(letter: re.Match[str]) -> str:
        plain = letters[letter[0].lower()]
        if letter.string[max(letter.start() - 1, 0) : letter.end() + 1].replace("ß", "").isupper():
            return plain.upper()
        return plain.capitalize() if letter[0].isupper() else plain

    return lambda text: pattern.sub(spelt, text)


def _without_percent_codes(text: str) -> str:
    return _PERCENT_CODES.sub(lambda codes: _if_readable(unquote(codes[0]), codes[0]), text)


def _without_entities(text: str) -> str:
    def decoded(entity: re.Match[str]) -> str:
        is_known = entity[0][1] == "#" or entity[0][1:] in html5
        return _if_readable(html.unescape(entity[0]), entity[0]) if is_known else entity[0]

    return _ENTITY.sub(decoded, text)


def _if_readable(decoded: str, code: str) -> str:
    return code if "\ufffd" in decoded else decoded


def _in_plain_letters(text: str) -> str:
    return _without_strokes(_ACCENTED_LATIN.sub(lambda letter: unaccented(letter[0]), text))


class Spelling(NamedTuple):
    """One way to read a row.

    Attributes:
        changes: the text into that spelling.
        words: that describe it in a rule.
        part: finds the parts of a row that an output may hold so changed.
    """

    changes: Callable[[str], str]
    words: str
    part: re.Pattern[str] = _WORD


_without_strokes = _replacing(_STROKED | _LIGATURES)
SPELLINGS = {
    "no percent codes": Spelling(
        _without_percent_codes,
        "with a URL's codes decoded, as a space is for %20",
        re.compile(rf"\w*{_PERCENT_CODES.pattern}\w*"),
    ),
    "no entities": Spelling(
        _without_entities,
        "with HTML's entities decoded, as & is for &amp;",
        re.compile(rf"\w* ?{_ENTITY.pattern} ?\w*"),
    ),
    "German": Spelling(_replacing(_UMLAUTS), "with ae, oe, ue and ss for ä, ö, ü and ß"),
    "plain": Spelling(_in_plain_letters, "in plain letters, as l is for ł"),
    "no apostrophes": Spelling(
        lambda text: _APOSTROPHE.sub("", text), "without apostrophes within words"
    ),
}


def respelt(text: str, spellings: Iterable[str]) -> str:
    for name in spellings:
        text = SPELLINGS[name].changes(text)
    return text


def respelt_cells(row: str, spellings: Sequence[str]) -> set[int]:
    """The numbers of those that the `spellings` change."""
    return {n for n, cell in enumerate(row.split(CELL_END)) if respelt(cell, spellings) != cell}


def spellings_in(examples: Sequence[Example]) -> tuple[str, ...]:
    """The names of those that the `examples` seem to need, and that none of them speaks against."""
    found = []
    for name in SPELLINGS:
        if _is_shown(SPELLINGS[name], examples):
            found.append(name)
            examples = [(respelt(row, [name]), output) for row, output in examples]
    return tuple(found)


def _is_shown(spelling: Spelling, examples: Sequence[Example]) -> bool:
    changes, is_needed = spelling.changes, False
    for row, output in examples:
        if changes(output) != output:
            return False
        for word in spelling.part.findall(row):
            old, new = _comparable(word), _comparable(changes(word))
            if old != new and old in _comparable(output):
                return False
            # Upper case makes "SS" of "ß" anyway, and another cell may have the word so spelt.
            is_copied = word.upper() in output or new in _comparable(row)
            is_needed |= new in _comparable(output) and not is_copied
    return is_needed


def _comparable(text: str) -> str:
    return unaccented(text).lower()
