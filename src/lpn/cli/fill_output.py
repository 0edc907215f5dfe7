"""What `lpn fill` shows of a column, and the files that it writes."""

import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rich.console import Console
from rich.table import Table as Grid

from lpn._support.errors import LpnError
from lpn._support.files import write_atomically
from lpn.cli.terminal import plain, report, stderr
from lpn.domains.text.symbols import EMPTY
from lpn.domains.text.tables.formulas import as_text
from lpn.domains.text.tables.table import Place, Table

if TYPE_CHECKING:
    from lpn.domains.text.rule.rules import Filled

_EXAMPLES_SHOWN, _ROWS_SHOWN, UNSURE_SHOWN = 3, 10, 20
STANDARD_STREAM = Path("-")


class Column(NamedTuple):
    """One at a `place` that was `filled`: the `cells` to write and the `doubts`, by row."""

    place: int
    filled: "Filled"
    cells: dict[int, str]
    doubts: dict[int, str]


def show_column(console: Console, table: Table, column: Column, *, explain: bool) -> None:
    """Its first rows beside their sources, and a summary."""
    given = [n for n, row in enumerate(table.rows) if row[column.place].strip()]
    console.print(grid := _first_rows(table, column, given))
    if more := len(table.rows) - grid.row_count:
        console.print(plain(f"... {more:,} more row(s)", "dim"))
    console.print()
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


def as_written(table: Table, written: Table, place: int, filled: "Filled") -> Column:
    """The cells that the `written` table can take of those that were `filled`, and the doubts."""
    from lpn.domains.text.rule.likeness import TOTALS, summing_rows

    examples = [each.output for each in filled.rule.examples if each.output]
    doubts, cells = dict(filled.unsure), {}
    for n, value in enumerate(filled.values):
        if value == table.rows[n][place]:
            continue
        if obstacle := written.obstacle(Place(n, place), value):
            doubts[n] = f"{obstacle}, so it is not filled"
        else:
            cells[n] = as_text(value, examples) if written.is_text else value
    # With --from, the rule has not seen the column that says so.
    shown = (row for row in table.rows if row[place].strip())
    doubts |= {n: TOTALS for n in summing_rows(table.rows, shown) if n in cells}
    if count := sum(cell != filled.values[n] for n, cell in cells.items()):
        warning = f"{count:,} value(s) begin with an apostrophe, so as not to be formulas"
        report(stderr, "warning", warning)
    return Column(place, filled, cells, dict(sorted(doubts.items())))


def write_unsure(path: Path, table: Table, columns: Sequence[Column]) -> None:
    from lpn.core.files.writing import write_csv

    listed = [
        {
            "row": n + table.first_row,
            "value": each.cells.get(n, ""),
            "why": why,
            "column": table.names[each.place],
        }
        for each in columns
        for n, why in each.doubts.items()
    ]
    if listed:
        write_csv(path, listed)
    else:
        write_atomically(path, "row,value,why,column\n")


def write_table(output: Path, table: Table, columns: Sequence[Column]) -> None:
    cells = {Place(n, each.place): cell for each in columns for n, cell in each.cells.items()}
    data = table.with_cells(cells)
    if output != STANDARD_STREAM:
        write_atomically(output, data)
        return
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # As under `head`. Typer ends the command quietly.
        raise
    except OSError as error:
        raise LpnError(f"standard output: cannot write: {error.strerror}") from None
