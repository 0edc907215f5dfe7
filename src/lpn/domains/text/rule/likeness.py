"""How a row as a whole can be unlike the examples, in ways that no rival and no piece shows."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from lpn.domains.text import amounts
from lpn.domains.text.casing import unaccented
from lpn.domains.text.coincidences import Coincidences, broken, is_spare
from lpn.domains.text.rule.conversions import DateConversion, NumberConversion
from lpn.domains.text.rule.empties import Empties
from lpn.domains.text.rule.habits import Habit
from lpn.domains.text.rule.places import Place, likeness, outline
from lpn.domains.text.rule.steps import (
    Constant,
    Convert,
    Copy,
    Lookup,
    Steps,
    Written,
    cells_read,
    is_a_plural,
    written,
)
from lpn.domains.text.rule.surprises import Surprises, has_a_particle
from lpn.domains.text.symbols import (
    ALPHANUMERIC,
    Example,
    cell_at,
    cell_span,
    has_text,
    is_missing,
    joined,
)

Link = tuple[int, str]  # A cell, and a word of a constant that every example's cell suggests.

TOTALS = "it looks like a row of totals"
UNKNOWN = "no example has its input, so it is not filled"
_MOST_UNUSED = 4  # Among more unused words, as in a log, none stands out.
_SLIGHT = 2.8  # The margin of a doubt that is worth an example, and no flag.
_USUAL_MARKS = [f'"{each}"' for each in "-.'\u2019"]  # These are seldom cleaned away.
_ACCENT = "an accent"
_FOOTER_ROWS = 3
_MANY_MORE_DIGITS = 3  # With so many more, a group of digits may have run into the next.
_TOTALS = (
    "(?:grand |sub-? ?)?total(?:s|e|t|es| général| general| geral)?|sum|summ[ae]|gesamt(?:summe)?|"
    "insgesamt|totaal|suma|razem|celkem|toplam|итого|всего|合計|合计|总计|합계"
)
_TOTAL = re.compile(rf"(?:^|\0)\s*(?:{_TOTALS})[\s:]*(?:$|\0)", re.IGNORECASE)
_UNTIDY = {  # Patterns over an outline.
    "several spaces": re.compile("  "),
    "many decimals": re.compile(r"\.0{7}"),
    "a cell in capitals": re.compile("^[^a]*AA[^a]*$"),
    "a cell in lower case": re.compile("^[^A]*a[^A]*$"),
    "a capital": re.compile("A"),
    "a letter in lower case": re.compile("a"),
    "a digit": re.compile("0"),
}
_MARKED_LETTER = re.compile(r"[\u00c0-\u024f]")


class Likeness:
    """Knows what the `examples` have in common under some `steps`, in rows of these `columns`.

    Attributes:
        words: on which its doubts of an outline depend.
    """

    def __init__(
        self,
        steps: Steps,
        examples: Sequence[Example],
        columns: Sequence[str],
        links: Sequence[Link],
    ) -> None:
        self._steps, self._columns, self._read = steps, columns, cells_read(steps)
        rows = [row for row, _ in examples]
        shown = [[written(step, row) for step in steps] for row in rows]
        telling, self._links = _telling_constants(steps, examples), links
        self._currencies = _currencies(steps)
        is_one_value = len({output for _, output in examples}) == 1 and not _is_dated(steps)
        self._is_category = is_one_value and bool(not self._read or (telling and len(rows) > 1))

        unused = [set(self._unused_words(*each)) for each in zip(rows, shown, strict=True)]
        self._losing = {cell for each in unused for cell, _ in each}
        self._losing.update(*map(_cut_within_words, rows, shown))
        self._losing.update(step.place.cell for step in steps if isinstance(step, Convert | Lookup))
        # A word that is not copied may still decide a constant or a scale, as "kg" does.
        may_depend = bool(telling) or _scales(steps)
        most = _MOST_UNUSED if may_depend else int(not all(isinstance(s, Copy) for s in steps))
        shared = set.intersection(*unused) if max(map(len, unused)) <= most else set()
        varied = {cell for cell in self._read if len({_cell(row, cell) for row in rows}) > 1}
        self._labels = sorted(each for each in shared if each[1].isalpha() and each[0] in varied)
        dropping = {row: each for row, each in zip(rows, unused, strict=True) if each}
        dropped = set().union(*dropping.values())
        self._affixes = list(dropped) if len(dropped) == 1 and len(dropping) > 1 else []
        self.words = {word for _, word in (*self._labels, *self._affixes)}

        unread = (n for n in range(len(columns)) if n not in self._read)
        steady = {n: _cell(rows[0], n) for n in unread if len({_cell(x, n) for x in rows}) == 1}
        self._empty = [n for n, text in steady.items() if not text]
        self._steady = steady if may_depend else {}
        only = steps[0].place if len(steps) == 1 and isinstance(steps[0], Copy) else None
        self._is_whole = only is not None and not only.cuts
        self._is_idle = only is not None and all(only.text(x) == y for x, y in examples)
        self._are_identifiers = all(_is_an_identifier(output) for _, output in examples) and any(
            isinstance(step, Copy) and step.case == "lower case" for step in steps
        )
        self._written_marks = set(outline("".join(output for _, output in examples))) | {"a"}
        self._is_lower = not self._is_whole and all(
            output.islower() and _is_an_identifier(output) for _, output in examples
        )
        self._has_missing = any(is_missing(self._input(row)) for row in rows)
        self._marks = set().union(*map(self._marks_of, rows))
        self._forms = set(map(self._form, rows, shown))
        self._empties = Empties(steps, {self._input(row) for row, output in examples if not output})
        counts = (n for n, following in enumerate(steps[1:]) if is_a_plural(following))
        self._counts = [n for n in counts if all(parts[n].text != "1" for parts in shown)]
        by_words = {s.place.cell for s in steps if isinstance(s, Copy) and _counts_words(s)}
        self._without_commas = [n for n in by_words if not any("," in _cell(x, n) for x in rows)]
        self._is_alone = len(set(examples)) == 1 and not any(isinstance(s, Convert) for s in steps)
        self._surprises = Surprises(steps, rows)
        self._overlaps = any(overlaps(steps, each) for each in shown)
        self._digit_counts = _digit_counts(rows, shown)
        self._checked = [
            (n, all(parts[n].text for parts in shown))
            for n, step in enumerate(steps)
            if isinstance(step, Convert | Lookup) or (isinstance(step, Copy) and step.drops_accents)
        ]

    def doubt_of_outline(self, row: str) -> tuple[float, str]:
        """What is odd in any row with this one's outline and `words`, after its margin."""
        parts = [written(step, row) for step in self._steps]
        if doubt := self._grave_doubt(row, parts):
            return 0.0, doubt
        if self._is_whole and (new := self._marks_of(row) - self._marks):
            # Nobody types a column that is a plain copy, so some rows need what no example shows.
            mark = min(new, key=lambda each: (each in _USUAL_MARKS, each))
            margin = (1.8 if mark in _USUAL_MARKS else 0.3) if self._is_idle else _SLIGHT
            if _ACCENT in new and not self._is_idle:  # A change of case often goes with losing it.
                mark, margin = _ACCENT, 1.8
            return margin, f"no example shows what becomes of {mark}"
        if self._is_alone and self._form(row, parts) not in self._forms:
            return _SLIGHT, "there is only one distinct example, and a part of it has another form"
        return math.inf, ""

    def _grave_doubt(self, row: str, parts: Sequence[Written]) -> str:
        for cell in self._empty:
            if _cell(row, cell):
                return f"it leaves out {self._columns[cell]}, which is empty in every example"
        if surprise := self._surprises.first(row):
            return surprise
        unused = self._unused_words(row, parts)
        if any(cell not in self._losing for cell, _ in unused):
            return "it drops a word, and the examples drop none there"
        for label in self._labels:
            if label not in unused:
                return f'it lacks the examples\' "{label[1]}", on which their values may depend'
        for affix in self._affixes:
            if affix in unused and len(set(unused)) > 1:
                return f'it drops more than the "{affix[1]}" that the examples drop'
        for number, count in self._digit_counts.items():
            if (text := parts[number].text).isdecimal() and len(text) >= count + _MANY_MORE_DIGITS:
                return f"a part of it has {len(text)} digits, where each example's has {count}"
        if not self._overlaps and overlaps(self._steps, parts):
            return "it takes one part twice, unlike the examples"
        if any(_passes_a_comma(row, cell, parts) for cell in self._without_commas):
            return "it has a comma, which no example has, so its words may be in another order"
        if self._are_identifiers and not all(_is_an_identifier(part.text) for part in parts):
            return "it has a space or an accent, where the examples look like identifiers"
        pairs = zip(self._steps, parts, strict=True)
        copied = (part.text for s, part in pairs if isinstance(s, Copy) and not s.replacements)
        written_marks = set(outline("".join(copied)))
        if self._are_identifiers and not written_marks <= self._written_marks | set("0-"):
            return "it has a mark that no example has, and they look like identifiers"
        if self._is_lower and "A" in written_marks:
            return "it has a capital, and the examples are all in lower case"
        return ""

    def doubt_of_value(self, row: str, parts: Sequence[Written]) -> str:
        """What is odd in this very `row`, of which the steps wrote these `parts`, or ""."""
        if self._is_category:
            return "the examples all have one value, which may depend on their input"
        if self._links:
            constants = [part.text for part in parts if not part.spans] + self._currencies
            if link := broken(self._links, row, constants):
                source = f"{self._columns[link[0]]}, which is unlike the examples'"
                return f'"{link[1]}" may be no constant, but come from {source}'
        if not self._has_missing and is_missing(row) and is_missing(self._input(row)):
            return "it has a word for a missing value, which no example has"
        for cell, text in self._steady.items():
            if _cell(row, cell) != text:
                return f'it may depend on {self._columns[cell]}, which is "{text}" in every example'
        if any(has_a_particle(parts[number].text) for number in self._surprises.titles):
            return 'it gives a capital to a word such as "de" or "of", which no example has'
        if any(parts[number].text == "1" for number in self._counts):
            return "it counts one, where the examples have a plural"
        for number, is_needed in self._checked:
            step, part = self._steps[number], parts[number]
            if isinstance(step, Lookup):
                if not part.spans:
                    return UNKNOWN
            elif is_needed and not part.text:
                return Habit.FOUND.doubt
            elif part.swapped:
                return "its day and month are in another order than the examples'"
            elif isinstance(step, Copy) and _MARKED_LETTER.search(part.text):
                return "it has a letter whose accent cannot be dropped"
        if self._read and not any(part.text for part in parts):
            return self._empties.doubt(self._input(row))
        return ""

    def _input(self, row: str) -> str:
        return "\0".join(_cell(row, n) for n in self._read)

    def _form(self, row: str, parts: Sequence[Written]) -> tuple[str, ...]:
        """That of each part. A cell that is only joined to something else may have any."""
        return tuple(
            likeness(part.text)
            for step, part in zip(self._steps, parts, strict=True)
            if isinstance(step, Copy) and (self._is_whole or step != Copy(Place(step.place.cell)))
        )

    def _marks_of(self, row: str) -> set[str]:
        """In words, all in its input that a cleaning might remove."""
        text = self._input(row)
        found = {f'"{each}"' for each in set(outline(text)) - set("Aa0\0")}
        found |= {name for name, pattern in _UNTIDY.items() if pattern.search(outline(text))}
        if self._is_idle and text.isdecimal():
            found.add(f"a {len(text)}-digit number")
        return found | ({_ACCENT} if unaccented(text) != text else set())

    def _unused_words(self, row: str, parts: Sequence[Written]) -> list[tuple[int, str]]:
        """Those in the cells that are read of which no piece takes anything, with their cells."""
        spans = [span for part in parts for span in part.spans]
        return [
            (cell, word[0])
            for word in ALPHANUMERIC.finditer(row)
            if not any(low < word.end() and word.start() < high for low, high in spans)
            and (cell := cell_at(row, word.start())) in self._read
        ]


