"""Settling the dates of a program: their fields, century and order."""

import re
from collections.abc import Iterator
from functools import partial
from statistics import median_low
from typing import NamedTuple

from lpn.domains.text import choices, dates, moments
from lpn.domains.text.dates import FIELDS, FIRST_CLOCK_FIELD, NAMED_FIELDS
from lpn.domains.text.pieces import moments_in
from lpn.domains.text.program import Output, Program
from lpn.domains.text.settling.evidence import SELDOM, Evidence, Rival, is_open
from lpn.domains.text.settling.names import writes_a_name

_CENTURIES = (1900, 2000, 1800)
_NEAR = 10  # A year that is no further from those written in full is of their time.
_CENTURY = re.compile(r"(?:18|19|20)$")
_PLAIN_FIELDS = {
    "year": ("year", "two-digit year"),
    "month": ("month", "two-digit month", "month's name", "month's short name"),
    "day": ("day", "two-digit day", "ordinal day"),
}
_PART_OF = {field: part for part, fields in _PLAIN_FIELDS.items() for field in fields}
# In January, these are often the same as the month or the day.
_RARE_FIELDS = ("quarter", "week of the month", "ISO week", "two-digit ISO week", "day of the year")
_LABELS = {"quarter": r"\b(?:q|qtr|quarter)\b", "ISO week": r"\b(?:w|wk|cw|kw|week)\b"}
_LONE_DIGIT = re.compile(r"(?<!\d)\d(?!\d)")
_PADDED = {
    field: padded
    for field in FIELDS
    if (padded := field[0] + field if field[0] in "Hh" else f"two-digit {field}") in FIELDS
    and field != "year"
}
_OTHER_PADDING = _PADDED | {padded: field for field, padded in _PADDED.items()}
_WITH_POINTS = re.compile(r"\d\d?\. ?\d\d?\. ?\d\d")
_HALF = re.compile(r"\d\s?[ap]\.?m\b", re.IGNORECASE)


def settle_dates(program: Program, evidence: Evidence) -> Program:
    unrounded = program._replace(slots=tuple(each.choosing(rounding=0) for each in program.slots))
    plainer = [unrounded, *_in_one_band(program), _to_the_hour(program)]
    program = evidence.first_fitting(plainer, program)
    for cell, places in _places_by_cell(program, evidence).items():
        shown = evidence.column.orders(cell, program.date_style)
        orders = sorted(range(len(dates.ORDERS)), key=lambda order: -shown[order])
        read = (_read_in(order, program, places, cell, evidence) for order in orders)
        program = evidence.first_fitting(filter(None, read), program)
    years = [*_centred_on(_full_years(program, evidence)), *first_years(program, evidence)]
    return evidence.first_fitting((program._replace(first_year=each) for each in years), program)


def _to_the_hour(program: Program) -> Program:
    hour = dates.ROUNDINGS.index(dates.Rounding("start", 60))
    rounded = (s.choosing(rounding=hour) if s.choices.rounding else s for s in program.slots)
    return program._replace(slots=tuple(rounded))


def _in_one_band(program: Program) -> Iterator[Program]:
    """Two times of which one is rounded are likely the ends of one band, as in "5AM-7AM"."""
    places = [
        place
        for place, slot in enumerate(program.slots)
        if slot.choices.mode == choices.DATE and slot.choices.field >= FIRST_CLOCK_FIELD
    ]
    if len(places) != 2 or not any(program.slots[place].choices.rounding for place in places):
        return
    for end in dates.ROUNDINGS:
        if end.place in ("end", "last second"):
            varied = program
            for place, each in zip(places, (end._replace(place="start"), end), strict=True):
                slot = program.slots[place].choosing(rounding=dates.ROUNDINGS.index(each))
                varied = varied.replacing(place, slot)
            yield varied


