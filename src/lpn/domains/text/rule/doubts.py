"""Filling rows with a rule, and saying where a value is a guess."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lpn.domains.text.casing import unaccented
from lpn.domains.text.rule.habits import Habit, Habits
from lpn.domains.text.rule.likeness import UNKNOWN, Likeness, Link
from lpn.domains.text.rule.places import LITERAL, Spans, outline
from lpn.domains.text.rule.steps import (
    Constant,
    Convert,
    Copy,
    Lookup,
    Rival,
    Step,
    Steps,
    run,
    spans_of,
    written,
)
from lpn.domains.text.symbols import ALPHANUMERIC, Example

# Chosen on the development jobs.
UNSURE = 2.1  # A row is unsure if another value costs less than this much more,
_ODD = 1.25  # or if it is this odd.
_WORTH_ASKING = 3.0  # An example is asked for while some row has less of a margin than this.
_NOTICEABLE = 0.65  # How odd a row must be to be asked for.
_UNLIKE = 0.5  # The margin of a doubt about a row's value.
_MOST_OUTLINES = 2**14


class Verdict(NamedTuple):
    """What a rule makes of one row.

    Attributes:
        value: what it writes, or None if that is looked up and not known.
        margin: how much more another value would cost. Under `UNSURE`, it is only a guess.
        doubt: why another value could be right, or "".
        cause: the same for all rows that one more example would settle together.
        rival: the likeliest program that gives another value, if there is one.
    """

    value: str | None
    margin: float = math.inf
    doubt: str = ""
    cause: object = None
    rival: Steps | None = None

    @property
    def is_unsure(self) -> bool:
        return self.margin < UNSURE


class _Plan(NamedTuple):
    """All that is the same in rows of one outline.

    Attributes:
        spans: of each of the rule's steps.
        further: the rivals' steps that do something else, with their spans.
        rivals: those that may differ there, each with its margin in such a row, and the places of
            its steps among the rule's and then the `further` ones.
        margin: as in a Verdict, for how unlike the examples such a row is.
        doubt: in what way.
    """

    spans: list[Spans]
    further: list[tuple[Step, Spans]]
    rivals: list[tuple[float, Rival, list[int]]]
    margin: float
    doubt: str


class Judge:
    """Runs `steps` on rows of these `columns`, and weighs their `rivals` and their `examples`."""

    def __init__(
        self,
        steps: Steps,
        rivals: Sequence[Rival],
        examples: Sequence[Example],
        columns: Sequence[str],
        links: Sequence[Link] = (),
    ) -> None:
        self._steps, self._rivals = steps, rivals
        rows = [row for row, _ in examples]
        self._shown = {row for row, output in examples if run(steps, row) == output}
        self._likeness = Likeness(steps, examples, columns, links)
        self._looks_up = any(isinstance(step, Lookup) for step in steps)
        self._plans: dict[object, _Plan] = {}
        all_steps = {step for each in (steps, *(rival.steps for rival in rivals)) for step in each}
        self._habits = {
            step: Habits(step, rows, [written(step, row).spans for row in rows])
            for step in all_steps
            if isinstance(step, Copy | Convert)
        }
        tokens = {token for step in all_steps if step.place for token in step.place.tokens}
        texts = {each.text for each in tokens if each.kind in LITERAL}
        words = {word for text in texts for word in ALPHANUMERIC.findall(text)}
        words.update(self._likeness.words, *(each.words for each in self._habits.values()))
        # Rows are alike if they have one outline, and these words in the same places.
        longest_first = sorted(words, key=len, reverse=True)
        self._words = re.compile("|".join(longest_first)) if words else None

    def verdict(self, row: str) -> Verdict:
        key = outline(row), row.isascii() or unaccented(row) == row
        if self._words:
            key += tuple([(each.start(), each[0]) for each in self._words.finditer(row)])
        if (plan := self._plans.get(key)) is None:
            if len(self._plans) == _MOST_OUTLINES:
                self._plans.clear()
            plan = self._plans[key] = self._plan(row)
        parts = [
            step.write(row, spans) for step, spans in zip(self._steps, plan.spans, strict=True)
        ]
        value = "".join(texts := [part.text for part in parts])
        if row in self._shown:
            return Verdict(value)
        margin, doubt = plan.margin, plan.doubt
        if own := self._likeness.doubt_of_value(row, parts):
            if own == UNKNOWN:
                return Verdict(None, 0.0, own, (own, self._keys(row)))
            margin, doubt = min(margin, _UNLIKE), own
        if plan.further:
            texts += [step.write(row, spans).text for step, spans in plan.further]
        for cost, rival, places in plan.rivals:
            other = "".join([texts[n] for n in places])
            # A lookup that lacks this row says nothing against its value.
            if other != value and (other or rival.what or not self._looks_up):
                if cost <= margin:
                    return Verdict(value, cost, _because(rival, other), id(rival), rival.steps)
                return Verdict(value, margin, doubt, doubt, rival.steps)
        return Verdict(value, margin, doubt, doubt)

    def _keys(self, row: str) -> tuple[str, ...]:
        """What its lookups look up in a `row`."""
        return tuple(each.place.text(row) for each in self._steps if isinstance(each, Lookup))

    def _plan(self, row: str) -> _Plan:
        """That of all rows with this one's outline."""
        found: dict[Step, tuple[Spans, dict[Habit, float]]] = {}

        def read(steps: Steps) -> tuple[list[Spans], list[dict[Habit, float]]]:
            for step in steps:
                if step not in found:
                    spans = spans_of(step, row)
                    found[step] = spans, self._broken(step, row, spans)
            return [found[step][0] for step in steps], [found[step][1] for step in steps]

        spans, broken = read(self._steps)
        oddity, rivals = _total(broken), []
        seen, distinct = {reading := _reading(self._steps, spans)}, list(reading)
        for rival in self._rivals:
            own, also_broken = read(rival.steps)
            if any(Habit.SIGN in each for each in also_broken):
                continue
            # A rival that is odder in this row is less of a reason to doubt it.
            margin = rival.margin + (0 if rival.what else _total(also_broken) - oddity)
            if margin < _WORTH_ASKING and (reading := _reading(rival.steps, own)) not in seen:
                seen.add(reading)
                distinct += [each for each in dict.fromkeys(reading) if each not in distinct]
                rivals.append((margin, rival, list(map(distinct.index, reading))))
        rivals.sort(key=lambda each: each[0])
        worst = max(broken, key=lambda each: sum(each.values()), default={})
        margin, doubt = self._likeness.doubt_of_outline(row)
        if (own := UNSURE + _ODD - sum(worst.values())) < min(margin, UNSURE + _ODD - _NOTICEABLE):
            margin, doubt = own, max(worst, key=worst.__getitem__).doubt
        further = [(step, at) for at, step in distinct[len(spans) :]]
        return _Plan(spans, further, rivals, margin, doubt)

    def _broken(self, step: Step, row: str, spans: Spans) -> dict[Habit, float]:
        if step not in self._habits:
            return {}
        # A date that cannot be read is no matter of the outline.
        read = spans if isinstance(step, Copy) else step.write(row, spans).spans
        return self._habits[step].broken(row, read) if read or isinstance(step, Copy) else {}


def _total(broken: Sequence[dict[Habit, float]]) -> float:
    return sum(sum(each.values()) for each in broken)


def _reading(steps: Steps, spans: Sequence[Spans]) -> tuple:
    """It is equal for programs that write the same in every row where they have these `spans`."""
    return tuple(
        (at, step if isinstance(step, Constant) else replace(step, place=None))
        for step, at in zip(steps, spans, strict=True)
    )


def _because(rival: Rival, other: str) -> str:
    other = f'"{other}"' if other else "nothing"
    if rival.what:
        return f"the examples leave {rival.what} open: it may be {other}"
    return f"another rule fits the examples too, and gives {other}"
