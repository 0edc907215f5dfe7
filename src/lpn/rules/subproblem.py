"""What one decision list has to do, and how well a list does it."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Int8

from lpn.domains.grids.values import Grid
from lpn.rules.cells import Cells, Packed, padded_size, to_targets
from lpn.rules.decoder import DecisionList, IndexedRule
from lpn.rules.frames import Framing
from lpn.rules.program import Pass, after_pass
from lpn.rules.vocabulary import OWN_COLOUR


class Subproblem:
    """The cells of all demonstrations in one framing, with the colours that they should get.

    Attributes:
        table: the features of those cells.
        cost: that of the frame and of the `earlier` passes.
        proposals: how many lists the encoder has proposed for it.
        starts: the index of each demonstration's first cell.
    """

    def __init__(
        self,
        framing: Framing,
        table: Packed,
        cost: float,
        outputs: Sequence[Grid],
        earlier: tuple[Pass, ...] = (),
    ) -> None:
        self.framing, self.table, self.cost, self.earlier = framing, table, cost, earlier
        self.proposals, self._fired = 0, {}
        self.targets = np.concatenate([grid.ravel() for grid in outputs])
        self.starts = np.cumsum([0, *(grid.size for grid in outputs[:-1])])

    def arrays(self, least: int = 0) -> tuple[Cells, np.ndarray]:
        """All cells with their targets, padded to at `least` so many."""
        size = max(least, padded_size(len(self.targets)))
        return self.table.cells(size), to_targets([self.targets], size)

    def for_encoder(self) -> tuple[Cells, np.ndarray]:
        """As `arrays`, in fewer sizes to compile. Padding costs the encoder little."""
        return self.arrays(1024 if len(self.targets) <= 1024 else 4096)

    def sample(self, count: int) -> tuple[Cells, np.ndarray]:
        """At most `count` cells with their targets. Cells that must change get up to half first."""
        order = np.random.default_rng(0).permutation(len(self.targets))
        changed = order[~self.correct(())[order]][: count // 2]
        chosen = np.concatenate([changed, order[~np.isin(order, changed)]])[:count]
        return self.table.at(chosen).cells(count), to_targets([self.targets[chosen]], count)

    def framing_after(self, rules: DecisionList) -> Framing:
        parts = np.split(self._colours(rules), self.starts[1:])
        scenes = zip(self.framing.scenes, parts, strict=True)
        return Framing(self.framing.frames, [after_pass(s, p.reshape(s.shape)) for s, p in scenes])

    def correct(self, rules: DecisionList) -> Bool[np.ndarray, " cells"]:
        return self._colours(rules) == self.targets

    def errors(self, rules: DecisionList) -> int:
        return len(self.targets) - int(np.count_nonzero(self.correct(rules)))

    def pruned(self, rules: DecisionList) -> DecisionList:
        """Without the rules and tests that fix no cell, of which a search leaves many."""
        errors = self.errors(rules)
        for index in reversed(range(len(rules))):
            if self.errors(fewer := rules[:index] + rules[index + 1 :]) <= errors:
                rules = fewer
        for index, (clue, tests) in enumerate(rules):
            for test in tests:
                rule = IndexedRule.of(clue, set(rules[index].tests) - {test})
                if self.errors(fewer := (*rules[:index], rule, *rules[index + 1 :])) <= errors:
                    rules = fewer
        return rules

    def single_use_rules(self, rules: DecisionList) -> int:
        """How many rules only one of several demonstrations needs, which hints at overfitting."""
        needed = (~self.correct(rules[:i] + rules[i + 1 :]) for i in range(len(rules)))
        users = (np.logical_or.reduceat(cells, self.starts).sum() for cells in needed)
        return sum(int(count == 1) for count in users) if len(self.starts) > 1 else 0

    def _colours(self, rules: DecisionList) -> Int8[np.ndarray, " cells"]:
        colours = self.table.clues[OWN_COLOUR]
        for rule in reversed(rules):
            # By arithmetic, since `np.where` branches at each cell.
            colours = colours + self._fires(rule) * (self.table.clues[rule.clue] - colours)
        return colours

    def _fires(self, rule: IndexedRule) -> Int8[np.ndarray, " cells"]:
        if rule not in self._fired:
            fires = self.table.clues[rule.clue] >= 0
            for negated, condition in (divmod(test, len(self.table.bits)) for test in rule.tests):
                fires &= self.table.holds(condition) != bool(negated)
            self._fired[rule] = fires.view(np.int8)
        return self._fired[rule]
