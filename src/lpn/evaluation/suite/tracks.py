"""The suite's rankings: of all strategies or the gradient-free, on usual or held-out problems."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from lpn.evaluation.intervals import interval_of
from lpn.evaluation.suite.problem_results import ProblemResults
from lpn.evaluation.suite.standings import Standing, rank_text, standings
from lpn.evaluation.tables import TextTable, interval_text

_SATURATED, _LEAST_GAIN = 0.95, 0.05


@dataclass(frozen=True)
class Track:
    """One ranking of strategies over several problems.

    Attributes:
        gradient_free: whether it has only the strategies that take no derivative.
        held_out: whether its problems are those that joined the suite after `auto` was fixed.
        problems: the names of those in its mean.
        left_out: why each of its other problems is not, by name.
        tuned: the standings after tuning, best first.
        untuned: the standings with the options as they were given.
    """

    gradient_free: bool
    held_out: bool
    problems: list[str]
    left_out: dict[str, str]
    tuned: list[Standing]
    untuned: list[Standing]

    @property
    def title(self) -> str:
        """Its strategies and problems, in words."""
        strategies = "Gradient-free strategies" if self.gradient_free else "All strategies"
        kind = "held-out " if self.held_out else ""
        return f"{strategies} on {kind}{', '.join(self.problems)}"

    @property
    def note(self) -> str:
        """What was `left_out`, as a sentence; empty if nothing was."""
        reasons = ", ".join(f"{name} ({reason})" for name, reason in self.left_out.items())
        return f"Left out of the mean: {reasons}." if reasons else ""

    def table(self, marked: Collection[str] = ()) -> TextTable:
        """Both standings side by side, with an arrow at the `marked` strategies."""
        table = TextTable("Strategy", "Rank", "Tuned %", "Rank", "Untuned %")
        untuned = {row["strategy"]: row for row in self.untuned}
        for row in self.tuned:
            name = row["strategy"]
            cells = *_cells(row), *_cells(untuned.get(name))
            if name in marked:
                table.add_row(f"{name} <", *cells, style="bold")
            else:
                table.add_row(name, *cells)
        return table


def tracks_of(problems: Sequence[ProblemResults]) -> list[Track]:
    """Up to four: those that have a problem and a strategy."""
    tracks, free = [], gradient_free_strategies(problems)
    for held_out, only in itertools.product((False, True), (None, free)):
        own = [problem for problem in problems if problem.facts.held_out == held_out]
        if own and (track := track_of(own, only)):
            tracks.append(track)
    return tracks


def track_of(problems: Sequence[ProblemResults], only: Collection[str] | None) -> Track | None:
    """With `only`, the gradient-free track of those strategies."""
    names = set.intersection(*(set(problem.records) for problem in problems))
    if only is not None:
        names &= set(only)
    if not names:
        return None
    left_out = {
        problem.name: reason
        for problem in problems
        if (reason := _why_left_out(problem, names, gradient_free=only is not None))
    }
    if len(left_out) == len(problems):
        left_out = {}
    kept = [problem for problem in problems if problem.name not in left_out]
    return Track(
        gradient_free=only is not None,
        held_out=problems[0].facts.held_out,
        problems=[problem.name for problem in kept],
        left_out=left_out,
        tuned=standings([problem.accuracies(names) for problem in kept]),
        untuned=standings([problem.accuracies(names, tuned=False) for problem in kept]),
    )


def gradient_free_strategies(problems: Collection[ProblemResults]) -> set[str]:
    """Those that ran somewhere, and took a derivative nowhere."""
    named = [(name, each) for p in problems for name, seeds in p.records.items() for each in seeds]
    ran = {name for name, record in named if record.ran}
    return ran - {name for name, record in named if not record.gradient_free}


def unranked_text(strategies: Sequence[str]) -> str:
    return f"Not ranked, for lack of some problem: {', '.join(strategies)}."


def _why_left_out(
    problem: ProblemResults, names: Collection[str], *, gradient_free: bool
) -> str | None:
    if not (gradient_free or problem.facts.has_gradient):
        return "it has no gradient"
    means = [fmean(each) for each in problem.accuracies(names).values()]
    if median(means) >= _SATURATED:
        return "saturated"
    if max(means) < problem.no_search["accuracy"] + _LEAST_GAIN:
        return "no strategy gains 5 points"
    return None


def _cells(row: Standing | None) -> tuple[str, str]:
    if row is None:
        return "-", "-"
    return rank_text(row), interval_text(*interval_of(row, "accuracy"))
