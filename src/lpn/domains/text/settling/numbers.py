"""Settling the numbers of a program: each is read whole, and is not rounded without cause."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import product

from lpn.domains.text import amounts, choices, numbers
from lpn.domains.text.amounts import Notation
from lpn.domains.text.numbers import DECIMALS, GROUPINGS, OPERATIONS, WIDTHS, Marks, Operation
from lpn.domains.text.program import Output, Program, Slot
from lpn.domains.text.settling.evidence import Evidence
from lpn.domains.text.settling.number_slots import (
    NEAREST,
    NUMERAL,
    copied_decimals,
    decimals_shown,
    marks_shown,
    step_of,
    with_decimals,
    with_operations,
    writes_a_band,
    writes_money,
)

_MOST_SLOTS = 6  # That write one number between them, as "-", "7", "415" and "90" do.
_WIDEST = 8  # A longer number's leading zero is a prefix, as a phone number's is, and no padding.
# The ends of two constants that may belong to the number between them.
_HEAD, _TAIL = re.compile(r"-?(?<!\d)0*$"), re.compile(r"(?:[.,]?0+(?!\d))?")
_CURRENCY = re.compile(r"[A-Z]{0,2}[^\w\s]$")
_GROUPED = re.compile(r"-?\d(?:[\d.,]|[\s'\u2019]\d{3})*")
_BEFORE_A_FRACTION = re.compile(r"(?<![\w.])0?\.0*$")
_USUAL_ROUNDINGS = [
    Operation(NEAREST, step, power) for power in (0, 2, -3, -6) for step in ("1", "0.1", "0.01")
]
_AS_SPREADSHEETS = {"up to": "away from zero to", "down to": "towards zero to"}


def settle_numbers(program: Program, evidence: Evidence) -> Program:
    place = 0
    while place < len(program.slots):
        for variations in (
            _as_one_number,
            _as_scaled,
            _copied_whole,
            _in_one_band,
            _as_money,
            _unrounded,
            _unpadded,
            _plainly_grouped,
            _with_plain_decimals,
            _as_the_only_number,
            _with_sign_first,
        ):
            program = evidence.first_fitting(variations(program, place, evidence), program)
        place += 1
    if not any(slot.reads_number for slot in program.slots):
        return program
    shown = marks_shown(program, evidence)
    notations = sorted(amounts.NOTATIONS, key=lambda each: -shown[each.mark])
    # "1,250" as a thousand and more, then scaled, gives the same as with a decimal comma.
    scaled = (tuple(_with_power(slot, power) for slot in program.slots) for power in (0, -3))
    forms = dict.fromkeys([program, *(program._replace(slots=slots) for slots in scaled)])
    variations = (form._replace(notation=each) for each in notations for form in forms)
    return evidence.first_fitting(variations, program)


def with_ids_copied(program: Program, evidence: Evidence) -> Program:
    """Digits that the examples leave as they are may be a postcode, whose zeros must stay."""
    for place, slot in enumerate(program.slots):
        pieces = evidence.pieces(program, place)
        if slot.choices.mode == choices.NUMBER and "".join(each.text for each in pieces).isdigit():
            copied = slot.choosing(mode=choices.SPAN, operation=0)._replace(copies_number=True)
            if not writes_a_band(program):
                program = evidence.first_fitting([program.replacing(place, copied)], program)
    return program


def _notations(program: Program) -> list[Notation]:
    """Those under which copied text is taken for a number. The hyphen of "A-12" is no sign."""
    sure = (each for each in amounts.NOTATIONS if each.signs != amounts.POSSIBLE)
    return list(dict.fromkeys([program.notation, *sure]))


def _as_one_number(program: Program, place: int, evidence: Evidence) -> Iterator[Program]:
    """Slots that put a number together from scraps, from that `place` on, become one."""
    slots, outputs = program.slots, evidence.outputs(program)
    for end in range(min(place + _MOST_SLOTS, len(slots)), place, -1):
        found = [n for n in range(place, end) if all(each.pieces[n].text for each in outputs)]
        if not found or any(slot.choices.mode == choices.DATE for slot in slots[place:end]):
            continue
        head = _matched(_HEAD, slots[place].constant)
        tail = _matched(_TAIL, slots[end].constant) if end < len(slots) else ""
        for before, after in dict.fromkeys(product((head, head.lstrip("-"), ""), (tail, ""))):
            texts = [
                before * bool(each.constants[place]) + _between(each, place, end) + after
                for each in outputs
            ]
            if all(map(_is_one_span, texts, outputs)) or not all(map(_GROUPED.fullmatch, texts)):
                continue
            rest = [
                s._replace(constant=s.constant.removeprefix(after)) for s in slots[end : end + 1]
            ]
            constant = slots[place].constant.removesuffix(before)
            first = slots[found[0]]._replace(constant=constant)
            for number, marks in _writers(first, program.marks, texts):
                merged = program.replacing(place, number, *rest, count=end + 1 - place)
                merged = merged._replace(marks=marks)
                yield from (merged._replace(notation=each) for each in _notations(program))
                if sum(slot.copies for slot in slots[place:end]) > 1:
                    yield from with_operations(merged, place, _USUAL_ROUNDINGS)


def _between(output: Output, place: int, end: int) -> str:
    """What the slots from `place` up to `end` write, after the first one's constant."""
    later = (output.constants[n] + output.pieces[n].text for n in range(place + 1, end))
    return output.pieces[place].text + "".join(later)


