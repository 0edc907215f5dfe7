"""Fitting the edges of a program's pieces to the unfilled rows, as a person would."""

from collections.abc import Sequence

from msgspec.structs import replace

from lpn.domains.text.rule.places import FIRST_CHARACTER, TEXT, Cut, Token
from lpn.domains.text.rule.steps import (
    Constant,
    Copy,
    Step,
    Steps,
    run,
    with_step,
    written,
)
from lpn.domains.text.settling.number_slots import NUMERAL
from lpn.domains.text.symbols import Example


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


def dropping(text: str, index: int) -> Cut:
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
                cut = dropping(constant.text, index)
                piece = replace(piece, place=replace(piece.place, cuts=(*piece.place.cuts, cut)))
    return with_step(steps, number, piece)


def _with_one_sign(steps: Steps, number: int, rows: Sequence[str]) -> Steps:
    """A "+" before a number is left out of the `rows` in which that has a minus."""
    piece, before = steps[number], steps[number - 1] if number else None
    if not (isinstance(before, Constant) and before.text.endswith("+") and not before.needs):
        return steps
    assert not isinstance(piece, Constant)
    # What is rounded to zero loses its minus.
    texts = {row: text for row in rows if (text := written(piece, row).text).strip("0.,")}
    signed = [text.startswith("-") for text in texts.values()]
    # The plus of a phone's number, of "C++" or of "ann+news" is no sign.
    is_signed = any(signed) and all(map(NUMERAL.fullmatch, texts.values()))
    if before.text.endswith("++") or (isinstance(piece, Copy) and not is_signed):
        return steps
    minus = Cut("only", Token(TEXT, "-"))
    for cuts in ((minus,), (FIRST_CHARACTER, minus)):
        needs = Copy(replace(piece.place, cuts=(*piece.place.cuts, *cuts)))
        if signed == [bool(written(needs, row).text) for row in texts]:
            rest = [Constant(before.text[:-1])] * (before.text != "+")
            plus = Constant("+", needs, unless=True)
            return (*steps[: number - 1], *rest, plus, *steps[number:])
    return steps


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
