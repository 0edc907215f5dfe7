"""`lpn.fill`: a column from a few examples of it."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

import lpn
from lpn.domains.text.coincidences import Coincidences
from lpn.domains.text.context import LONGEST, Example
from lpn.domains.text.decoder import TextDecoder
from lpn.domains.text.examples import examples_in
from lpn.domains.text.explaining import explain
from lpn.domains.text.frames import column_like, read_columns, text_of
from lpn.domains.text.lookup import Lookup
from lpn.domains.text.sources import find_sources
from lpn.domains.text.symbols import CELL_END, form_of, joined
from lpn.domains.text.unread import Unread
from lpn.domains.text.voting import Vote

_ROWS_SEARCHED = 64  # Unfilled rows that the vote sees.
_ROWS_AT_ONCE = 2048
_MOST_LEFT_OUT = 8  # With more examples, leaving each out in turn takes too long.


class NothingFits(lpn.InputError):
    """No program reproduces the examples. `rows` are the places of those that are in the way."""

    def __init__(self, message: str, rows: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.rows = tuple(rows)


@dataclasses.dataclass(frozen=True, repr=False)
class Filled:
    """A column that `lpn.fill` completed. Rows are given by their place, from 0.

    Attributes:
        values: the whole column: a list, or a column of pandas, polars or Arrow, like the outputs.
        unsure: why a row's value is only a guess, by row.
        ask: the unsure row whose right value would help most, or None.
        sources: the names of the columns that the values come from.
        before_search: what the encoder alone gave, by row, for the first rows that were filled.
        answer: the search's scores and counts.
    """

    values: Any
    unsure: dict[int, str]
    ask: int | None
    sources: tuple[str, ...]
    before_search: dict[int, str]
    answer: lpn.Answer
    _filler: Vote | Lookup
    _rows: Sequence[str]

    def explain(self, row: int) -> str:
        """A line for each part of that `row`'s value, which says where it came from."""
        (prediction,) = self._filler.predict([self._rows[row]])
        return "\n".join(explain(prediction.output, self._rows[row], self.sources))

    def __repr__(self) -> str:
        return f"Filled(values={self.values!r}, unsure={self.unsure!r}, ask={self.ask})"


def fill(
    inputs: Iterable[Any],
    outputs: Iterable[Any],
    *,
    columns: Iterable[str] | None = None,
    all_columns: bool = False,
    model: lpn.Model | None = None,
    strategy: lpn.Strategy | None = None,
    budget: int | None = None,
    seed: int = 0,
    on_rows: Callable[[int], None] | None = None,
) -> Filled:
    """Completes a column from the rows in which it is filled. It raises NothingFits if it cannot.

    Args:
        inputs: for each row, a string or a list; or from pandas, polars or Arrow.
            The column to fill is left out: one with the outputs' name, or their values and gaps.
        outputs: the column, with None, NaN or "" where it is to be filled. It may end early.
            "<empty>" is an example whose right value is empty, and is returned as "".
        columns: the names of the inputs' columns, for explanations; a DataFrame has its own.
        all_columns: search all of them, and not only those that the examples seem to come from.
        model: one of text; by default the bundled one.
        strategy: by default `model.strategy("auto")`.
        budget: evaluations for each search; by default the model's.
        seed: of the searches.
        on_rows: called with the number of rows, each time that so many more are filled.
    """
    model = model or lpn.load("text")
    if not isinstance(decoder := model.decoder, TextDecoder):
        raise lpn.InputError("filling a column needs a model of text, such as the bundled text")
    table, names, values = read_columns(inputs, outputs, columns)
    known = examples_in(map(text_of, values))
    values = ["" if known.get(n) == "" else value for n, value in enumerate(values)]
    if not known:
        raise lpn.InputError("no row is filled, so there is no example: fill two or three")
    used = range(len(names)) if all_columns else _source_columns(table, known)
    rows = [joined([cells[n] for n in used]) for cells in table]
    if long := [n for n in known if max(len(rows[n]), len(known[n])) > LONGEST]:
        raise NothingFits(f"an example has over {LONGEST:,} characters, which is the limit", long)
    blank = [
        n for n, row in enumerate(rows) if n not in known and row.replace(CELL_END, "").strip()
    ]
    unsure = {
        n: f"it has over {LONGEST:,} characters, so it is not filled"
        for n in blank
        if len(rows[n]) > LONGEST
    }
    blank = [n for n in blank if n not in unsure]
    examples = {n: (rows[n], text) for n, text in known.items()}
    sample = _sample(blank, rows, list(examples.values()))
    queries, column = [rows[n] for n in sample], [rows[n] for n in (*known, *blank)]

    def search(some: Sequence[Sequence[Example]]) -> list[tuple[lpn.Answer, Vote]]:
        tasks = [_task(str(n), each, queries) for n, each in enumerate(some)]
        answers = lpn.solve(
            model, tasks, strategy, model.budget("auto") if budget is None else budget, seed=seed
        )
        if errors := [answer.error for answer in answers if answer.error]:
            raise lpn.InputError(errors[0])
        return [
            (answer, Vote(decoder, each, queries, np.asarray(answer.voters), column))
            for answer, each in zip(answers, some, strict=True)
        ]

    ((answer, vote),) = search([list(examples.values())])
    if not (filler := Lookup.of(rows, known) if vote.misfits else vote):
        raise _nothing_fits(examples, vote, search)
    unread = Unread(table, names, used, known, vote.program if filler is vote else None)
    dissents = {}
    for first in range(0, len(blank), _ROWS_AT_ONCE):
        some = blank[first : first + _ROWS_AT_ONCE]
        for n, prediction in zip(some, filler.predict([rows[n] for n in some]), strict=True):
            if filler is vote or not prediction.doubt:
                values[n] = prediction.output.text
            if doubt := prediction.doubt or unread.doubt(n, prediction.output):
                unsure[n], dissents[n] = doubt, prediction.dissent
        if on_rows:
            on_rows(len(some))
    return Filled(
        values=column_like(values, inputs, outputs),
        unsure=dict(sorted(unsure.items())),
        ask=_row_to_ask(dissents, rows),
        sources=tuple(names[n] for n in used),
        before_search=dict(zip(sample, answer.before_search, strict=True)),
        answer=answer,
        _filler=filler,
        _rows=rows,
    )


