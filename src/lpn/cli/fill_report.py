"""What `lpn fill` shows of a column."""

from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from rich.console import Console
from rich.table import Table as Grid

from lpn.cli.terminal import plain
from lpn.domains.text.examples import EMPTY
from lpn.domains.text.tables.table import Table

if TYPE_CHECKING:
    from lpn.domains.text.rule.rules import Filled

_EXAMPLES_SHOWN, _ROWS_SHOWN, UNSURE_SHOWN = 3, 10, 20


class Column(NamedTuple):
    """One at a `place` that was `filled`: the `cells` to write and the `doubts`, by row."""

    place: int
    filled: "Filled"
    cells: dict[int, str]
    doubts: dict[int, str]


def show_column(console: Console, table: Table, column: Column, *, explain: bool) -> None:
    """Its first rows beside their sources, and a summary."""
    given = [n for n, row in enumerate(table.rows) if row[column.place].strip()]
    console.print(_first_rows(table, column, given), "")
    if explain:
        console.print(plain(f"The rule for {table.names[column.place]} writes, in turn:", "bold"))
        for line in str(column.filled.rule).splitlines():
            console.print(plain(f"  {line}"), soft_wrap=True)
    for line in _summary(table, column, given):
        console.print(plain(line), soft_wrap=True)


def _first_rows(table: Table, column: Column, given: list[int]) -> Grid:
    place, filled, cells, doubts = column
    searched = ["before search"] if filled.answer else []
    grid = Grid(box=None, pad_edge=False, header_style="bold")
    for heading in ("row", *filled.sources, *searched, table.names[place], ""):
        grid.add_column(
            plain(heading), justify="right" if heading == "row" else "left", overflow="fold"
        )
    new = (n for n, row in enumerate(table.rows) if not row[place].strip())
    first = list(
        islice(
            (n for n in new if n in cells or n in doubts or any(filled.inputs(n).values())),
            _ROWS_SHOWN,
        )
    )
    for n in sorted([*given[:_EXAMPLES_SHOWN], *first]):
        if n in doubts:
            note = plain("unsure", "yellow")
        else:
            note = plain("" if n in first else "example" if searched else "kept", "dim")
        grid.add_row(
            str(n + table.first_row),
            *map(plain, filled.inputs(n).values()),
            *(plain(filled.before_search.get(n, ""), "dim") for _ in searched),
            plain(cells.get(n, table.rows[n][place]), "green" if n in first else ""),
            note,
        )
    return grid


def _summary(table: Table, column: Column, given: list[int]) -> list[str]:
    _, filled, cells, doubts = column
    lines, how = [], "by the rule"
    if answer := filled.answer:
        how = f"from {len(given):,} example(s)"
        lines.append(
            f"Score of the examples: {answer.initial_score:z.2f} before search, "
            f"{answer.score:z.2f} after {answer.evaluations:,} evaluations"
        )
    count = len(cells) - sum(n in cells for n in given)
    lines.append(f"Filled {count:,} row(s) {how}; {len(doubts):,} unsure")
    for n in islice(doubts, UNSURE_SHOWN):
        lines.append(f'  row {n + table.first_row}, "{cells.get(n, "")}": {doubts[n]}')
    if len(doubts) > UNSURE_SHOWN:
        lines.append(f"  and {len(doubts) - UNSURE_SHOWN:,} more, which --unsure FILE.csv lists")
    if answer and filled.ask is not None:
        advice = f"One more example would help most in row {filled.ask + table.first_row}"
        lines.append(f"{advice}. If its value is empty, type {EMPTY}")
    return lines
