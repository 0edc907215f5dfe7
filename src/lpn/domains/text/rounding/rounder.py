"""From what several latents guess to one exact program, and its rivals."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from lpn.domains.text.program import Output, Program
from lpn.domains.text.rounding.candidates import Finder
from lpn.domains.text.rounding.conditions import Conditions
from lpn.domains.text.rounding.costs import WIDEST_MARGIN, Scales, plainness
from lpn.domains.text.rounding.exceptions import is_label, mended, plain_exception, spelt_out
from lpn.domains.text.rounding.lookups import find_lookup, or_lookup
from lpn.domains.text.rounding.markers import marker_rivals
from lpn.domains.text.rounding.paths import Path, paths
from lpn.domains.text.rounding.replacements import is_plainly_replaced, replacing_words
from lpn.domains.text.rounding.rivals import usual_rivals
from lpn.domains.text.rounding.sketches import Guess, sketches_of
from lpn.domains.text.rounding.tidying import tidied
from lpn.domains.text.rule.steps import (
    Constant,
    Lookup,
    Rival,
    Step,
    Steps,
    run,
    with_step,
    written,
)
from lpn.domains.text.settling.evidence import Column, Evidence
from lpn.domains.text.settling.programs import rivals_of, settle
from lpn.domains.text.symbols import Example, form_of

_FIRST_EXAMPLES, _MOST_EXAMPLES = 6, 24  # That are rounded on. Any other that is missed joins them.
_MOST_RIVALS, _MOST_SETTLED_ON, _MOST_LEFT_OUT = 24, 32, 3
_SPLICED = 1.0  # The margin of cuts that do in the examples what replacing a word does.


class Rounded(NamedTuple):
    """The outcome of rounding.

    Attributes:
        steps: the cheapest program that fits the examples, or else one that fits some.
        rivals: others that fit them too, the cheapest first.
        misfits: the places of the examples that it does not reproduce.
        winner: the place of the guess that it was rounded from.
    """

    steps: Steps
    rivals: Sequence[Rival]
    misfits: list[int]
    winner: int


_On = Callable[[Sequence[int]], Rounded | None]  # Rounds on the examples in those places.


def round_guesses(
    guesses: Sequence[Guess], examples: Sequence[Example], others: Sequence[str], column: Column
) -> Rounded:
    """The `guesses` point into the `examples` and some `others` of the `column`'s rows."""
    found = _best_fitting(guesses, examples, others, column)
    if programs := replacing_words(examples, others):
        best, *rivals = programs
        if found.misfits:
            return Rounded(best.steps, rivals, [], found.winner)
        if is_plainly_replaced(best.steps, found.steps, others):
            return Rounded(best.steps, [*rivals, Rival(found.steps, _SPLICED)], [], found.winner)
    if found.misfits:
        return found
    return Rounded(*or_lookup(found.steps, found.rivals, examples, others), [], found.winner)


def _best_fitting(
    guesses: Sequence[Guess], examples: Sequence[Example], others: Sequence[str], column: Column
) -> Rounded:
    def on(places: Sequence[int]) -> Rounded | None:
        some = [
            Guess(program, [*(points[n] for n in places), *points[len(examples) :]])
            for program, points in guesses
        ]
        found = _Rounder(some, [examples[n] for n in places], others, column).cheapest()
        if found is None:
            return None
        steps, rivals, winner = found
        if misfits := [n for n, (row, y) in enumerate(examples) if run(steps, row) != y]:
            return Rounded(steps, (), misfits, winner)
        fitting = [each for each in rivals if all(run(each.steps, x) == y for x, y in examples)]
        return Rounded(steps, _closest(steps, fitting, others), [], winner)

    places, tried = varied_first(examples)[:_FIRST_EXAMPLES], []
    while len(places) <= _MOST_EXAMPLES and (found := on(places)):
        if not found.misfits:
            return _without_scraps(found, examples, others, on)
        tried.append(found)
        places.append(found.misfits[0])
    if not tried:  # To show which examples are in the way, it fits those that a latent does.
        fitted = (
            [n for n in places if program.run(examples[n][0], points[n]).text == examples[n][1]]
            for program, points in guesses
        )
        most = max(fitted, key=len)
        tried = list(filter(None, [on(most)] if 0 < len(most) < len(places) else []))
    nothing = Rounded((), (), list(range(len(examples))), 0)
    best = min(tried, key=lambda each: len(each.misfits), default=nothing)
    # The latents may have fitted an exception, and missed a usual example for it.
    plain = [n for n in places if _may_be_an_exception(examples[n])][-_MOST_LEFT_OUT:]
    rests = (on([n for n in places if n != left_out]) for left_out in plain[::-1] if places[1:])
    for usual in chain([best], filter(None, rests)):
        if found := excepting(usual, examples, others, on) if usual.misfits else usual:
            return found
    return best


