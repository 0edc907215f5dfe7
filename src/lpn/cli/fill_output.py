"""What `lpn fill` writes: the table, and the list of its unsure rows."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lpn._support.errors import LpnError
from lpn._support.files import write_atomically
from lpn.cli.fill_report import Column
from lpn.cli.terminal import report, stderr
from lpn.domains.text.tables.formulas import as_text
from lpn.domains.text.tables.table import Place, Table

if TYPE_CHECKING:
    from lpn.domains.text.rule.rules import Filled

STANDARD_STREAM = Path("-")


def as_written(table: Table, written: Table, place: int, filled: "Filled") -> Column:
    """The cells that the `written` table can take of those that were `filled`, and the doubts."""
    examples = [each.output for each in filled.rule.examples if each.output]
    doubts, cells = dict(filled.unsure), {}
    for n, value in enumerate(filled.values):
        if value == table.rows[n][place]:
            continue
        if obstacle := written.obstacle(Place(n, place), value):
            doubts[n] = f"{obstacle}, so it is not filled"
        else:
            cells[n] = as_text(value, examples) if written.is_text else value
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
