"""`lpn.FillRule`, its file, and the column that it fills."""

import dataclasses
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

import lpn
from lpn.domains.text.rule.advice import Advice
from lpn.domains.text.rule.doubts import Judge
from lpn.domains.text.rule.likeness import TOTALS, Link, links_of, summing_rows
from lpn.domains.text.rule.steps import Rival, Steps, cells_read, run
from lpn.domains.text.rule.traits import Traits
from lpn.domains.text.rule.wording import describe, explain
from lpn.domains.text.spellings import SPELLINGS, respelt, respelt_cells
from lpn.domains.text.symbols import (
    CELL_END,
    LONGEST,
    Example,
    examples_in,
    has_text,
    joined,
    rows_of,
)

_FORMAT, _VERSION = "lpn fill rule", 1
_ROWS_AT_ONCE = 4096
_MOST_COMPARED = 1000  # Examples whose traits need no further example.


class NothingFits(lpn.InputError):
    """No program reproduces the examples.

    Attributes:
        rows: the places of those that are in the way.
        mistyped: whether they look so. Otherwise the job seems to be beyond the model.
        ask: a row like them, whose value may show that they are an exception; or None.
    """

    def __init__(
        self, message: str, rows: Sequence[int] = (), mistyped: bool = False, ask: int | None = None
    ) -> None:
        super().__init__(message)
        self.rows, self.mistyped, self.ask = tuple(rows), mistyped, ask


class _Header(msgspec.Struct):
    format: str
    version: int


