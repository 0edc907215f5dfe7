"""What a step costs, roughly in nats: by its plainness, and by what it makes of unfilled rows."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from msgspec.structs import replace

from lpn.domains.text import moments
from lpn.domains.text.numbers import Operation
from lpn.domains.text.program import Output
from lpn.domains.text.rounding.sketches import Texts
from lpn.domains.text.rule.conversions import Conversion, NumberConversion
from lpn.domains.text.rule.habits import Habits
from lpn.domains.text.rule.likeness import overlaps
from lpn.domains.text.rule.places import (
    BETWEEN,
    LIKE,
    OUTSIDE_BRACKETS,
    TEXT,
    WHOLE,
    WORD_WITH,
    Cut,
    Place,
    Spans,
    Token,
)
from lpn.domains.text.rule.steps import (
    Constant,
    Convert,
    Copy,
    Piece,
    Step,
    Steps,
    Written,
    written,
)
from lpn.domains.text.symbols import WORD, form_of

_PIECE, _CUT, _REPEAT, _CONDITION = 1.0, 0.6, 1.2, 1.0
_KINDS = {
    "word": 0.5,
    "number": 0.8,
    "signed number": 0.6,
    "wide gap": 0.2,
    "run of letters and digits": 1.4,
    "run of letters": 1.4,
    "word of camel case": 1.6,
    "character": 1.3,
    "text in quotes": 0.5,
    "cell": 0.0,
    OUTSIDE_BRACKETS: 0.0,
    WHOLE: 0.0,
    LIKE: 1.1,
    WORD_WITH: 1.0,
}
_RARE_KIND = 1.8
_AFTER_ZEROS = re.compile(r"(?<!\d)0+[1-9]$")
_WEAK_MARKS = ("-", ".", "'", "_")  # They are often inside a name or a number.
# Chosen on the development jobs.
_ODDITY = 0.25  # What rows that break the examples' habits cost, by the log of their sum,
_AVOIDABLE = 0.6  # and what they cost on top of that if another piece keeps them.
_USUALLY_ODD = 2.0  # By their mean, so that it tells if most rows do.
_RARELY_FOUND = 1.5  # A piece that few rows have is seldom in every example.
_NEEDLESS = 1.1  # A needless conversion costs about as much as a copy.
_RARE_STEP = 2.2  # What it costs to round to other than a power of ten.
_SQUEEZING = 1.5  # A conversion that makes one value of all examples may be a constant.
_AD_HOC = 2.0  # A word that only some examples have can excuse any of them.
_COUNTED_EXCUSE = 1.0  # So can a count of marks that only some reach.
_IDLE = 1.0  # A cut that makes no difference to any example.
_ANY_MARK = 1.0  # A cut at any mark, where the examples are all cut at the same.
_CUT_ZEROS = 2.0  # Leading zeros are dropped by reading the number, and not by counting them.
_ONE_VALUE = 4.0  # Few people fill a column with a constant.
_TWICE = 10.0  # How odd it is to copy a text twice.
_DISSENT = 1.0  # What it costs to differ from all latents in every row.
WIDEST_MARGIN = 4.0  # A program that costs this much more than the best is no rival of it.
_MOST_WEIGHED, _MOST_ALIKE, _PROBES = 40, 8, 10


def cost_of(step: Step) -> float:
    match step:
        case Constant(text, place):
            return 0.1 + _words_cost(text) + _CONDITION * bool(place)
        case Copy(place, case, drops_accents, separator):
            style = 0.2 * bool(case) + 0.2 * drops_accents + _words_cost(separator)
            return _PIECE + place_cost(place) + style
        case Convert(place, conversion, index):
            return _PIECE + place_cost(place) + _index_cost(index) + _conversion_cost(conversion)
    raise TypeError(step)


def plainness(steps: Steps) -> float:
    """What they cost before any row is seen."""
    return sum(map(cost_of, steps))


def _conversion_cost(conversion: Conversion) -> float:
    """Among so many roundings, one fits three examples by chance. People use few of them."""
    if not isinstance(conversion, NumberConversion):
        minutes = conversion.rounding.minutes
        return 0.0 if not minutes else 0.4 if minutes in (15, 30, 60) else _RARE_STEP
    operation = conversion.operation or Operation()
    is_rare = operation.step.strip("0.") not in ("", "1")
    return _RARE_STEP * is_rare + 0.3 * bool(operation.power)


def _words_cost(constant: str) -> float:
    """Examples from the top of a sorted table share a lot by chance."""
    return sum(min(1.8 + 0.5 * len(word), 3.8) for word in WORD.findall(constant))


def place_cost(place: Place) -> float:
    repeat = _REPEAT + 0.6 * _token_cost(place.each) - 0.3 * place.replaces if place.each else 0
    if place.further_cells and place.each != Token("cell"):
        repeat += 1.5
    return sum(map(cut_cost, place.cuts)) + repeat + 0.8 * place.further_cells


@lru_cache(2**14)
def cut_cost(cut: Cut) -> float:
    kind, cost = cut.token.kind, _CUT + _token_cost(cut.token)
    if cut.optional != cut.is_usually_optional:
        cost += 0.3 if cut.optional and cut.keeps != "only" else 2.0
    if kind == "character":
        is_initial = cut.index == 0 and cut.keeps == "through"
        return cost + 0.1 * min(abs(cut.index), 10) + 0.3 * (cut.index < 0) - 0.9 * is_initial
    if kind == TEXT:
        cost += 0.7 * (cut.keeps in ("from", "through"))
    elif cut.keeps != "only" and kind != "wide gap":
        cost += 0.3 if kind == "word" else 0.7
    is_a_field = kind == "word" and cut.keeps == "only" and cut.index > 0  # As a log's are.
    return cost + _index_cost(cut.index) - 0.4 * is_a_field


def _index_cost(index: int) -> float:
    if index in (0, -1):
        return -0.2 * index
    return 0.4 + 0.15 * abs(index) + 0.2 * (index < 0)


def _token_cost(token: Token) -> float:
    if token.kind == WORD_WITH and len(token.text) > 1:
        return 0.4
    if token.kind not in (TEXT, BETWEEN):
        return _KINDS.get(token.kind, _RARE_KIND)
    if any(map(str.isalnum, token.text)):
        return 0.5 + 0.2 * (" " in token.text) if len(token.text) > 1 else 1.0
    if token.text.isspace():
        return 0.6 if len(token.text) == 1 else 2.0  # A wide gap is seldom of one width.
    return 0.4 if token.text in _WEAK_MARKS else 0.1 if len(token.text) == 1 else 0.05


class Option(NamedTuple):
    """A `step`, and its `cost` in the light of the unfilled rows."""

    cost: float
    step: Step


class Scales:
    """Knows the examples' rows, some `others`, and each latent's `outputs` for both."""

    def __init__(
        self, examples: Sequence[str], others: Sequence[str], outputs: Sequence[Sequence[Output]]
    ) -> None:
        self._examples, self._others = examples, others
        forms = list({form_of(row): row for row in others}.values())
        self._probes = forms[:: 1 + len(forms) // _PROBES]
        self._ranked: dict[tuple, list[Option]] = {}
        self._outputs: dict[Piece, list[Written]] = {}
        self._habits: dict[tuple, Callable[[str, Spans], float]] = {}
        # For what some neighbouring parts write in the examples, those parts in the other rows.
        self._readings: dict[Texts, list[list[list[str]]]] = defaultdict(list)
        for of_latent in outputs:
            parts = list(map(_parts, of_latent))
            for start, stop in combinations(range(len(parts[0]) + 1), 2):
                texts = tuple("".join(each[start:stop]) for each in parts[: len(examples)])
                self._readings[texts].append([each[start:stop] for each in parts[len(examples) :]])

    def ranked(self, texts: Texts, pieces: Sequence[Piece]) -> list[Option]:
        """The plainest `pieces`, which all write these `texts` for the examples, best first."""
        if (key := tuple(pieces)) not in self._ranked:
            self._ranked[key] = sorted(self._options(texts, pieces), key=lambda each: each.cost)
        return self._ranked[key]

    def of_whole(self, steps: Steps) -> float:
        """What it costs that some `steps` read nothing, or copy a text twice only in other rows."""
        if not any(step.place for step in steps):
            return _ONE_VALUE
        copies = tuple(step for step in steps if isinstance(step, Copy))
        shown = ([written(step, row) for step in copies] for row in self._examples)
        if len(copies) < 2 or any(overlaps(copies, parts) for parts in shown):
            return 0.0
        count = sum(
            overlaps(copies, parts) for parts in zip(*map(self._written, copies), strict=True)
        )
        return (_ODDITY + _AVOIDABLE) * math.log1p(_TWICE * count)

    def _options(self, texts: Texts, pieces: Sequence[Piece]) -> Iterator[Option]:
        costs = {piece: self._prior(piece) for piece in pieces}
        least = min(costs.values())
        plain = self._varied(
            sorted((p for p in costs if costs[p] < least + WIDEST_MARGIN), key=costs.__getitem__)
        )
        votes, outputs = self._votes(texts), list(map(self._written, plain))
        oddities = list(map(self._oddities, plain, outputs))
        # A row that is odd under every piece says little about which is right.
        unavoidable = sum(map(min, zip(*oddities, strict=True)))
        for piece, of_piece, odd in zip(plain, outputs, oddities, strict=True):
            shares = (
                v[w.text] / v.total() if v else 0.5 for v, w in zip(votes, of_piece, strict=True)
            )
            cost = costs[piece] + _DISSENT * (1 - sum(shares) / max(len(votes), 1))
            avoidable = max(sum(odd) - unavoidable, 0)
            cost += _ODDITY * math.log1p(sum(odd)) + _AVOIDABLE * math.log1p(avoidable)
            cost += _USUALLY_ODD * sum(odd) / max(len(odd), 1)
            if all(texts):
                found = 1 + sum(bool(each.text) for each in of_piece)
                cost -= _RARELY_FOUND * math.log(found / (1 + len(of_piece)))
            yield Option(cost, piece)

    def _varied(self, pieces: Sequence[Piece]) -> list[Piece]:
        """The first few of those that differ in some rows of different forms."""
        counts, kept = Counter(), []
        for piece in pieces:
            counts[key := tuple(written(piece, row).text for row in self._probes)] += 1
            if counts[key] <= _MOST_ALIKE:
                kept.append(piece)
            if len(kept) == _MOST_WEIGHED:
                break
        return kept

    def _prior(self, piece: Piece) -> float:
        """Its cost before the unfilled rows are seen."""
        cost = cost_of(piece) + _NEEDLESS * self._is_needless(piece)
        cost += _SQUEEZING * self._squeezes(piece) + _CUT_ZEROS * self._cuts_off_zeros(piece)
        return cost + sum(self._of_cut(piece.place, n) for n in range(len(piece.place.cuts)))

    def _of_cut(self, place: Place, number: int) -> float:
        """What it costs that the examples do not need a cut, or that it excuses some of them."""
        cut, later = place.cuts[number], place.cuts[number + 1 :]
        without = replace(place, cuts=(*place.cuts[:number], *later))
        if all(without.spans(row) == place.spans(row) for row in self._examples):
            return _IDLE
        if cut.token.kind == "mark":
            before = replace(place, cuts=(*place.cuts[:number], replace(cut, keeps="only")))
            marks = {before.text(row) for row in self._examples if number not in place.skipped(row)}
            return _ANY_MARK * (len(marks) == 1)
        is_usual = cut.index in (0, -1) and not WORD.search(cut.token.text)
        if not cut.optional or not cut.token.text or is_usual:
            return 0.0
        lacking = sum(number in place.skipped(row) for row in set(self._examples))
        if not lacking:
            return 0.0
        if not any(map(str.isalpha, cut.token.text)):
            return _COUNTED_EXCUSE
        return _AD_HOC / (len(set(self._examples)) - lacking or 1)

    def _cuts_off_zeros(self, piece: Piece) -> bool:
        """Whether it copies each example's number from after its leading zeros."""
        starts = ((row, written(piece, row).spans) for row in self._examples)
        return isinstance(piece, Copy) and all(
            spans and _AFTER_ZEROS.search(row[: spans[0][0] + 1]) for row, spans in starts
        )

    def _squeezes(self, piece: Piece) -> int:
        """1 if it rounds the examples' different numbers to the same, and 2 if that is zero."""
        if not (isinstance(piece, Convert) and isinstance(piece.conversion, NumberConversion)):
            return 0
        parts = [(row, written(piece, row)) for row in self._examples]
        read = {row[low:high] for row, part in parts for low, high in part.spans}
        text, *others = {part.text for _, part in parts}
        return (len(read) > 1 and not others) * (1 if text.strip("0") else 2)

    def _is_needless(self, piece: Piece) -> bool:
        """Whether it converts a number that every example leaves as it is, or has in a date."""
        if not (isinstance(piece, Convert) and isinstance(piece.conversion, NumberConversion)):
            return False
        parts = [(row, written(piece, row)) for row in self._examples]
        return all(
            row[low:high] == part.text or _is_in_a_date(row, low, high)
            for row, part in parts
            for low, high in part.spans
        )

    def _written(self, piece: Piece) -> list[Written]:
        if piece not in self._outputs:
            self._outputs[piece] = [written(piece, row) for row in self._others]
        return self._outputs[piece]

    def _votes(self, texts: Texts) -> list[Counter[str]]:
        """For each other row, how many latents give each text there."""
        readings = self._readings.get(texts, [])
        return [Counter("".join(each[n]) for each in readings) for n in range(len(self._others))]

    def _oddities(self, piece: Piece, outputs: Sequence[Written]) -> list[float]:
        """For each other row. Most pieces agree on most rows, so those are weighed once."""
        shown = tuple(written(piece, row).spans for row in self._examples)
        if (key := (type(piece), bool(piece.place.each), shown)) not in self._habits:
            habits = Habits(piece, self._examples, shown)
            self._habits[key] = cache(lambda row, spans: sum(habits.broken(row, spans).values()))
        return list(map(self._habits[key], self._others, (each.spans for each in outputs)))


def _is_in_a_date(row: str, low: int, high: int) -> bool:
    around = (row[a:b] for a, b in moments.find(row, moments.Style()) if a <= low and high <= b)
    return not all(map(str.isdigit, around))


def _parts(output: Output) -> list[str]:
    pairs = zip(output.constants, output.pieces, strict=True)
    return [text for constant, piece in pairs for text in (constant, piece.text)]
