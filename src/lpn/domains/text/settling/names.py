"""Settling the languages in which a program reads and writes months and weekdays."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise, product, takewhile

from lpn.domains.text import choices, languages
from lpn.domains.text.casing import CASES
from lpn.domains.text.dates import FIELDS, NAMED_FIELDS
from lpn.domains.text.languages import ENGLISH, Names
from lpn.domains.text.pieces import moments_in
from lpn.domains.text.program import Program
from lpn.domains.text.settling.evidence import SELDOM, Evidence, Rival

_DAY_WITH_A_POINT = re.compile(r"(?<![\d.])\d\d?\. [^\W\d_]")
_MONTH_FIELDS = [FIELDS.index(each) for each in NAMED_FIELDS if "month" in each]


def settle_languages(program: Program, evidence: Evidence) -> Program:
    """It reads the language that most of the column is in, whatever the examples happen to be."""
    read = (_reading(program, each) for each in _likeliest(program, evidence))
    program = evidence.first_fitting(read, program)
    place = 0
    while place < len(program.slots):
        program = evidence.first_fitting(_as_a_months_name(program, place, evidence), program)
        place += 1
    named = chain(_with_own_points(program, evidence), _with_each_names(program, evidence))
    return evidence.first_fitting(named, program)


def language_rivals(program: Program, evidence: Evidence) -> Iterator[Rival]:
    if not any(slot.choices.mode == choices.DATE for slot in program.slots):
        return
    read, written = program.date_style.language, program.names
    for language in _likeliest(program, evidence):
        ours, theirs = map(languages.month_numbers, (read, language))
        if any(theirs.get(name, month) != month for name, month in ours.items()):
            yield Rival(_reading(program, language), "the language of its date")
    if writes_a_name(program) and {read, written.language} != {ENGLISH}:
        for other in _with_each_names(program, evidence):
            if _is_a_rival(other.names, written, read):
                is_unlikely = _breaks_with_the_day(other.names, evidence)
                yield Rival(other, "the language of its names", SELDOM * is_unlikely)


def _is_a_rival(other: Names, written: Names, read: str) -> bool:
    """A region's own names are none, nor are a third language's where it writes what it reads."""
    if other.points != written.points or other.language in languages.REGIONAL:
        return False
    return written.language != read or other.language in (read, ENGLISH)


def _reading(program: Program, language: str) -> Program:
    return program._replace(date_style=program.date_style._replace(language=language))


def _likeliest(program: Program, evidence: Evidence) -> list[str]:
    """The languages, other than English, that the most of its cells have a date in."""
    cells = set().union(*(evidence.cells(program, n) for n in range(len(program.slots))))
    shown = sum(map(evidence.column.languages, cells), Counter())
    return [each for each in languages.LANGUAGES if shown and shown[each] == max(shown.values())]


def writes_a_name(program: Program) -> bool:
    chosen = (slot.choices for slot in program.slots if slot.choices.mode == choices.DATE)
    return any(FIELDS[each.field] in NAMED_FIELDS for each in chosen)


def _names(program: Program, evidence: Evidence) -> list[Names]:
    """Those that the examples may be written with, beginning with the language that is read."""
    found = languages.names_in(evidence.written)
    read = program.date_style.language
    return sorted(found, key=lambda n: (_breaks_with_the_day(n, evidence), n.language != read))


def _breaks_with_the_day(names: Names, evidence: Evidence) -> bool:
    """Whether the examples' days have a point, as in "22. September", and its language's do not."""
    if not _DAY_WITH_A_POINT.search(evidence.written):
        return False
    return "d." not in languages.locale(names.language).date_formats["long"].pattern


def _with_each_names(program: Program, evidence: Evidence) -> Iterator[Program]:
    if writes_a_name(program):
        yield from (program._replace(names=each) for each in _names(program, evidence))


def _with_own_points(program: Program, evidence: Evidence) -> Iterator[Program]:
    """The point of "janv." is the name's, and no constant, since "mars" has none."""
    for place, (slot, following) in enumerate(pairwise(program.slots), 1):
        is_named = slot.choices.mode == choices.DATE and FIELDS[slot.choices.field] in NAMED_FIELDS
        if is_named and following.constant.startswith("."):
            without = program.replacing(place, following._replace(constant=following.constant[1:]))
            yield from _with_each_names(without, evidence)


def _as_a_months_name(program: Program, place: int, evidence: Evidence) -> Iterator[Program]:
    """Letters copied from a month's name, with any that are added, become a month's name.

    Else examples that all turn "Januar" into "January" would turn "Mai" into "Maiy".
    """
    slot, following = program.slots[place], program.slots[place + 1 : place + 2]
    added = "".join(takewhile(str.isalpha, following[0].constant)) if following else ""
    pieces = list(zip(evidence.rows, evidence.pieces(program, place), strict=True))
    if not slot.copies or not all(piece.text.isalpha() for _, piece in pieces):
        return
    if not added and all(_is_a_word(row, *piece.spans[0]) for row, piece in pieces):
        return  # A name that is copied whole stays as each row has it.
    if not all(_is_in_a_date(row, piece.spans[0][0], program) for row, piece in pieces):
        return
    rest = [each._replace(constant=each.constant.removeprefix(added)) for each in following]
    for case, names, field in product(range(len(CASES)), _names(program, evidence), _MONTH_FIELDS):
        named = slot._replace(cell=None).choosing(mode=choices.DATE, field=field, case=case)
        yield program.replacing(place, named, *rest, count=2)._replace(names=names)


def _is_a_word(row: str, low: int, high: int) -> bool:
    return not (row[low - 1 : low].isalpha() or row[high : high + 1].isalpha())


def _is_in_a_date(row: str, gap: int, program: Program) -> bool:
    """In one with digits, since "May" or "April" alone may be a person."""
    spans = (span for span, _ in moments_in(row, program.date_style))
    return any(low <= gap < high and not row[low:high].isalpha() for low, high in spans)
