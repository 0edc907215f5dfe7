"""Settling a whole program, and the pieces that it copies."""

from collections.abc import Iterator
from itertools import combinations, product

from lpn.domains.text import amounts, choices, languages, numbers
from lpn.domains.text.casing import CASES
from lpn.domains.text.pieces import styles_in
from lpn.domains.text.program import Part, Program, Slot
from lpn.domains.text.settling.dates import date_rivals, first_years, settle_dates
from lpn.domains.text.settling.evidence import Evidence, Rival
from lpn.domains.text.settling.names import language_rivals, settle_languages
from lpn.domains.text.settling.number_rivals import number_rivals, rounding_rivals
from lpn.domains.text.settling.numbers import settle_numbers, with_ids_copied
from lpn.domains.text.symbols import CELL_END, WORD


def settle(program: Program, evidence: Evidence) -> Program:
    """The plainest variation that fits the examples. If none does, the one that fits most."""
    program = _with_joined_constants(program)
    if not (fitting := next(filter(evidence.fits, _readings(program, evidence)), None)):
        return max(_readings(program, evidence), key=evidence.count)
    for step in (
        _without_recasing,
        with_ids_copied,
        _with_whole_cells,
        settle_languages,
        settle_dates,
        settle_numbers,
        _said_once,
    ):
        fitting = step(fitting, evidence)
    return fitting


def rivals_of(program: Program, evidence: Evidence) -> list[Rival]:
    """Of a settled `program`."""
    rivals = (
        each
        for some in (date_rivals, language_rivals, number_rivals, rounding_rivals)
        for each in some(program, evidence)
    )
    return [each for each in rivals if each.program != program and evidence.fits(each.program)]


def _readings(program: Program, evidence: Evidence) -> Iterator[Program]:
    """The program under each convention that a lattice allows for."""
    modes = {slot.choices.mode for slot in program.slots}
    has_number, has_date = choices.NUMBER in modes, choices.DATE in modes
    notations = amounts.NOTATIONS if has_number else [program.notation]
    marks = numbers.marks_in(evidence.written) if has_number else [program.marks]
    styles = styles_in(CELL_END.join(evidence.rows)) if has_date else [program.date_style]
    names = languages.names_in(evidence.written) if has_date else [program.names]
    for drops_accents, style in product((False, True), styles):
        years = [program.first_year, *first_years(program._replace(date_style=style), evidence)]
        for mark, name, notation, year in product(marks, names, notations, years):
            yield Program(program.slots, notation, year, drops_accents, style, name, mark)


def _with_joined_constants(program: Program) -> Program:
    """A slot that only writes a constant hands it to the next."""
    for place in reversed(range(len(program.slots) - 1)):
        slot, following = program.slots[place : place + 2]
        always = slot.choices.condition == following.choices.condition == choices.ALWAYS
        if always and slot.choices.mode == choices.NOTHING:
            joined = following._replace(constant=slot.constant + following.constant)
            program = program.replacing(place, joined, count=2)
    return program


def _without_recasing(program: Program, evidence: Evidence) -> Program:
    """A case that no example needs is not applied."""
    for case in range(1, len(CASES)):
        slots = (
            each.choosing(case=0) if each.choices.case == case else each for each in program.slots
        )
        program = evidence.first_fitting([program._replace(slots=tuple(slots))], program)
    return program


def _with_whole_cells(program: Program, evidence: Evidence) -> Program:
    """What the examples copy whole is copied whole, and its separator goes where it goes."""
    for place, slot in enumerate(program.slots):
        if slot.copies and (cells := evidence.cells(program, place)):
            whole = slot._replace(
                cell=min(cells), further_cells=max(cells) - min(cells), copies_number=False
            )
            program = evidence.first_fitting([program.replacing(place, whole)], program)
    optional = [
        slot.cell
        for place, slot in enumerate(program.slots)
        if slot.cell is not None and not all(each.text for each in evidence.pieces(program, place))
    ]
    for place, slot in enumerate(program.slots):
        if slot.choices.mode == choices.NOTHING and slot.choices.condition != choices.ALWAYS:
            variations = (program.replacing(place, slot._replace(cell=cell)) for cell in optional)
            program = evidence.first_fitting(variations, program)
    return program


def _said_once(program: Program, evidence: Evidence) -> Program:
    """A piece that never varies, and repeats another, is a constant: the day of "2024-01-01"."""
    for other, place in combinations(range(len(program.slots)), 2):
        pieces = zip(evidence.pieces(program, place), evidence.pieces(program, other), strict=True)
        if len(evidence.rows) > 1 and all(_repeats(*each) for each in pieces):
            slot, text = program.slots[place], evidence.pieces(program, place)[0].text
            chosen = slot.choices._replace(mode=choices.NOTHING, condition=choices.ALWAYS)
            constant = Slot(slot.pointer, slot.constant + text, chosen)
            program = evidence.first_fitting([program.replacing(place, constant)], program)
    return program


def _repeats(piece: Part, other: Part) -> bool:
    """Whether it writes a word of the `other` piece again, from the same place."""
    if not (piece.choices and other.choices and piece.text in WORD.findall(other.text)):
        return False
    if piece.choices.mode == other.choices.mode == choices.DATE:
        return piece.spans == other.spans and piece.choices.field == other.choices.field
    return any(a < d and c < b for (a, b), (c, d) in product(piece.spans, other.spans))
