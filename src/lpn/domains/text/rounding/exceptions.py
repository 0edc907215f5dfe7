"""Joining two programs into one, where some examples are of another kind than the rest."""

from collections.abc import Sequence

from msgspec.structs import replace

from lpn.domains.text.rounding.conditions import Conditions
from lpn.domains.text.rounding.costs import place_cost
from lpn.domains.text.rule.places import Place
from lpn.domains.text.rule.rivals import Rival
from lpn.domains.text.rule.steps import Constant, Copy, Step, Steps, run
from lpn.domains.text.symbols import CELL_END, Example

_WIDE = 3.0  # What it costs for an exception to take all of the unfilled rows.
_MOST_TESTS = 6


def plain_exception(examples: Sequence[Example]) -> Steps | None:
    """Writing nothing, or a cell as it is. More, from one example, could excuse a typo."""
    cells = range(examples[0][0].count(CELL_END) + 1)
    plain = [(), *((Copy(Place(cell)),) for cell in cells)]
    return next((each for each in plain if all(run(each, x) == y for x, y in examples)), None)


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
