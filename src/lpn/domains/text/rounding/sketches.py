"""What a latent says that the outputs are made of."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from lpn.domains.text import choices
from lpn.domains.text.casing import CASES
from lpn.domains.text.program import Output, Pointers, Program, Slot
from lpn.domains.text.rule.conversions import Conversion, NumberConversion, conversion_of
from lpn.domains.text.rule.places import Spans
from lpn.domains.text.symbols import CELL_END, WORD, Example

Texts = tuple[str, ...]  # One for each example.

_YEAR = re.compile(r"(?:19|20)\d\d")  # A row may have it without its century.
_DECIMALS = re.compile(r"\d[.,]\d")
_AROUND_NUMBERS = re.compile(r"(\.?\d*)(.*?)(-?[\d.]*)", re.DOTALL)
_LONGEST_MENDED = 80
_MOST_SPLIT = 4  # A piece that is repeated more often is not meant as so many pieces.


class Guess(NamedTuple):
    """A latent's `program`, and where it `points` in each example and then in each other row."""

    program: Program
    points: Sequence[Pointers]


class Stroke(NamedTuple):
    """A constant or a piece of a sketch.

    Attributes:
        texts: what it writes for each example.
        spans: where in each example's row it reads.
        constant: its text, if it is one.
        conversion: of its date or number, if it is one.
        copies: whether its text may be copied as it is.
        case: that it copies in.
        separator: between its spans, if it is repeated.
    """

    texts: tuple[str, ...]
    spans: tuple[Spans, ...] = ()
    constant: str = ""
    conversion: Conversion | None = None
    copies: bool = True
    case: str = ""
    separator: str | None = None


Sketch = tuple[Stroke, ...]


def sketches_of(
    program: Program, outputs: Sequence[Output], examples: Sequence[Example]
) -> list[Sketch]:
    """Of a `program` that gives these `outputs` for the `examples`."""
    strokes = []
    for place, slot in enumerate(program.slots):
        if slot.constant:
            texts = tuple(each.constants[place] for each in outputs)
            for part in _parted(slot.constant, [row for row, _ in examples]):
                strokes.append(Stroke(tuple(part * bool(each) for each in texts), constant=part))
        if slot.choices.mode != choices.NOTHING:
            texts, spans = zip(*(each.pieces[place][:2] for each in outputs), strict=True)
            strokes.append(_piece(program, slot, texts, spans))
    sketch = _mended(tuple(strokes), [output for _, output in examples])
    split = tuple(part for stroke in sketch for part in _split(stroke))
    variations = [sketch, split, tuple(map(_as_constant, sketch))]
    if all(_DECIMALS.search(output) for _, output in examples):
        variations.append(tuple(part for stroke in sketch for part in _at_numbers(stroke)))
    return list(dict.fromkeys(variations))


def _at_numbers(stroke: Stroke) -> Iterator[Stroke]:
    """The ends of a constant stand alone if they may belong to a number, as in ", -73."."""
    parts = _AROUND_NUMBERS.fullmatch(stroke.constant)
    if not (stroke.constant and parts):
        yield stroke
        return
    for part in filter(None, parts.groups()):
        yield Stroke(tuple(part * bool(each) for each in stroke.texts), constant=part)


def _as_constant(stroke: Stroke) -> Stroke:
    """Numbers that are all rounded to one may only happen to give it, as 1, 2 and 3 give "0"."""
    conversion, (text, *others) = stroke.conversion, set(stroke.texts)
    if isinstance(conversion, NumberConversion) and conversion.operation and text and not others:
        return Stroke(stroke.texts, constant=text) if conversion.operation.step != "0" else stroke
    return stroke


def _parted(constant: str, rows: Sequence[str]) -> list[str]:
    """A word of a `constant` that all `rows` have stands alone, since it may be copied."""
    gaps = {0, len(constant)}
    for word in WORD.finditer(constant):
        unpadded = word[0].lstrip("0")
        is_padded = all(unpadded in map(str.strip, row.split(CELL_END)) for row in rows)
        if all(word[0].lower() in row.lower() for row in rows) or (unpadded and is_padded):
            gaps.update(word.span())
        elif _YEAR.fullmatch(word[0]) and all(word[0][2:] in WORD.findall(row) for row in rows):
            gaps.update((word.start() + 2, word.end()))
    return [constant[low:high] for low, high in pairwise(sorted(gaps))]


def _piece(
    program: Program, slot: Slot, texts: tuple[str, ...], spans: tuple[Spans, ...]
) -> Stroke:
    return Stroke(
        texts,
        spans,
        conversion=conversion_of(program, slot),
        copies=slot.copies,
        case=list(CASES)[slot.choices.case],
        separator=slot.separator if slot.choices.mode == choices.REPEAT else None,
    )


def _mended(sketch: Sketch, right: Sequence[str]) -> Sketch:
    """Where it misses an example, its pieces get what lies between its constants there."""
    by_example = []
    for number, output in enumerate(right):
        texts = [stroke.texts[number] for stroke in sketch]
        if "".join(texts) != output:
            texts = _aligned(sketch, texts, output)
        by_example.append(texts)
    return tuple(
        stroke._replace(texts=texts)
        for stroke, texts in zip(sketch, zip(*by_example, strict=True), strict=True)
    )


def _aligned(sketch: Sketch, texts: Sequence[str], output: str) -> Sequence[str]:
    """The `output`, cut into a text for each stroke, with the fewest of these `texts` changed."""

    @cache
    def rest(place: int, at: int) -> tuple[float, tuple[str, ...]]:
        if place == len(sketch):
            return 0 if at == len(output) else math.inf, ()
        stroke, found = sketch[place], []
        wanted = stroke.constant or texts[place]
        ends = range(at, at + 1 if stroke.constant else min(len(output), at + _LONGEST_MENDED) + 1)
        for end in {*ends, at + len(wanted) * output.startswith(wanted, at)}:
            cost, later = rest(place + 1, end)
            text = output[at:end]
            found.append((cost + (text != wanted) + 0.5 * (not text), (text, *later)))
        return min(found)

    cost, aligned = rest(0, 0)
    return aligned if cost < math.inf else texts


def _split(stroke: Stroke) -> Iterator[Stroke]:
    """A piece that is repeated as often in every example may be so many pieces."""
    parts = [
        text.split(stroke.separator) if stroke.separator else _by_length(text, spans)
        for text, spans in zip(stroke.texts, stroke.spans, strict=False)
    ]
    counts = set(map(len, parts))
    if stroke.separator is None or len(counts) > 1 or not 1 < counts.pop() <= _MOST_SPLIT:
        yield stroke
        return
    for number, texts in enumerate(zip(*parts, strict=True)):
        if number and stroke.separator:
            yield Stroke((stroke.separator,) * len(texts), constant=stroke.separator)
        yield Stroke(texts, case=stroke.case)


def _by_length(text: str, spans: Spans) -> list[str]:
    ends = list(accumulate((high - low for low, high in spans), initial=0))
    return [text[start:stop] for start, stop in pairwise(ends)]