def _may_be_an_exception(example: Example) -> bool:
    return plain_exception([example]) is not None or is_label(*example)


def _without_scraps(
    found: Rounded, examples: Sequence[Example], others: Sequence[str], on: _On
) -> Rounded:
    """If it spells some examples out of scraps, they may be an exception, or values to look up."""
    if len(examples) < 3 or not (spelt := spelt_out(found.steps, examples)):
        return found
    usual = on([n for n in varied_first(examples) if n not in spelt][:_FIRST_EXAMPLES])
    other = excepting(usual, examples, others, on) if usual and usual.misfits else None
    if other and plainness(other.steps) < plainness(found.steps):
        return other
    lookup = find_lookup(examples, others)
    return Rounded(*lookup, [], found.winner) if lookup else found


def excepting(
    usual: Rounded, examples: Sequence[Example], others: Sequence[str], on: _On | None = None
) -> Rounded | None:
    """With an exception for the examples that the `usual` program misses, if they are of a kind."""
    odd = [examples[n] for n in usual.misfits]
    if len(odd) > len(examples) / 2:
        return None
    rest = [each for each in examples if each not in odd]

    def own_steps() -> Steps | None:
        return found.steps if on and (found := on(usual.misfits[:_FIRST_EXAMPLES])) else None

    for programs in mended(usual.steps, telling(odd), telling(rest), others, own_steps):
        fitting = [each for each in programs if all(run(each.steps, x) == y for x, y in examples)]
        if fitting:
            # A rival with a name doubts an example, and so need not fit it.
            rivals = [*fitting[1:], *(each for each in programs if each.what)]
            return Rounded(fitting[0].steps, rivals, [], usual.winner)
    return None


def is_intricate(found: Rounded, examples: Sequence[Example]) -> bool:
    """Whether it misses some `examples`, or has several pieces, of which not all have each."""
    pieces = [step for step in found.steps if not isinstance(step, Constant)]
    texts = (written(piece, row).text for piece in pieces for row, output in examples if output)
    return bool(found.misfits) or (len(pieces) > 1 and not all(texts))


def plainer(found: Rounded, other: Rounded, examples: Sequence[Example]) -> Rounded:
    """The `other`, or a rival of it, if that fits the `examples` too and is plainer."""
    fitting = [
        each
        for each in (Rival(other.steps, 0.0), *other.rivals)
        if not any(isinstance(step, Lookup) for step in each.steps)
        and all(run(each.steps, row) == output for row, output in examples)
    ]
    if not fitting:
        return found
    best, *rivals = fitting
    if not found.misfits and plainness(best.steps) >= plainness(found.steps):
        return found
    rivals = [replace(each, margin=each.margin - best.margin) for each in rivals]
    return Rounded(best.steps, rivals, [], found.winner)


def varied_first(examples: Sequence[Example]) -> list[int]:
    """The places of the distinct ones, beginning with one of each form."""
    distinct = sorted({each: n for n, each in reversed(list(enumerate(examples)))}.values())
    first = set({tuple(map(form_of, examples[n])): n for n in reversed(distinct)}.values())
    return sorted(distinct, key=lambda n: n not in first)


def telling(examples: Sequence[Example]) -> list[Example]:
    """A few that show what all of them are like."""
    return [examples[n] for n in varied_first(examples)[:_MOST_EXAMPLES]]


# A task's later rounds ask for the same pieces, and so does `fill`, which sees the whole column.
# A round that fails needs two finders for each subset of the examples that it tries.
_finder, _scales = lru_cache(8)(Finder), lru_cache(2)(Scales)


class _Settled(NamedTuple):
    """A guess's `program`, on the `evidence` of the examples that its pointers get right."""

    guess: int
    program: Program
    evidence: Evidence


