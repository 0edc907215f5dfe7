"""Choosing a first pass: the best few rules of a list that is too long, to build a second on."""

from collections.abc import Sequence
from typing import NamedTuple

from lpn.rules.decoder import DecisionList
from lpn.rules.scoring import Hypothesis, Scorer
from lpn.rules.subproblem import CellSet, Subproblem

_MOST_RULES, _LISTS_TRIED = 4, 8
_COST_TO_COME = 10.0  # Stands for the rules of the next pass.


class PartialList(NamedTuple):
    """Rules that solve part of a subproblem. Their `gain` is what they fix for their cost."""

    subproblem: Subproblem
    rules: DecisionList
    gain: float


def partial_lists(ranked: Sequence[Hypothesis], scorer: Scorer, passes: int) -> list[PartialList]:
    """From the best hypotheses that have so many earlier `passes`, the highest gain first."""
    # The best of those that get the same cells right.
    best: dict[tuple[Subproblem, CellSet], PartialList] = {}
    for hypothesis in ranked[:_LISTS_TRIED]:
        subproblem = hypothesis.subproblem
        if len(subproblem.earlier) != passes or subproblem.framing.scenes[0].window:
            continue
        order = by_gain(hypothesis, scorer)
        for count in range(1, min(len(order), _MOST_RULES) + 1):
            rules = tuple(hypothesis.rules[index] for index in sorted(order[:count]))
            cost = subproblem.cost + _COST_TO_COME + scorer.cost(rules)
            gain = _progress(subproblem, rules) / cost
            key = subproblem, subproblem.correct(rules)
            if subproblem.errors(rules) and gain > (best[key].gain if key in best else 0):
                best[key] = PartialList(subproblem, rules, gain)
    return sorted(best.values(), key=lambda each: -each.gain)


def by_gain(hypothesis: Hypothesis, scorer: Scorer) -> list[int]:
    """The indices of its rules, by what each alone fixes for its cost."""
    alone = [(rule,) for rule in hypothesis.rules]
    gains = [_progress(hypothesis.subproblem, rules) / scorer.cost(rules) for rules in alone]
    return sorted(range(len(gains)), key=lambda index: -gains[index])


def _progress(subproblem: Subproblem, rules: DecisionList) -> float:
    """The cells that the rules fix, less twice those they break, as a share of the wrong ones."""
    before, after = subproblem.correct(()), subproblem.correct(rules)
    net = (after & ~before).bit_count() - 2 * (before & ~after).bit_count()
    return net / max(subproblem.errors(()), 1)
