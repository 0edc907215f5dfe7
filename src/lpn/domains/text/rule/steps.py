"""The steps of an exact program, which write in turn."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, NamedTuple

import msgspec

from lpn.domains.text.casing import CASES, unaccented
from lpn.domains.text.rule.conversions import Conversion, convert
from lpn.domains.text.rule.places import BETWEEN, Place, Spans, Token, Value, find
from lpn.domains.text.symbols import LONGEST

# No latent chooses the last one: rounding finds it for several pieces together.
COPY_CASES = CASES | {"sentence case": str.capitalize}
MOST_REPLACED = 4
_Old = Annotated[str, msgspec.Meta(min_length=1)]


class Written(NamedTuple):
    """What a step makes of one row.

    Attributes:
        text: what it writes.
        spans: of the row that this is from. A constant has none, nor has a piece that is not found.
        swapped: its date could be read only with the day and month in the other order.
    """

    text: str
    spans: Spans = ()
    swapped: bool = False


NOTHING = Written("")


class Copy(Value, frozen=True, tag="copy"):
    """Copies the spans at a `place`, in one of the `COPY_CASES`, with a `separator` between them.

    It makes each of the (old, new) `replacements` in turn, and pads with zeros up to a `width`.
    """

    place: Place
    case: str = ""
    drops_accents: bool = False
    separator: str = ""
    width: Annotated[int, msgspec.Meta(ge=0, le=LONGEST)] = 0
    replacements: Annotated[
        tuple[tuple[_Old, str], ...], msgspec.Meta(max_length=MOST_REPLACED)
    ] = ()

    def __post_init__(self) -> None:
        if self.case not in COPY_CASES:
            raise ValueError(f"no case is named '{self.case}'")

    def write(self, row: str, spans: Spans) -> Written:
        case = COPY_CASES[self.case]
        texts = [case(row[low:high]) for low, high in spans]
        text = self.separator.join(map(unaccented, texts) if self.drops_accents else texts)
        if self.case == "sentence case":  # Only the first span keeps its capital.
            text = case(text)
        for old, new in self.replacements:
            kept = find(Token(BETWEEN, old), text)
            text = new.join([text[low:high] for low, high in kept])[: 2 * LONGEST]
        return Written(text and text.zfill(self.width), spans)


class Convert(Value, frozen=True, tag="convert"):
    """Writes the `conversion` of a date or number at a `place`: the one with that `index`."""

    place: Place
    conversion: Conversion
    index: int = 0

    def write(self, row: str, spans: Spans) -> Written:
        if not spans:
            return NOTHING
        low, high = spans[0]
        if not (found := convert(self.conversion, row[low:high], self.index)):
            return NOTHING
        return Written(found.text, ((low + found.low, low + found.high),), found.swapped)


class Lookup(Value, frozen=True, tag="lookup", dict=True):
    """Writes the value that the text at a `place` stands for, among (text, value) `pairs`."""

    place: Place
    pairs: tuple[tuple[str, str], ...]

    @cached_property
    def values(self) -> dict[str, str]:
        return dict(self.pairs)

    def write(self, row: str, spans: Spans) -> Written:
        key = "".join(row[low:high] for low, high in spans)
        return Written(self.values[key], spans) if key in self.values else NOTHING


Piece = Copy | Convert | Lookup


class Constant(Value, frozen=True, tag="constant"):
    """Writes a `text`. If it `needs` a piece, then only if that is found, or `unless` it is."""

    text: str
    needs: Piece | None = None
    unless: bool = False

    @property
    def place(self) -> Place | None:
        return self.needs.place if self.needs else None

    def write(self, row: str, spans: Spans) -> Written:
        if self.needs and bool(self.needs.write(row, spans).text) == self.unless:
            return NOTHING
        return Written(self.text)


Step = Constant | Piece
Steps = tuple[Step, ...]


def with_step(steps: Steps, number: int, step: Step) -> Steps:
    """With another `step` in place of the one with that `number`."""
    return (*steps[:number], step, *steps[number + 1 :])


def spans_of(step: Step, row: str) -> Spans:
    """Those at its place. Rows of one outline have the same, if they share the place's words."""
    return step.place.spans(row) if step.place else ()


def cells_read(steps: Sequence[Step]) -> list[int]:
    return sorted({cell for step in steps if step.place for cell in step.place.cells})


def is_a_plural(step: Step) -> bool:
    """Whether it is a constant such as " items"."""
    return isinstance(step, Constant) and bool(re.match(r" [^\W\d_]{2,}s\b", step.text))


def written(step: Step, row: str) -> Written:
    return step.write(row, spans_of(step, row))


def run(steps: Steps, row: str) -> str:
    return "".join([written(step, row).text for step in steps])


class Rival(Value, frozen=True):
    """Other `steps` that fit the examples too.

    Attributes:
        steps: its own.
        margin: how much more they cost than the rule's, roughly in nats.
        what: the examples leave open, if that has a name.
    """

    steps: Steps
    margin: float
    what: str = ""
