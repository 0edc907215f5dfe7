"""What a settled slot does with a date or a number, with every option given by its name."""

from collections.abc import Container
from functools import cached_property, lru_cache
from typing import NamedTuple

from lpn.domains.text import amounts, choices, dates, moments, numbers
from lpn.domains.text.amounts import Notation
from lpn.domains.text.casing import CASES
from lpn.domains.text.choices import Choices
from lpn.domains.text.languages import LANGUAGES, Names
from lpn.domains.text.program import Program, Slot
from lpn.domains.text.rule.places import Spans, Value

_PLAIN = Choices._make([0] * len(Choices._fields))


class Converted(NamedTuple):
    """The `text` made of a span from `low` to `high`, and whether day and month were `swapped`."""

    text: str
    low: int
    high: int
    swapped: bool


def _require(name: str, value: object, options: Container) -> None:
    if value not in options:
        raise ValueError(f"{value!r} is no known {name}")


class DateConversion(Value, frozen=True, tag="date", dict=True):
    """Writes one `field` of a date or a time. The rest is as in `Choices` and `Program`."""

    field: str
    order: str = dates.ORDERS[0]
    rounding: dates.Rounding = dates.Rounding()
    case: str = ""
    first_year: int = moments.FIRST_YEAR
    drops_accents: bool = False
    style: moments.Style = moments.Style()
    names: Names = Names()

    def __post_init__(self) -> None:
        _require("field", self.field, dates.FIELDS)
        _require("order", self.order, dates.ORDERS)
        _require("rounding", self.rounding, dates.ROUNDINGS)
        _require("case", self.case, CASES)
        _require("first year", self.first_year, range(1, 9900))
        _require("way to read digits", self.style.digits, moments.DIGITS)
        _require("language", self.style.language, LANGUAGES)
        _require("language", self.names.language, LANGUAGES)

    @cached_property
    def program(self) -> Program:
        """One whose only slot does this."""
        slot = Slot(0, "", _PLAIN).choosing(
            mode=choices.DATE,
            field=dates.FIELDS.index(self.field),
            order=dates.ORDERS.index(self.order),
            rounding=dates.ROUNDINGS.index(self.rounding),
            case=list(CASES).index(self.case),
        )
        return Program(
            (slot,),
            first_year=self.first_year,
            drops_accents=self.drops_accents,
            date_style=self.style,
            names=self.names,
        )

    def find(self, text: str) -> Spans:
        return moments.find(text, self.style)

    def convert(self, text: str, index: int) -> Converted | None:
        if not -len(found := self.find(text)) <= index < len(found):
            return None
        (low, high), program = found[index], self.program
        written, swapped = program.write_date(program.slots[0], text[low:high])
        return Converted(written, low, high, swapped) if written else None


class NumberConversion(Value, frozen=True, tag="number", dict=True):
    """Writes a number after an `operation`. The rest is as in `Choices`, `Slot` and `Program`.

    With no operation, its digits are copied, and its sign is put first: "($5.50)" is "-5.50".
    """

    notation: Notation = Notation()
    operation: numbers.Operation | None = None
    decimals: int | None = None
    width: int = 1
    grouped: bool = False
    marks: numbers.Marks = numbers.Marks()
    currency: str = ""

    def __post_init__(self) -> None:
        _require("notation", self.notation, amounts.NOTATIONS)
        _require("operation", self.operation or numbers.Operation(), numbers.OPERATIONS)
        _require("number of decimals", self.decimals, numbers.DECIMALS)
        _require("width", self.width, numbers.WIDTHS)

    @cached_property
    def program(self) -> Program:
        """One whose only slot does this."""
        copies = self.operation is None
        slot = Slot(0, "", _PLAIN, copies_number=copies, currency=self.currency).choosing(
            mode=choices.SPAN if copies else choices.NUMBER,
            operation=numbers.OPERATIONS.index(self.operation or numbers.Operation()),
            decimals=numbers.DECIMALS.index(self.decimals),
            width=numbers.WIDTHS.index(self.width),
            grouping=int(self.grouped),
        )
        return Program((slot,), self.notation, marks=self.marks)

    def find(self, text: str) -> Spans:
        return tuple((each.low, each.high) for each in amounts.find(text, self.notation))

    def convert(self, text: str, index: int) -> Converted | None:
        if not -len(found := amounts.find(text, self.notation)) <= index < len(found):
            return None
        amount, program = found[index], self.program
        if len(found) > 1 and index in (0, -1):  # They may be one number in another notation.
            amount = amounts.only(text, self.notation) or amount
        written = (
            program.write_number(program.slots[0], amount.number) if self.operation else amount.text
        )
        return Converted(written, amount.low, amount.high, False)


Conversion = DateConversion | NumberConversion


def conversion_of(program: Program, slot: Slot) -> Conversion | None:
    """That of a `program`'s `slot`, or None if it reads no date or number."""
    chosen = slot.choices
    if chosen.mode == choices.DATE:
        field = dates.FIELDS[chosen.field]
        return DateConversion(
            field,
            dates.ORDERS[chosen.order],
            dates.ROUNDINGS[chosen.rounding],
            list(CASES)[chosen.case] if field in dates.LETTERED_FIELDS else "",
            program.first_year,
            program.drops_accents,
            program.date_style,
            program.names,
        )
    if chosen.mode == choices.NUMBER:
        return NumberConversion(
            program.notation,
            numbers.OPERATIONS[chosen.operation],
            numbers.DECIMALS[chosen.decimals],
            numbers.WIDTHS[chosen.width],
            bool(chosen.grouping),
            program.marks,
            slot.currency,
        )
    return NumberConversion(program.notation) if slot.copies_number else None


@lru_cache(2**18)  # A century of days, for the rule and a few rivals.
def convert(conversion: Conversion, text: str, index: int) -> Converted | None:
    """What it makes of the date or number with that `index` in a `text`, if there is one."""
    return conversion.convert(text, index)
