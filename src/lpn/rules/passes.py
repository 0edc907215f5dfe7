"""Choosing a first pass: the best few rules of a list that is too long, to build a second on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lpn.rules.decoder import DecisionList
from lpn.rules.scoring import Hypothesis, Scorer
from lpn.rules.subproblem import Subproblem

_MOST_RULES, _LISTS_TRIED = 4, 8
_COST_TO_COME = 10.0  # Stands for the rules of the next pass.


class PartialList(NamedTuple):
    """Rules that solve part of a subproblem. Their `gain` is what they fix for their cost."""

    subproblem: Subproblem
    rules: DecisionList
    gain: float


def partial_lists(ranked: Sequence[Hypothesis], scorer: Scorer, passes: int) -> list[PartialList]:
    """From the best hypotheses that have so many earlier `passes`, the highest gain first."""
    best: dict[
        tuple[Subproblem, bytes], PartialList
    ] = {}  # Of those that get the same cells right.
    for hypothesis in ranked[:_LISTS_TRIED]:
        subproblem = hypothesis.subproblem
        if len(subproblem.earlier) != passes or subproblem.framing.scenes[0].window:
            continue
        order = by_gain(hypothesis, scorer)
        for count in range(1, min(len(order), _MOST_RULES) + 1):
            rules = tuple(hypothesis.rules[index] for index in sorted(order[:count]))
            cost = subproblem.cost + _COST_TO_COME + scorer.cost(rules)
            gain, correct = _progress(subproblem, rules) / cost, subproblem.correct(rules)
            key = subproblem, correct.tobytes()
            if not correct.all() and gain > (best[key].gain if key in best else 0):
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
    net = np.count_nonzero(after & ~before) - 2 * np.count_nonzero(before & ~after)
    return net / max(np.count_nonzero(~before), 1)
