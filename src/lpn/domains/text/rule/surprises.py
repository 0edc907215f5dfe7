"""What a copy may meet in a row, that people often treat otherwise than a plain rule does."""

import re
from collections.abc import Iterator, Sequence

from lpn.domains.text.rule.places import FIRST_CHARACTER, TEXT, Cut, Place, Token, find, outline
from lpn.domains.text.rule.steps import Copy, Steps, written

_PARTICLES = "de da do dos das di du del la le van von der of the and".split()
_PARTICLE = re.compile(rf" (?:{'|'.join(_PARTICLES)}) ", re.IGNORECASE)
_INNER_CAPITAL = re.compile("Aa+Aa")
_DOUBLE_NAME = re.compile("Aa+-A")


class Surprises:
    """Those of a row's outline that none of the `examples`' rows has, under some `steps`.

    Attributes:
        titles: the places of the steps in title case for which no example has a particle.
    """

    def __init__(self, steps: Steps, examples: Sequence[str]) -> None:
        self._copies = [step for step in steps if isinstance(step, Copy)]
        self._shown = {copy: {d for x in examples for d in _of(copy, x)} for copy in self._copies}
        self._counts = {
            copy: {_count_of_marks(copy.place, row) for row in examples}
            for copy in self._copies
            if copy.place.cuts and copy.place.cuts[0].token.text
        }
        titled = (copy for copy in self._copies if copy.case == "title case")
        self.titles = [
            number
            for number in map(steps.index, titled)
            if not any(has_a_particle(written(steps[number], row).text) for row in examples)
        ]

    def first(self, row: str) -> str:
        """In words, or "" if the `row` has none."""
        for copy in self._copies:
            for doubt in _of(copy, row):
                if doubt not in self._shown[copy]:
                    return doubt
        for copy, counts in self._counts.items():
            cut, count = copy.place.cuts[0], _count_of_marks(copy.place, row)
            if len(counts) == 1 and 0 < count < min(counts):
                return f'it has fewer "{cut.token.text}" than the examples, so its parts may shift'
            if count > max(counts) and _drops_up_to_the_last_mark(cut):
                return f'it has more "{cut.token.text}" than any example, and keeps less'
        return ""


def has_a_particle(text: str) -> bool:
    """Such as the "de" of a name, which people leave in lower case."""
    return bool(_PARTICLE.search(text))


def _of(copy: Copy, row: str) -> Iterator[str]:
    place, part = copy.place, written(copy, row)
    taken = [outline(row[low:high]) for low, high in part.spans]
    for number in place.skipped(row):
        if _is_a_guess(place, number):
            cut = place.cuts[number]
            side = "start" if cut.keeps in ("after", "from") else "stop"
            yield f"it lacks the {_named(cut.token)} at which the examples' parts {side}"
    if copy.case == "title case" and any(map(_INNER_CAPITAL.search, taken)):
        yield "it loses a capital within a word, which no example does"
    if place.cuts[-1:] == (FIRST_CHARACTER,) and part.spans:
        if _DOUBLE_NAME.match(outline(row[part.spans[0][0] :])):
            yield "it takes one initial of a double name, which no example has"
    elif place.cuts and not place.each and any("a, A" in each for each in taken):
        yield "a part of it has a comma between words, which no example's has"


def _named(token: Token) -> str:
    return f'"{token.text}"' if token.text else token.kind


def _is_a_guess(place: Place, number: int) -> bool:
    """Whether keeping all is one, where a row lacks the token of the cut with that `number`."""
    cut = place.cuts[number]
    is_after_a_word = cut.keeps == "after" and any(map(str.isalpha, cut.token.text))
    return len(place.cuts) > 1 or is_after_a_word or not cut.is_usually_optional


def _drops_up_to_the_last_mark(cut: Cut) -> bool:
    """Other than a path's or a list's, which have any number of them."""
    is_a_mark = cut.token.kind == TEXT and cut.token.text.strip() in (":", "-", ";")
    return is_a_mark and (cut.keeps, cut.index) == ("after", -1)


def _count_of_marks(place: Place, row: str) -> int:
    return len(find(place.cuts[0].token, Place(place.cell).text(row)))
