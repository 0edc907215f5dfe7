"""Openings: the sound rules of a list that is too long, to run first and then look again."""

from collections.abc import Sequence

import numpy as np

from lpn.rules.grounds import Candidate, Ground, Judge, Numbered

_LONGEST, _LISTS_OPENED = 4, 8
_OVERHEAD = 10.0  # In nats, for the rules that are still to come.


def openings(
    ranked: Sequence[Candidate], judge: Judge, passes: int
) -> list[tuple[Ground, Numbered]]:
    """Those of the best lists with so many earlier `passes`. The first mends most for its cost."""
    best: dict[tuple, tuple] = {}
    for candidate in ranked[:_LISTS_OPENED]:
        ground, rules = candidate.ground, candidate.rules
        if len(ground.earlier) != passes or ground.framing.scenes[0].window:
            continue
        order = by_worth(candidate, judge)
        for count in range(1, min(len(rules), _LONGEST) + 1):
            opening = tuple(rules[place] for place in sorted(order[:count]))
            worth = _progress(ground, opening) / (ground.cost + _OVERHEAD + judge.cost(opening))
            key = ground, (right := ground.right(opening)).tobytes()
            if not right.all() and worth > best.get(key, (0,))[0]:
                best[key] = worth, ground, opening
    return [each[1:] for each in sorted(best.values(), key=lambda each: -each[0])]


def by_worth(candidate: Candidate, judge: Judge) -> list[int]:
    """The places of its rules, by what each alone mends for its cost."""
    worth = [_progress(candidate.ground, (rule,)) / judge.cost((rule,)) for rule in candidate.rules]
    return sorted(range(len(worth)), key=lambda place: -worth[place])


def _progress(ground: Ground, rules: Numbered) -> float:
    before, after = ground.right(()), ground.right(rules)
    gain = np.count_nonzero(after & ~before) - 2 * np.count_nonzero(before & ~after)
    return gain / max(np.count_nonzero(~before), 1)