class _Example(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    input: tuple[str, ...]
    output: str


class FillRule(msgspec.Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    """An exact program for a column, as `lpn.fill` finds it. `str` gives it in plain words.

    Attributes:
        columns: the names of those that it reads.
        steps: they write a value in turn.
        rivals: other programs that fit the examples. A row in which a likely one differs is unsure.
        examples: a few of those that it was made on. A row that is unlike them is unsure too.
        links: a column's place and a word of a constant, which may come from there.
        spellings: the names of those in which it reads a row, as "Koeln" for "Köln".
        fills: the name of the column that `lpn fill --rule` fills, if no other is given.
    """

    columns: tuple[str, ...]
    steps: Steps
    rivals: tuple[Rival, ...]
    examples: tuple[_Example, ...]
    links: tuple[Link, ...] = ()
    spellings: tuple[str, ...] = ()
    fills: str = ""

    def __post_init__(self) -> None:
        steps = (*self.steps, *(step for rival in self.rivals for step in rival.steps))
        cells = [*cells_read(steps), *(abs(cell) for cell, _ in self.links)]
        if max(cells, default=0) >= len(self.columns):
            raise ValueError("a step reads a column that the rule does not name")
        if {len(each.input) for each in self.examples} != {len(self.columns)}:
            raise ValueError("there must be examples, each with a cell for every column")
        if unknown := set(self.spellings) - SPELLINGS.keys():
            raise ValueError(f"no spelling is named '{min(unknown)}'")

    @classmethod
    def load(cls, path: str | Path) -> "FillRule":
        """The rule that `save` wrote at that `path`. The file is data, and runs no code."""
        try:
            plain = msgspec.json.decode(Path(path).read_bytes())
            header = msgspec.convert(plain, _Header)
            if header.format != _FORMAT:
                raise msgspec.ValidationError(f"its format is '{header.format}'")
            if header.version > _VERSION:
                cause = (
                    f"is a rule of version {header.version}, and this lpn reads up to {_VERSION}"
                )
                raise lpn.InputError(f"{path}: {cause}: upgrade lpn")
            notes = (*_Header.__struct_fields__, "words")
            rule = msgspec.convert({k: v for k, v in plain.items() if k not in notes}, cls)
        except OSError as error:
            raise lpn.InputError(f"{path}: cannot read: {error.strerror}") from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise lpn.InputError(f"{path}: is no rule of lpn fill: {error}") from None
        return rule

    def save(self, path: str | Path) -> None:
        """Writes it at that `path` as JSON, with the cells of its examples."""
        fields = {"format": _FORMAT, "version": _VERSION, "words": str(self).splitlines()}
        fields |= msgspec.structs.asdict(self)
        lines = (f'  "{name}": {_as_json(value)}' for name, value in fields.items())
        lpn.extend.write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")

    def fill(
        self,
        inputs: Iterable[Any],
        outputs: Iterable[Any] = (),
        *,
        columns: Iterable[str] | None = None,
    ) -> "Filled":
        """A column for new rows, with no examples and no search.

        Args:
            inputs: as for `lpn.fill`. Columns are found by name, or else are the rule's, in order.
            outputs: values to keep, with gaps where the rule is to fill. `values` is of their kind.
            columns: the names of the inputs' columns; a DataFrame has its own.
        """
        from lpn.domains.text.frames import column_like, read_columns, text_of

        table, names, values = read_columns(inputs, outputs, columns)
        missing = [name for name in self.columns if name not in names]
        if not missing:
            places = list(map(names.index, self.columns))
        elif len(names) == len(self.columns) and (len(names) == 1 or names[0] == "cell 1"):
            places = range(len(names))
        else:
            raise lpn.InputError(f"the rule reads a column '{missing[0]}', which the inputs lack")
        filled = fill_rows(self, table, places, values, text_of=text_of)
        return dataclasses.replace(filled, values=column_like(filled.values, inputs, outputs))

    def __str__(self) -> str:
        rows = [respelt(joined(each.input), self.spellings) for each in self.examples]
        notes = [f"(the row is read {SPELLINGS[name].words})" for name in self.spellings]
        return "\n".join([*describe(self.steps, self.columns, rows), *notes])

    def __repr__(self) -> str:
        return f"<FillRule: {' + '.join(str(self).splitlines())}>"


def rule_of(
    columns: Sequence[str],
    steps: Steps,
    rivals: Sequence[Rival],
    examples: Sequence[tuple[str, str]],
) -> FillRule:
    """With (row, output) `examples`."""
    shown = tuple(_Example(tuple(row.split(CELL_END)), output) for row, output in examples)
    return FillRule(tuple(columns), steps, tuple(rivals), shown, tuple(links_of(steps, examples)))


def respelling(rule: FillRule, spellings: Sequence[str], examples: Sequence[Example]) -> FillRule:
    """The `rule`, in those of the `spellings` without which it misses `examples` as given."""
    needed = tuple(spellings)
    for name in spellings:
        rest = tuple(each for each in needed if each != name)
        if all(run(rule.steps, respelt(row, rest)) == output for row, output in examples):
            needed = rest
    as_given = rule_of(rule.columns, rule.steps, rule.rivals, examples)
    return msgspec.structs.replace(as_given, spellings=needed)


def _respelt_unlike(rule: FillRule, rows: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The places of the `rows` that are respelt in a column in which no example is, and why."""
    shown = (respelt_cells(joined(each.input), rule.spellings) for each in rule.examples)
    unshown = set(cells_read(rule.steps)).difference(*shown)
    for n, row in enumerate(rows if rule.spellings and unshown else ()):
        if cells := respelt_cells(row, rule.spellings) & unshown:
            yield n, f"it respells {rule.columns[min(cells)]}, which no example shows"


def _as_json(value: object) -> str:
    """With a line for each entry of a list."""
    if not (isinstance(value, list | tuple) and value):
        return msgspec.json.encode(value).decode()
    lines = (msgspec.json.format(msgspec.json.encode(each), indent=0).decode() for each in value)
    return "[\n    " + ",\n    ".join(lines) + "\n  ]"


@dataclasses.dataclass(frozen=True, repr=False)
class Filled:
    """A column that `lpn.fill` or a rule completed. Rows are given by their place, from 0.

    Attributes:
        values: the whole column: a list, or a column of pandas, polars or Arrow, like the outputs.
        unsure: why a row's value is only a guess, by row.
        ask: the row whose right value would help most, or None if no rules that fit disagree,
            and the examples show each common kind of row.
        rule: the exact program that filled every row.
        sources: the names of the columns that the values come from.
        before_search: what the encoder alone gave, by row, for a sample of the rows.
        answer: the search's scores and counts, or None if there was no search.
    """

    values: Any
    unsure: dict[int, str]
    ask: int | None
    rule: FillRule
    sources: tuple[str, ...]
    _rows: Sequence[str]
    before_search: dict[int, str] = dataclasses.field(default_factory=dict)
    answer: "lpn.Answer | None" = None

    def inputs(self, row: int) -> dict[str, str]:
        """The cells of that `row` in the `sources`, by name."""
        cells = dict(zip(self.rule.columns, self._rows[row].split(CELL_END), strict=True))
        return {name: cells[name] for name in self.sources}

    def explain(self, row: int) -> str:
        """A line for each step of the rule, after what it writes in that `row`."""
        text = respelt(self._rows[row], self.rule.spellings)
        return "\n".join(explain(self.rule.steps, self.rule.columns, text))

    def __repr__(self) -> str:
        return f"Filled(values={self.values!r}, unsure={self.unsure!r}, ask={self.ask})"


def fill_rows(
    rule: FillRule,
    table: Sequence[Sequence[str]],
    places: Sequence[int],
    given: Sequence[Any],
    on_rows: Callable[[int], None] | None = None,
    text_of: Callable[[Any], str] = str,
) -> Filled:
    """Fills the gaps of a `given` column, from a `table` with the rule's columns at `places`."""
    as_given, known = rows_of(table, places), examples_in(map(text_of, given))
    rows = [respelt(row, rule.spellings) for row in as_given] if rule.spellings else as_given
    values = ["" if known.get(n) == "" else value for n, value in enumerate(given)]
    examples = [(respelt(joined(e.input), rule.spellings), e.output) for e in rule.examples]
    judge = Judge(rule.steps, rule.rivals, examples, rule.columns, rule.links)
    more = [(rows[n], output) for n, output in islice(known.items(), _MOST_COMPARED)]
    advice, unsure = Advice(judge, Traits(rule.steps, [*examples, *more]), rows), {}
    judged = array("L")
    fills_empty = any(output and not has_text(row) for row, output in examples)
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        some = [n for n in range(first, min(first + _ROWS_AT_ONCE, len(rows))) if n not in known]
        for n in some:
            if len(row := rows[n]) > LONGEST:
                unsure[n] = f"it has over {LONGEST:,} characters, so it is not filled"
            elif fills_empty or has_text(row):
                verdict = judge.verdict(row)
                judged.append(n)
                if verdict.value is not None:
                    values[n] = verdict.value
                if verdict.doubt:
                    advice.note(n, verdict)
                    if verdict.is_unsure:
                        unsure[n] = verdict.doubt
        if on_rows:
            on_rows(len(some))
    unsure |= {n: why for n, why in _respelt_unlike(rule, as_given) if n not in known}
    shown = chain((each.input for each in rule.examples), (table[n] for n in known))
    for n in summing_rows(table, shown):
        if n not in known and has_text(rows[n]):
            unsure[n] = TOTALS
    sources = tuple(rule.columns[n] for n in cells_read(rule.steps)) or rule.columns
    return Filled(values, dict(sorted(unsure.items())), advice.row(judged), rule, sources, as_given)
