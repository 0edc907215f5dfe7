"""What a latent chose, as a program, and carrying that out on a row."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lpn.domains.text import amounts, choices, dates, moments, numbers
from lpn.domains.text.amounts import Amount, Notation
from lpn.domains.text.casing import CASES, unaccented
from lpn.domains.text.choices import Choices
from lpn.domains.text.languages import IN_ENGLISH, Names
from lpn.domains.text.pieces import amounts_in, moments_in
from lpn.domains.text.symbols import cell_at, cell_span

Spans = tuple[tuple[int, int], ...]
# For each slot of a latent, the spans of one row that it points to. It has none if it finds none.
Pointers = tuple[Spans, ...]

_CASES = tuple(CASES.values())


class Slot(NamedTuple):
    """A step of a program: it writes a `constant`, and then a piece of the row.

    Attributes:
        pointer: which of the latent's slots says where the piece is.
        constant: what comes before the piece.
        choices: how the piece is made.
        separator: between the spans of a repeated piece.
        cell: if given, the piece is all of that cell, or its only number or date.
        further_cells: that a repeated piece takes whole after that one.
        copies_number: its span is a number, which is copied whole and with its sign.
        currency: what it writes between a number's sign and its digits.
    """

    pointer: int
    constant: str
    choices: Choices
    separator: str = ""
    cell: int | None = None
    further_cells: int = 0
    copies_number: bool = False
    currency: str = ""

    def choosing(self, **options: int) -> "Slot":
        return self._replace(choices=self.choices._replace(**options))

    @property
    def copies(self) -> bool:
        return self.choices.mode in (choices.SPAN, choices.REPEAT)

    @property
    def reads_number(self) -> bool:
        return self.copies_number or self.choices.mode == choices.NUMBER


class Part(NamedTuple):
    """A part of an output.

    Attributes:
        text: what is written.
        spans: of the row that it is from. A constant has none, nor has a piece that was not found.
        choices: those behind a piece.
        swapped: its date could be read only with the day and month in the other order.
        exact: it is a whole cell, or its only number or date, so that no pointer was followed.
        is_number: it was read as one.
    """

    text: str
    spans: Spans = ()
    choices: Choices | None = None
    swapped: bool = False
    exact: bool = False
    is_number: bool = False

    def source(self, row: str) -> str:
        return "".join(row[low:high] for low, high in self.spans)


class Output(NamedTuple):
    """What a program makes of one row: its `text`, and each slot's constant and piece."""

    text: str
    constants: tuple[str, ...]
    pieces: tuple[Part, ...]

    @property
    def parts(self) -> Iterator[Part]:
        """In the order in which they are written."""
        for constant, piece in zip(self.constants, self.pieces, strict=True):
            if constant:
                yield Part(constant)
            if piece.choices or piece.text:
                yield piece

    @property
    def missing(self) -> int:
        """How many of its pieces came out empty."""
        return sum(bool(piece.choices) and not piece.text for piece in self.pieces)


class Program(NamedTuple):
    """Its `slots`, and what no latent chooses: the examples and the column settle that.

    Attributes:
        slots: they write in turn.
        notation: of the numbers that it reads.
        first_year: of the hundred in which a year of two digits lies.
        drops_accents: of all that it copies.
        date_style: of the dates that it reads.
        names: of the months and weekdays that it writes.
        marks: of the numbers that it writes.
    """

    slots: tuple[Slot, ...]
    notation: Notation = Notation()
    first_year: int = moments.FIRST_YEAR
    drops_accents: bool = False
    date_style: moments.Style = moments.USUAL
    names: Names = IN_ENGLISH
    marks: numbers.Marks = numbers.USUAL_MARKS

    def replacing(self, place: int, *slots: Slot, count: int = 1) -> "Program":
        """With other `slots` for as many as `count`, from that `place` on."""
        return self._replace(slots=(*self.slots[:place], *slots, *self.slots[place + count :]))

    def run(self, row: str, pointers: Pointers) -> Output:
        text, constants, pieces, conventions = "", [], [], Program((), *self[1:])
        for slot in self.slots:
            piece = _piece(slot, row, pointers[slot.pointer], conventions)
            found = pointers[slot.pointer] if slot.cell is None else piece.spans
            unless = choices.IF_MISSING if found else choices.IF_FOUND
            constants.append("" if slot.choices.condition == unless else slot.constant)
            pieces.append(piece)
            text += constants[-1] + piece.text
        return Output(text, tuple(constants), tuple(pieces))

    def write_number(self, slot: Slot, number: numbers.Number) -> str:
        """What a `slot` makes of a `number` that it has found."""
        chosen = slot.choices
        decimals = numbers.DECIMALS[chosen.decimals]
        text = numbers.write(
            numbers.apply(numbers.OPERATIONS[chosen.operation], number.units),
            number.decimals if decimals is None else decimals,
            numbers.WIDTHS[chosen.width],
            numbers.GROUPINGS[chosen.grouping],
            self.marks,
        )
        return f"-{slot.currency}{text[1:]}" if text[0] == "-" else slot.currency + text

    def write_date(self, slot: Slot, source: str) -> tuple[str, bool]:
        """What a `slot` makes of a date or time that it has found, or "".

        Also whether that could be read only with the day and month in the other order.
        """
        chosen = slot.choices
        for swapped in (False, True):
            moment = moments.read(source, chosen.order != swapped, self.first_year, self.date_style)
            rounding = dates.ROUNDINGS[chosen.rounding]
            if text := moment and dates.write(moment, chosen.field, rounding, self.names):
                return _CASES[chosen.case](
                    unaccented(text) if self.drops_accents else text
                ), swapped
        return "", False


