"""What a constant or a whole program may depend on, if only some examples have it."""

from collections.abc import Iterator, Sequence

from lpn.domains.text.rounding.costs import Option, place_cost
from lpn.domains.text.rounding.cutting import Cutter
from lpn.domains.text.rounding.paths import Path, Stage
from lpn.domains.text.rule.places import TEXT, Cut, Place, Token
from lpn.domains.text.rule.steps import Constant, Copy, Piece, written
from lpn.domains.text.symbols import CELL_END

_COUNTED = [Token(each) for each in ("word", "number", "letter")]


class Conditions:
    """The places that some of the examples' `rows` have, and the rest lack.

    A word counts if two of them have it, or many `others` do.
    """

    def __init__(self, rows: Sequence[str], others: Sequence[str] = ()) -> None:
        cutter, self._rows, places = Cutter(rows, others), rows, []
        for row in rows:
            for cell, text in enumerate(row.split(CELL_END)):
                places.append(Place(cell))
                for token in (*cutter.texts(text), *_COUNTED, *_codes(text, cell, others)):
                    places += [Place(cell, (Cut("only", token, index),)) for index in range(3)]
        self._places = sorted(dict.fromkeys(places), key=place_cost)

    def telling(self, chosen: Sequence[bool]) -> Iterator[tuple[Place, bool]]:
        """Each that only the `chosen` rows have; or, with True, that only they lack."""
        for place in self._places:
            pairs = zip(self._rows, chosen, strict=True)
            if len(differs := {bool(place.spans(row)) != each for row, each in pairs}) == 1:
                yield place, differs.pop()

    def applied(self, path: Path) -> Path | None:
        """With a condition on each constant that needs one, or None if none accounts for it."""
        stages, cost = list(path.stages), path.cost
        for number, stage in enumerate(path.stages):
            if isinstance(step := stage.options[0].step, Constant) and not all(stage.texts):
                by_distance = sorted(
                    enumerate(path.steps), key=lambda each: abs(each[0] - number - 0.1)
                )
                own = [(0.0, each) for _, each in by_distance if not isinstance(each, Constant)]
                others = [(_cost_of_test(each), Copy(each)) for each in self._places]
                options = self._options(step.text, stage, own)[:1] or self._options(
                    step.text, stage, others
                )
                if not options:
                    return None
                stages[number], cost = Stage(stage.texts, options), cost + options[0].cost
        return Path(cost, tuple(stages))

    def _options(
        self, text: str, stage: Stage, pieces: Sequence[tuple[float, Piece]]
    ) -> list[Option]:
        options = []
        for cost, piece in pieces:
            pairs = zip(self._rows, stage.texts, strict=True)
            differs = {bool(written(piece, row).text) != bool(own) for row, own in pairs}
            if len(differs) == 1:
                options.append(Option(cost, Constant(text, piece, unless=differs.pop())))
        return options


def _codes(text: str, cell: int, others: Sequence[str]) -> list[Token]:
    """A `text` that is a digit, as the 0 or 1 of a flag is, if none of the `others` has more."""
    is_code = len(text) == 1 and text.isdecimal() and bool(others)
    if is_code and all(len(Place(cell).text(row)) <= 1 for row in others):
        return [Token(TEXT, text)]
    return []


def _cost_of_test(place: Place) -> float:
    """For a constant to depend on a `place` that is not written, least of all on a whole cell."""
    return place_cost(place) + (2.0 if place.cuts else 1.0)
