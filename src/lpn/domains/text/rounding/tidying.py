"""Fitting the edges of a program's pieces to the unfilled rows, as a person would."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lpn.domains.text.rule.places import TEXT, Cut, Place, Token
from lpn.domains.text.rule.steps import (
    Constant,
    Convert,
    Copy,
    Rival,
    Step,
    Steps,
    run,
    with_step,
    written,
)
from lpn.domains.text.symbols import Example, cell_span

_ENDS = {
    0: re.compile(r"^[^\W\d_]{2,}(?=\W+\w)\S?"),
    -1: re.compile(r"(?<=\w\W)[^\W\d_]{2,}\W?$"),
}
_LEAST_SHARE = 0.08
_MOST_STRAYS, _STRAY_MARGIN = 2, 1.0


def tidied(steps: Steps, examples: Sequence[Example], others: Sequence[str]) -> Steps:
    """Where they make no difference to the `examples`, they are fitted to the `others`."""
    steps = _joined(steps)
    for varied in (_not_doubling, _with_one_sign, _without_accents, _with_companions):
        for number in range(len(steps)):
            other = steps if isinstance(steps[number], Constant) else varied(steps, number, others)
            if other != steps and all(run(other, row) == output for row, output in examples):
                steps = other
    return steps


def _joined(steps: Steps) -> Steps:
    """Neighbouring constants become one."""
    joined: list[Step] = []
    for step in steps:
        last = joined[-1] if joined else None
        if (
            isinstance(step, Constant)
            and isinstance(last, Constant)
            and step == replace(last, text=step.text)
        ):
            joined[-1] = replace(step, text=last.text + step.text)
        else:
            joined.append(step)
    return tuple(joined)


def _dropping(text: str, index: int) -> Cut:
    """It drops that `text`, if it is there, from the start (0) or the end (-1)."""
    return Cut("before" if index else "after", Token(TEXT, text), index, optional=True)


def _not_doubling(steps: Steps, number: int, rows: Sequence[str]) -> Steps:
    """A piece that already has the constant beside it in some `rows` loses it, as "5%" does."""
    if not isinstance(piece := steps[number], Copy):
        return steps
    texts = [written(piece, row).text for row in rows]
    ends = (number - 1, 0, str.startswith), (number + 1, -1, str.endswith)
    for beside, index, is_at_the_end in ends:
        if 0 <= beside < len(steps) and isinstance(constant := steps[beside], Constant):
            having = [text for text in texts if constant.text in text]
            if having and all(is_at_the_end(text, constant.text) for text in having):
                cut = _dropping(constant.text, index)
                piece = replace(piece, place=replace(piece.place, cuts=(*piece.place.cuts, cut)))
    return with_step(steps, number, piece)


def _with_one_sign(steps: Steps, number: int, rows: Sequence[str]) -> Steps:
    """A "+" before a number is left out of the `rows` in which that has a minus."""
    piece, before = steps[number], steps[number - 1] if number else None
    if not (isinstance(piece, Convert) and before == Constant("+")):
        return steps
    minus = Cut("only", Token(TEXT, "-"))
    needs = Copy(replace(piece.place, cuts=(*piece.place.cuts, minus)))
    if any(written(piece, x).text.startswith("-") != bool(written(needs, x).text) for x in rows):
        return steps
    return (*steps[: number - 1], Constant("+", needs, unless=True), *steps[number:])


def _without_accents(steps: Steps, number: int, _: Sequence[str]) -> Steps:
    """If one copy drops accents, so do the others."""
    piece = steps[number]
    if isinstance(piece, Copy) and any(isinstance(s, Copy) and s.drops_accents for s in steps):
        return with_step(steps, number, replace(piece, drops_accents=True))
    return steps


def _with_companions(steps: Steps, number: int, rows: Sequence[str]) -> Steps:
    """A piece that some `rows` lack takes with it the constants that make no sense alone."""
    if all(written(steps[number], row).text for row in rows):
        return steps
    pieces = [n for n, step in enumerate(steps) if not isinstance(step, Constant)]
    beside = {number + 1 if number == pieces[0] else number - 1}
    beside |= {number + 1} if number == pieces[-1] else set()
    return tuple(
        replace(step, needs=steps[number])
        if isinstance(step, Constant) and not step.needs and (n in beside or len(pieces) == 1)
        else step
        for n, step in enumerate(steps)
    )


def stray_rivals(steps: Steps, examples: Sequence[str]) -> Iterator[Rival]:
    """The 2nd word of "Ann Lee" and "Mark Hill Jr." may be the last one that is not "Jr."."""
    for number, step in enumerate(steps):
        if isinstance(step, Copy) and step.place.cuts and not step.place.further_cells:
            for place in _from_the_other_end(step.place, examples):
                other = replace(step, place=place)
                yield Rival(with_step(steps, number, other), _STRAY_MARGIN)


def _from_the_other_end(place: Place, rows: Sequence[str]) -> Iterator[Place]:
    """If its first cut reaches that end in most `rows`, and leaves a stray word in the rest."""
    first, *later = place.cuts
    cells = [row[slice(*cell_span(row, place.cell))] for row in rows]
    kept = [(cell, span) for cell in cells if (span := first.of(cell))]
    counts_forward = first.index >= 0
    beyond = [(cell[high:] if counts_forward else cell[:low]).strip() for cell, (low, high) in kept]
    strays = [each for each in beyond if each]
    if first.keeps != "only" or not 0 < len(strays) <= min(_MOST_STRAYS, len(beyond) / 2):
        return
    index = -1 if counts_forward else 0
    drops = [_dropping(each, index) for each in strays]
    yield replace(place, cuts=(*drops, replace(first, index=index), *later))


def affix_rivals(steps: Steps, examples: Sequence[str], others: Sequence[str]) -> Iterator[Rival]:
    """As "www." is, where the `examples`' hosts lack it and those of many `others` have it."""
    for number, step in enumerate(steps):
        # Nobody types a column that is a plain copy, so that must drop something.
        is_idle = isinstance(step, Copy) and steps == (Copy(Place(step.place.cell)),)
        if not (isinstance(step, Copy) and (step.place.cuts or is_idle)):
            continue
        shown = "\0".join(map(step.place.text, examples))
        texts = set(map(step.place.text, others))
        for index, pattern in _ENDS.items():
            counts = Counter(found[0] for text in texts if (found := pattern.search(text)))
            for word, count in counts.most_common(1):
                if word not in shown and count >= max(3, _LEAST_SHARE * len(texts)):
                    cut = _dropping(word, index)
                    other = replace(step, place=replace(step.place, cuts=(*step.place.cuts, cut)))
                    # A word that is joined on by a point is less likely a part of a name.
                    margin = 1.0 if word.endswith(".") or is_idle else 2.5
                    yield Rival(with_step(steps, number, other), margin, f'"{word}"')