class _Rounder:
    def __init__(
        self,
        guesses: Sequence[Guess],
        examples: Sequence[Example],
        others: Sequence[str],
        column: Column,
    ) -> None:
        self._guesses, self._examples = guesses, examples
        self._others, self._column = others, column
        self._rows = [row for row, _ in examples]
        self._settled = [each for n in range(len(guesses)) for each in self._settle(n)]
        outputs = tuple(
            tuple(self._outputs(each.guess, each.program, [*self._rows, *others]))
            for each in self._settled
        )
        self._scales = _scales(tuple(self._rows), tuple(others), outputs)
        self._conditions = Conditions(self._rows)

    def cheapest(self) -> tuple[Steps, list[Rival], int] | None:
        """The steps, their rivals, and the guess that they are from; or None if none fit."""
        for thorough in (False, True):
            finder = _finder(tuple(self._examples), tuple(self._others), thorough=thorough)
            found = [
                (path, each)
                for each in self._settled
                for path in self._paths(each.guess, each.program, finder)
            ]
            if found:
                break
        else:
            return None
        best, settled = min(found, key=lambda each: each[0].cost)
        ranked = [Rival(path.steps, path.cost - best.cost) for path, _ in found]
        ranked = self._reweighed([*ranked, *_variations(best)])
        rivals = [
            Rival(min(some, key=lambda each: each.cost).steps, margin, what)
            for program, what, margin in rivals_of(settled.program, settled.evidence)
            if (some := self._paths(settled.guess, program, finder))
        ]
        rivals += usual_rivals(ranked[0].steps, self._rows, self._others)
        rivals += [replace(each, margin=each.margin - ranked[0].margin) for each in ranked]
        tidy = partial(tidied, examples=self._examples, others=self._others)
        rivals = [replace(each, steps=tidy(each.steps)) for each in rivals]
        steps = tidy(ranked[0].steps)
        rivals += marker_rivals(steps, self._rows, self._column.rows)
        return steps, rivals, settled.guess

    def _reweighed(self, programs: Sequence[Rival]) -> list[Rival]:
        """The cheapest first, now that each is weighed as a whole."""
        ranked: dict[Steps, Rival] = {}
        for each in sorted(programs, key=lambda each: each.margin):
            if each.steps not in ranked and each.margin < WIDEST_MARGIN:
                ranked[each.steps] = replace(
                    each, margin=each.margin + self._scales.of_whole(each.steps)
                )
        return sorted(ranked.values(), key=lambda each: each.margin)[: 3 * _MOST_RIVALS]

    def _settle(self, guess: int) -> Iterator[_Settled]:
        """If it misses examples, they may need what settling on the others takes away."""
        program, points = self._guesses[guess]
        shown = [(row, at, y) for (row, y), at in zip(self._examples, points, strict=False)]
        others = list(zip(self._others, points[len(shown) :], strict=True))
        others = others[:: 1 + len(others) // _MOST_SETTLED_ON]
        evidence = Evidence(shown, others, self._column)
        program = settle(program, evidence)
        right = [each for each in shown if program.run(*each[:2]).text == each[2]]
        if 0 < len(right) < len(shown):
            some = Evidence(right, others, self._column)
            yield _Settled(guess, settle(program, some), some)
        yield _Settled(guess, program, evidence)

    def _outputs(self, guess: int, program: Program, rows: Sequence[str]) -> list[Output]:
        return list(map(program.run, rows, self._guesses[guess].points))

    def _paths(self, guess: int, program: Program, finder: Finder) -> list[Path]:
        outputs = self._outputs(guess, program, self._rows)
        found = (
            self._conditions.applied(path)
            for sketch in sketches_of(program, outputs, self._examples)
            for path in paths(sketch, self._examples, finder, self._scales)
        )
        return list(filter(None, found))


def _variations(path: Path) -> Iterator[Rival]:
    """With another option in one stage."""
    for number, (_, (best, *others)) in enumerate(path.stages):
        for cost, step in others:
            steps = tuple(_following(each, best.step, step) for each in path.steps)
            yield Rival(with_step(steps, number, step), cost - best.cost)


def _following(step: Step, old: Step, new: Step) -> Step:
    """A constant that depends on the `old` piece depends on the `new` one."""
    return replace(step, needs=new) if isinstance(step, Constant) and step.needs == old else step


def _closest(steps: Steps, rivals: Sequence[Rival], rows: Sequence[str]) -> tuple[Rival, ...]:
    """The cheapest of each kind that differs in these `rows`, and then those that may in others."""
    column_of = cache(lambda step: [written(step, row).text for row in rows])

    def values_of(program: Steps) -> tuple[str, ...]:
        return tuple(map("".join, zip(*map(column_of, program), strict=True)))

    seen, first, later = {values_of(steps)}, [], []
    distinct = {each.steps: each for each in reversed(rivals) if each.steps != steps}
    for rival in sorted(distinct.values(), key=lambda each: each.margin):
        if rival.margin < WIDEST_MARGIN:
            values = values_of(rival.steps)
            (later if values in seen else first).append(rival)
            seen.add(values)
    return tuple(sorted([*first, *later][:_MOST_RIVALS], key=lambda each: each.margin))