def date_rivals(program: Program, evidence: Evidence) -> Iterator[Rival]:
    for cell, places in _places_by_cell(program, evidence).items():
        places = [n for n in places if program.slots[n].choices.mode == choices.DATE]
        for order in range(len(dates.ORDERS)):
            other = program
            for place in places:
                other = other.replacing(place, other.slots[place].choosing(order=order))
            shown = evidence.column.orders(cell, program.date_style)
            if is_open(order, shown) and not _swaps(other, evidence):
                yield Rival(other, "the order of day and month")
        for place in places:
            slot = program.slots[place]
            for field in _rival_fields(program, place, evidence):
                other = program.replacing(place, slot.choosing(field=FIELDS.index(field)))
                is_12_hours = field[0] == "h"  # With no AM or PM, which the examples lack.
                yield Rival(other, "which part of the date is meant", SELDOM * is_12_hours)
            field = _OTHER_PADDING.get(FIELDS[slot.choices.field])
            if field and _shown_padding(program, place, cell, evidence) is None:
                other = program.replacing(place, slot.choosing(field=FIELDS.index(field)))
                is_plain = _is_in_words(program, place, evidence) and (
                    _spells_out_a_month(program) or not _is_padded(cell, program, evidence)
                )
                yield Rival(other, "a leading zero", SELDOM * is_plain)
    short, full = _short_years(program, evidence), _full_years(program, evidence)
    is_centred = short and program.first_year in _centred_on(full)
    for year in _reaching(full) if is_centred else _open_first_years(short):
        yield Rival(program._replace(first_year=year), "the century")


def first_years(program: Program, evidence: Evidence) -> list[int]:
    """Where the hundred years of its two-digit years may begin, the likeliest first."""
    return _first_years(_short_years(program, evidence))


def _dated_cells(program: Program, evidence: Evidence) -> set[int]:
    dated = (n for n, slot in enumerate(program.slots) if slot.choices.mode == choices.DATE)
    return {cell for place in dated if (cell := evidence.cell(program, place)) is not None}


def _short_years(program: Program, evidence: Evidence) -> set[int]:
    cells = _dated_cells(program, evidence)
    return set().union(*(evidence.column.short_years(cell, program.date_style) for cell in cells))


def _full_years(program: Program, evidence: Evidence) -> set[int]:
    """Without those that stand for no date, as 0001 and 9999 do."""
    cells = _dated_cells(program, evidence)
    years = (evidence.column.full_years(cell, program.date_style) for cell in cells)
    return {year for some in years for year in some if 1000 < year < 3000}


def _centred_on(full_years: set[int]) -> list[int]:
    """The first of the hundred years around these, if there are any."""
    return [median_low(full_years) - 50] if full_years else []


def _reaching(full_years: set[int]) -> list[int]:
    """The first of the earliest and of the latest hundred years that have all those near these."""
    earliest, latest = max(full_years) + _NEAR - 99, min(full_years) - _NEAR
    return [year for year in (earliest, latest) if year <= max(_CENTURIES)]


def _gaps(years: set[int]) -> dict[int, int]:
    """How long before each of these two-digit `years` the last one was."""
    ordered = sorted(years)
    return {year: (year - ordered[n - 1]) % 100 or 100 for n, year in enumerate(ordered)}


