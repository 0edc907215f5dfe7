"""Weighing exact pieces by what they make of the unfilled rows."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from lpn.domains.text import moments
from lpn.domains.text.program import Output
from lpn.domains.text.rounding.candidates import Texts
from lpn.domains.text.rounding.costs import cost_of
from lpn.domains.text.rule.conversions import NumberConversion
from lpn.domains.text.rule.habits import Habits
from lpn.domains.text.rule.likeness import overlaps
from lpn.domains.text.rule.steps import Convert, Copy, Piece, Step, Steps, Written, written
from lpn.domains.text.rule.tokens import Spans, find
from lpn.domains.text.symbols import form_of

# Chosen on the development jobs.
_ODDITY = 0.25  # What rows that break the examples' habits cost, by the log of their sum,
_AVOIDABLE = 0.6  # and what they cost on top of that if another piece keeps them.
_USUALLY_ODD = 2.0  # By their mean, so that it tells if most rows do.
_NEEDLESS = 1.1  # A needless conversion costs about as much as a copy.
_AD_HOC = 2.0  # A word that only some examples have can excuse any of them.
_TWICE = 10.0  # How odd it is to copy a text twice.
_DISSENT = 1.0  # What it costs to differ from all latents in every row.
WIDEST_MARGIN = 4.0  # A program that costs this much more than the best is no rival of it.
_MOST_WEIGHED, _MOST_ALIKE, _PROBES = 40, 8, 10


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

    def overlap(self, steps: Steps) -> float:
        """What it costs that some `steps` copy one text twice in other rows, and in no example."""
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
        for cut in piece.place.cuts:
            if cut.optional and any(map(str.isalpha, cut.token.text)):
                cost += _AD_HOC * (not all(find(cut.token, row) for row in self._examples))
        return cost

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