def _is_one_span(text: str, output: Output) -> bool:
    return any(piece.text == text and len(piece.spans) == 1 for piece in output.pieces)


def _matched(pattern: re.Pattern[str], text: str) -> str:
    return match[0] if (match := pattern.search(text)) else ""


def _writers(slot: Slot, marks: Marks, texts: Sequence[str]) -> Iterator[tuple[Slot, Marks]]:
    """Slots that may write the number that `slot` points to as the `texts` are written."""
    if slot.choices.mode == choices.NUMBER:
        yield slot, marks
    for other in numbers.marks_in("\n".join(texts)):
        wholes, _, fractions = zip(
            *(each.lstrip("-").partition(other.decimal) for each in texts), strict=True
        )
        padded = [len(each) for each in wholes if each.startswith("0")]
        width, least = min(padded, default=1), min(map(len, fractions))
        if width > _WIDEST or least not in DECIMALS:
            continue
        for decimals in (None, least):
            number = Slot(slot.pointer, slot.constant, slot.choices).choosing(
                mode=choices.NUMBER,
                operation=0,
                decimals=DECIMALS.index(decimals),
                width=WIDTHS.index(width),
                grouping=0 if "".join(wholes).isdigit() else len(GROUPINGS) - 1,
            )
            yield number, other


def _as_scaled(program: Program, place: int, evidence: Evidence) -> Iterator[Program]:
    """The "95" that is copied from "0.95" is a hundred times that, so that "0.5" gives "50"."""
    slot = program.slots[place]
    pieces = zip(evidence.rows, evidence.pieces(program, place), strict=True)
    if slot.copies and all(
        piece.text.isdecimal() and _BEFORE_A_FRACTION.search(row[: piece.spans[0][0]])
        for row, piece in pieces
    ):
        scaled = [Operation(NEAREST, "1", power) for power in (2, 3)]
        yield from with_operations(with_decimals(program, place, 0), place, scaled)


def _in_one_band(program: Program, place: int, _: Evidence) -> Iterator[Program]:
    """The start of a band such as "20-39" goes in the same steps as its end."""
    start, *later = (OPERATIONS[slot.choices.operation] for slot in program.slots[place:])
    if start.step != "0" and "band" not in start.direction:
        ends = (start._replace(step=each.step) for each in later if "band" in each.direction)
        yield from with_operations(program, place, list(ends))


def _copied_whole(program: Program, place: int, evidence: Evidence) -> Iterator[Program]:
    """A span that is a whole number in every example is one in every row."""
    slot, pieces = program.slots[place], evidence.pieces(program, place)
    found = [(row, each) for row, each in zip(evidence.rows, pieces, strict=True) if each.spans]
    if not (slot.copies and slot.cell is None and found) or not all(
        len(piece.spans) == 1
        and NUMERAL.fullmatch(piece.text)
        and not numbers.is_in_a_list(row, *piece.spans[0])
        for row, piece in found
    ):
        return
    copied = program.replacing(place, slot._replace(copies_number=True))
    yield from (copied._replace(notation=each) for each in _notations(program))


