"""The cheapest exact steps that follow a sketch and write every example's output."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from lpn.domains.text.coincidences import is_spare
from lpn.domains.text.rounding.candidates import Finder
from lpn.domains.text.rounding.costs import Option, Scales, cost_of
from lpn.domains.text.rounding.sketches import Sketch, Texts
from lpn.domains.text.rule.steps import Constant, Piece, Steps
from lpn.domains.text.symbols import Example

_MOST_KEPT = 4
_BY_CHANCE = 3.5  # What it costs for a constant to be in every example's row by chance.
_OPTIONAL = 1.0  # What it costs for a step to write nothing in some examples.


class Stage(NamedTuple):
    """The `texts` of a part of the examples' outputs, and the `options` that write them."""

    texts: Texts
    options: Sequence[Option]


class Path(NamedTuple):
    """Some `stages` in turn, and the `cost` of the best option of each."""

    cost: float
    stages: tuple[Stage, ...]

    @property
    def steps(self) -> Steps:
        return tuple(stage.options[0].step for stage in self.stages)


def paths(
    sketch: Sketch, examples: Sequence[Example], finder: Finder, scales: Scales
) -> list[Path]:
    """The cheapest few. A path may leave out strokes, and take several as one piece."""
    outputs = [output for _, output in examples]

    def moves(place: int, ats: tuple[int, ...]) -> Iterator[tuple[int, Texts, Sequence[Piece]]]:
        """Each way on from a stroke and these places in the outputs. A constant has no pieces."""
        if constant := sketch[place].constant:
            can = [output.startswith(constant, at) for output, at in zip(outputs, ats, strict=True)]
            meant = [
                fits and bool(text) for fits, text in zip(can, sketch[place].texts, strict=True)
            ]
            for writes in dict.fromkeys([tuple(can), tuple(meant)]):
                yield place + 1, tuple(constant * each for each in writes), ()
        for end in range(place + 1, len(sketch) + 1):
            if end > place + 1 or not constant or any(map(str.isalnum, constant)):
                for texts, pieces in finder.candidates(sketch[place:end]).items():
                    if all(map(str.startswith, outputs, texts, ats)):
                        yield end, texts, pieces

    def as_constant(place: int, texts: Texts) -> Option:
        constant = Constant(sketch[place].constant)
        if is_spare(constant.text, examples):
            return Option(0.0, constant)  # The row's own is written elsewhere.
        # The latent's own stroke may write it in other examples than the path does, or in none.
        stroke = sketch[place]._replace(texts=texts)
        is_in_rows = constant.text.isalnum() and texts in finder.candidates((stroke,))
        return Option(cost_of(constant) + _BY_CHANCE * is_in_rows, constant)

    @cache
    def rest(place: int, ats: tuple[int, ...]) -> list[Path]:
        if all(at == len(output) for at, output in zip(ats, outputs, strict=True)):
            return [Path(0.0, ())]
        if place == len(sketch):
            return []
        found = list(rest(place + 1, ats))
        for end, texts, pieces in moves(place, ats):
            later = tuple(at + len(text) for at, text in zip(ats, texts, strict=True))
            if later != ats and (tails := rest(end, later)):
                options = scales.ranked(texts, pieces) if pieces else [as_constant(place, texts)]
                cost, stage = options[0].cost + _OPTIONAL * (not all(texts)), Stage(texts, options)
                found += [Path(cost + tail.cost, (stage, *tail.stages)) for tail in tails]
        distinct = {each.steps: each for each in found}
        return sorted(distinct.values(), key=lambda each: each.cost)[:_MOST_KEPT]

    return rest(0, (0,) * len(examples))
