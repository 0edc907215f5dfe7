"""Saying why no rule fits: an example looks mistyped, or the job is beyond the model."""

import difflib
from collections.abc import Callable, Mapping, Sequence

import lpn
from lpn.domains.text.rounding.rounder import Rounded
from lpn.domains.text.rule.steps import run
from lpn.domains.text.symbols import CELL_END, Example

_MOST_LEFT_OUT = 8  # With more examples, leaving each out in turn takes too long.
_LEAST_LIKENESS = 0.6  # Of a mistyped value to the right one.
_BEYOND = (
    "the job may be beyond the model, which knows no facts and does no arithmetic between cells"
)


class NothingFits(lpn.InputError):
    """No program reproduces the examples.

    Attributes:
        rows: the places of those that are in the way.
        mistyped: whether they look so. Otherwise the job seems to be beyond the model.
    """

    def __init__(self, message: str, rows: Sequence[int] = (), mistyped: bool = False) -> None:
        super().__init__(message)
        self.rows, self.mistyped = tuple(rows), mistyped


def nothing_fits(
    examples: Mapping[int, Example],
    rounded: Rounded,
    search: Callable[[Sequence[Sequence[Example]]], list[Rounded]],
) -> NothingFits:
    """The error, for `examples` by row, of which the `rounded` program misses some.

    If there are few, each is left out in turn, to see which one the others fit without.
    """
    places = list(examples)
    suspects = [([places[n] for n in rounded.misfits], rounded.steps)]
    if 2 < len(places) <= _MOST_LEFT_OUT:
        rests = [[each for n, each in examples.items() if n != left_out] for left_out in places]
        found = zip(places, search(rests), strict=True)
        suspects = [([n], rest.steps) for n, rest in found if not rest.misfits] or suspects

    def likeness(suspect: tuple) -> float:
        rows, steps = suspect
        pairs = ((run(steps, examples[n][0]), examples[n][1]) for n in rows)
        return min(difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)

    rows, steps = suspect = max(suspects, key=likeness)
    row, output = examples[rows[0]]
    message = (
        f'nothing reproduces the examples. "{output}" does not fit "{row.replace(CELL_END, " | ")}"'
    )
    if len(rows) >= len(places) / 2:
        return NothingFits(f"{message}, and no rule fits most of the others: {_BEYOND}", rows)
    message += f': the other examples give "{run(steps, row)}"'
    if likeness(suspect) >= _LEAST_LIKENESS:
        return NothingFits(f"{message}, so it looks mistyped", rows, mistyped=True)
    return NothingFits(f"{message}. That is no slip of typing: {_BEYOND}", rows)
