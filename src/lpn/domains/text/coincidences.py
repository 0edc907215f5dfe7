"""What the examples' rows share only by chance. Tables come sorted, so that is often a lot."""

import re
from collections.abc import Sequence, Set
from functools import cached_property, lru_cache

from lpn.domains.text import dates, languages, moments
from lpn.domains.text.symbols import ALPHANUMERIC, CELL_END, WORD

_WRITTEN = re.compile(rf"{WORD.pattern}|[^\w\s]")
# The fields of a date or a time that may pass for a constant, and how they are then written.
_FIELDS = [
    *((field, "{}") for field in dates.FIELDS[: dates.FIELDS.index("week of the month")]),
    *((field, "{}") for field in ("weekday", "short weekday", "H", "HH", "h", "hh", "p")),
    *(("quarter", form) for form in ("q{}", "{}q")),
    *((field, "w{}") for field in ("ISO week", "two-digit ISO week")),
]


def words_of(text: str) -> set[str]:
    return set(ALPHANUMERIC.findall(text.lower()))


@lru_cache(4096)
def _moments_of(cell: str) -> set[moments.Moment]:
    """In every way that it can be read."""
    found = {
        moments.read(text, day_first, style=style)
        for style in moments.styles_of(cell)
        if style.digits != moments.YEAR_FIRST  # That would only swap a day and a year.
        for text in moments.pattern(style).findall(cell)
        if not text.isdigit() or len(text) > 4
        for day_first in (False, True)
    }
    return set(filter(None, found))


@lru_cache(4096)
def writable_from(cell: str) -> set[str]:
    """The words that a piece could make of a `cell`, in lower case."""
    words = words_of(cell).union(*map(_words_of_moment, _moments_of(cell)))
    if moments.MONTH_NUMBER.fullmatch(cell.strip()):
        words.update(languages.words_for(int(cell), None))
    initials = "".join(word[0] for word in cell.lower().split())
    return words | {initials} if len(initials) > 1 and initials.isalpha() else words


def _words_of_moment(moment: moments.Moment) -> set[str]:
    month = moment.day.month if "month" in moment.known else None
    weekday = moment.day.weekday() if moment.known >= {"year", "month", "day"} else None
    return {*languages.words_for(month, weekday)} | {
        form.format(text.lower())
        for field, form in _FIELDS
        if (text := dates.write(moment, dates.FIELDS.index(field), dates.Rounding()))
    }


def _suggests(cell: str, word: str) -> bool:
    """Whether a `word` may stand for a `cell`, or part of it: "$" for "USD", or "Male" for "M"."""
    cell, lower = cell.strip(), cell.strip().lower()
    if not word.isalnum():
        from babel.numbers import get_currency_symbol

        codes = re.findall(r"\b[A-Z]{3}\b", cell)
        return any(word == get_currency_symbol(code, "en")[-1] for code in codes)
    if lower.isalpha() and (lower.startswith(word) or word.startswith(lower)):
        return True
    if len(lower) > 1 and (word.startswith(lower) or word.endswith(lower)):
        return True
    if lower.isdecimal() and word.lstrip("0") == lower:
        return True
    return word in WORD.findall(lower) or word in writable_from(cell)


class Coincidences:
    """The words of the `examples`' outputs that could come from a cell of each example's row.

    If another row's cell lacks such a word, the examples only happened to share it.
    """

    def __init__(self, examples: Sequence[tuple[str, str]]) -> None:
        self._outputs = [output.lower() for _, output in examples]
        self._columns = list(zip(*(row.split(CELL_END) for row, _ in examples), strict=False))

    @cached_property
    def _shared(self) -> list[tuple[int, str]]:
        return [
            (cell, word)
            for cell, values in enumerate(self._columns)
            for word in sorted(_in_all(values))
            if any(word in output for output in self._outputs)
        ]

    def witnesses(self, rows: Sequence[str]) -> dict[tuple[int, str], int]:
        """For each shared (cell, word) that one of the `rows` lacks, the place of the first."""
        found = {}
        for cell, word in self._shared:
            # After examples of 1 January, "01" is still in all of that month, but not as the day.
            has = _has_day if all(_has_day(each, word) for each in self._columns[cell]) else _has
            values = enumerate(_cell(row, cell) for row in rows)
            lacking = (n for n, text in values if not has(text, word))
            if (place := next(lacking, None)) is not None:
                found[cell, word] = place
        return found

    def copied(self, rows: Sequence[str], cells: Set[int] | None = None) -> set[str]:
        """The words that must be made from the row, and are no constants. Of any of the `cells`."""
        words = {word for cell, word in self.witnesses(rows) if cells is None or cell in cells}
        # Digits may be run together: "202401" is a year and a month, and may end in half a day.
        shared = "|".join(word for _, word in self._shared if word.isdigit() and len(word) > 1)
        if varying := "|".join(word for word in words if word.isdigit() and len(word) > 1):
            joined = re.compile(rf"(?:{shared}){{0,3}}(?:{varying})(?:{shared}){{0,3}}\d?")
            runs = (run for output in self._outputs for run in re.findall(r"\d+", output))
            starts = (run[:n] for run in runs for n in range(1, len(run) + 1))
            words |= set(filter(joined.fullmatch, starts))
        return words

    def telling_cells(self) -> set[int]:
        """Those that an output holds whole, or that are dates. Others share words by chance."""
        return {
            cell
            for cell, values in enumerate(self._columns)
            for value, output in zip(values, self._outputs, strict=True)
            if (len(value.strip()) > 1 and value.strip().lower() in output)
            or any(len(word) > 2 and word in output for word in _of_dates(value))
        }

    def links(self, constants: Sequence[str]) -> list[tuple[int, str]]:
        """Each (cell, word) for which all the examples' cells suggest that word of a constant."""
        words = dict.fromkeys(word for each in constants for word in _WRITTEN.findall(each.lower()))
        return [
            (cell, word)
            for cell, values in enumerate(self._columns)
            for word in words
            if all(_suggests(value, word) for value in values)
        ]


def is_spare(constant: str, examples: Sequence[tuple[str, str]]) -> bool:
    """Whether outputs have its one word more often than their rows, as "2012-01-01" has "01"."""
    words = WORD.findall(constant)
    return len(words) == 1 and all(
        WORD.findall(output).count(words[0]) > WORD.findall(row).count(words[0]) > 0
        for row, output in examples
    )


def broken(
    links: Sequence[tuple[int, str]], row: str, constants: Sequence[str]
) -> tuple[int, str] | None:
    """The first of the `links` whose word is in these `constants`, though not in the `row`."""
    written = (each for each in links if each[1] in "".join(constants).lower())
    return next((each for each in written if not _suggests(_cell(row, each[0]), each[1])), None)


def _cell(row: str, cell: int) -> str:
    return "".join(row.split(CELL_END)[cell : cell + 1])


def _has(cell: str, word: str) -> bool:
    return word in words_of(cell) or word in writable_from(cell)  # Reading a date is slow.


def _has_day(cell: str, word: str) -> bool:
    days = (each.day.day for each in _moments_of(cell) if "day" in each.known)
    return word.isdecimal() and len(word) < 3 and int(word) in days


def _of_dates(cell: str) -> set[str]:
    styles = (each for each in moments.styles_of(cell) if each.digits != moments.YEAR_FIRST)
    texts = {text for style in styles for text in moments.dates_in(cell, style)}
    return {word for text in texts for word in writable_from(text)}


def _in_all(cells: Sequence[str]) -> set[str]:
    shared = writable_from(cells[0])
    for cell in cells[1:]:
        shared = {word for word in shared if _has(cell, word)}
    return shared
