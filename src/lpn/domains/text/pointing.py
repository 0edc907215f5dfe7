"""Asking the decoder what some latents choose, and where in each row they point."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import jax
import numpy as np
from jaxtyping import Array, Float, UInt8

import lpn
from lpn.domains.text import choices
from lpn.domains.text.choices import Choices
from lpn.domains.text.context import Context, size_for
from lpn.domains.text.decoder import Plan, TextDecoder
from lpn.domains.text.features import gap_features, shape_of
from lpn.domains.text.program import Pointers, Program, Slot, Spans
from lpn.domains.text.rounding.sketches import Guess

Latents = Float[np.ndarray, "latents latent"]

_ROWS_AT_ONCE, _LEAST_LATENTS = 32, 8  # Fewer are padded, so that one shape is compiled.


def point(
    decoder: TextDecoder, context: Context, latents: Latents, rows: Sequence[str]
) -> list[Guess]:
    """Each latent's program, and where it points in each of the `rows`."""
    # Rows of one shape get the same choices, so the networks see only one of them.
    alike: dict[int, dict[tuple, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, row in enumerate(rows):
        alike[size_for([row])][shape_of(row, context.landmarks)].append(place)
    plans: list[Plans] = []
    pointers: list[list[Pointers]] = [[] for _ in rows]
    padded = np.resize(latents, (max(len(latents), _LEAST_LATENTS), latents.shape[1]))
    for size, by_shape in alike.items():
        shapes = list(by_shape)
        for first in range(0, len(shapes), _ROWS_AT_ONCE):
            some = shapes[first : first + _ROWS_AT_ONCE]
            gaps = gap_features(some, size)
            gaps = np.resize(gaps, (_ROWS_AT_ONCE, *gaps.shape[1:]))
            given = decoder, gaps, padded
            arrays = jax.device_get(lpn.compile_program(_plans, given)(*given))
            arrays = [each[: len(latents)] for each in arrays]
            plans = [Plans(Plan(*plan), context.texts) for plan in zip(*arrays, strict=True)]
            for number, shape in enumerate(some):
                shared = [each.pointers(number) for each in plans]
                for place in by_shape[shape]:
                    pointers[place] = shared
    return [Guess(each.program, [row[n] for row in pointers]) for n, each in enumerate(plans)]


def _plans(
    decoder: TextDecoder,
    gaps: UInt8[Array | np.ndarray, "rows gaps facts"],
    latents: Float[Array | np.ndarray, "latents latent"],
) -> Plan:
    return jax.vmap(lambda z: jax.vmap(lambda x: decoder.generate(x, z))(gaps))(latents)


class Plans:
    """One latent's plans for several rows. Its `program` is the same for all."""

    def __init__(self, plan: Plan, constants: Sequence[str]) -> None:
        self.plan, self.starts, self.stops = plan, plan.start.tolist(), plan.stop.tolist()
        self.slots = [
            (slot, _essential(chosen))
            for slot, chosen in enumerate(map(Choices._make, plan.chosen[0].tolist()))
            if chosen.mode != choices.NOTHING or constants[chosen.constant]
        ]
        self.program = Program(
            tuple(
                Slot(
                    number,
                    constants[chosen.constant],
                    chosen._replace(constant=0, separator=0),
                    constants[chosen.separator],
                )
                for number, (_, chosen) in enumerate(self.slots)
            )
        )

    def pointers(self, row: int) -> Pointers:
        """For the row with that number."""
        return tuple(self._spans(row, *each) for each in self.slots)

    def _spans(self, row: int, slot: int, chosen: Choices) -> Spans:
        if (start := self.starts[row][slot]) < 0:
            return ()
        if chosen.mode == choices.REPEAT:
            return tuple(self._repeated(row, slot))
        if chosen.mode == choices.SPAN:
            return ((start, self.stops[row][slot]),)
        # The end of a number or a date is found when it is read.
        return ((0, 0),) if chosen.mode == choices.NOTHING else ((start, start),)

    def _repeated(self, row: int, slot: int) -> Iterator[tuple[int, int]]:
        stops, resumes = (
            int.from_bytes(each[row, slot].tobytes(), "little")
            for each in (self.plan.stops, self.plan.resumes)
        )
        start = self.starts[row][slot]
        while start >= 0:
            stop = _next_bit(stops, start + 1)
            yield start, stop
            start = _next_bit(resumes, stop)


def _essential(chosen: Choices) -> Choices:
    """Without the choices that its mode ignores, so that equal slots compare equal."""
    kept = ("mode", "constant", "condition", *choices.USED_BY[chosen.mode])
    return chosen._replace(**{name: 0 for name in Choices._fields if name not in kept})


def _next_bit(bits: int, least: int) -> int:
    """The place of the first set bit from `least` on, or -1."""
    later = bits >> least << least
    return (later & -later).bit_length() - 1
