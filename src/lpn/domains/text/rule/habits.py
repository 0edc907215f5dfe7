"""What a piece has in common in all examples, and how odd it is in a row that breaks with that."""

import re
from collections.abc import Sequence, Set
from enum import Enum
from functools import lru_cache
from itertools import pairwise

from lpn.domains.text import amounts
from lpn.domains.text.rule.places import Spans, likeness, outline
from lpn.domains.text.rule.steps import Convert, Piece
from lpn.domains.text.symbols import CELL_END, LETTERS

_UNIT = re.compile(r"\s?([^\W\d_]+|[%\u2030])")
_NEXT_WORD, _FIRST_WORD = re.compile(r"[\W_]{1,3}([^\W\d_]+)"), re.compile(r"([^\W\d_]+)[\W_]")
_KEY = re.compile(r"""["']?(?:=| ?:["'])([^\W\d_]+)""")  # Read backwards: id=7, or "id": "7".
_DANGLING = re.compile(r"[,;:|]$|^[\W_]+$")
_MINUS = re.compile(r"[^Aa0 ]?[-\u2212]( |$)")  # Read backwards from a number among words.
_ANY_SIGN = re.compile(r"^[+\u2212](?=0)")
_SIGN = re.compile(r"[-(\u2212]")
_STRONG_MARKS = ",;:|/?#([_"
_BRACKETS = ("()", "[]", "{}")
_EDGE, _WITHIN = "", "within"  # What lies beyond a cell's end, and beyond a cut within a word.
_AGAIN_MISSING = 0.6  # If only finding it could be odd, a place that is never found would win.
_WITHOUT_THE_WORD = 0.3  # A word that the row lacks altogether may have been there by chance.
_MOST_AT_AN_END = 1.2  # The facts about one end of a piece mostly change together.
_MOST_FURTHER_OFF = 1.0  # Where only those beyond its neighbour do, that is no reason for a flag.
_ONE_WITNESS = 0.35  # What only one example shows may be chance.
_AT_AN_EDGE = 0.3  # A cell's end is a natural place to stop, whatever the examples stop at.


class Habit(Enum):
    """A fact about a piece: how odd it is for that to be new, and the doubt that it raises.

    The weights were chosen on the development jobs.
    """

    FOUND = 1.5, "it lacks a part that the examples have"
    BEFORE = 1.0, "a part of it starts at a kind of place where no example's does"
    AFTER = 1.0, "a part of it stops at a kind of place where no example's does"
    FURTHER_BEFORE = 0.45, "a part of it comes after something unlike the examples'"
    FURTHER_AFTER = 0.45, "a part of it comes before something unlike the examples'"
    WORD_BEFORE = 0.7, "a part of it does not follow the word that the examples' do"
    KEY = 1.6, "a part of it is not under the key that the examples' are"
    WORD_AFTER = 0.7, "a part of it is not followed by the word that the examples' are"
    ALL_BEFORE = 0.62, "what it drops at the start is unlike what the examples drop"
    ALL_AFTER = 0.62, "what it drops at the end is unlike what the examples drop"
    FIRST = 0.4, "a part of it begins unlike the examples'"
    FIRST_WORD = 0.7, "a part of it does not begin with the word that the examples' do"
    LAST = 0.4, "a part of it ends unlike the examples'"
    FORM = 0.3, "a part of it has another form than the examples'"
    LETTERS = 1.0, "a part of it has no letters, unlike the examples'"
    DANGLING = 1.0, "a part of it ends in a stray mark"
    MARK = 0.8, "a part of it has a mark that no example's has"
    LAYOUT = 1.3, "a part of it has other digits or marks than the examples'"
    LENGTH = 0.3, "a part of it has another length than the examples'"
    PAIRED = 1.0, "it has half a pair of brackets"
    PASSES = 0.8, "it goes past a mark at which the examples are cut"
    SPLITS = 1.0, "it cuts a word or a number in two, which no example does"
    DROPPED = 0.5, "it drops other characters than the examples do"
    UNIT = 2.2, "its number has a unit, unlike the examples'"
    SIGN = 2.2, "it may drop a number's sign"

    def __init__(self, weight: float, doubt: str) -> None:
        self.weight, self.doubt = weight, doubt

    __hash__ = object.__hash__  # Enum's own is slow.


