"""Which row to ask for as one more example."""

import math
from collections import Counter

from lpn.domains.text.rule.doubts import Verdict


class Advice:
    """Finds the doubt that most likely spoils the column, and the row in which it is gravest."""

    def __init__(self) -> None:
        self._counts: Counter[object] = Counter()
        self._gravest: dict[object, tuple[float, int]] = {}

    def note(self, row: int, verdict: Verdict) -> None:
        self._counts[verdict.cause] += 1
        own = verdict.margin, row
        self._gravest[verdict.cause] = min(own, self._gravest.get(verdict.cause, own))

    @property
    def row(self) -> int | None:
        """None if no row was in doubt."""
        cause = max(self._counts, key=self._worth, default=None)
        return self._gravest[cause][1] if self._counts else None

    def _worth(self, cause: object) -> float:
        return 0.5 * math.log(self._counts[cause]) - max(self._gravest[cause][0], 0)
