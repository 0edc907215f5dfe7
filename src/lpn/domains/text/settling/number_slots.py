"""What a slot shows of the number that it writes, and ways to vary that."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from lpn.domains.text import amounts, choices, numbers
from lpn.domains.text.numbers import DECIMALS, OPERATIONS, Operation
from lpn.domains.text.program import Program
from lpn.domains.text.settling.evidence import Evidence

NEAREST = "to the nearest"
NUMERAL = re.compile(r"-?\d[\d.,]*")
_DECIMAL = re.compile(r"-?\d+\.\d+")


def with_operations(program: Program, place: int, some: Sequence[Operation]) -> Iterator[Program]:
    for each in filter(OPERATIONS.__contains__, some):
        yield program.replacing(
            place, program.slots[place].choosing(operation=OPERATIONS.index(each))
        )


def with_decimals(program: Program, place: int, count: int) -> Program:
    """It writes a number with at least so many, in place of a copy."""
    options = {"operation": 0, "decimals": DECIMALS.index(count), "width": 0, "grouping": 0}
    slot = program.slots[place]._replace(copies_number=False, further_cells=0)
    return program.replacing(place, slot.choosing(mode=choices.NUMBER, **options))


def step_of(decimals: int) -> str:
    return f"{Decimal(1).scaleb(-decimals):f}"


def marks_shown(program: Program, evidence: Evidence) -> Counter[str]:
    cells = {evidence.cell(program, n) for n, slot in enumerate(program.slots) if slot.reads_number}
    return sum((evidence.column.marks(cell) for cell in cells if cell is not None), Counter())


def writes_money(program: Program, place: int) -> bool:
    """Whether a currency is written beside the number in that `place`."""
    beside = [
        program.slots[place].currency,
        *(s.constant for s in program.slots[place : place + 2]),
    ]
    return any(map(amounts.is_currency, beside))


def writes_a_band(program: Program) -> bool:
    """Such as "10-19", whose end shows how its start is rounded."""
    written = [OPERATIONS[s.choices.operation] for s in program.slots if s.reads_number]
    return len(written) > 1 and any("band" in each.direction for each in written)


def decimals_shown(program: Program, place: int, evidence: Evidence) -> int:
    """How many the number in that `place` has in every example, or 0 if they differ."""
    texts = (each.text for each in evidence.pieces(program, place) if each.text)
    count, *others = {len(text.partition(program.marks.decimal)[2]) for text in texts} or {0}
    return count if count in DECIMALS and not others else 0


def copied_decimals(program: Program, place: int, evidence: Evidence) -> int:
    """How many the number that it copies whole has in every example, or else 0."""
    pieces = zip(evidence.rows, evidence.pieces(program, place), strict=True)
    is_number = program.slots[place].copies and all(
        _DECIMAL.fullmatch(piece.text) and not numbers.is_in_a_list(row, *piece.spans[0])
        for row, piece in pieces
    )
    return decimals_shown(program, place, evidence) if is_number else 0
