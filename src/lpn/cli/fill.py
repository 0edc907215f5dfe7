"""`lpn fill`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table as Grid

from lpn._support.errors import InputError
from lpn._support.files import write_atomically
from lpn.cli.outputs import claimed, refuse_existing
from lpn.cli.plugins import runs_own_code
from lpn.cli.progress import progress
from lpn.cli.runtime import start_jax
from lpn.cli.terminal import plain, report, stderr, stdout

if TYPE_CHECKING:
    from lpn.domains.text.filling import Filled
    from lpn.domains.text.tables import Table

_EXAMPLES_SHOWN, _ROWS_SHOWN, _ROWS_EXPLAINED, _UNSURE_SHOWN = 3, 10, 3, 20


def command(
    path: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV file with a header.")],
    column: Annotated[
        str, typer.Option(help="The column to fill. Its filled rows are the examples.")
    ],
    output: Annotated[
        Path | None, typer.Option(help="Write the filled table to this new file.")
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
    strategy: Annotated[str, typer.Option(help="See lpn strategies.")] = "auto",
    budget: Annotated[
        int | None, typer.Option(min=0, help="Evaluations for each search.  [default: the model's]")
    ] = None,
    model: Annotated[str, typer.Option(metavar="NAME|PATH")] = "text",
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
) -> None:
    """Fill a table's column from the rows in which it is filled."""
    from lpn.domains.text.tables import Table

    table = Table(path, column)
    places = [table.place_of(name) for name in sources or ()]
    if table.column in places:
        raise InputError(f"--from {column}: that is the column to fill")
    places = places or [n for n in range(len(table.names)) if n != table.column]
    inputs = {_label(table, n): n for n in places}
    given = [cells[table.column] for cells in table.rows]
    with claimed(output, unsure):
        refuse_existing(*filter(None, [output, unsure]))
        start_jax(device_per_core=True, own_code=runs_own_code(None, [strategy]))

        from lpn.core.checkpoint import load
        from lpn.core.files.writing import write_csv
        from lpn.domains.text.filling import NothingFits, fill

        network = load(model)
        method = network.strategy(strategy)
        try:
            with progress("rows", sum(not each.strip() for each in given)) as advance:
                filled = fill(
                    [[cells[n] for n in inputs.values()] for cells in table.rows],
                    given,
                    columns=list(inputs),
                    all_columns=bool(sources),
                    model=network,
                    strategy=method,
                    budget=network.budget(strategy) if budget is None else budget,
                    seed=seed,
                    on_rows=lambda count: advance(None, count),
                )
        except NothingFits as error:
            rows = ", ".join(str(n + table.first_row) for n in error.rows[:_UNSURE_SHOWN])
            noun = "rows" if len(error.rows) > 1 else "row"
            raise InputError(f"{path}: {noun} {rows}: {error}. Nothing is filled") from None
        except InputError as error:
            raise InputError(f"{path}: column '{column}': ", *error.args) from None
        cells, doubts = _cells(table, given, filled)
        if output:
            write_atomically(output, table.with_cells(cells))
        if unsure:
            listed = [
                {"row": n + table.first_row, "value": cells.get(n, ""), "why": why}
                for n, why in doubts.items()
            ]
            if listed:
                write_csv(unsure, listed)
            else:
                write_atomically(unsure, "row,value,why\n")
    _show_rows(table, [inputs[name] for name in filled.sources], filled, cells, doubts)
    if explain:
        _show_explanations(table, filled)
    _show_summary(table, filled, cells, doubts)
    stdout.print(
        plain(f"Wrote {output}" if output else "To save them, give --output"), soft_wrap=True
    )


def _label(table: "Table", place: int) -> str:
    """A column's name, with its number if another has that name too."""
    name = table.names[place]
    return name if table.names.count(name) == 1 else f"{name} (column {place + 1})"


def _cells(
    table: "Table", given: list[str], filled: "Filled"
) -> tuple[dict[int, str], dict[int, str]]:
    """What is to be written, by row, and the doubts."""
    from lpn.domains.text.tables import as_text

    examples = list(dict.fromkeys(each for each in given if each.strip()))[:100]
    doubts, cells = dict(filled.unsure), {}
    for n, value in enumerate(filled.values):
        if value == given[n]:
            continue
        if table.can_hold(value):
            cells[n] = as_text(value, examples)
        else:
            doubts[n] = f'the encoding of the file cannot hold "{value}", so it is not filled'
    if count := sum(cell != filled.values[n] for n, cell in cells.items()):
        report(
            stderr,
            "warning",
            f"{count:,} value(s) begin with an apostrophe, so as not to be formulas",
        )
    return cells, dict(sorted(doubts.items()))


def _example_rows(table: "Table") -> list[int]:
    return [n for n, row in enumerate(table.rows) if row[table.column].strip()]


def _show_rows(
    table: "Table",
    places: list[int],
    filled: "Filled",
    cells: dict[int, str],
    doubts: dict[int, str],
) -> None:
    grid = Grid(box=None, pad_edge=False, header_style="bold")
    for heading in ("row", *filled.sources, "before search", table.names[table.column], ""):
        grid.add_column(
            plain(heading), justify="right" if heading == "row" else "left", overflow="fold"
        )
    first = list(filled.before_search)[:_ROWS_SHOWN]
    for n in sorted([*_example_rows(table)[:_EXAMPLES_SHOWN], *first]):
        if n in doubts:
            note = plain("unsure", "yellow")
        else:
            note = plain("" if n in first else "example", "dim")
        value = plain(cells.get(n, table.rows[n][table.column]), "green" if n in first else "")
        before = plain(filled.before_search.get(n, ""), "dim")
        grid.add_row(
            str(n + table.first_row),
            *(plain(table.rows[n][k]) for k in places),
            before,
            value,
            note,
        )
    stdout.print(grid, "")


def _show_explanations(table: "Table", filled: "Filled") -> None:
    rows = list(filled.before_search)[:_ROWS_EXPLAINED]
    if filled.ask is not None and filled.ask not in rows:
        rows.append(filled.ask)
    for n in rows:
        stdout.print(plain(f"Row {n + table.first_row}:", "bold"))
        for line in filled.explain(n).splitlines():
            stdout.print(plain(f"  {line}"), soft_wrap=True)


def _show_summary(
    table: "Table", filled: "Filled", cells: dict[int, str], doubts: dict[int, str]
) -> None:
    answer, examples = filled.answer, _example_rows(table)
    lines = [
        f"Score of the examples: {answer.initial_score:z.2f} before search, {answer.score:z.2f} "
        f"after {answer.evaluations:,} evaluations",
        f"Filled {len(cells):,} row(s) from {len(examples):,} example(s); {len(doubts):,} unsure",
        *(
            f'  row {n + table.first_row}, "{cells.get(n, "")}": {doubts[n]}'
            for n in list(doubts)[:_UNSURE_SHOWN]
        ),
    ]
    if len(doubts) > _UNSURE_SHOWN:
        lines.append(f"  and {len(doubts) - _UNSURE_SHOWN:,} more, which --unsure FILE.csv lists")
    if filled.ask is not None:
        lines.append(f"One more example would help most in row {filled.ask + table.first_row}")
    for line in lines:
        stdout.print(plain(line), soft_wrap=True)
