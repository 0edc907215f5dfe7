"""Choosing a strategy's options in a limited number of trials, the same for every strategy."""

import contextlib
import math
from collections.abc import Callable, Iterable, Mapping

import msgspec

TRIALS = 20
_FACTOR, _WHOLE_FACTOR = 4, 2  # A whole number moves less, since each value is compiled anew.
_SCAN = (-1, 1, -2, 2)
_FINEST_STEP = 0.15
_SHARE_FOR_EDGES = 1 / 6

Options = dict[str, int | float]
Measure = Callable[[Options], tuple[float, float]]  # It gives an accuracy and a score.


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
    def merit(self) -> tuple[float, ...]:
        """Accuracy decides, and the score breaks a tie."""
        return tuple(-math.inf if each is None else each for each in (self.accuracy, self.score))


def best_trial(trials: list[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.merit)


def run_trials(given: Options, measure: Measure, count: int = TRIALS) -> list[Trial]:
    """Tries the `given` options, and spends up to the rest of `count` on improving them.

    The first option is scanned, and then all move together under SciPy's COBYQA, which fits a
    quadratic to their logarithms. No option has a range: a winner at an edge is tried further out.
    """
    tuner = _Tuner(measure, count)
    with contextlib.suppress(_OutOfTrialsError):
        tuner.attempt(given)
        if given:
            for steps in _SCAN:
                tuner.attempt(_moved(given, {next(iter(given)): steps}))
            tuner.pass_edges()
            tuner.refine(count - int(count * _SHARE_FOR_EDGES))
            tuner.pass_edges()
    return tuner.trials


def edges(trials: list[Trial]) -> dict[str, int]:
    """The options in which no trial went past the best one, and the way that none did: -1 or 1."""
    found = {}
    for name, value in best_trial(trials).options.items():
        tried = [trial.options[name] for trial in trials]
        if value == max(tried) > min(tried):
            found[name] = 1
        elif value == min(tried) < max(tried) and not (isinstance(value, int) and value == 1):
            found[name] = -1
    return found


class _OutOfTrialsError(Exception):
    pass


class _Tuner:
    def __init__(self, measure: Measure, count: int) -> None:
        self.measure, self.count = measure, count
        self.trials: list[Trial] = []

    @property
    def best(self) -> Options:
        return best_trial(self.trials).options

    def attempt(self, options: Options) -> Trial:
        """A setting that has been tried costs no second trial."""
        for trial in self.trials:
            if trial.options == options:
                return trial
        if len(self.trials) == self.count:
            raise _OutOfTrialsError
        try:
            accuracy, score = self.measure(options)
        except Exception:  # A strategy need not check, or work with, values that nobody gave it.
            if not self.trials:
                raise
            self.trials.append(Trial(options))
        else:
            self.trials.append(Trial(options, accuracy, score if math.isfinite(score) else None))
        return self.trials[-1]

    def pass_edges(self) -> None:
        for _ in range(self.count):
            if beyond := edges(self.trials):
                self.attempt(_moved(self.best, beyond))

    def refine(self, until: int) -> None:
        from scipy.optimize import minimize

        start = self.best

        def loss(steps: Iterable[float]) -> float:
            if len(self.trials) >= until:
                raise _OutOfTrialsError
            return _loss(self.attempt(_moved(start, dict(zip(start, steps, strict=True)))))

        # The scan has taken whole steps in the first option, so alone it looks between them.
        first_step = 1.0 if len(start) > 1 else 0.5
        radii = {"initial_tr_radius": first_step, "final_tr_radius": _FINEST_STEP}
        with contextlib.suppress(_OutOfTrialsError):
            minimize(loss, [0.0] * len(start), method="COBYQA", options=radii)


def _moved(options: Options, steps: Mapping[str, int | float]) -> Options:
    def moved(value: int | float, step: int | float) -> int | float:
        if isinstance(value, int):
            return max(1, round(value * _WHOLE_FACTOR ** round(step)))
        return float(f"{value * _FACTOR**step:.3g}")

    return options | {name: moved(options[name], step) for name, step in steps.items() if step}


def _loss(trial: Trial) -> float:
    """The merit as one number, in which the score gives a slope where the accuracy is flat."""
    if trial.accuracy is None or trial.score is None:
        return 0.1
    return -trial.accuracy - 1e-3 * math.asinh(trial.score)
