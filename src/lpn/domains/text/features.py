"""What the networks see of a row: a few facts about each gap between two characters.

Letters and digits are seen only by their class, so every script looks alike.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Int, UInt8

from lpn.domains.text.symbols import (
    DIGIT,
    EDGE,
    LOWER,
    OTHER,
    PUNCTUATION,
    SPACE,
    UPPER,
    WORD,
    symbols_of,
)

MOST_LANDMARKS = 6

_SYMBOLS = OTHER + 1 + len(PUNCTUATION)
_COMMA = OTHER + 1 + PUNCTUATION.index(",")
_CLASSES = OTHER + 1

# How many values each fact can take, in the order of `gap_features`. Larger counts look alike.
SIZES = (
    *(_SYMBOLS,) * 6,
    *(_CLASSES,) * 6,
    *(10, 10, 8, 8),
    *(12, 8, 12, 8, 6, 6),
    *(8, 8, 8, 8, 10, 8, 10, 8, 8, 6, 5, 5, 24, 12),
    *(5, 5, 12),
    *(MOST_LANDMARKS + 2,) * 2,
)

Flat = Int[np.ndarray, " gaps"]
Flags = Bool[np.ndarray, " gaps"]


def find_landmarks(rows: Sequence[str]) -> tuple[str, ...]:
    """The words that most rows have, such as a label before a value."""
    distinct = dict.fromkeys(rows)
    counts = Counter(word for row in distinct for word in dict.fromkeys(WORD.findall(row)))
    usual = [word for word, count in counts.items() if count >= max(2, 0.75 * len(distinct))]
    return tuple(sorted(usual, key=str.isdigit)[:MOST_LANDMARKS])


def shape_of(row: str, landmarks: Sequence[str]) -> tuple[bytes, bytes]:
    """All that the networks can tell of a row: its symbols, and which landmark each is in."""
    marks = bytearray(len(row))
    for word in WORD.finditer(row) if landmarks else ():
        if word[0] in landmarks:
            marks[word.start() : word.end()] = [1 + landmarks.index(word[0])] * len(word[0])
    return symbols_of(row), bytes(marks)


def gap_features(
    shapes: Sequence[tuple[bytes, bytes]], size: int
) -> UInt8[np.ndarray, "rows size facts"]:
    """The facts about the gap before each character, for rows that are shorter than `size`."""
    # All rows are handled as one, in which every cell ends with an edge.
    right, marks = (
        np.frombuffer(b"\0".join(part) + b"\0", np.uint8).astype(np.int32)
        for part in zip(*shapes, strict=True)
    )
    left, index = np.roll(right, 1), np.arange(len(right))
    cells = _Segments(left == EDGE)
    kind = np.minimum(right, OTHER)
    run = np.where(kind == UPPER, LOWER, kind)
    tokens = _Segments((run != np.roll(run, 1)) | (kind == OTHER) | (kind == EDGE))
    alphanumeric = (run == LOWER) | (run == DIGIT)
    words = alphanumeric & ~np.roll(alphanumeric, 1)
    solid = (kind != SPACE) & (kind != EDGE)

    back, ahead = [tokens.first[index - 1]], [index]
    for _ in range(3):
        back.append(np.where(right[back[-1]] == EDGE, back[-1], tokens.first[back[-1] - 1]))
        ahead.append(np.where(right[ahead[-1]] == EDGE, ahead[-1], tokens.last[ahead[-1]] + 1))
    phrases = _Segments((left >= OTHER) | (left == EDGE))
    length = tokens.last - tokens.first + 1
    lengths = [len(symbols) + 1 for symbols, _ in shapes]
    rows = _Segments(np.isin(index, np.cumsum([0, *lengths])))
    landmark = np.where(alphanumeric, marks + 1, 0)
    wordy = alphanumeric | (right == EDGE)

    facts = [
        *(left, right, right[back[1]], right[ahead[1]], left[phrases.first], right[phrases.last]),
        *(kind[at] for at in (back[0], back[2], back[3], ahead[2], ahead[3])),
        np.roll(kind, -1) * (right != EDGE),
        *(index - tokens.first, (tokens.last + 1 - index) * ~tokens.opens),
        *(length[index - 1], length),
        *cells.rank(left),
        *cells.rank(right),
        *cells.rank(np.roll(run, 1) * _CLASSES + run),
        *cells.count(tokens.opens & (run == DIGIT)),
        *cells.count(tokens.opens & (run == LOWER)),
        *cells.count(words),
        *cells.count(solid & ~np.roll(solid, 1)),
        *cells.count(right == _COMMA),
        *cells.count(right == UPPER),
        *cells.count(right != EDGE),
        *phrases.count(words),
        rows.count(right == EDGE)[0],
        np.roll(landmark, 1)[_Segments(np.roll(wordy, 1)).first],
        landmark[_Segments(np.roll(wordy, 1)).last],
    ]
    capped = np.minimum(np.stack(facts, 1), np.array(SIZES) - 1)
    padded = np.zeros((len(shapes), size, len(SIZES)), np.uint8)
    padded[rows.number, index - rows.first] = capped
    return padded


class _Segments:
    """Consecutive segments of gaps, each of which begins where `opens` is true.

    Attributes:
        number: for each gap, that of its segment.
        first: for each gap, the first of its segment.
        last: likewise, the last.
    """

    def __init__(self, opens: Flags) -> None:
        self.opens, self.number = opens, np.cumsum(opens) - 1
        starts = np.flatnonzero(opens)
        self.first = starts[self.number]
        self.last = np.append(starts[1:], len(opens))[self.number] - 1

    def count(self, flags: Flags) -> tuple[Flat, Flat]:
        """How many are flagged in its segment before each gap, and from it on."""
        total = np.cumsum(flags)
        before = total - flags
        return before - before[self.first], total[self.last] - before

    def rank(self, kinds: Flat) -> tuple[Flat, Flat]:
        """How many gaps of its own kind its segment has before each, and after it."""
        keys = self.number * _SYMBOLS + kinds
        order = np.argsort(keys, kind="stable")
        alike, place = _Segments(np.diff(keys[order], prepend=-1) > 0), np.argsort(order)
        return place - alike.first[place], alike.last[place] - place
