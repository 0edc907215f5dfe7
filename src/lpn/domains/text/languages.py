"""The names of months and weekdays in other languages, from Babel."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from lpn.domains.text.casing import folded

if TYPE_CHECKING:  # A rule that needs no names does not wait for Babel.
    from babel import Locale

ENGLISH = "en"
REGIONAL = ("de_AT", "es_MX")  # They have "Jänner", and "sep" for "sept".
# Where the examples fit several, the first is taken. All of Babel's would take a second to load.
LANGUAGES = (
    *"en de fr es pt it nl pl ru tr sv da nb fi cs sk hu ro el uk bg hr sr sr_Latn sl lt".split(),
    *"et ca is id ms vi ar he hi ja zh ko".split(),
    *REGIONAL,
)
_WORD = re.compile(r"[^\s\d!-/:-@\[-`{-~]+")  # With the vowel signs that `\w` leaves out.


class Names(NamedTuple):
    """How months and weekdays are written.

    Attributes:
        language: as Babel names it.
        alone: in the form that stands alone, as "marzec" does, where a date has "marca".
        points: whether a short name keeps the point that ends it, as in "janv.".
    """

    language: str = ENGLISH
    alone: bool = False
    points: bool = True


IN_ENGLISH = Names()


@cache
def locale(language: str) -> "Locale":
    from babel import Locale

    return Locale.parse(language)


@cache
def months(names: Names, short: bool) -> tuple[str, ...]:
    """From January on."""
    return _listed(locale(names.language).months, names, short)


@cache
def weekdays(names: Names, short: bool) -> tuple[str, ...]:
    """From Monday on."""
    return _listed(locale(names.language).days, names, short)


def _listed(table: Mapping, names: Names, short: bool) -> tuple[str, ...]:
    texts = table["stand-alone" if names.alone else "format"]["abbreviated" if short else "wide"]
    return tuple(texts[n] if names.points else texts[n].rstrip(".") for n in sorted(texts))


@cache
def month_numbers(language: str) -> dict[str, int]:
    """Each way to write a month in that `language` or in English, and its number from 1."""
    forms = [
        months(Names(language, alone, points=False), short)
        for alone in (False, True)
        for short in (False, True)
    ]
    initials = [name[:3] for name in months(Names(language, alone=True), short=False)]
    if len(set(initials)) == len(initials):
        forms.append(tuple(initials))
    own = {name: number for form in forms for number, name in enumerate(form, 1)}
    return own | {"Sept": 9} if language == ENGLISH else month_numbers(ENGLISH) | own


def joining_words(language: str) -> list[str]:
    """Those between the parts of a date, as in "5 de marzo de 2024"."""
    from babel.dates import tokenize_pattern

    tokens = tokenize_pattern(locale(language).date_formats["long"].pattern)
    return [word for kind, text in tokens if kind == "chars" for word in _WORD.findall(str(text))]


def with_a_month_in(text: str) -> list[str]:
    """The languages that may name a month in a `text`, by another word than English does."""
    words = _WORD.findall(folded(text))
    # Hebrew joins its "in" to the name.
    found = {each for word in words for each in _by_month().get(word.removeprefix("ב"), ())}
    return [each for each in LANGUAGES if each in found]


def names_in(text: str) -> list[Names]:
    """English, and then each way of writing that has a month or a weekday in a `text`."""
    words = _WORD.findall(folded(text))
    found = {each for word in words for each in _by_name().get(word, ())}
    ways = (
        Names(language, alone, points)
        for language in LANGUAGES[1:]
        if language in found
        for points in (True, False)
        for alone in (False, True)
    )
    return [IN_ENGLISH, *ways]


@cache
def words_for(month: int | None, weekday: int | None) -> frozenset[str]:
    """What any language calls that `month`, from 1, and that `weekday`, from 0, in lower case."""
    ways = [Names(each, alone, points=False) for each in LANGUAGES for alone in (False, True)]
    words = [months(each, short)[month - 1] for each in ways for short in (False, True) if month]
    # Short weekdays are left out: too many of them are ordinary words.
    words += [weekdays(each, False)[weekday] for each in ways if weekday is not None]
    return frozenset(word.lower() for word in words)


@cache
def _by_month() -> dict[str, set[str]]:
    found = defaultdict(set)
    for language in LANGUAGES:
        for name in month_numbers(language):
            if name.title() not in month_numbers(ENGLISH):
                found[_WORD.findall(folded(name))[-1]].add(language)
    return found


@cache
def _by_name() -> dict[str, set[str]]:
    found = defaultdict(set)
    for language in LANGUAGES:
        for alone, short in product((False, True), repeat=2):
            names = Names(language, alone)
            for name in (*months(names, short), *weekdays(names, short)):
                found[_WORD.findall(folded(name))[-1]].add(language)
    return found