def _first_years(years: set[int]) -> list[int]:
    """A column's years lie close together, so the hundred begin amid its longest gap."""
    gaps = _gaps(years)
    starts = sorted(gaps, key=lambda year: -gaps[year])
    return [century + start - gaps[start] // 2 for start in starts for century in _CENTURIES]


def _open_first_years(years: set[int]) -> list[int]:
    """Those amid a gap that is nearly as long, or that keep all the years in one century."""
    gaps = _gaps(years)
    starts = [year - gap // 2 for year, gap in gaps.items() if 2 * gap >= max(gaps.values())]
    if years and gaps[min(years)] > 2:
        starts.append(0)
    return [century + start for start in starts for century in _CENTURIES]


def _places_by_cell(program: Program, evidence: Evidence) -> dict[int, list[int]]:
    """The slots that write a field of a date, or copy some of its digits."""
    found: dict[int, list[int]] = {}
    for place, slot in enumerate(program.slots):
        dated = slot.choices.mode == choices.DATE or _copies_a_field(program, place, evidence)
        if dated and (cell := evidence.cell(program, place)) is not None:
            found.setdefault(cell, []).append(place)
    return found


def _copies_a_field(program: Program, place: int, evidence: Evidence) -> bool:
    def is_field(row: str, low: int, high: int, output: str) -> bool:
        for (start, end), _ in moments_in(row, program.date_style):
            if start <= low and high <= end and re.fullmatch(r"[\d:]+", row[low:high]):
                moment = moments.read_in_any_order(row[start:end], program.date_style)
                is_whole = moment is not None and moment.known.issuperset(_PLAIN_FIELDS)
                return is_whole or bool(_HALF.search(row[start:end]) or _HALF.search(output))
        return False

    pieces = zip(evidence.examples, evidence.pieces(program, place), strict=True)
    return program.slots[place].copies and all(
        len(piece.spans) == 1 and is_field(row, *piece.spans[0], output)
        for (row, _, output), piece in pieces
    )


def _swaps(program: Program, evidence: Evidence) -> bool:
    return any(piece.swapped for output in evidence.outputs(program) for piece in output.pieces)


def _read_in(
    order: int, program: Program, places: list[int], cell: int, evidence: Evidence
) -> Program | None:
    """With the likeliest field in each of the `places`, or None if that `order` cannot fit."""
    for place in places:
        fitting = [
            each
            for each in _with_each_field(order, program, place, cell, evidence)
            if evidence.fits(each)
            and not any(piece.swapped for piece in evidence.pieces(each, place))
        ]
        if not fitting and program.slots[place].choices.mode == choices.DATE:
            return None
        if len(fitting) > 1:
            fitting.sort(
                key=partial(_rank, program=program, place=place, cell=cell, evidence=evidence)
            )
        program = next(iter(fitting), program)
    return program


def _with_each_field(
    order: int, program: Program, place: int, cell: int, evidence: Evidence
) -> Iterator[Program]:
    slot = program.slots[place].choosing(mode=choices.DATE, order=order)._replace(cell=None)
    only = slot._replace(cell=cell)
    if all(each.exact for each in evidence.pieces(program.replacing(place, only), place)):
        slot = only
    if _CENTURY.search(slot.constant):  # It may be the year's.
        year = slot._replace(constant=slot.constant[:-2]).choosing(field=FIELDS.index("year"))
        years = _first_years(evidence.column.short_years(cell, program.date_style))
        variations = (
            program.replacing(place, year)._replace(first_year=first_year)
            for first_year in [program.first_year, *years]
        )
        if fitting := next(filter(evidence.fits, variations), None):
            yield fitting
            return
    for field in range(len(FIELDS)):
        yield program.replacing(place, slot.choosing(field=field))


class _Rank(NamedTuple):
    """What speaks against a field, the weightiest first."""

    is_unlabelled: bool
    is_rare: bool
    is_said_twice: bool
    is_out_of_order: bool
    has_other_clock: bool
    rows_changed: int
    has_other_padding: bool


def _rank(varied: Program, program: Program, place: int, cell: int, evidence: Evidence) -> _Rank:
    field = FIELDS[varied.slots[place].choices.field]
    output = evidence.outputs(varied)[0]
    changed = sum(
        len({each.run(*other).pieces[place].text.lstrip("0") for each in (varied, program)}) > 1
        for other in evidence.others
    )
    is_clock = FIELDS.index(field) >= FIRST_CLOCK_FIELD
    is_padded = field[:2] in ("HH", "hh", "mm", "ss") if is_clock else "two-digit" in field
    if (pads := _shown_padding(varied, place, cell, evidence)) is None:
        is_padded_there = field[0] == "H" or _is_padded(cell, program, evidence)
        pads = is_padded_there and not _is_in_words(varied, place, evidence)
    return _Rank(
        is_unlabelled=not _is_labelled(field, varied, place),
        is_rare=field in _RARE_FIELDS,
        is_said_twice=_PART_OF.get(field) in _parts_settled(varied, place),
        is_out_of_order=_PART_OF.get(field) == "month" and _leads_with_points(place, output),
        has_other_clock=is_clock and field[0] == ("H" if _HALF.search(output.text) else "h"),
        rows_changed=changed,
        has_other_padding=is_padded != ((field[0] in "ms" and is_clock) or pads),
    )


def _leads_with_points(place: int, output: Output) -> bool:
    """Whether it begins a date such as "01.01.2012", where the day comes first."""
    return bool(_WITH_POINTS.match(output.text)) and not any(
        each.text for each in output.pieces[:place]
    )


def _is_in_words(program: Program, place: int, evidence: Evidence) -> bool:
    """Whether it writes a part of a date such as "July 4"."""
    is_clock = program.slots[place].choices.field >= FIRST_CLOCK_FIELD
    return writes_a_name(program) and " " in evidence.written and not is_clock


def _spells_out_a_month(program: Program) -> bool:
    dated = (slot.choices for slot in program.slots if slot.choices.mode == choices.DATE)
    return any(FIELDS[each.field] == "month's name" for each in dated)


def _parts_settled(program: Program, place: int) -> set[str]:
    """Those of its date that other slots surely write: by a name, or before that `place`."""
    fields = (
        (n, FIELDS[slot.choices.field])
        for n, slot in enumerate(program.slots)
        if slot.choices.mode == choices.DATE and slot.cell == program.slots[place].cell
    )
    sure = (field for n, field in fields if n < place or (n > place and field in NAMED_FIELDS))
    return {_PART_OF[field] for field in sure if field in _PART_OF}


def _shown_padding(program: Program, place: int, cell: int, evidence: Evidence) -> bool | None:
    """Whether to pad a field whose examples are all over 9, or None if nothing shows it."""
    if any(_touches_a_digit(output, place) for output in evidence.outputs(program)):
        return True
    is_clock = program.slots[place].choices.field >= FIRST_CLOCK_FIELD
    outputs = evidence.written if is_clock else re.sub(r"\d+(?:[:h]\d\d)+", "", evidence.written)
    if _LONE_DIGIT.search(outputs):
        return False
    if re.search(r"^\d{4}|(?<![\d:])0\d", outputs):  # After a year, all is padded.
        return True
    # A clock of 24 hours is usually padded, where a day beside a month's name often is not.
    is_of_24_hours = FIELDS[program.slots[place].choices.field][0] == "H"
    return True if is_of_24_hours and _is_padded(cell, program, evidence) else None


def _is_padded(cell: int, program: Program, evidence: Evidence) -> bool:
    return not any(map(_LONE_DIGIT.search, evidence.column.dates(cell, program.date_style)))


def _touches_a_digit(output: Output, place: int) -> bool:
    """Fields that are run together, as in "240319", can be told apart only by their widths."""
    pairs = zip(output.constants, output.pieces, strict=True)
    texts = [text for constant, piece in pairs for text in (constant, piece.text)]
    before, after = "".join(texts[: 2 * place + 1]), "".join(texts[2 * place + 2 :])
    return before[-1:].isdigit() or after[:1].isdigit()


def _is_labelled(field: str, program: Program, place: int) -> bool:
    """Whether a constant beside the slot names that `field`, as in "Q1"."""
    label = _LABELS.get(field.removeprefix("two-digit "))
    beside = " ".join(slot.constant for slot in program.slots[place : place + 2])
    return bool(label and re.search(label, beside, re.IGNORECASE))


def _rival_fields(program: Program, place: int, evidence: Evidence) -> Iterator[str]:
    field = FIELDS[program.slots[place].choices.field]
    dated = [FIELDS[s.choices.field] for s in program.slots if s.choices.mode == choices.DATE]
    written = set(map(_PART_OF.get, dated))
    named = {_PART_OF.get(each) for each in dated if each in NAMED_FIELDS}
    if field in _PART_OF:
        yield from (
            other
            for other, part in _PART_OF.items()
            if (part != _PART_OF[field] and part not in named)
            or (part == _PART_OF[field] and "name" in other)  # "May" is long, and short.
        )
    if field == "month" and "day" not in written:
        yield "quarter"
    if field[0] == "H" and _HALF.search(evidence.rows[0]):
        yield from {field.lower()}.intersection(FIELDS)
