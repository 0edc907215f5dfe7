"""`lpn.fill`: a column from a few examples of it."""

import dataclasses
import difflib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import lpn
from lpn.domains.text.coincidences import Coincidences
from lpn.domains.text.context import Context
from lpn.domains.text.decoder import TextDecoder
from lpn.domains.text.frames import column_like, read_columns, text_of
from lpn.domains.text.pointing import point
from lpn.domains.text.rounding.exceptions import spelt_out
from lpn.domains.text.rounding.lookups import find_lookup
from lpn.domains.text.rounding.rounder import (
    Rounded,
    excepting,
    is_intricate,
    plainer,
    round_guesses,
    telling,
)
from lpn.domains.text.rounding.sketches import Guess
from lpn.domains.text.rule.advice import row_like
from lpn.domains.text.rule.rules import (
    Filled,
    FillRule,
    NothingFits,
    fill_rows,
    respelling,
    rule_of,
)
from lpn.domains.text.rule.steps import Rival, Steps, run
from lpn.domains.text.settling.evidence import Column
from lpn.domains.text.sources import deciding_columns, find_sources, watched_columns
from lpn.domains.text.spellings import respelt, spellings_in
from lpn.domains.text.symbols import (
    CELL_END,
    LONGEST,
    Example,
    examples_in,
    form_of,
    has_text,
    joined,
    rows_of,
)

_FIRST_ROWS, _FORMS, _SPREAD = 12, 48, 36  # Unfilled rows that serve as evidence.
_FIRST_EXAMPLES = 3  # As many as people type before they ask for advice.
_MOST_KEYS = 1000  # Rows that show whether a column holds categories.
_MOST_SURVEYED = 20_000  # Rows among which their forms are counted.
_MOST_LEFT_OUT = 8  # With more examples, leaving each out in turn takes too long,
_MOST_SEARCHED_AGAIN = 4000  # and so it does with more characters than these, in all the turns.
_LEAST_LIKENESS = 0.6  # Of a mistyped value to the right one.
_BEYOND = (
    "the job may be beyond the model, which knows no facts and does no arithmetic between cells"
)


def fill(
    inputs: Iterable[Any],
    outputs: Iterable[Any],
    *,
    columns: Iterable[str] | None = None,
    all_columns: bool = False,
    model: lpn.Model | None = None,
    strategy: lpn.Strategy | None = None,
    budget: int | None = None,
    init: str = "encoder",
    seed: int = 0,
    on_rows: Callable[[int], None] | None = None,
) -> Filled:
    """Completes a column from the rows in which it is filled. It raises NothingFits if it cannot.

    Args:
        inputs: for each row, a string or a list; or from pandas, polars or Arrow.
            The column to fill is left out: one with the outputs' name, or their values and gaps.
        outputs: the column, with None, NaN or "" where it is to be filled. It may end early.
            "<empty>" is an example whose right value is empty, and is returned as "".
        columns: the names of the inputs' columns, for the rule; a DataFrame has its own.
        all_columns: search all of them, and not only those that the examples seem to come from.
        model: one of text; by default the bundled one.
        strategy: by default `model.strategy("auto")`.
        budget: evaluations for each search; by default the model's for that strategy.
        init: where the searches start, "encoder" or "prior".
        seed: of the searches.
        on_rows: called with the number of rows, each time that so many more are filled.
    """
    model = model or lpn.load("text")
    if not isinstance(decoder := model.decoder, TextDecoder):
        raise lpn.InputError("filling a column needs a model of text, such as the bundled text")
    as_given, names, values = read_columns(inputs, outputs, columns)
    known = examples_in(map(text_of, values))
    if not known:
        raise lpn.InputError("no row is filled, so there is no example: fill two or three")
    spellings = spellings_in(telling([(joined(as_given[n]), text) for n, text in known.items()]))
    table = [[respelt(x, spellings) for x in row] for row in as_given] if spellings else as_given
    searched = list(range(len(names))) if all_columns else _source_columns(table, known)
    solve = partial(lpn.solve, model, strategy=strategy, budget=budget, init=init, seed=seed)
    learn = partial(_learn, decoder, solve, table, names, known)
    try:
        learnt = learn(searched)
    except NothingFits as refusal:
        learnt = _with_deciding_columns(refusal, learn, table, names, known, searched)
    else:
        # The "s" of "Ms. Harris" may be taken from the name, for want of the column that decides.
        if deciding := deciding_columns(table, searched, known, learnt.spelt):
            with suppress(NothingFits):
                learnt = learn(sorted([*searched, *deciding]))
    rule = learnt.rule
    if spellings:
        rule = respelling(rule, spellings, _telling_examples(as_given, learnt.used, known))
    filled = fill_rows(rule, as_given, learnt.used, values, on_rows, text_of)
    return dataclasses.replace(
        filled,
        values=column_like(filled.values, inputs, outputs),
        before_search=learnt.before_search,
        answer=learnt.answer,
    )


class _Learnt(NamedTuple):
    """A `rule` that reads the `used` columns, and the examples that it `spelt` out of scraps.

    The rest is as in `Filled`.
    """

    rule: FillRule
    used: list[int]
    spelt: list[int]
    before_search: dict[int, str]
    answer: lpn.Answer


