"""Choosing a strategy's options in a fixed number of trials, the same for every strategy."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from lpn._support.errors import InputError

TRIALS = 8
_FIRST_FACTOR = 3.0

Options = dict[str, float]


class Merit(NamedTuple):
    """What settings are ordered by. The `tie_break` is usually the demonstrations' mean score."""

    accuracy: float
    tie_break: float


class Trial(msgspec.Struct, frozen=True):
    """One setting of a strategy, tried on the tuning tasks.

    Attributes:
        options: the values tried.
        accuracy: the share of queries whose first attempt is right; None if they were refused.
        score: the mean score on the demonstrations; None if it is not finite.
    """

    options: Options
    accuracy: float | None = None
    score: float | None = None

    @property
    def merit(self) -> Merit:
        """Accuracy decides, and the score breaks a tie."""
        return Merit(*(-math.inf if each is None else each for each in (self.accuracy, self.score)))


def best_trial(trials: list[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.merit)


def run_trials(
    given: Sequence[Options], measure: Callable[[Options], Merit], count: int = TRIALS
) -> list[Trial]:
    """Tries the `given` settings, and spends the rest of `count` on improving the best."""
    trials: list[Trial] = []
    for options in itertools.islice(itertools.chain(given, _coordinate_search(trials)), count):
        try:
            accuracy, score = measure(options)
        except InputError:
            if not trials:
                raise
            trials.append(Trial(options))  # The strategy's own check has a narrower range.
        else:
            trials.append(Trial(options, accuracy, score if math.isfinite(score) else None))
    return trials


def _coordinate_search(trials: list[Trial]) -> Iterator[Options]:
    """Scales each option of the best trial in turn, up or else down, for as long as that helps.

    After the last option it begins again, with the square root of the factor. The caller adds
    each proposal's trial to the list before it asks for the next.
    """
    factor = _FIRST_FACTOR
    while trials[0].options and factor > 1.01:
        for name in trials[0].options:
            for step in (factor, 1 / factor):
                while True:
                    best = best_trial(trials).options
                    options = best | {name: float(f"{best[name] * step:.4g}")}
                    if any(_alike(options, trial.options) for trial in trials):
                        break
                    yield options
        factor **= 0.5


def _alike(some: Options, other: Options) -> bool:
    return all(math.isclose(some[name], other[name], rel_tol=2e-3) for name in some)
