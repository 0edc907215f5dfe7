"""Mending a program that fits the usual examples, so that it fits a few odd ones too."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from lpn.domains.text.rounding.conditions import Conditions
from lpn.domains.text.rounding.costs import place_cost
from lpn.domains.text.rounding.replacements import may_be_mistyped, with_replacements
from lpn.domains.text.rule.places import FIRST_CHARACTER, TEXT, UNSIGNED, WHOLE, Cut, Place, Token
from lpn.domains.text.rule.steps import (
    Constant,
    Copy,
    Piece,
    Rival,
    Step,
    Steps,
    cells_read,
    is_a_plural,
    run,
    written,
)
from lpn.domains.text.symbols import CELL_END, WORD, Example, form_of, is_missing

_NUMBER = re.compile(r"[-+]?\W?\d")
_PLURAL_ENDINGS = ("s", ""), ("es", ""), ("ies", "y")
_WIDE = 3.0  # What it costs for an exception to take all of the unfilled rows.
_READ = 2.5  # A cell that nothing is made from is the likeliest to decide.
_MOST_TESTS = 6


def mended(
    usual: Steps,
    odd: Sequence[Example],
    rest: Sequence[Example],
    others: Sequence[str],
    own_steps: Callable[[], Steps | None],
) -> Iterator[list[Rival]]:
    """Each way that may fit the `odd` examples and the `rest`, as a program and its rivals.

    `own_steps` rounds the odd examples on their own. `others` are unfilled rows.
    """

    def excepting(exception: Steps) -> list[Rival]:
        return _with_exception(usual, exception, odd, rest, others)

    if (plain := plain_exception(odd)) is not None:
        yield excepting(plain)
    yield from ([Rival(each, 0.0)] for each in _with_default(usual, odd))
    yield from ([Rival(each, 0.0)] for each in _with_label(usual, odd, rest, others))
    yield from ([Rival(each, 0.0)] for each in _with_singular(usual, odd[0]))
    yield from with_replacements(usual, odd, others)
    is_meant = len(set(odd)) > 1 or _is_set_apart(usual, odd[0][0], rest)
    yield from map(excepting, _with_other_constants(usual, odd[0], is_meant))
    if len(set(odd)) > 1 and (own := own_steps()) is not None:
        yield excepting(own)


def spelt_out(steps: Steps, examples: Sequence[Example]) -> list[int]:
    """The places of the few `examples` that need scraps of their rows, as "N", "/" and "A" are.

    A scrap starts within a word, or is one of several pieces that only one example has.
    """
    alone, spelt = [], set[int]()
    for piece in (step for step in steps if isinstance(step, Copy)):
        parts = {n: written(piece, row) for n, (row, _) in enumerate(examples)}
        starts = {n: part.spans[0][0] for n, part in parts.items() if part.text}
        alone += list(starts) * (len(starts) == 1)
        if len(starts) <= len(examples) / 2 and any(
            low and examples[n][0][low - 1 : low + 1].isalpha() for n, low in starts.items()
        ):
            spelt.update(starts)
    spelt = spelt or set(alone[:1] if len(alone) > 1 else ())
    return sorted(spelt) if len(spelt) < len(examples) else []


def plain_exception(examples: Sequence[Example]) -> Steps | None:
    """Writing nothing, or a cell as it is. More, from one example, could excuse a typo."""
    cells = range(examples[0][0].count(CELL_END) + 1)
    plain = [(), *((Copy(Place(cell)),) for cell in cells)]
    return next((each for each in plain if all(run(each, x) == y for x, y in examples)), None)


def _with_default(usual: Steps, odd: Sequence[Example]) -> Iterator[Steps]:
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


def _with_label(
    usual: Steps, odd: Sequence[Example], rest: Sequence[Example], others: Sequence[str]
) -> Iterator[Steps]:
    """A constant for rows that have one value, or a sign: "Unknown" for "NA", "down" for -0.5."""
    row, label = odd[0]
    if not is_label(row, label) or (len(label) > 1 and may_be_mistyped(run(usual, row), label)):
        return
    if cells_read(usual) and any(run(usual, x) == label for x in others):
        return  # It was typed in the wrong row.
    for cell, text in enumerate(map(str.strip, row.split(CELL_END))):
        shown = [text, *(Place(cell).text(x) for x, _ in rest)]
        if not cells_read(usual) and all(map(_NUMBER.match, shown)):
            sign = Place(cell, (FIRST_CHARACTER, Cut("only", Token(TEXT, "-"))))
            if _recurs(sign, others):
                yield branching(usual, (Constant(label),), sign, unless=not sign.spans(row))
        if text:
            value = Place(cell, (Cut("only", Token(WHOLE, text)),))
            forms = {form_of(Place(cell).text(x)) for x, _ in rest}
            is_a_placeholder = text == text.upper() and form_of(text) not in forms
            if len(odd) > 1 or is_missing(text) or (is_a_placeholder and _recurs(value, others)):
                yield branching(usual, (Constant(label),), value, unless=False)


def _with_singular(usual: Steps, odd: Example) -> Iterator[Steps]:
    """Another word after a count of one: "1 item", beside "28 items"."""
    row, output = odd
    for number, (count, noun) in enumerate(pairwise(usual), 1):
        if isinstance(count, Constant) or not is_a_plural(noun) or written(count, row).text != "1":
            continue
        assert isinstance(noun, Constant)
        head, tail = usual[:number], usual[number + 1 :]
        singular = output.removeprefix(run(head, row)).removesuffix(run(tail, row))
        cuts = (*count.place.cuts, Cut("only", Token(WHOLE, "1")))
        one = Copy(replace(count.place, cuts=cuts))
        forms = (re.sub(rf"{old}\b", new, noun.text, count=1) for old, new in _PLURAL_ENDINGS)
        if singular != noun.text and singular in forms:
            yield (*head, Constant(noun.text, one, unless=True), Constant(singular, one), *tail)


def _recurs(place: Place, rows: Sequence[str]) -> bool:
    return any(map(place.spans, rows))


def is_label(row: str, output: str) -> bool:
    """Whether an `output` has no word or number of its `row`."""
    return bool(output) and set(WORD.findall(output.lower())).isdisjoint(WORD.findall(row.lower()))


def _is_set_apart(usual: Steps, row: str, rest: Sequence[Example]) -> bool:
    """Whether a `row` differs in a cell that is not read, and that is the same in the `rest`."""
    columns = map(set, zip(*(x.split(CELL_END) for x, _ in rest), strict=False))
    return len(rest) > 1 and any(
        len(values) == 1 and own not in values and cell not in cells_read(usual)
        for cell, (own, values) in enumerate(zip(row.split(CELL_END), columns, strict=False))
    )


def _with_other_constants(usual: Steps, odd: Example, is_meant: bool) -> Iterator[Steps]:
    """The same pieces among other constants, which may stand for a sign: "20.6 S" for -20.6."""
    pieces = [step for step in usual if not isinstance(step, Constant)]
    row, output = odd
    unsigned = [
        replace(each, place=replace(each.place, cuts=(*each.place.cuts, UNSIGNED)))
        if written(each, row).text.startswith("-")
        else each
        for each in pieces
    ]
    is_meant = is_meant or not may_be_mistyped(run(usual, row), output)
    for some in [pieces] * is_meant + [unsigned] * (unsigned != pieces):
        steps = _among_constants(some, row, output)
        # A sign that is dropped, with nothing in its place, may be forgotten.
        if steps and (is_meant or output != run(usual, row).replace("-", "", 1)):
            yield steps


def _among_constants(pieces: Sequence[Piece], row: str, output: str) -> Steps:
    """The `pieces`, and what the `output` has around them; or nothing if it lacks one."""
    texts = [written(piece, row).text for piece in pieces]
    steps: list[Step] = []
    for piece, text in zip(pieces, texts, strict=True):
        if not text or text not in output:
            return ()
        before, _, output = output.partition(text)
        steps += [Constant(before), piece]
    steps.append(Constant(output))
    # A word of the row is more likely a piece that is missed than a constant.
    added = (step.text.lower() for step in steps if isinstance(step, Constant))
    copied = {word for text in added for word in WORD.findall(text) if len(word) > 1}
    if not pieces or not copied.isdisjoint(WORD.findall(row.lower())):
        return ()
    return tuple(step for step in steps if step != Constant(""))


def _with_exception(
    usual: Steps,
    exception: Steps,
    odd: Sequence[Example],
    rest: Sequence[Example],
    others: Sequence[str],
) -> list[Rival]:
    """Each way to tell the `odd` examples from the `rest`, the likeliest first."""
    found, rows = [], [row for row, _ in (*rest, *odd)]
    read = cells_read([step for step in usual if not isinstance(step, Constant)])
    for test, unless in Conditions(rows, others).telling([False] * len(rest) + [True] * len(odd)):
        share = sum(bool(test.spans(row)) != unless for row in others) / max(len(others), 1)
        cost = place_cost(test) + (_READ + _WIDE * share if test.cell in read else 0.0)
        found.append(Rival(branching(usual, exception, test, unless=unless), cost))
    found = sorted(found, key=lambda each: each.margin)[:_MOST_TESTS]
    return [replace(each, margin=each.margin - found[0].margin) for each in found]


def branching(usual: Steps, exception: Steps, test: Place, *, unless: bool) -> Steps:
    """The `exception` is for rows that have the `test`, or `unless` they have it."""
    return (
        *(_only(step, test, unless=not unless) for step in usual),
        *(_only(step, test, unless=unless) for step in exception),
    )


def _only(step: Step, test: Place, *, unless: bool) -> Step:
    """The `step`, for rows that have the `test`, or `unless` they have it."""
    if not isinstance(step, Constant):
        return replace(step, place=replace(step.place, test=test, unless=unless))
    if step.needs and not step.unless:
        return replace(step, needs=_only(step.needs, test, unless=unless))
    return replace(step, needs=Copy(test), unless=unless)