@lru_cache(4096)  # Programs that differ elsewhere often share a slot.
def _piece(slot: Slot, row: str, spans: Spans, conventions: Program) -> Part:
    if slot.choices.mode == choices.NOTHING:
        return Part("", _whole_cells(slot, row))
    if slot.choices.mode == choices.DATE:
        return _date(slot, row, spans, conventions)
    if slot.choices.mode == choices.NUMBER:
        return _number(slot, row, spans, conventions)
    if slot.copies_number and (part := _copied_number(slot, row, spans, conventions.notation)):
        return part
    if exact := slot.cell is not None and not slot.copies_number:
        spans = _whole_cells(slot, row)
    texts = [_CASES[slot.choices.case](row[low:high]) for low, high in spans]
    text = slot.separator.join(map(unaccented, texts) if conventions.drops_accents else texts)
    return Part(text, spans, slot.choices, exact=exact)


def _whole_cells(slot: Slot, row: str) -> Spans:
    """Those that it takes, less the empty ones."""
    cells = () if slot.cell is None else range(slot.cell, slot.cell + slot.further_cells + 1)
    return tuple((low, high) for low, high in (cell_span(row, n) for n in cells) if low < high)


def _amount(slot: Slot, row: str, spans: Spans, notation: Notation) -> tuple[Amount | None, bool]:
    """The number that a slot reads, and whether it is the only one of the slot's cell."""
    if slot.cell is not None:
        low, high = cell_span(row, slot.cell)
        if only := amounts.only(row[low:high], notation):
            return only._replace(low=low + only.low, high=low + only.high), True
    found = amounts_in(row, notation) if spans else ()
    return next((amount for amount, gaps in found if spans[0][0] in gaps), None), False


def _number(slot: Slot, row: str, spans: Spans, conventions: Program) -> Part:
    amount, exact = _amount(slot, row, spans, conventions.notation)
    if amount is None:
        return Part("", (), slot.choices)
    text = conventions.write_number(slot, amount.number)
    return Part(text, ((amount.low, amount.high),), slot.choices, exact=exact, is_number=True)


def _copied_number(slot: Slot, row: str, spans: Spans, notation: Notation) -> Part | None:
    """None if the `spans` had better be copied: they miss the number, or hold more, as "12B"."""
    amount, exact = _amount(slot, row, spans, notation)
    if amount is None or numbers.is_in_a_list(row, amount.low, amount.high):
        return None
    low, high = (spans[0][0], spans[-1][1]) if spans else (0, 0)
    if not exact and low < high and not (low < amount.high and amount.low < high):
        return None
    if low <= amount.low and amount.high <= high:
        more = row[low : amount.low] + row[amount.high : high]
        if more and not amounts.is_currency(more):
            return None
    return Part(
        amount.text, ((amount.low, amount.high),), slot.choices, exact=exact, is_number=True
    )


def _date(slot: Slot, row: str, spans: Spans, conventions: Program) -> Part:
    chosen, style = slot.choices, conventions.date_style
    span = None if slot.cell is None else _only_moment(row, slot.cell, style)
    if not (exact := span is not None):
        found = moments_in(row, style) if spans else ()
        span = next((span for span, gaps in found if spans[0][0] in gaps), None)
    text, swapped = conventions.write_date(slot, row[slice(*span)]) if span else ("", False)
    if not (span and text):
        return Part("", (), chosen)
    used = chosen._replace(order=1 - chosen.order) if swapped else chosen
    return Part(text, (span,), used, swapped, exact)


@lru_cache(256)
def _only_moment(row: str, cell: int, style: moments.Style) -> tuple[int, int] | None:
    """The span of that `cell`'s date or time, if it has just one."""
    within = [span for span, _ in moments_in(row, style) if cell_at(row, span[0]) == cell]
    return within[0] if len(within) == 1 else None
