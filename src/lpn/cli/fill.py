"""`lpn fill`."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lpn._support.errors import InputError, LpnError
from lpn._support.files import write_atomically
from lpn.cli.fill_report import UNSURE_SHOWN, Column, show_column
from lpn.cli.outputs import claimed, refuse_existing
from lpn.cli.plugins import runs_own_code
from lpn.cli.progress import progress
from lpn.cli.runtime import start_jax
from lpn.cli.terminal import plain, report, stderr, stdout
from lpn.domains.text.examples import examples_in
from lpn.domains.text.tables.formulas import as_text
from lpn.domains.text.tables.table import Place, Table

if TYPE_CHECKING:
    from lpn.domains.text.filling import Filled

_STANDARD_STREAM = Path("-")


def command(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="TABLE", help="A CSV, TSV or .xlsx file with a header, or - for standard input."
        ),
    ],
    columns: Annotated[
        list[str],
        typer.Option(
            "--column", help="A column to fill. Its filled rows are the examples. Repeatable."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(help="Write the filled table to this new file, or - for standard output."),
    ] = None,
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--from", metavar="COLUMN", help="A column to read. Repeatable.  [default: found]"
        ),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show where each part of a value came from.")
    ] = False,
    unsure: Annotated[
        Path | None, typer.Option(help="List every unsure row in this new CSV file.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of a CSV file, such as windows-1250.  [default: guessed]")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(help="Of a workbook.  [default: the one with the column]")
    ] = None,
    strategy: Annotated[str, typer.Option(help="See lpn strategies.")] = "auto",
    budget: Annotated[
        int | None, typer.Option(min=0, help="Evaluations for each search.  [default: the model's]")
    ] = None,
    model: Annotated[str, typer.Option(metavar="NAME|PATH")] = "text",
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
) -> None:
    """Fill a table's columns from the rows in which they are filled."""
    from lpn.domains.text.tables.formats import in_format_of, is_text_name, read_table

    if unsure and (unsure == _STANDARD_STREAM or not is_text_name(unsure)):
        raise InputError(f"--unsure {unsure}: the list is written to a .csv file")
    table = read_table(*_read(path), columns[0], encoding=encoding, sheet=sheet)
    targets = list(dict.fromkeys(map(table.place_of, columns)))
    inputs = _inputs(table, targets, sources or [])
    written = in_format_of(output, table, columns[0]) if output else table
    is_piped = output == _STANDARD_STREAM
    if is_piped and not written.is_text and sys.stdout.isatty():
        raise InputError("--output -: a workbook is not written to a terminal")
    files = [each for each in (output, unsure) if each and each != _STANDARD_STREAM]
    with claimed(*files):
        refuse_existing(*files)
        start_jax(device_per_core=True, own_code=runs_own_code(None, [strategy]))

        from lpn.core.checkpoint import load
        from lpn.domains.text.filling import fill

        network = load(model)
        fill_from_inputs = functools.partial(
            fill,
            [[cells[n] for n in inputs.values()] for cells in table.rows],
            columns=list(inputs),
            all_columns=bool(sources),
            model=network,
            strategy=network.strategy(strategy),
            budget=network.budget(strategy) if budget is None else budget,
            seed=seed,
        )
        results = [
            _as_written(table, written, place, _fill(table, place, fill_from_inputs))
            for place in targets
        ]
        if output:
            cells = {
                Place(n, each.place): cell for each in results for n, cell in each.cells.items()
            }
            _write(output, written.with_cells(cells))
        if unsure:
            _write_unsure(unsure, table, results)
    console = stderr if is_piped else stdout
    for each in results:
        show_column(console, table, inputs, each, explain=explain)
        if each is not results[-1]:
            console.print()
    saved = [] if is_piped else [f"Wrote {output}" if output else "To save them, give --output"]
    for line in (*table.notes, *saved):
        console.print(plain(line), soft_wrap=True)


def _read(path: Path) -> tuple[str, bytes]:
    """What to call the table, and its bytes."""
    try:
        if path == _STANDARD_STREAM:
            return "standard input", sys.stdin.buffer.read()
        return str(path), path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None


def _write(output: Path, data: bytes) -> None:
    if output != _STANDARD_STREAM:
        write_atomically(output, data)
        return
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # As under `head`. Typer ends the command quietly.
        raise
    except OSError as error:
        raise LpnError(f"standard output: cannot write: {error.strerror}") from None


def _inputs(table: Table, targets: list[int], sources: list[str]) -> dict[str, int]:
    """The places of the columns to read, by label. No column that is to be filled is one."""
    places = [table.place_of(name) for name in sources]
    for name, place in zip(sources, places, strict=True):
        if place in targets:
            raise InputError(f"--from {name}: that is a column to fill")
    places = places or [n for n in range(len(table.names)) if n not in targets]
    return {_label(table, n): n for n in places}


def _label(table: Table, place: int) -> str:
    """A column's name, with its number if another has that name too."""
    name = table.names[place]
    return name if table.names.count(name) == 1 else f"{name} (column {place + 1})"


def _fill(table: Table, place: int, fill: Callable[..., "Filled"]) -> "Filled":
    """The column at that `place`, or an error that says where in the file the cause is."""
    from lpn.domains.text.filling import NothingFits

    given = [cells[place] for cells in table.rows]
    where = f"{table.source}: column '{table.names[place]}'"
    try:
        with progress("rows", sum(not each.strip() for each in given)) as advance:
            return fill(given, on_rows=lambda count: advance(None, count))
    except NothingFits as error:
        rows = ", ".join(str(n + table.first_row) for n in error.rows[:UNSURE_SHOWN])
        noun = "rows" if len(error.rows) > 1 else "row"
        sentences = f"{where}, {noun} {rows}: {error}", "Nothing is filled", *table.notes
        raise InputError(". ".join(sentences)) from None
    except InputError as error:
        raise InputError(f"{where}: ", *error.args) from None


def _as_written(table: Table, written: Table, place: int, filled: "Filled") -> Column:
    """The cells that the `written` table can take of those that were `filled`, and the doubts."""
    known = examples_in(row[place] for row in written.rows)
    examples = list(dict.fromkeys(filter(None, known.values())))[:100]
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


def _write_unsure(path: Path, table: Table, columns: list[Column]) -> None:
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
