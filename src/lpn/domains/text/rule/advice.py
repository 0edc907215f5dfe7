"""Which row to ask for: the one that settles the most doubt, and shows the most that is new."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from lpn.domains.text.rule.doubts import Judge, Verdict
from lpn.domains.text.rule.places import outline
from lpn.domains.text.rule.traits import Trait, Traits, words_in

_MOST_WEIGHED = 500  # Rows, apart from the gravest of each doubt.
_MOST_CAUSES = 16
_NEW = 3.6  # The margin of a trait that no example has.
_FEWEST, _LEAST_SHARE, _LEAST_SHARE_OF_A_WORD = 2, 0.01, 0.08  # Of the rows that have such a trait.


class Advice:
    """Counts the doubts of a `judge` about some `rows`, whose `traits` it weighs too."""

    def __init__(self, judge: Judge, traits: Traits, rows: Sequence[str]) -> None:
        self._judge, self._traits, self._rows = judge, traits, rows
        self._counts: Counter[object] = Counter()
        self._gravest: dict[object, tuple[float, int]] = {}

    def note(self, row: int, verdict: Verdict) -> None:
        """Of a `row` that is in doubt."""
        self._counts[verdict.cause] += 1
        own = verdict.margin, row
        self._gravest[verdict.cause] = min(own, self._gravest.get(verdict.cause, own))

    def row(self, filled: Sequence[int]) -> int | None:
        """One of those that were `filled`; or None if none is in doubt, or of a new kind."""
        stride = 1 + len(filled) // _MOST_WEIGHED
        new = {n: self._traits.new(self._rows[n]) for n in filled[::stride]}
        counts = Counter(trait for each in new.values() for trait in each)
        weights = {
            trait: math.sqrt(stride * count)
            for trait, count in counts.items()
            if count >= max(_FEWEST, _least_share(trait) * len(new))
        }
        causes = sorted(self._counts, key=lambda each: -self._doubt(each, self._gravest[each][0]))
        for _, n in map(self._gravest.__getitem__, causes[:_MOST_CAUSES]):
            new[n] = self._traits.new(self._rows[n])

        def worth(n: int) -> float:
            verdict, novelty = self._judge.verdict(self._rows[n]), _novelty(new[n], weights)
            doubt = self._doubt(verdict.cause, verdict.margin) if verdict.doubt else 0.0
            # A row that is odd in a way of its own may fit no rule, and teaches little of others.
            rare = sum(trait not in weights and trait[0] != "word" for trait in new[n])
            # Among rows that are worth the same, one with other words shows most.
            unlike = 0.1 * self._traits.unlikeness(self._rows[n])
            return (doubt + novelty * math.exp(-_NEW)) * (0.9 ** min(rare, 3) + unlike)

        best = max(sorted(new), key=worth, default=None)
        return best if best is not None and worth(best) else None

    def _doubt(self, cause: object, margin: float) -> float:
        return math.sqrt(self._counts[cause]) * math.exp(-max(margin, 0))


def _least_share(trait: Trait) -> float:
    return _LEAST_SHARE_OF_A_WORD if trait[0] == "word" else _LEAST_SHARE


def _novelty(traits: frozenset[Trait], weights: Mapping[Trait, float]) -> float:
    """Traits mostly come together, so each counts half as much as the last."""
    ordered = sorted((weights.get(each, 0.0) for each in traits), reverse=True)
    return sum(weight / 2**n for n, weight in enumerate(ordered))


def row_like(odd: str, usual: Sequence[str], rows: Mapping[int, str]) -> int | None:
    """The place of one of the `rows` that shares most of what sets `odd` apart from the `usual`."""
    apart = _tokens(odd).difference(*map(_tokens, usual))
    shared = {n: _tokens(row) & apart for n, row in rows.items()}
    counts = Counter(token for each in shared.values() for token in each)
    # Another of the same row would show no more than it does.
    best = max(
        shared, key=lambda n: (rows[n] != odd) * sum(counts[t] for t in shared[n]), default=None
    )
    return best if best is not None and shared[best] and rows[best] != odd else None


def _tokens(row: str) -> set[str]:
    return words_in([row]) | (set(outline(row)) - set("Aa0"))
