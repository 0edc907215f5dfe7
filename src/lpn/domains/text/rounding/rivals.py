"""Rivals that no search need find: what people do in rows of a kind that no example is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations

from msgspec.structs import replace

from lpn.domains.text.numbers import WIDTHS, Operation
from lpn.domains.text.rounding.tidying import dropping
from lpn.domains.text.rule.conversions import NumberConversion
from lpn.domains.text.rule.likeness import overlaps
from lpn.domains.text.rule.places import OUTSIDE_BRACKETS, TEXT, Cut, Place, Token
from lpn.domains.text.rule.steps import (
    Constant,
    Convert,
    Copy,
    Rival,
    Steps,
    run,
    with_step,
    written,
)
from lpn.domains.text.symbols import cell_span

_ENDS = {
    0: re.compile(r"^[^\W\d_]{2,}(?=\W+\w)\S?"),
    -1: re.compile(r"(?<=\w\W)[^\W\d_]{2,}\W?$"),
}
_UNIT = re.compile(r" [^\W\d_]")
_LEAST_SHARE = 0.08
_MOST_STRAYS, _STRAY_MARGIN = 2, 1.0
_OPEN_MARGIN = 1.5  # Of a rival for a kind of row that no example is.


def usual_rivals(steps: Steps, examples: Sequence[str], others: Sequence[str]) -> Iterator[Rival]:
    """Of some `steps`, given the rows of the `examples` and of some `others`."""
    yield from _affix_rivals(steps, examples, others)
    yield from _stray_rivals(steps, examples)
    yield from _bracket_rivals(steps)
    yield from _case_rivals(steps, examples)
    yield from _padding_rivals(steps, examples, others)
    yield from _constant_rivals(steps, examples)


def _stray_rivals(steps: Steps, examples: Sequence[str]) -> Iterator[Rival]:
    """The 2nd word of "Ann Lee" and "Mark Hill Jr." may be the last one that is not "Jr."."""
    for number, step in enumerate(steps):
        if isinstance(step, Copy) and step.place.cuts and not step.place.further_cells:
            for place in _from_the_other_end(step.place, examples):
                other = replace(step, place=place)
                yield Rival(with_step(steps, number, other), _STRAY_MARGIN)


def _from_the_other_end(place: Place, rows: Sequence[str]) -> Iterator[Place]:
    """If its first cut reaches that end in most `rows`, and leaves a stray word in the rest."""
    first, *later = place.cuts
    cells = [row[slice(*cell_span(row, place.cell))] for row in rows]
    kept = [(cell, span) for cell in cells if (span := first.of(cell))]
    counts_forward = first.index >= 0
    beyond = [(cell[high:] if counts_forward else cell[:low]).strip() for cell, (low, high) in kept]
    strays = [each for each in beyond if each]
    if first.keeps != "only" or not 0 < len(strays) <= min(_MOST_STRAYS, len(beyond) / 2):
        return
    index = -1 if counts_forward else 0
    drops = [dropping(each, index) for each in strays]
    yield replace(place, cuts=(*drops, replace(first, index=index), *later))


def _bracket_rivals(steps: Steps) -> Iterator[Rival]:
    """Examples that end in brackets do not show whether what follows a bracket is kept."""
    for number, step in enumerate(steps):
        match step:
            case Copy(Place(cuts=(Cut("before", token, 0),), each=None) as place):
                if token.kind == TEXT and token.text.strip() in ("(", "["):
                    outside = replace(place, cuts=(), each=Token(OUTSIDE_BRACKETS))
                    other = with_step(steps, number, replace(step, place=outside))
                    yield Rival(other, _OPEN_MARGIN, "what follows a bracket")


def _case_rivals(steps: Steps, examples: Sequence[str]) -> Iterator[Rival]:
    """Single words in lower case do not show whether every word gets a capital."""
    for number, step in enumerate(steps):
        if not (isinstance(step, Copy) and step.case == "title case"):
            continue
        if all(step.place.text(row).islower() for row in examples):
            other = with_step(steps, number, replace(step, case="sentence case"))
            yield Rival(other, _OPEN_MARGIN, "the case of later words")


def _padding_rivals(
    steps: Steps, examples: Sequence[str], others: Sequence[str]
) -> Iterator[Rival]:
    """A code whose `examples` have its full width may have lost leading zeros in `others`."""
    is_an_id = not any(" " in run(steps, row) for row in examples)
    for number, step in enumerate(steps if steps[1:] else ()):
        if not isinstance(step, Copy | Convert) or step.place.each:
            continue
        has_a_unit = _UNIT.match(run(steps[number + 1 :], examples[0]))
        if is_an_id or not (step.place.cuts or has_a_unit):
            shown = {written(step, row).text for row in examples}
            codes = filter(str.isdecimal, [*shown, *(written(step, row).text for row in others)])
            width = max(map(len, codes), default=0)
            is_full = width > 1 and all(len(text) == width and text.isdecimal() for text in shown)
            if is_full and (padded := _padded(step, width)):
                yield Rival(with_step(steps, number, padded), _OPEN_MARGIN, "a leading zero")


def _padded(piece: Copy | Convert, width: int) -> Copy | Convert | None:
    """None for a date, and for a number that is rounded or scaled, which is no code."""
    if isinstance(piece, Copy):
        return replace(piece, width=width)
    number = piece.conversion
    if isinstance(number, NumberConversion) and number.operation == Operation() and width in WIDTHS:
        return replace(piece, conversion=replace(number, width=width))
    return None


def _constant_rivals(steps: Steps, examples: Sequence[str]) -> Iterator[Rival]:
    """The "D" of "D-01067 Dresden" may be a constant, if every example is of that town."""
    copies = [(number, step) for number, step in enumerate(steps) if isinstance(step, Copy)]
    for (number, step), (_, other) in permutations(copies, 2):
        shown = [[written(step, row), written(other, row)] for row in examples]
        text, *further = {parts[0].text for parts in shown}
        is_cut = text and step.place.cuts and not further
        if is_cut and all(overlaps((step, other), parts) for parts in shown):
            what = f'whether "{text}" is a constant'
            yield Rival(with_step(steps, number, Constant(text)), _OPEN_MARGIN, what)


def _affix_rivals(steps: Steps, examples: Sequence[str], others: Sequence[str]) -> Iterator[Rival]:
    """As "www." is, where the `examples`' hosts lack it and those of many `others` have it."""
    for number, step in enumerate(steps):
        # Nobody types a column that is a plain copy, so that must drop something.
        is_idle = isinstance(step, Copy) and steps == (Copy(Place(step.place.cell)),)
        if not (isinstance(step, Copy) and (step.place.cuts or is_idle)):
            continue
        shown = "\0".join(map(step.place.text, examples))
        texts = set(map(step.place.text, others))
        for index, pattern in _ENDS.items():
            counts = Counter(found[0] for text in texts if (found := pattern.search(text)))
            for word, count in counts.most_common(1):
                if word not in shown and count >= max(3, _LEAST_SHARE * len(texts)):
                    cut = dropping(word, index)
                    other = replace(step, place=replace(step.place, cuts=(*step.place.cuts, cut)))
                    # A word that is joined on by a point is less likely a part of a name.
                    margin = 1.0 if word.endswith(".") or is_idle else 2.5
                    yield Rival(with_step(steps, number, other), margin, f'"{word}"')