_OF_PLAIN_WORDS = Habit.WORD_BEFORE, Habit.FIRST_WORD, Habit.WORD_AFTER
_OF_WORDS = Habit.KEY, *_OF_PLAIN_WORDS
_START = Habit.BEFORE, Habit.FURTHER_BEFORE, Habit.WORD_BEFORE, Habit.ALL_BEFORE
_STOP = Habit.AFTER, Habit.FURTHER_AFTER, Habit.WORD_AFTER, Habit.ALL_AFTER
_OWN = Habit.FIRST, Habit.FIRST_WORD, Habit.LAST, Habit.FORM, Habit.LAYOUT, Habit.LENGTH
_BORDERS = Habit.BEFORE, Habit.AFTER, Habit.FURTHER_BEFORE, Habit.FURTHER_AFTER


class Habits:
    """Those of a `piece` that is made from these `spans` in the examples' `rows`.

    Attributes:
        words: on which they depend. All else that they see of a row is its outline.
    """

    def __init__(self, piece: Piece, rows: Sequence[str], spans: Sequence[Spans]) -> None:
        self._converts, self._always_found = isinstance(piece, Convert), all(spans)
        found = {(row, each) for row, each in zip(rows, spans, strict=True) if each}
        facts = [_facts(self._converts, *each) for each in found]
        self._seen = {habit: {each[habit] for each in facts} for habit in (facts or [{}])[0]}
        for habit in _OF_WORDS:
            if len(found) < 2 or len(self._seen[habit]) > 1 or None in self._seen[habit]:
                self._seen.pop(habit, None)
        for habit, unsaid in ((Habit.LAYOUT, None), (Habit.LETTERS, False)):
            if unsaid in self._seen.get(habit, ()):
                del self._seen[habit]
        is_whole = all(each[Habit.BEFORE] == each[Habit.AFTER] == _EDGE for each in facts)
        if is_whole and not (self._converts or piece.place.each):  # A whole cell may be anything.
            self._seen = {}
        self.words = {str(word) for habit in _OF_WORDS for word in self._seen.get(habit, ())}
        # The more the examples vary in a fact, the less odd is a new value of it.
        self._weights = {
            habit: habit.weight * _steadiness(len(seen), _witnesses(habit, found))
            for habit, seen in self._seen.items()
        }
        taken = "".join(row[low:high] for row, each in found for low, high in each)
        self._borders = {str(each) for habit in _BORDERS for each in self._seen.get(habit, ())}
        self._borders -= {*taken, *"Aa0 ", _EDGE}
        self._new_marks = set(_STRONG_MARKS) - set(taken) if self._seen else set()
        # In free text, one more mark is no surprise.
        self._passing = Habit.PASSES.weight / max(1, len(set(outline(taken)) - set("Aa0 ")) / 2)

    def broken(self, row: str, spans: Spans) -> dict[Habit, float]:
        """Those that the piece breaks at these `spans` of a `row`, and how odd each makes it."""
        if not spans:
            return (
                {Habit.FOUND: Habit.FOUND.weight}
                if self._always_found
                else {Habit.FOUND: _AGAIN_MISSING}
            )
        facts = _facts(self._converts, row, spans)
        broken = {
            habit: weight
            for habit, weight in self._weights.items()
            if facts[habit] not in self._seen[habit]
        }
        for habit in broken.keys() & _OF_PLAIN_WORDS:
            if not all(str(word) in LETTERS.findall(row) for word in self._seen[habit]):
                broken[habit] *= _WITHOUT_THE_WORD
        if self._converts:
            # What stands beside a cell's only number or date does not help to find it.
            is_alone = "9" not in f"{facts[Habit.ALL_BEFORE]}{facts[Habit.ALL_AFTER]}"
            return {
                k: v for k, v in broken.items() if k in (Habit.UNIT, Habit.SIGN) or not is_alone
            }
        for side, other in ((_START, Habit.AFTER), (_STOP, Habit.BEFORE)):
            total = sum(broken.get(habit, 0) for habit in side)
            most = _MOST_AT_AN_END if side[0] in broken else _MOST_FURTHER_OFF
            scale = min(1, most / total) if total else 1
            if facts[side[0]] == _EDGE and not (other in broken and facts[other] == _EDGE):
                scale = _AT_AN_EDGE
            broken |= {habit: broken[habit] * scale for habit in side if habit in broken}
        taken = set().union(*(row[low:high] for low, high in spans))
        if taken & self._new_marks:
            broken[Habit.MARK] = Habit.MARK.weight
        if taken & self._borders:
            broken[Habit.PASSES] = self._passing
        return broken