def _unrounded(program: Program, place: int, evidence: Evidence) -> Iterator[Program]:
    chosen = program.slots[place].choices
    if chosen.mode == choices.NUMBER and not writes_a_band(program):
        operation = OPERATIONS[chosen.operation]
        # Decimals are usually rounded to the nearest, where tens are as often cut off.
        nearest = [operation._replace(direction=NEAREST)] * (Decimal(operation.step) <= 1)
        usual = operation._replace(direction=_AS_SPREADSHEETS.get(operation.direction, ""))
        # Examples that are all "0.000" are rounded to thousandths, though any step fits them.
        count = decimals_shown(program, place, evidence)
        powers = dict.fromkeys([0, operation.power]) if count or Decimal(operation.step) < 1 else ()
        as_shown = [Operation(NEAREST, step_of(count), power) for power in powers]
        plainer = [Operation(power=operation.power), *as_shown, *nearest, usual]
        yield from with_operations(program, place, plainer)


def _as_money(program: Program, place: int, evidence: Evidence) -> Iterator[Program]:
    """Cents that are copied beside a currency are written, so that 40.3 is "$40.30"."""
    if writes_money(program, place) and copied_decimals(program, place, evidence) == 2:
        yield with_decimals(program, place, 2)


def _unpadded(program: Program, place: int, _: Evidence) -> Iterator[Program]:
    """Leading zeros that no example shows are not written, unless digits are run together."""
    slot = program.slots[place]
    if slot.choices.mode == choices.NUMBER and sum(s.reads_number for s in program.slots) == 1:
        yield program.replacing(place, slot.choosing(width=0))


def _plainly_grouped(program: Program, place: int, _: Evidence) -> Iterator[Program]:
    """Only money is, unless the examples show otherwise."""
    slot = program.slots[place]
    if slot.choices.mode == choices.NUMBER and writes_money(program, place):
        yield program.replacing(place, slot.choosing(grouping=len(GROUPINGS) - 1))
    yield program.replacing(place, slot.choosing(grouping=0))


def _with_plain_decimals(program: Program, place: int, evidence: Evidence) -> Iterator[Program]:
    """Money, and what is rounded or scaled, keeps the examples' decimals. Others keep their own."""
    slot, count = program.slots[place], decimals_shown(program, place, evidence)
    if slot.choices.mode != choices.NUMBER:
        return
    operation, is_money = OPERATIONS[slot.choices.operation], writes_money(program, place)
    texts = [each.text for each in evidence.pieces(program, place)]
    is_fixed = count and (is_money or operation.power or _adds_zeros(program, place, evidence))
    is_percentage = operation.power == 2 and not any("." in text for text in texts)
    if (is_fixed or is_percentage) and operation.direction == "exactly":
        fixed = program.replacing(place, slot.choosing(decimals=DECIMALS.index(count)))
        nearest = Operation(NEAREST, step_of(count), operation.power)
        yield from with_operations(fixed, place, [nearest])
    is_changed = operation.power or operation.step != "0"
    for decimals in (count, 0) if is_changed else (None,):
        yield program.replacing(place, slot.choosing(decimals=DECIMALS.index(decimals)))


def _adds_zeros(program: Program, place: int, evidence: Evidence) -> bool:
    """Whether an example gets more decimals than it had, as from a spreadsheet's format."""
    own = program.replacing(place, program.slots[place].choosing(decimals=DECIMALS.index(None)))
    return not evidence.fits(own)


def _with_sign_first(program: Program, place: int, _: Evidence) -> Iterator[Program]:
    """A sign goes before the currency's, as in "-$5.00"."""
    slot = program.slots[place]
    currency = _matched(_CURRENCY, slot.constant)
    if slot.choices.mode == choices.NUMBER and amounts.is_currency(currency):
        constant = slot.constant.removesuffix(currency)
        yield program.replacing(place, slot._replace(constant=constant, currency=currency))


def _with_power(slot: Slot, power: int) -> Slot:
    operation = OPERATIONS[slot.choices.operation]._replace(power=power)
    # Decimals that are not rounded are more likely digits whose marks are changed.
    is_meant = operation in OPERATIONS and (operation.step != "0" or not power)
    return slot.choosing(operation=OPERATIONS.index(operation)) if is_meant else slot


def _as_the_only_number(program: Program, place: int, evidence: Evidence) -> Iterator[Program]:
    """A cell's only number needs no pointer, which a sign or a bracket could put off."""
    if (slot := program.slots[place]).reads_number:
        only = program.replacing(place, slot._replace(cell=evidence.cell(program, place)))
        if all(each.exact for each in evidence.pieces(only, place) if each.spans):
            yield only
