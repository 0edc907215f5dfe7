"""Doubts about a program's constants, which the examples may share only by chance."""

from collections.abc import Sequence

from lpn.domains.text import amounts, choices, dates, numbers
from lpn.domains.text.coincidences import Coincidences, broken
from lpn.domains.text.doubts.cuts import unused_words
from lpn.domains.text.program import Output, Program

_MOST_LABELS = 2  # Among more words that are shared and unused, as in a log, none stands out.


class Constants:
    """Knows what a `program`'s constants could stand for in the examples' `rows`."""

    def __init__(self, program: Program, rows: Sequence[str], outputs: Sequence[Output]) -> None:
        self._rows = set(rows)
        examples = [(row, output.text) for row, output in zip(rows, outputs, strict=True)]
        self._links = Coincidences(examples).links([slot.constant for slot in program.slots])
        telling = [each for each in outputs[0].constants if _says_something(each)]
        is_category = telling and _is_one_category(outputs)
        self._category = telling[0] if is_category else ""
        # A word that is not copied may still decide a constant or a scale: "Januar", or "kg".
        shared = set.intersection(*(set(each) for each in map(unused_words, rows, outputs)))
        labels = sorted(each for each in shared if each[1].isalpha())
        scales = any(numbers.OPERATIONS[slot.choices.operation].power for slot in program.slots)
        may_decide = (telling or scales) and len(rows) > 1 and len(labels) <= _MOST_LABELS
        self._labels = labels if may_decide else []

    def doubt(self, row: str, output: Output) -> str:
        """Why a constant of the `output` may not hold for this `row`, or ""."""
        if self._category and row not in self._rows:
            return f'the examples all have one value, so "{self._category}" may be no constant'
        if link := broken(self._links, row, output.constants):
            return may_vary(link[1], "its input")
        for label in self._labels:
            if label not in unused_words(row, output):
                return f'it lacks the examples\' "{label[1]}", on which their values may depend'
        return ""


def may_vary(word: str, source: str) -> str:
    return f'"{word}" may be no constant, but come from {source}, which is unlike the examples\''


def _says_something(constant: str) -> bool:
    return any(each.isalnum() or amounts.is_currency(each) for each in constant)


def _is_one_category(outputs: Sequence[Output]) -> bool:
    """Whether they are all one value, such as "adult", which no field of a date accounts for."""
    if len({each.text for each in outputs}) > 1:
        return False
    chosen = [piece.choices for piece in outputs[0].pieces if piece.choices and piece.text]
    fields = [dates.FIELDS[each.field] for each in chosen if each.mode == choices.DATE]
    is_dated = any(not field.endswith("year") for field in fields)
    return not is_dated and (len(outputs) > 1 or not chosen)
