"""Running latents on rows: the decoder chooses, and its choices are carried out on the text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, Float, UInt8

from lpn.domains.text import choices, dates, numbers
from lpn.domains.text.choices import CASES, Choices
from lpn.domains.text.context import Context, size_for
from lpn.domains.text.decoder import Plan, TextDecoder
from lpn.domains.text.features import gap_features, shape_of
from lpn.domains.text.pieces import find_values

Latents = Float[np.ndarray, "latents latent"]

_ROWS_AT_ONCE = 32
_CASES = tuple(CASES.values())


class Part(NamedTuple):
    """A part of an output: its `text`, and the `spans` of the row and the `choices` behind it.

    A constant has no choices. A piece that was not found has no spans. A date is `swapped`
    if it could be read only with its day and month in the other order.
    """

    text: str
    spans: tuple[tuple[int, int], ...] = ()
    choices: Choices | None = None
    swapped: bool = False


class Step(NamedTuple):
    """What a slot does with all rows of one shape: it writes a `constant`, and then a piece.

    The piece is made from the `spans` by the `choices`. A number's or date's span points at it.
    """

    constant: str
    choices: Choices
    separator: str
    spans: tuple[tuple[int, int], ...]


class Output(NamedTuple):
    """What one latent makes of one row, and the log-probability of the places that it chose."""

    text: str
    parts: tuple[Part, ...]
    certainty: float

    @property
    def missing(self) -> int:
        """How many of its pieces came out empty."""
        return sum(not part.text for part in self.parts)


def run_latents(
    decoder: TextDecoder, context: Context, latents: Latents, rows: Sequence[str]
) -> list[list[Output]]:
    """For each row, each latent's output."""
    # Rows of one shape get the same choices, so the networks see only one of them.
    alike: dict[int, dict[tuple, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, row in enumerate(rows):
        alike[size_for([row])][shape_of(row, context.landmarks)].append(place)
    outputs: list[list[Output]] = [[] for _ in rows]
    for size, by_shape in alike.items():
        shapes = list(by_shape)
        for first in range(0, len(shapes), _ROWS_AT_ONCE):
            some = shapes[first : first + _ROWS_AT_ONCE]
            gaps = gap_features(some, size)
            gaps = np.resize(gaps, (_ROWS_AT_ONCE, *gaps.shape[1:]))  # One shape is compiled.
            plans = jax.device_get(_plans(decoder, gaps, latents))
            programs = [Program(Plan(*plan), context.texts) for plan in zip(*plans, strict=True)]
            for number, shape in enumerate(some):
                # Most latents agree, and then their steps are run once.
                distinct: dict[tuple[Step, ...], int] = {}
                which = [distinct.setdefault(p.steps(number), len(distinct)) for p in programs]
                certainties = [program.certainty[number] for program in programs]
                for place in by_shape[shape]:
                    written = [run_steps(steps, rows[place]) for steps in distinct]
                    outputs[place] = [
                        Output(*written[n], certainty)
                        for n, certainty in zip(which, certainties, strict=True)
                    ]
    return outputs


@eqx.filter_jit
def _plans(
    decoder: TextDecoder,
    gaps: UInt8[Array | np.ndarray, "rows gaps facts"],
    latents: Float[Array | np.ndarray, "latents latent"],
) -> Plan:
    return jax.vmap(lambda z: jax.vmap(lambda x: decoder.generate(x, z))(gaps))(latents)


class Program:
    """One latent's plans for several rows."""

    def __init__(self, plan: Plan, constants: Sequence[str]) -> None:
        self.plan, self.constants = plan, constants
        self.slots = [
            (slot, _essential(chosen))
            for slot, chosen in enumerate(map(Choices._make, plan.chosen[0].tolist()))
            if chosen.mode != choices.NOTHING or constants[chosen.constant]
        ]
        self.starts, self.stops = plan.start.tolist(), plan.stop.tolist()
        # A slot that only writes a constant, and always does, is certain wherever it points.
        matters = [
            slot
            for slot, chosen in self.slots
            if chosen.mode != choices.NOTHING or chosen.condition != choices.ALWAYS
        ]
        self.certainty = plan.certainty[:, matters].sum(1).tolist()

    def steps(self, number: int) -> tuple[Step, ...]:
        """For the row with that `number`."""
        steps = []
        for slot, chosen in self.slots:
            start = self.starts[number][slot]
            unless = choices.IF_FOUND if start < 0 else choices.IF_MISSING
            constant = "" if chosen.condition == unless else self.constants[chosen.constant]
            if start < 0 or chosen.mode == choices.NOTHING:
                spans = ()
            elif chosen.mode == choices.REPEAT:
                spans = tuple(self._repeated(number, slot))
            elif chosen.mode == choices.SPAN:
                spans = ((start, self.stops[number][slot]),)
            else:  # A number or a date, whose end is found when it is read.
                spans = ((start, 0),)
            steps.append(Step(constant, chosen, self.constants[chosen.separator], spans))
        return tuple(steps)

    def _repeated(self, number: int, slot: int) -> Iterator[tuple[int, int]]:
        stops, resumes = (
            int.from_bytes(each[number, slot].tobytes(), "little")
            for each in (self.plan.stops, self.plan.resumes)
        )
        start = self.starts[number][slot]
        while start >= 0:
            stop = _next_bit(stops, start + 1)
            yield start, stop
            start = _next_bit(resumes, stop)


def run_steps(steps: Sequence[Step], row: str) -> tuple[str, tuple[Part, ...]]:
    """The text that they write for a `row`, and its parts."""
    parts = []
    for constant, chosen, separator, spans in steps:
        if constant:
            parts.append(Part(constant))
        if chosen.mode == choices.NOTHING:
            continue
        if not spans:
            parts.append(Part("", (), chosen))
        elif chosen.mode in (choices.NUMBER, choices.DATE):
            parts.append(_rewritten(row, spans[0][0], chosen))
        else:
            texts = [_CASES[chosen.case](row[low:high]) for low, high in spans]
            parts.append(Part(separator.join(texts), spans, chosen))
    return "".join([part.text for part in parts]), tuple(parts)


def _essential(chosen: Choices) -> Choices:
    """Without the choices that its mode ignores, so that equal steps compare equal."""
    kept = ("mode", "constant", "condition", *choices.USED_BY[chosen.mode])
    return chosen._replace(**{name: 0 for name in Choices._fields if name not in kept})


def _next_bit(bits: int, least: int) -> int:
    """The place of the first set bit from `least` on, or -1."""
    later = bits >> least << least
    return (later & -later).bit_length() - 1


@lru_cache(256)
def _values_in(pattern: re.Pattern[str], row: str) -> list[tuple[int, int, range]]:
    return list(find_values(pattern, row))


@lru_cache(256)  # Latents that differ elsewhere often share this step.
def _rewritten(row: str, pointer: int, chosen: Choices) -> Part:
    """The number or date that the `pointer` leads to."""
    is_number = chosen.mode == choices.NUMBER
    for low, high, pointers in _values_in(numbers.NUMBER if is_number else dates.MOMENT, row):
        if pointer not in pointers:
            continue
        if is_number:
            number, decimals = numbers.read(row[low:high]), numbers.DECIMALS[chosen.decimals]
            text = numbers.write(
                numbers.apply(numbers.OPERATIONS[chosen.operation], number.units),
                number.decimals if decimals is None else decimals,
                numbers.WIDTHS[chosen.width],
                numbers.GROUPINGS[chosen.grouping],
            )
            return Part(text, ((low, high),), chosen)
        for order in (chosen.order, 1 - chosen.order):
            moment = dates.read(row[low:high], bool(order))
            rounding = dates.ROUNDINGS[chosen.rounding]
            if text := moment and dates.write(moment, chosen.field, rounding):
                used = chosen._replace(order=order)
                return Part(_CASES[chosen.case](text), ((low, high),), used, order != chosen.order)
    return Part("", (), chosen)
