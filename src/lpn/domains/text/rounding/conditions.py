"""What a constant or a whole program depends on, if only some examples have it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lpn.domains.text.rounding.costs import Option, place_cost
from lpn.domains.text.rounding.cutting import Cutter
from lpn.domains.text.rounding.paths import Path, Stage
from lpn.domains.text.rule.places import Cut, Place, Token
from lpn.domains.text.rule.steps import Constant, Copy, Piece, Rival, Step, Steps, run, written
from lpn.domains.text.symbols import CELL_END, Example

_COUNTED = [Token(each) for each in ("word", "number", "letter")]
_UNRELATED = 1.0  # What it costs to depend on something that is not written.
_WIDE = 3.0  # What it costs for an exception to take all of the unfilled rows.
_MOST_TESTS = 6


class Conditions:
    """The places that some of the examples' `rows` have, and others lack."""

    def __init__(self, rows: Sequence[str]) -> None:
        cutter, self._rows, places = Cutter(rows), rows, []
        for row in rows:
            for cell, text in enumerate(row.split(CELL_END)):
                places.append(Place(cell))
                for token in (*cutter.texts(text), *_COUNTED):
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
                others = [(_UNRELATED + place_cost(each), Copy(each)) for each in self._places]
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


def plain_exception(examples: Sequence[Example]) -> Steps | None:
    """Writing nothing, or a cell as it is. More, from one example, could excuse a typo."""
    cells = range(examples[0][0].count(CELL_END) + 1)
    plain = [(), *((Copy(Place(cell)),) for cell in cells)]
    return next((each for each in plain if all(run(each, x) == y for x, y in examples)), None)


def with_default(usual: Steps, odd: Sequence[Example]) -> Iterator[Steps]:
    """With a constant in place of a piece that the `odd` examples' rows lack, as "Unknown" is."""
    row, output = odd[0]
    for number, piece in enumerate(usual):
        if isinstance(piece, Constant) or any(written(piece, x).text for x, _ in odd):
            continue
        # The constants that went with the piece may go with its default too.
        kept = tuple(
            replace(each, needs=None)
            if isinstance(each, Constant) and each.needs == piece and not each.unless
            else each
            for each in usual
        )
        for steps in (kept, usual):
            head, tail = steps[: number + 1], steps[number + 1 :]
            if text := output.removeprefix(run(head, row)).removesuffix(run(tail, row)):
                yield (*head, Constant(text, piece, unless=True), *tail)


def with_exception(
    usual: Steps, exception: Steps, rows: Sequence[str], odd: Sequence[bool], others: Sequence[str]
) -> list[Rival]:
    """Each way to tell the examples' `rows` that are `odd` from the rest, the likeliest first."""
    found = []
    for test, unless in Conditions(rows).telling(odd):
        share = sum(bool(test.spans(row)) != unless for row in others) / max(len(others), 1)
        steps = (
            *(_only(step, test, unless=not unless) for step in usual),
            *(_only(step, test, unless=unless) for step in exception),
        )
        found.append(Rival(steps, place_cost(test) + _WIDE * share))
    found = sorted(found, key=lambda each: each.margin)[:_MOST_TESTS]
    return [replace(each, margin=each.margin - found[0].margin) for each in found]


def _only(step: Step, test: Place, *, unless: bool) -> Step:
    """The `step`, for rows that have the `test`, or `unless` they have it."""
    if not isinstance(step, Constant):
        return replace(step, place=replace(step.place, test=test, unless=unless))
    if step.needs:
        return replace(step, needs=_only(step.needs, test, unless=unless))
    return replace(step, needs=Copy(test), unless=unless)