def _learn(
    decoder: TextDecoder,
    solve: Callable[[list[lpn.Task]], list[lpn.Answer]],
    table: Sequence[Sequence[str]],
    names: Sequence[str],
    known: dict[int, str],
    searched: list[int],
) -> _Learnt:
    """What writes the `known` values from the `searched` columns. It may raise NothingFits."""
    rows = rows_of(table, searched)
    if long := [n for n in known if max(len(rows[n]), len(known[n])) > LONGEST]:
        raise NothingFits(f"an example has over {LONGEST:,} characters, which is the limit", long)
    blank = [n for n in range(len(rows)) if n not in known]
    usable = [n for n in blank if len(rows[n]) <= LONGEST and has_text(rows[n])]
    examples = {n: (rows[n], text) for n, text in known.items()}
    sample = _sample(usable, rows, list(examples.values()))
    others, column = [rows[n] for n in sample], Column([rows[n] for n in (*known, *usable)])

    def search(some: Sequence[Sequence[Example]]) -> list[tuple[lpn.Answer, Rounded]]:
        found = zip(_guesses(decoder, solve, some, others), some, strict=True)
        return [
            (answer, round_guesses(each, shown, others, column)) for (answer, each), shown in found
        ]

    ((answer, rounded),) = search([shown := list(examples.values())])
    if len(shown) > _FIRST_EXAMPLES and is_intricate(rounded, shown):
        # Further examples may lead the searches away from a rule that fits them too.
        ((_, earlier),) = search([shown[:_FIRST_EXAMPLES]])
        rounded = plainer(rounded, earlier, shown)
    if rounded.misfits and (lookup := _lookup(table, known, usable)):
        used, steps, rivals = lookup
    else:
        if rounded.misfits:
            unfilled = {n: rows[n] for n in usable[:: 1 + len(usable) // _MOST_KEYS]}
            rounded = _without_one(
                examples, rounded, lambda some: [r for _, r in search(some)], unfilled
            )
        steps, rivals = rounded.steps, rounded.rivals
        used = searched + watched_columns(table, searched, known, steps)
    rule = rule_of([names[n] for n in used], steps, rivals, _telling_examples(table, used, known))
    places, before_search = list(known), dict(zip(sample, answer.before_search, strict=True))
    return _Learnt(rule, used, [places[n] for n in spelt_out(steps, shown)], before_search, answer)


def _telling_examples(
    table: Sequence[Sequence[str]], columns: Sequence[int], known: dict[int, str]
) -> list[Example]:
    rows = rows_of((table[n] for n in known), columns)
    return telling(list(zip(rows, known.values(), strict=True)))


def _with_deciding_columns(
    refusal: NothingFits,
    learn: Callable[[list[int]], _Learnt],
    table: Sequence[Sequence[str]],
    names: Sequence[str],
    known: dict[int, str],
    searched: list[int],
) -> _Learnt:
    """A column that nothing is copied from may set apart the examples that are in the way.

    Among many columns, one sets a mistyped example apart by chance, so that needs a second.
    """
    odd = list(refusal.rows)
    if not (deciding := deciding_columns(table, searched, known, odd)):
        raise refusal
    first, *more = odd
    if more:
        with suppress(NothingFits):
            return learn(sorted([*searched, *deciding]))
        raise refusal
    cell = table[first][deciding[0]]
    alike = (n for n, row in enumerate(table) if n not in known and row[deciding[0]] == cell)
    if (ask := next(alike, None)) is None:
        raise refusal
    message = f'{refusal}. Or it depends on {names[deciding[0]]}, which is "{cell}" only there'
    raise NothingFits(message, odd, refusal.mistyped, ask) from None


def _guesses(
    decoder: TextDecoder,
    solve: Callable[[list[lpn.Task]], list[lpn.Answer]],
    some: Sequence[Sequence[Example]],
    others: Sequence[str],
) -> list[tuple[lpn.Answer, list[Guess]]]:
    """For each of `some` sets of examples, what its searches find."""
    found = []
    answers = solve([_task(str(n), each, others) for n, each in enumerate(some)])
    for answer, examples in zip(answers, some, strict=True):
        if answer.error:
            raise lpn.InputError(answer.error)
        rows, context = [*(row for row, _ in examples), *others], Context.of(examples, others)
        found.append((answer, point(decoder, context, np.asarray(answer.voters), rows)))
    return found


def _lookup(
    table: Sequence[Sequence[str]], known: dict[int, str], unfilled: Sequence[int]
) -> tuple[list[int], Steps, list[Rival]] | None:
    """The columns that it may read, since its key may be in any, and then as `find_lookup`."""
    used = [n for n in range(len(table[0])) if not _is_the_output(table, n, known)]
    shown = zip(rows_of((table[n] for n in known), used), known.values(), strict=True)
    others = rows_of((table[n] for n in unfilled[:: 1 + len(unfilled) // _MOST_KEYS]), used)
    found = find_lookup(list(shown), others)
    return found and (used, *found)


def _is_the_output(table: Sequence[Sequence[str]], column: int, known: dict[int, str]) -> bool:
    """Such a column would explain every example, and fill nothing."""
    is_like = examples_in(row[column] for row in table) == known
    return is_like and len(known) < len(table) and len(table[0]) > 1


def _source_columns(table: Sequence[Sequence[str]], known: dict[int, str]) -> list[int]:
    """Those that the `known` outputs come from."""
    columns = range(len(table[0]))
    candidates = [n for n in columns if not _is_the_output(table, n, known)] or list(columns)
    if len(candidates) == 1:
        return candidates
    shown = [([table[n][column] for column in candidates], text) for n, text in known.items()]
    half_filled = _half_filled(table, candidates, known)
    found = find_sources(shown, rows_of(table, candidates), half_filled)
    return [candidates[place] for place in found]


def _half_filled(
    table: Sequence[Sequence[str]], columns: Sequence[int], known: dict[int, str]
) -> set[int]:
    """The places of the `columns` that most examples have, and most rows to fill lack."""
    unfilled = [row for n, row in enumerate(table) if n not in known]
    some = unfilled[:: 1 + len(unfilled) // _MOST_KEYS]
    counts = [sum(has_text(row[column]) for row in some) for column in columns]
    return {
        place
        for place, column in enumerate(columns)
        if 2 * counts[place] < max(counts)
        and 2 * sum(has_text(table[n][column]) for n in known) > len(known)
    }


def _task(name: str, examples: Sequence[Example], queries: Sequence[str]) -> lpn.Task:
    pairs = tuple(lpn.Pair(row.split(CELL_END), output) for row, output in examples)
    return lpn.Task(name, pairs, tuple(row.split(CELL_END) for row in queries))


def _sample(places: Sequence[int], rows: Sequence[str], examples: Sequence[Example]) -> list[int]:
    """The first rows, one of each common form, some from all over, and any that lacks what the
    examples share."""
    lacking = Coincidences(examples).witnesses([rows[n] for n in places]).values()
    forms = {n: form_of(rows[n]) for n in places[:: 1 + len(places) // _MOST_SURVEYED]}
    first = {form: n for n, form in reversed(forms.items())}
    common = (first[form] for form, _ in Counter(forms.values()).most_common(_FORMS))
    spread = places[:: 1 + len(places) // _SPREAD]
    return sorted({*places[:_FIRST_ROWS], *common, *spread, *(places[n] for n in lacking)})


def _without_one(
    examples: Mapping[int, Example],
    rounded: Rounded,
    search: Callable[[Sequence[Sequence[Example]]], list[Rounded]],
    unfilled: Mapping[int, str],
) -> Rounded:
    """Leaves out each in turn of a few `examples`, of which the `rounded` program misses some.

    The others' program may fit them all. If none does, that shows which one is in the way.
    """
    places = list(examples)
    suspects = [([places[n] for n in rounded.misfits], rounded.steps)]
    if 2 < len(places) <= _MOST_LEFT_OUT:
        count = 1 + _MOST_SEARCHED_AGAIN // sum(len(x) + len(y) for x, y in examples.values())
        turns = sorted(sorted(places, key=lambda n: n not in suspects[0][0])[:count])
        rests = [[each for n, each in examples.items() if n != left_out] for left_out in turns]
        found = [each for each in zip(turns, search(rests), strict=True) if not each[1].misfits]
        for left_out, rest in found:
            row, output = examples[left_out]
            if run(rest.steps, row) == output:
                return rest._replace(rivals=[r for r in rest.rivals if run(r.steps, row) == output])
        for left_out, rest in found:
            usual = rest._replace(misfits=[places.index(left_out)])
            if excepted := excepting(usual, list(examples.values()), list(unfilled.values())):
                return excepted
        suspects = [([n], rest.steps) for n, rest in found] or suspects
    raise _nothing_fits(examples, suspects, unfilled)


def _nothing_fits(
    examples: Mapping[int, Example],
    suspects: Sequence[tuple[list[int], Steps]],
    unfilled: Mapping[int, str],
) -> NothingFits:
    """Each of the `suspects` is some of the `examples`' rows, and steps that fit the others."""

    def likeness(suspect: tuple[list[int], Steps]) -> float:
        rows, steps = suspect
        pairs = ((run(steps, examples[n][0]), examples[n][1]) for n in rows)
        return min(difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)

    rows, steps = suspect = max(suspects, key=likeness)
    row, output = examples[rows[0]]
    message = (
        f'nothing reproduces the examples. "{output}" does not fit "{row.replace(CELL_END, " | ")}"'
    )
    if len(rows) >= len(examples) / 2:
        return NothingFits(f"{message}, and no rule fits most of the others: {_BEYOND}", rows)
    message += f': the other examples give "{run(steps, row)}"'
    ask = row_like(row, [x for n, (x, _) in examples.items() if n not in rows], unfilled)
    if likeness(suspect) >= _LEAST_LIKENESS:
        return NothingFits(f"{message}, so it looks mistyped", rows, mistyped=True, ask=ask)
    return NothingFits(f"{message}. That is no slip of typing: {_BEYOND}", rows, ask=ask)