def links_of(steps: Steps, examples: Sequence[Example]) -> list[Link]:
    return Coincidences(examples).links(_telling_constants(steps, examples))


def summing_rows(table: Sequence[Sequence[str]], examples: Iterable[Sequence[str]]) -> list[int]:
    """A `table`'s last rows in which a cell says "Total", unless one of the `examples` does."""
    used = (n for n in reversed(range(len(table))) if has_text(joined(table[n])))
    found = [n for n in islice(used, _FOOTER_ROWS) if _TOTAL.search(joined(table[n]))]
    return [] if found and any(_TOTAL.search(joined(each)) for each in examples) else found


def overlaps(steps: Steps, parts: Sequence[Written]) -> bool:
    """Whether two of the `steps` copy the same text. Two fields of one date do not."""
    copied = (part.spans for step, part in zip(steps, parts, strict=True) if isinstance(step, Copy))
    spans = sorted(span for each in copied for span in each)
    return any(low < high for (_, high), (low, _) in pairwise(spans))


def _cell(row: str, cell: int) -> str:
    return row[slice(*cell_span(row, cell))]


def _digit_counts(rows: Sequence[str], shown: Sequence[Sequence[Written]]) -> dict[int, int]:
    """By step, the one length of the digits that it takes from among others in all `rows`."""
    counts = {}
    for number, parts in enumerate(zip(*shown, strict=True)):
        texts = {part.text for part in parts}
        count, *others = set(map(len, texts))
        if len(texts) > 1 and not others and all(map(_is_one_group, rows, parts)):
            counts[number] = count
    return counts