def _source_columns(table: Sequence[Sequence[str]], known: dict[int, str]) -> list[int]:
    """Those that the `known` outputs come from."""
    columns = range(len(table[0]))

    def is_the_output(column: int) -> bool:
        # It would explain every example, and fill nothing.
        return examples_in(row[column] for row in table) == known and len(known) < len(table)

    candidates = [column for column in columns if not is_the_output(column)] or list(columns)
    if len(candidates) == 1:
        return candidates
    shown = [([table[n][column] for column in candidates], text) for n, text in known.items()]
    others = [joined([cells[column] for column in candidates]) for cells in table]
    return [candidates[place] for place in find_sources(shown, others)]


def _task(name: str, examples: Sequence[Example], queries: Sequence[str]) -> lpn.Task:
    pairs = tuple(lpn.Pair(row.split(CELL_END), output) for row, output in examples)
    return lpn.Task(name, pairs, tuple(row.split(CELL_END) for row in queries))


def _sample(places: Sequence[int], rows: Sequence[str], examples: Sequence[Example]) -> list[int]:
    """From all over the table, with the first rows, and any that lacks what the examples share."""
    lacking = Coincidences(examples).witnesses([rows[n] for n in places]).values()
    spread = places[:: max(1, 2 * len(places) // _ROWS_SEARCHED)]
    return sorted({*places[: _ROWS_SEARCHED // 2], *spread, *(places[n] for n in lacking)})


def _row_to_ask(dissents: dict[int, float], rows: Sequence[str]) -> int | None:
    """Of the commonest form among the unsure rows, the row on which the searches differ most."""
    alike: dict[bytes, list[int]] = {}
    for n in dissents:
        alike.setdefault(form_of(rows[n]), []).append(n)
    group = max(alike.values(), key=lambda some: sum(0.01 + dissents[n] for n in some), default=[])
    return max(group, key=dissents.__getitem__, default=None)


def _nothing_fits(
    examples: dict[int, Example],
    vote: Vote,
    search: Callable[[Sequence[Sequence[Example]]], list[tuple[lpn.Answer, Vote]]],
) -> NothingFits:
    """The error, which names the examples to blame.

    A search that fits a wrong example may miss a right one. So if there are few, each is left out
    in turn, to see which one the others fit without.
    """
    places = list(examples)
    rows = [places[n] for n in vote.misfits]
    if 2 < len(places) <= _MOST_LEFT_OUT:
        rests = [[each for n, each in examples.items() if n != left_out] for left_out in places]
        found = zip(places, search(rests), strict=True)
        fitting = {n: rest for n, (_, rest) in found if not rest.misfits}
        if len(rows) > 1 and len(fitting) == 1:
            rows = list(fitting)
        vote = fitting.get(rows[0], vote)
    row, output = examples[rows[0]]
    message = f'"{output}" does not fit "{row.replace(CELL_END, " | ")}"'
    if len(rows) < len(places) / 2:
        message += f': the other examples give "{vote.predict([row])[0].output.text}"'
    return NothingFits(f"nothing reproduces the examples. {message}", rows)
