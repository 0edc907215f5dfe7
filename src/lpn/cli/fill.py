"""`lpn fill`."""

import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from lpn._support.errors import InputError
from lpn.cli.fill_output import (
    STANDARD_STREAM,
    UNSURE_SHOWN,
    as_written,
    show_column,
    write_table,
    write_unsure,
)
from lpn.cli.outputs import claimed, refuse_existing
from lpn.cli.plugins import runs_own_code
from lpn.cli.progress import progress
from lpn.cli.runtime import start_jax
from lpn.cli.terminal import plain, stderr, stdout
from lpn.domains.text.tables.table import Table, key

if TYPE_CHECKING:
    from lpn.domains.text.rule.rules import Filled, FillRule


_Fill = Callable[..., "Filled"]  # Takes the column as it is given, and `on_rows`.
_NUMBERED = re.compile(r" \(column \d+\)$")  # As `_label` ends a name.


def command(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="TABLE", help="A CSV, TSV or .xlsx file with a header, or - for standard input."
        ),
    ],
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column", help="A column to fill. Its filled rows are the examples. Repeatable."
        ),
    ] = None,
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
        bool, typer.Option("--explain", help="Show the rule in plain words.")
    ] = False,
    saves: Annotated[
        list[Path] | None,
        typer.Option("--save", help="Store the rule in this new JSON file. One for each column."),
    ] = None,
    rule_files: Annotated[
        list[Path] | None,
        typer.Option("--rule", help="Fill by a stored rule, with no examples. Repeatable."),
    ] = None,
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
    from lpn.domains.text.rule.rules import FillRule
    from lpn.domains.text.tables.formats import in_format_of, is_text_name, read_table

    if unsure and (unsure == STANDARD_STREAM or not is_text_name(unsure)):
        raise InputError(f"--unsure {unsure}: the list is written to a .csv file")
    if rule_files and (sources or saves):
        raise InputError(f"--rule: a stored rule takes no {'--from' if sources else '--save'}")
    rules, saves = list(map(FillRule.load, rule_files or [])), saves or []
    names = _names_to_fill(columns or [], rules, saves)
    # A table that a rule fills may lack the column, so it is known by one that the rule reads.
    known_by = _NUMBERED.sub("", rules[0].columns[0]) if rules else names[0]
    table = read_table(*_read(path), known_by, encoding=encoding, sheet=sheet)
    for name in names if rules else ():
        if key(name) not in map(key, table.names):
            table.add_column(name)
    targets = list(dict.fromkeys(map(table.place_of, names)))
    if len(targets) < len(names) and (rules or saves):
        raise InputError(
            f"{table.source}: a column is named twice, and each can have only one rule"
        )
    inputs = _inputs(table, targets, sources or [])
    written = in_format_of(output, table, known_by) if output else table
    is_piped = output == STANDARD_STREAM
    if is_piped and not written.is_text and sys.stdout.isatty():
        raise InputError("--output -: a workbook is not written to a terminal")
    files = [*(each for each in (output, unsure) if each and each != STANDARD_STREAM), *saves]
    with claimed(*files):
        refuse_existing(*files)
        if rules:
            fills = [_by_rule(table, inputs, each) for each in rules]
        else:
            search = _by_search(table, inputs, model, strategy)
            fills = [partial(search, all_columns=bool(sources), budget=budget, seed=seed)] * len(
                targets
            )
        results = [
            as_written(table, written, place, _fill(table, place, fill))
            for place, fill in zip(targets, fills, strict=True)
        ]
        if output:
            write_table(output, written, results)
        if unsure:
            write_unsure(unsure, table, results)
        for file, each in zip(saves, results, strict=False):
            replace(each.filled.rule, fills=table.names[each.place]).save(file)
    console = stderr if is_piped else stdout
    for each in results:
        show_column(console, table, each, explain=explain)
        if each is not results[-1]:
            console.print()
    saved = [] if is_piped else [f"Wrote {output}" if output else "To save them, give --output"]
    for line in (*table.notes, *saved, *(f"Wrote {each}" for each in saves)):
        console.print(plain(line), soft_wrap=True)


def _names_to_fill(columns: list[str], rules: Sequence["FillRule"], saves: list[Path]) -> list[str]:
    names = columns or [each.fills for each in rules]
    if not (names and all(names)):
        raise InputError("give --column, to name the column to fill")
    for flag, count in (("--rule", len(rules)), ("--save", len(saves))):
        if count not in (0, len(names)):
            raise InputError(f"{flag}: give one for each of the {len(names)} column(s) to fill")
    if STANDARD_STREAM in saves:
        raise InputError("--save -: a rule is written to a file")
    return names


def _by_search(table: Table, inputs: dict[str, int], model: str, strategy: str) -> _Fill:
    start_jax(device_per_core=True, own_code=runs_own_code(None, [strategy]))

    from lpn.core.checkpoint import load
    from lpn.domains.text.filling import fill

    network, rows = load(model), [[cells[n] for n in inputs.values()] for cells in table.rows]
    return partial(
        fill, rows, columns=list(inputs), model=network, strategy=network.strategy(strategy)
    )


def _by_rule(table: Table, inputs: dict[str, int], rule: "FillRule") -> _Fill:
    from lpn.domains.text.rule.rules import fill_rows

    places = [inputs[name] if name in inputs else table.place_of(name) for name in rule.columns]
    return partial(fill_rows, rule, table.rows, places)


def _read(path: Path) -> tuple[str, bytes]:
    """What to call the table, and its bytes."""
    try:
        if path == STANDARD_STREAM:
            return "standard input", sys.stdin.buffer.read()
        return str(path), path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None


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


def _fill(table: Table, place: int, fill: _Fill) -> "Filled":
    """The column at that `place`, or an error that says where in the file the cause is."""
    from lpn.domains.text.rule.rules import NothingFits

    given = [cells[place] for cells in table.rows]
    where = f"{table.source}: column '{table.names[place]}'"
    try:
        with progress("rows", sum(not each.strip() for each in given)) as advance:
            return fill(given, on_rows=lambda count: advance(None, count))
    except NothingFits as error:
        rows = ", ".join(str(n + table.first_row) for n in error.rows[:UNSURE_SHOWN])
        noun = "rows" if len(error.rows) > 1 else "row"
        sentences = [f"{where}, {noun} {rows}: {error}", "Nothing is filled"]
        if error.ask is not None:
            row = error.ask + table.first_row
            sentences.append(f"If that example is right, one more like it may help, in row {row}")
        raise InputError(". ".join([*sentences, *table.notes])) from None
    except InputError as error:
        raise InputError(f"{where}: ", *error.args) from None
