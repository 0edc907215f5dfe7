"""Copies in which a few words or marks are replaced by others."""

import difflib
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lpn.domains.text.rule.places import TEXT, Place, Token, find
from lpn.domains.text.rule.steps import MOST_REPLACED, Convert, Copy, Rival, Steps, run, written
from lpn.domains.text.symbols import CELL_END, LETTERS, WORD, Example

_TOKEN = re.compile(rf"{WORD.pattern}|.", re.DOTALL)
_MOST_MISTYPED = 2  # Characters. An example that differs in more is meant so.
_ONE_WITNESS = 1.5  # The margin of a word's replacement that only one example shows.


def replacing_words(examples: Sequence[Example], others: Sequence[str]) -> list[Rival]:
    """A whole cell with other words for some, and its rivals; or nothing if that does not fit."""
    for cell in range(examples[0][0].count(CELL_END) + 1):
        whole = (Copy(Place(cell)),)
        odd = [(row, output) for row, output in examples if run(whole, row) != output]
        if len(set(odd)) < 2 or not all(_rewords(run(whole, x), y) for x, y in odd):
            continue
        for programs in with_replacements(whole, odd, others):
            (copy,) = steps = programs[0].steps
            # Only a word that is replaced twice shows that the job is of this kind.
            repeats = isinstance(copy, Copy) and len(copy.replacements) < len(set(odd))
            if repeats and all(run(steps, row) == output for row, output in examples):
                return programs
    return []


def is_plainly_replaced(replacing: Steps, spliced: Steps, others: Sequence[str]) -> bool:
    """Whether most `others` have a word that is replaced, where `spliced` only cuts and joins."""
    if len(spliced) < 2 or any(isinstance(step, Convert) for step in spliced):
        return False
    parts = ((row, written(step, row)) for step in replacing for row in others)
    changed = sum(part.text != row[slice(*part.spans[0])] for row, part in parts if part.spans)
    return changed > len(others) / 2


def _rewords(text: str, wanted: str) -> bool:
    """Whether each change is of one word for another, and not only of its case."""
    return all(
        len(LETTERS.findall(old)) == 1 and LETTERS.search(new) and old.lower() != new.lower()
        for old, new in _changes(text, wanted)
    )


def with_replacements(
    usual: Steps, odd: Sequence[Example], others: Sequence[str]
) -> Iterator[list[Rival]]:
    """A copy replaces some marks or words that `others` have too: "Univ." for "University"."""
    for number, piece in enumerate(usual):
        if not isinstance(piece, Copy):
            continue
        head, tail = usual[:number], usual[number + 1 :]
        shown = [
            _changes(
                written(piece, x).text, y.removeprefix(run(head, x)).removesuffix(run(tail, x))
            )
            for x, y in set(odd)
        ]
        changes = sorted(set().union(*shown), key=lambda each: (-len(each[0]), each))
        texts = [written(piece, row).text for row in others]
        once = [c for c in changes if sum(c in each for each in shown) == 1 and WORD.search(c[0])]
        if (
            0 < len(changes) <= MOST_REPLACED
            and all(old and any(find(Token(TEXT, old), x) for x in texts) for old, _ in changes)
            and not any(may_be_mistyped(*each) for each in once)
            # To replace all of a piece is to look it up.
            and {old for old, _ in changes}.isdisjoint(written(piece, x).text for x, _ in odd)
        ):
            steps = (*head, replace(piece, replacements=tuple(changes)), *tail)
            sure = replace(piece, replacements=tuple(c for c in changes if c not in once))
            what = f'whether "{once[0][0]}" is always replaced' if once else ""
            yield [
                Rival(steps, 0.0),
                *[Rival((*head, sure, *tail), _ONE_WITNESS, what)] * bool(once),
            ]


def _changes(text: str, wanted: str) -> set[tuple[str, str]]:
    """Each run of words and marks of a `text` that is another in the `wanted` one."""
    old, new = _TOKEN.findall(text), _TOKEN.findall(wanted)
    edits = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return {("".join(old[a:b]), "".join(new[c:d])) for kind, a, b, c, d in edits if kind != "equal"}


def may_be_mistyped(right: str, typed: str) -> bool:
    edits = difflib.SequenceMatcher(None, right, typed).get_opcodes()
    changed = (max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")
    return sum(changed) <= _MOST_MISTYPED
