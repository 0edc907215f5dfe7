"""What a slot of the latent chooses among. A slot writes a constant, and then a piece."""

from itertools import accumulate
from typing import NamedTuple

from lpn.domains.text import dates, numbers
from lpn.domains.text.casing import CASES

MODES = NOTHING, SPAN, REPEAT, NUMBER, DATE = range(5)
CONDITIONS = ALWAYS, IF_FOUND, IF_MISSING = range(3)
MOST_CONSTANTS = 40


class Choices(NamedTuple):
    """A number for each of a slot's choices, other than where its piece starts and stops.

    Attributes:
        mode: what the piece is.
        case: of its letters.
        separator: the constant between the spans of a repeated piece.
        order: of a date's day and month.
        rounding: of a time.
        field: of a date or time.
        operation: on a number.
        decimals: of a number.
        width: of a number.
        grouping: of a number's thousands.
        constant: what comes before the piece.
        condition: whether the constant is written always, or depends on finding the piece's start.
    """

    mode: int
    case: int
    separator: int
    order: int
    rounding: int
    field: int
    operation: int
    decimals: int
    width: int
    grouping: int
    constant: int
    condition: int


# The choices of a piece that each mode reads.
USED_BY = {
    NOTHING: (),
    SPAN: ("case",),
    REPEAT: ("case", "separator"),
    NUMBER: ("operation", "decimals", "width", "grouping"),
    DATE: ("case", "order", "rounding", "field"),
}
COUNTS = Choices(
    mode=len(MODES),
    case=len(CASES),
    separator=MOST_CONSTANTS,
    order=len(dates.ORDERS),
    rounding=len(dates.ROUNDINGS),
    field=len(dates.FIELDS),
    operation=len(numbers.LEARNED_OPERATIONS),
    decimals=len(numbers.DECIMALS),
    width=len(numbers.WIDTHS),
    grouping=len(numbers.GROUPINGS),
    constant=MOST_CONSTANTS,
    condition=len(CONDITIONS),
)
# Where each choice's options begin, in one row of all options. A piece's come first.
*_OFFSETS, OPTIONS = accumulate(COUNTS, initial=0)
OFFSETS = Choices(*_OFFSETS)
PIECE_OPTIONS = OFFSETS.constant
