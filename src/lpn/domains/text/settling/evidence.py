"""What a program is judged by: the examples, and the rest of the column."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from lpn.domains.text import amounts, dates, moments
from lpn.domains.text.program import Output, Part, Pointers, Program
from lpn.domains.text.symbols import cell_at, cell_span

SELDOM = 2.5  # The margin of a rival that few people mean. It is worth an example, and no flag.
_ONES = str.maketrans("023456789", "1" * 9)
_MOST_LOST = 0.1  # The share of rows in which a variation may lose a piece that was found.


class Rival(NamedTuple):
    """Another `program` that fits all that is known, `what` it leaves open, and its `margin`."""

    program: Program
    what: str
    margin: float = 0.0


class Column:
    """What all the `rows` show of how their numbers and dates are written.

    Attributes:
        rows: in the order of the table, but for the examples, which come first.
        marks: for a cell's number, how many of its values show each decimal mark.
        languages: likewise, how many have a date in each language other than English.
        dates: for a cell's number and a style, the distinct dates.
        orders: likewise, how many of those can be read in only one of the `dates.ORDERS`.
        short_years: likewise, the years that are written with two digits.
        full_years: likewise, those that are written with four.
    """

    def __init__(self, rows: Sequence[str]) -> None:
        self.rows = rows
        self.marks, self.orders = cache(self._marks), cache(self._orders)
        self.short_years, self.dates = cache(self._short_years), cache(self._dates)
        self.languages, self.full_years = cache(self._languages), cache(self._full_years)

    def _values(self, cell: int) -> set[str]:
        return {row[slice(*cell_span(row, cell))] for row in self.rows}

    def _marks(self, cell: int) -> Counter[str]:
        return Counter(mark for each in self._values(cell) for mark in amounts.marks_shown(each))

    def _languages(self, cell: int) -> Counter[str]:
        # Which digits a date has says nothing of its language, and without them few are distinct.
        shapes = {each.translate(_ONES) for each in self._values(cell)}
        return Counter(language for each in shapes for language in moments.languages_of(each))

    def _dates(self, cell: int, style: moments.Style) -> set[str]:
        return {text for each in self._values(cell) for text in moments.dates_in(each, style)}

    def _orders(self, cell: int, style: moments.Style) -> Counter[int]:
        orders = range(len(dates.ORDERS))
        readable = (
            [order for order in orders if moments.read(text, bool(order), style=style)]
            for text in self.dates(cell, style)
            if not moments.has_one_order(text)
        )
        return Counter(orders[0] for orders in readable if len(orders) == 1)

    def _short_years(self, cell: int, style: moments.Style) -> set[int]:
        found = (moments.read_in_any_order(text, style) for text in self.dates(cell, style))
        return {each.day.year % 100 for each in found if each and each.has_short_year}

    def _full_years(self, cell: int, style: moments.Style) -> set[int]:
        found = (moments.read_in_any_order(text, style) for text in self.dates(cell, style))
        return {each.day.year for each in found if each and "century" in each.known}


def is_open(option: object, shown: Counter) -> bool:
    """Whether a column that has `shown` these options could have this one."""
    return not shown or option in shown


class Evidence:
    """Some `examples` (row, pointers, output) and `others` (row, pointers), of one latent."""

    def __init__(
        self,
        examples: Sequence[tuple[str, Pointers, str]],
        others: Sequence[tuple[str, Pointers]],
        column: Column,
    ) -> None:
        self.examples, self.others, self.column = examples, others, column
        self.rows = [row for row, _, _ in examples]
        self.written = "\n".join(output for _, _, output in examples)

    def count(self, program: Program) -> int:
        """How many examples it reproduces."""
        return sum(program.run(row, pointers).text == y for row, pointers, y in self.examples)

    def fits(self, program: Program) -> bool:
        return all(program.run(row, pointers).text == y for row, pointers, y in self.examples)

    def first_fitting(self, variations: Iterable[Program], program: Program) -> Program:
        """Of those `variations` of a `program`, or else itself."""
        fitting = filter(self.fits, variations)
        return next((each for each in fitting if self._finds_as_much(each, program)), program)

    def outputs(self, program: Program) -> list[Output]:
        return [program.run(row, pointers) for row, pointers, _ in self.examples]

    def pieces(self, program: Program, place: int) -> list[Part]:
        """What the slot in that `place` writes for each example."""
        return [output.pieces[place] for output in self.outputs(program)]

    def cells(self, program: Program, place: int) -> set[int]:
        """Those that it reads in the examples."""
        pieces = zip(self.rows, self.pieces(program, place), strict=True)
        return {cell_at(row, low) for row, piece in pieces for low, _ in piece.spans}

    def cell(self, program: Program, place: int) -> int | None:
        """The one that it reads, if there is only one."""
        cells = self.cells(program, place)
        return cells.pop() if len(cells) == 1 else None

    def _finds_as_much(self, variation: Program, program: Program) -> bool:
        """False if the examples only happened to look like dates, say."""
        if variation == program:
            return True
        lost = sum(
            variation.run(*each).missing > program.run(*each).missing for each in self.others
        )
        return lost <= max(1, _MOST_LOST * len(self.others))
