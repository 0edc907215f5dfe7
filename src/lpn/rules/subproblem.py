"""What one decision list has to do, and how well a list does it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int8

from lpn.domains.grids.values import Grid
from lpn.rules.cells import Cells, Packed, padded_size, to_targets
from lpn.rules.decoder import DecisionList, IndexedRule
from lpn.rules.frames import Framing
from lpn.rules.program import Pass, after_pass
from lpn.rules.vocabulary import OWN_COLOUR

CellSet = int  # A bit for each cell. Scoring a list on these is faster than on arrays.


class _Effect(NamedTuple):
    """The cells where a rule fires, and those of them to which it gives the right colour."""

    fires: CellSet
    right: CellSet


class Subproblem:
    """The cells of all demonstrations in one framing, with the colours that they should get.

    Attributes:
        table: the features of those cells.
        cost: that of the frame and of the `earlier` passes.
        proposals: how many lists the encoder has proposed for it.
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
        self.proposals = 0
        self.targets = np.concatenate([grid.ravel() for grid in outputs])
        self._edges = np.cumsum([0, *(grid.size for grid in outputs)]).tolist()
        self._demonstrations = [(1 << end) - (1 << start) for start, end in pairwise(self._edges)]
        self._right_already = _cell_set(table.clues[OWN_COLOUR] == self.targets)
        self._effects: dict[IndexedRule, _Effect] = {}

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
        changed = order[~self._flags(self._right_already)[order]][: count // 2]
        chosen = np.concatenate([changed, order[~np.isin(order, changed)]])[:count]
        return self.table.at(chosen).cells(count), to_targets([self.targets[chosen]], count)

    def framing_after(self, rules: DecisionList) -> Framing:
        parts = np.split(self._colours(rules), self._edges[1:-1])
        scenes = zip(self.framing.scenes, parts, strict=True)
        return Framing(self.framing.frames, [after_pass(s, p.reshape(s.shape)) for s, p in scenes])

    def correct(self, rules: DecisionList) -> CellSet:
        cells = self._right_already
        for fires, right in map(self._effect, reversed(rules)):
            cells = (cells & ~fires) | right
        return cells

    def errors(self, rules: DecisionList) -> int:
        return len(self.targets) - self.correct(rules).bit_count()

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
        if len(self._demonstrations) == 1:
            return 0
        needed = (~self.correct(rules[:i] + rules[i + 1 :]) for i in range(len(rules)))
        users = (sum(bool(cells & each) for each in self._demonstrations) for cells in needed)
        return sum(count == 1 for count in users)

    def _colours(self, rules: DecisionList) -> Int8[np.ndarray, " cells"]:
        colours = self.table.clues[OWN_COLOUR]
        for rule in reversed(rules):
            fires = self._flags(self._effect(rule).fires)
            colours = np.where(fires, self.table.clues[rule.clue], colours)
        return colours

    def _effect(self, rule: IndexedRule) -> _Effect:
        if rule not in self._effects:
            clue = self.table.clues[rule.clue]
            fires = _cell_set(clue >= 0)
            for negated, condition in (divmod(test, len(self.table.bits)) for test in rule.tests):
                holds = int.from_bytes(self.table.bits[condition].tobytes(), "little")
                fires &= ~holds if negated else holds
            self._effects[rule] = _Effect(fires, fires & _cell_set(clue == self.targets))
        return self._effects[rule]

    def _flags(self, cells: CellSet) -> Bool[np.ndarray, " cells"]:
        packed = np.frombuffer(cells.to_bytes(self.table.bits.shape[1], "little"), np.uint8)
        return np.unpackbits(packed, count=len(self.targets), bitorder="little").view(bool)


def _cell_set(flags: Bool[np.ndarray, " cells"]) -> CellSet:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
