"""What `lpn fill` shows of a column."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from rich.console import Console
from rich.table import Table as Grid

from lpn.cli.terminal import plain
from lpn.domains.text.tables.table import Table

if TYPE_CHECKING:
    from lpn.domains.text.filling import Filled

_EXAMPLES_SHOWN, _ROWS_SHOWN, _ROWS_EXPLAINED, UNSURE_SHOWN = 3, 10, 3, 20


class Column(NamedTuple):
    """One at a `place` that was `filled`: the `cells` to write and the `doubts`, by row."""

    place: int
    filled: "Filled"
    cells: dict[int, str]
    doubts: dict[int, str]


def show_column(
    console: Console, table: Table, inputs: Mapping[str, int], column: Column, *, explain: bool
) -> None:
    """Its first rows beside their sources, whose places are among the `inputs`, and a summary."""
    examples = [n for n, row in enumerate(table.rows) if row[column.place].strip()]
    console.print(_first_rows(table, inputs, column, examples), "")
    if explain:
        _show_explanations(console, table, column.filled)
    for line in _summary(table, column, examples):
        console.print(plain(line), soft_wrap=True)


def _first_rows(
    table: Table, inputs: Mapping[str, int], column: Column, examples: list[int]
) -> Grid:
    place, filled, cells, doubts = column
    grid = Grid(box=None, pad_edge=False, header_style="bold")
    for heading in ("row", *filled.sources, "before search", table.names[place], ""):
        grid.add_column(
            plain(heading), justify="right" if heading == "row" else "left", overflow="fold"
        )
    first = list(filled.before_search)[:_ROWS_SHOWN]
    for n in sorted([*examples[:_EXAMPLES_SHOWN], *first]):
        if n in doubts:
            note = plain("unsure", "yellow")
        else:
            note = plain("" if n in first else "example", "dim")
        value = plain(cells.get(n, table.rows[n][place]), "green" if n in first else "")
        before = plain(filled.before_search.get(n, ""), "dim")
        grid.add_row(
            str(n + table.first_row),
            *(plain(table.rows[n][inputs[name]]) for name in filled.sources),
            before,
            value,
            note,
        )
    return grid


def _show_explanations(console: Console, table: Table, filled: "Filled") -> None:
    rows = list(filled.before_search)[:_ROWS_EXPLAINED]
    if filled.ask is not None and filled.ask not in rows:
        rows.append(filled.ask)
    for n in rows:
        console.print(plain(f"Row {n + table.first_row}:", "bold"))
        for line in filled.explain(n).splitlines():
            console.print(plain(f"  {line}"), soft_wrap=True)


def _summary(table: Table, column: Column, examples: list[int]) -> list[str]:
    _, filled, cells, doubts = column
    answer, count = filled.answer, len(cells.keys() - examples)
    lines = [
        f"Score of the examples: {answer.initial_score:z.2f} before search, {answer.score:z.2f} "
        f"after {answer.evaluations:,} evaluations",
        f"Filled {count:,} row(s) from {len(examples):,} example(s); {len(doubts):,} unsure",
        *(
            f'  row {n + table.first_row}, "{cells.get(n, "")}": {doubts[n]}'
            for n in list(doubts)[:UNSURE_SHOWN]
        ),
    ]
    if len(doubts) > UNSURE_SHOWN:
        lines.append(f"  and {len(doubts) - UNSURE_SHOWN:,} more, which --unsure FILE.csv lists")
    if filled.ask is not None:
        lines.append(f"One more example would help most in row {filled.ask + table.first_row}")
    return lines
