"""What the examples may leave open about a settled program's numbers."""

import re
from collections.abc import Iterator
from decimal import Decimal

from lpn.domains.text import amounts, choices
from lpn.domains.text.numbers import DECIMALS, GROUPINGS, OPERATIONS, Operation
from lpn.domains.text.program import Program, Slot
from lpn.domains.text.settling.evidence import SELDOM, Evidence, Rival, is_open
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

_CUT_OFF = re.compile(r"\.?\d+(?![.,:]?\d)")  # Not the rest of "1.2.3".
# Few people round up, so that is no rival of the nearest.
_RIVAL_DIRECTIONS = {
    NEAREST: ("towards zero to",),
    "towards zero to": (NEAREST, "down to"),
    "down to": (NEAREST, "towards zero to"),
    "away from zero to": (NEAREST, "up to"),
    "up to": (NEAREST, "away from zero to"),
}


def number_rivals(program: Program, evidence: Evidence) -> Iterator[Rival]:
    if not any(slot.reads_number for slot in program.slots):
        return
    notation, shown = program.notation, marks_shown(program, evidence)
    marks = (notation._replace(mark=mark) for mark in amounts.MARKS if is_open(mark, shown))
    for other, what in (
        *((each, "the decimal mark") for each in marks),
        (notation._replace(spaces=True), "whether a space groups digits"),
        (notation._replace(signs=amounts.POSSIBLE), "the sign"),
    ):
        yield Rival(program._replace(notation=other), what)
    for place, slot in enumerate(program.slots):
        if slot.choices.mode == choices.NUMBER and not writes_a_band(program):
            for each in with_operations(program, place, _rival_operations(slot)):
                yield Rival(each, "the rounding", SELDOM * _cuts_decimals(each.slots[place]))
        if slot.choices.mode == choices.NUMBER:
            for each in _rival_decimals(program, place, evidence):
                yield Rival(each, "the number of decimals")
        if slot.currency:
            after = slot._replace(constant=slot.constant + slot.currency, currency="")
            yield Rival(program.replacing(place, after), "the place of the sign")
        if slot.choices.mode == choices.NUMBER and _may_be_grouped(program, place):
            other = slot.choosing(grouping=len(GROUPINGS) - 1 - slot.choices.grouping)
            yield Rival(program.replacing(place, other), "whether thousands are grouped")


def rounding_rivals(program: Program, evidence: Evidence) -> Iterator[Rival]:
    """A span that cuts the end off a number, or changes nothing, may be meant to round it.

    One that copies as many decimals in every example may be meant to write so many.
    """
    for place, slot in enumerate(program.slots):
        piece = evidence.pieces(program, place)[0]
        if not (slot.copies and piece.spans and NUMERAL.fullmatch(piece.text)):
            continue
        if _is_labelled(program, place) and (count := copied_decimals(program, place, evidence)):
            yield Rival(with_decimals(program, place, count), "the number of decimals")
        decimals = len(piece.text.partition(".")[2])
        rest = _CUT_OFF.match(evidence.rows[0], piece.spans[-1][1])
        # Nobody fills a column in order to leave it as it is.
        is_idle = decimals and all(row == output for row, _, output in evidence.examples)
        if (is_idle or (rest and "." in piece.text + rest[0])) and decimals in DECIMALS:
            number = slot.choosing(mode=choices.NUMBER, decimals=DECIMALS.index(decimals))
            nearest = [Operation(NEAREST, step_of(decimals))]
            for each in with_operations(program.replacing(place, number), place, nearest):
                yield Rival(each, "the rounding")


def _may_be_grouped(program: Program, place: int) -> bool:
    """Money may be, and so may a number that is rounded and labelled, unless it is scaled."""
    operation = OPERATIONS[program.slots[place].choices.operation]
    is_amount = operation.step != "0" and not operation.power
    return writes_money(program, place) or (is_amount and _is_labelled(program, place))


def _is_labelled(program: Program, place: int) -> bool:
    return any(each.constant for each in program.slots[place : place + 2])


def _cuts_decimals(slot: Slot) -> bool:
    operation = OPERATIONS[slot.choices.operation]
    return operation.direction != NEAREST and 0 < Decimal(operation.step) < 1


def _rival_operations(slot: Slot) -> list[Operation]:
    operation, decimals = OPERATIONS[slot.choices.operation], DECIMALS[slot.choices.decimals]
    if operation.direction == "exactly" and (decimals or operation.power or slot.choices.grouping):
        return [Operation(NEAREST, step_of(decimals or 0), operation.power)]
    rivals = _RIVAL_DIRECTIONS.get(operation.direction, ())
    unrounded = [Operation(power=operation.power)] * bool(decimals or operation.power == 2)
    return [*unrounded, *(operation._replace(direction=each) for each in rivals)]


def _rival_decimals(program: Program, place: int, evidence: Evidence) -> Iterator[Program]:
    """Where a number is not rounded, the examples may all have as many only by chance."""
    slot, count = program.slots[place], decimals_shown(program, place, evidence)
    operation = OPERATIONS[slot.choices.operation]
    if count and operation.step == "0":
        other = 0 if DECIMALS[slot.choices.decimals] == count else count
        yield program.replacing(place, slot.choosing(decimals=DECIMALS.index(other)))
