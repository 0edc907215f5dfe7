"""The cuts that lead from one example's cell to a span of it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from msgspec.structs import replace

from lpn.domains.text.rounding.costs import cut_cost
from lpn.domains.text.rule.places import (
    BETWEEN,
    LIKE,
    TEXT,
    WORD_WITH,
    Cut,
    Side,
    Span,
    Token,
    find,
    likeness,
)
from lpn.domains.text.symbols import LETTERS

Cuts = tuple[Cut, ...]

_MARKS = re.compile(r"[\W_]+")
_START = re.compile(r"([^\W\d_]+)(?:[^\w\s]|_)")  # As of "https://t.co".
_TAKEN = (
    "word",
    "number",
    "run of letters",
    "run of letters and digits",
    "word of camel case",
    "item of a list",
    "text in quotes",
)
_KINDS = [
    Token(each)
    for each in (*_TAKEN, "word in capitals", "capital", "letter", "mark", "wide gap", "character")
]
_SIGNED = Token("signed number")
_FURTHEST = 12  # Nobody counts more tokens than these, unless they are characters.
_REACH = 16
_MOST_FIRST_CUTS = {2: 30, 3: 6}  # By how many cuts there may be in all.
# Characters. Long rows have very many cuts, and no development job needs more than these.
_MOST_SCANNED = 2**16


class Cutter:
    """Finds cuts by the marks of the examples' `rows`, and by words that they or `others` share."""

    def __init__(self, rows: Sequence[str], others: Sequence[str] = ()) -> None:
        self._shared = _common(rows, 2) | _common(others, max(2, len(others) // 8))
        self.texts, self.to = cache(self._texts), cache(self._to)
        self.around, self._scanned = cache(self._around), 0

    @property
    def is_spent(self) -> bool:
        """From then on, it finds only the ways that take one cut."""
        return self._scanned > _MOST_SCANNED

    def _texts(self, text: str) -> list[Token]:
        """The marks and shared words of a `text`, alone and with their neighbours."""
        found = []
        for marks in _MARKS.findall(text):
            found += [*marks, marks[:2], marks[-2:], marks[:3], marks[-3:], marks.strip()[:3]]
        for word in LETTERS.finditer(text):
            if word[0] in self._shared:
                before, after = text[: word.start()][-1:], text[word.end() :][:2]
                before, after = before * (not before.isalnum()), _MARKS.match(after)
                after = after[0] if after else ""
                found += map(str.strip, (word[0], before + word[0], word[0] + after))
        shared = (each for each in LETTERS.finditer(text) if each[0] in self._shared)
        for word, following in pairwise(shared):
            if text[word.end() : following.start()] == " ":
                found.append(text[word.start() : following.end()])
        return [Token(TEXT, each) for each in dict.fromkeys(found) if each]

    def _to(self, text: str, span: Span, most: int) -> list[Cuts]:
        """Each way to get to that `span` of a `text`, with up to so many cuts."""
        low, high = span
        if span == (0, len(text)):
            return [()]
        found: list[Cuts] = [(cut,) for cut in self._exactly(text, span)]
        self._scanned += len(text)
        tried = Counter[bool]()
        for first, (start, stop) in (
            self.around(text, span) if most > 1 and not self.is_spent else ()
        ):
            reaches = (start == low > 0) or (stop == high < len(text))
            tried[reaches] += 1
            if (start, stop) == span or tried[reaches] > _MOST_FIRST_CUTS[most]:
                continue
            for rest in self.to(text[start:stop], (low - start, high - start), most - 1):
                if reaches or _moves(first, rest[0]):
                    found.append((first, *rest))
        return found

    def _around(self, text: str, span: Span) -> list[tuple[Cut, Span]]:
        """The cuts that narrow a `text` and keep all of that `span`, the plainest first."""
        found = []
        for token in self._tokens(text, span):
            for cut in _cuts_at(token, text, span):
                kept = cut.of(text)
                if kept and kept[0] <= span[0] and span[1] <= kept[1] and kept != (0, len(text)):
                    found.append((cut, kept))
        return sorted(found, key=lambda each: cut_cost(each[0]))

    def _exactly(self, text: str, span: Span) -> Iterator[Cut]:
        is_inside = span[0] > 0 and span[1] < len(text)
        for token in self._tokens(text, span):
            if not (is_inside and token.kind == TEXT):
                cuts = _cuts_at(token, text, span, exactly=True)
                yield from (cut for cut in cuts if cut.of(text) == span)

    def _tokens(self, text: str, span: Span) -> list[Token]:
        taken, near = text[slice(*span)], _near(text, span)
        texts = [
            each for each in self.texts(text) if each.text in near or _MARKS.fullmatch(each.text)
        ]
        own = [Token(BETWEEN, each.text) for each in texts if _is_a_separator(each.text)]
        own += [Token(WORD_WITH, each) for each in dict.fromkeys(taken) if each in "@#/=:$%_"]
        if (start := _START.match(taken)) and start[1] in self._shared:
            own.append(Token(WORD_WITH, start[0]))
        is_hyphen = taken[:1] == "-" and text[: span[0]][-1:].isalnum()
        if find(_SIGNED, taken) == ((0, len(taken)),) and not is_hyphen:
            own.append(_SIGNED)
        if taken.isdecimal():
            own.append(Token(LIKE, "0" * len(taken)))
        elif "9" in (form := likeness(taken)) and len(form) < 16:
            own.append(Token(LIKE, form))
        return [*texts, *_KINDS, *own]


def _near(text: str, span: Span) -> str:
    """What is around the ends of a `span`. A word that is further off is no landmark of it."""
    return "\0".join(text[max(gap - _REACH, 0) : gap + _REACH] for gap in span)


def _common(rows: Sequence[str], least: int) -> set[str]:
    counts = Counter(word for row in set(rows) for word in set(LETTERS.findall(row)))
    return {word for word, count in counts.items() if count >= least}


def _is_a_separator(text: str) -> bool:
    return not text.isspace() and not any(map(str.isalnum, text))


def _cuts_at(token: Token, text: str, span: Span, *, exactly: bool = False) -> Iterator[Cut]:
    """At each such `token`, to the side that has the `span`. `exactly` asks for those beside it."""
    found, (low, high) = find(token, text), span
    counts = token.kind == "character"
    is_taken = token.kind in _TAKEN or token.text or token == _SIGNED
    for number, (start, stop) in enumerate(found):
        sides: list[Side] = []
        if start <= low and high <= stop and is_taken and token.kind != TEXT:
            sides.append("only")
        if token.kind not in (BETWEEN, WORD_WITH, LIKE):
            is_far = (exactly or counts) and not (start == low or stop == high)
            if start <= low and not is_far and (start == low or not exactly):
                sides.append("from")
            if stop >= high and not is_far and (stop == high or not exactly):
                sides.append("through")
            if stop <= low and not ((exactly or counts) and text[stop:low].strip()):
                sides.append("after")
            if start >= high and not ((exactly or counts) and text[high:start].strip()):
                sides.append("before")
        for index in (number, number - len(found)) if sides else ():
            if abs(index) <= _FURTHEST or counts:
                yield from (
                    _usual(Cut(side, token, index))
                    for side in sides
                    if not _is_said_otherwise(side, token, index)
                )


def _is_said_otherwise(side: Side, token: Token, index: int) -> bool:
    """Whether another cut does the same: up to the 4th character is through the 3rd."""
    if token.kind in ("character", "word"):
        return side in (("from", "before") if index >= 0 else ("after", "through")) or (
            token.kind == "word" and (side, index) in (("through", 0), ("from", -1))
        )
    if token.kind == BETWEEN:
        return index in (0, -1)
    return token.text == " "


def _usual(cut: Cut) -> Cut:
    return replace(cut, optional=cut.is_usually_optional)


def _moves(first: Cut, second: Cut) -> bool:
    """Whether the `first` changes the end from which the `second` counts."""
    idle = ("before", "through") if second.index >= 0 else ("after", "from")
    return first.keeps not in idle


def with_each_option(cuts: Cuts) -> list[Cuts]:
    """The `cuts`, and then with each or all of them taking a missing token the other way."""
    flipped = [replace(cut, optional=not cut.optional) for cut in cuts]
    singly = [(*cuts[:n], each, *cuts[n + 1 :]) for n, each in enumerate(flipped)]
    return list(dict.fromkeys([cuts, *singly, tuple(replace(cut, optional=True) for cut in cuts)]))