def _witnesses(habit: Habit, found: Set[tuple[str, Spans]]) -> int:
    """How many examples show a `habit` anew. Those that repeat the text that it is about do not."""
    if habit in _OWN:
        return len({row[spans[0][0] : spans[-1][1]] for row, spans in found})
    if habit in _START[1:]:
        return len({row[: spans[0][0]] or row for row, spans in found})
    if habit in _STOP[1:]:
        return len({row[spans[-1][1] :] or row for row, spans in found})
    return len(found)


def _steadiness(values: int, witnesses: int) -> float:
    return (1 - (values - 1) / (witnesses - 1)) ** 2 if witnesses > 1 else _ONE_WITNESS


@lru_cache(2**14)
def _facts(converts: bool, row: str, spans: Spans) -> dict[Habit, object]:
    low, high = spans[0][0], spans[-1][1]
    # Both are read away from the piece.
    left, right = row[:low].rpartition(CELL_END)[2][::-1], row[high:].partition(CELL_END)[0]
    before, after = outline(left).rstrip(), outline(right).rstrip()
    text = "".join(row[start:stop] for start, stop in spans) or " "
    own, word_before = _ANY_SIGN.sub("-", outline(text)), _word(_NEXT_WORD, left)
    key = _word(_KEY, left)
    facts: dict[Habit, object] = {
        Habit.BEFORE: _neighbour(before, own[0]),
        Habit.AFTER: _neighbour(after, own[-1]),
        Habit.FURTHER_BEFORE: _next_solid(before),
        Habit.FURTHER_AFTER: _next_solid(after),
        Habit.WORD_BEFORE: word_before and word_before[::-1],
        Habit.KEY: key and key[::-1],
        Habit.FIRST_WORD: None if converts else _word(_FIRST_WORD, text),
        Habit.WORD_AFTER: _word(_NEXT_WORD, right),
        Habit.ALL_BEFORE: likeness(before),
        Habit.ALL_AFTER: likeness(after),
    }
    is_alone = not any(each in before + after for each in "Aa0")
    sign = _SIGN.search(before + after) if is_alone else _MINUS.match(before)
    facts[Habit.SIGN] = own[0] == "0" and bool(sign)
    if converts:
        unit = _UNIT.match(right)
        return facts | {Habit.UNIT: bool(unit) and not amounts.is_currency(unit[1])}
    form, gaps = likeness(own), (row[start:stop] for (_, start), (stop, _) in pairwise(spans))
    return facts | {
        Habit.FIRST: own[0],
        Habit.LAST: own[-1].lower(),
        Habit.FORM: form,
        Habit.LETTERS: "x" in form,
        Habit.LAYOUT: form if "9" in form else own if own.isupper() else None,
        Habit.DANGLING: any(_DANGLING.search(row[start:stop]) for start, stop in spans),
        Habit.LENGTH: len(own),
        Habit.PAIRED: all(
            own.count(opening) == own.count(closing) for opening, closing in _BRACKETS
        ),
        Habit.SPLITS: _WITHIN in (facts[Habit.BEFORE], facts[Habit.AFTER]),
        Habit.DROPPED: frozenset(likeness("".join(gaps))),
    }


def _word(pattern: re.Pattern[str], text: str) -> str | None:
    return match[1] if (match := pattern.match(text)) else None


def _neighbour(beyond: str, end: str) -> str:
    """The class of what is next to a piece's `end`."""
    first = beyond[:1]
    return _WITHIN if first + end in ("aa", "00", "aA", "AA", "0a", "0A") else first


def _next_solid(beyond: str) -> str:
    """Across any spaces. Several are a gap between columns."""
    return "  " if beyond.startswith("  ") else beyond.lstrip()[:1].lower()