def _is_one_group(row: str, part: Written) -> bool:
    """Whether a `part` copies some digits from a cell that has more."""
    if not (part.text.isdecimal() and [row[low:high] for low, high in part.spans] == [part.text]):
        return False
    return outline(_cell(row, cell_at(row, part.spans[0][0]))).count("0") > len(part.text)


def _is_an_identifier(text: str) -> bool:
    return " " not in text and unaccented(text) == text


def _counts_words(step: Copy) -> bool:
    return any(cut.token.kind == "word" for cut in step.place.cuts[:1])


def _passes_a_comma(row: str, cell: int, parts: Sequence[Written]) -> bool:
    """Whether one of the `parts` comes after a comma between words of a `cell`: "Grant, Lucy"."""
    low, high = cell_span(row, cell)
    comma = outline(row).replace("A", "a").find("a, a", low, high)
    return comma >= 0 and any(comma < start < high for part in parts for start, _ in part.spans)


def _telling_constants(steps: Steps, examples: Sequence[Example]) -> list[str]:
    """Those that say something, unlike a separator."""
    constants = (step.text for step in steps if isinstance(step, Constant))
    texts = [text for text in constants if not is_spare(text, examples)] + _currencies(steps)
    return [text for text in texts if any(c.isalnum() or amounts.is_currency(c) for c in text)]


def _currencies(steps: Steps) -> list[str]:
    """The signs that are written as a part of a number."""
    found = (step.conversion for step in steps if isinstance(step, Convert))
    return [each.currency for each in found if isinstance(each, NumberConversion)]


def _is_dated(steps: Steps) -> bool:
    """Whether a field of a date accounts for one value in all examples, as "Q1" in January."""
    found = (step.conversion for step in steps if isinstance(step, Convert))
    return any(isinstance(each, DateConversion) and "year" not in each.field for each in found)


def _scales(steps: Steps) -> bool:
    found = (step.conversion for step in steps if isinstance(step, Convert))
    return any(isinstance(c, NumberConversion) and c.operation and c.operation.power for c in found)


def _cut_within_words(row: str, parts: Sequence[Written]) -> set[int]:
    """The cells in which the rest of a word is dropped."""
    starts, stops = ({span[side] for part in parts for span in part.spans} for side in (0, 1))
    inside = (gap for gap in starts ^ stops if 0 < gap < len(row))
    return {cell_at(row, gap) for gap in inside if row[gap - 1 : gap + 1].isalnum()}
