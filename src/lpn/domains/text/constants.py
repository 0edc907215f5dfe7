"""The strings that a program may write as they are. A latent names one by its place in a list."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from lpn.domains.text.choices import MOST_CONSTANTS
from lpn.domains.text.coincidences import words_of
from lpn.domains.text.symbols import WORD

_TOKEN = re.compile(rf"{WORD.pattern}|.", re.DOTALL)
_MOST_COMPARED = 8


class Constant(NamedTuple):
    """A `text`, the `share` of the outputs that have it, and whether it is all that they share."""

    text: str
    share: float = 1.0
    maximal: bool = False


def find_constants(
    examples: Sequence[tuple[str, str]], copied: Set[str] = frozenset()
) -> tuple[Constant, ...]:
    """The empty string, and then what (row, output) `examples` share, the likeliest first.

    Letters and digits must be in two outputs. Otherwise a typing error would pass for a constant.
    None has one of the `copied` words.
    """
    distinct = [(row, output) for row, output in dict.fromkeys(examples) if output]
    outputs, least = [output for _, output in distinct], min(2, len(set(examples)))
    ranks: dict[str, int] = {}
    for rank, text in sorted(_candidates(distinct[:_MOST_COMPARED])):
        ranks.setdefault(text, rank)
    found = []
    for text, rank in ranks.items():
        count = sum(text in output for output in outputs)
        if (count >= least or not WORD.search(text)) and copied.isdisjoint(words_of(text)):
            found.append(Constant(text, count / len(outputs), maximal=rank == 0))
    found.sort(key=lambda each: (-each.share, ranks[each.text], -len(each.text), each.text))
    return Constant(""), *found[: MOST_CONSTANTS - 1]


def _candidates(examples: Sequence[tuple[str, str]]) -> Iterator[tuple[int, str]]:
    """Each after its rank. The best, 0, is for a longest span that all outputs have."""
    outputs = [output for _, output in examples]
    if not outputs:
        return
    for start, end in _shared(outputs[0], outputs[1:]):
        if end - start > 1 or start == 0 or end == len(outputs[0]):
            yield 0, outputs[0][start:end]
        yield from _trimmed(outputs[0], start, end, 1)
    if len(outputs) > 2:
        for output, other in pairwise([*outputs, outputs[0]]):
            for start, end in _shared(output, [other]):
                yield from _trimmed(output, start, end, 3)
    for row, output in examples:
        start, copied = 0, set(WORD.findall(row.lower()))
        for word in (each for each in WORD.finditer(output) if each[0].lower() in copied):
            yield from _trimmed(output, start, word.start(), 1)
            start = word.end()
        yield from _trimmed(output, start, len(output), 1)
        yield from ((4, token) for token in _TOKEN.findall(output))
        yield from ((2, marks) for marks in WORD.split(output) if marks)


def _shared(text: str, others: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The longest spans of `text` that all `others` have too."""
    end = 0
    for start in range(len(text)):
        end = before = max(end, start)
        while end < len(text) and all(text[start : end + 1] in other for other in others):
            end += 1
        if end > before:
            yield start, end


def _trimmed(text: str, start: int, end: int, rank: int) -> Iterator[tuple[int, str]]:
    """The whole tokens of a span, and those less one or two at either end."""
    edges = [0, *(token.end() for token in _TOKEN.finditer(text))]
    cuts = [edge for edge in edges if start <= edge <= end]
    for left, first in enumerate(cuts[:3]):
        for right, last in enumerate(cuts[:-4:-1]):
            if first < last:
                yield rank + left + right, text[first:last]
