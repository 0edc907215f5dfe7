"""Words that all examples have, and that may mark the only kind of row that their rule is for."""

import re
from collections.abc import Iterator, Sequence

from lpn.domains.text.rounding.exceptions import branching
from lpn.domains.text.rule.places import TEXT, Cut, Place, Token
from lpn.domains.text.rule.steps import Copy, Rival, Steps, cells_read, run, written
from lpn.domains.text.symbols import ALPHANUMERIC, LETTERS, cell_span

_MARKER = re.compile(rf"{LETTERS.pattern}|\+\d+")
# Chosen on the development jobs.
_LEAST_SHARE = 0.2  # Of the later rows. A word that only the first rows have is due to sorting.
_MOST_DROPPED = 2  # Among more words that are dropped, none stands out.
_MARGIN = 1.5
_MOST_COUNTED = 1000


def marker_rivals(steps: Steps, examples: Sequence[str], column: Sequence[str]) -> Iterator[Rival]:
    """Examples that all move "The", or drop "RE:", say nothing of the `column`'s other rows."""
    later = column[len(column) // 2 :: 1 + len(column) // _MOST_COUNTED]
    values = {run(steps, row) for row in examples}
    for cell in (read := cells_read(steps)):
        texts = set(map(Place(cell).text, examples))
        shared = set.intersection(*(set(_MARKER.findall(text)) for text in texts))
        # What fills a cell, or a field as the "NY" of "Troy, NY" does, is a value like any other.
        fields = {field.strip() for text in texts for field in text.split(",")}
        for word in sorted(shared - fields) if len(texts) > 1 else ():
            test = Place(cell, (Cut("only", Token(TEXT, word)),))
            if _is_a_piece(word, steps, examples):
                is_the_value = {value.lower() for value in values} == {word.lower()}
            elif all(_is_dropped(test, steps, row) for row in examples):
                is_the_value = False
            else:
                continue
            recurs = sum(bool(test.spans(row)) for row in later) >= _LEAST_SHARE * len(later)
            # The "PDF" that is typed for each ".pdf" may be a label, however the table is sorted.
            if recurs or (is_the_value and word not in values):
                kept = () if is_the_value or len(read) > 1 else (Copy(Place(cell)),)
                what = f'the value of a row without "{word}"'
                yield Rival(branching(steps, kept, test, unless=True), _MARGIN, what)


def _is_a_piece(word: str, steps: Steps, rows: Sequence[str]) -> bool:
    places = (step.place for step in steps if isinstance(step, Copy))
    return any(all(place.text(row).rstrip(".") == word for row in rows) for place in places)


def _is_dropped(test: Place, steps: Steps, row: str) -> bool:
    """Whether the word at a `test` is one of only a few in its cell that no step takes."""
    taken = [span for step in steps for span in written(step, row).spans]

    def is_left(start: int, stop: int) -> bool:
        return not any(low < stop and start < high for low, high in taken)

    words = ALPHANUMERIC.finditer(row, *cell_span(row, test.cell))
    count = sum(is_left(*word.span()) for word in words)
    return count <= _MOST_DROPPED and any(is_left(*span) for span in test.spans(row))
