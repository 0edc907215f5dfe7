"""Rule lists as numbers, and how well they do on a task's demonstrations."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lpn._support.compiling import compile_program
from lpn.domains.grids.values import Grid
from lpn.rules.cells import Cells, Packed, padded_size, to_cells, to_targets
from lpn.rules.choosing import Ballot
from lpn.rules.frames import Framing, cost_of
from lpn.rules.frames.canvases import blot
from lpn.rules.prior import Prior
from lpn.rules.program import Pass, Program, Rule, after_pass
from lpn.rules.vocabulary import ALWAYS, NOTHING, OWN_COLOUR, vocabulary_of

Numbered = tuple[tuple[int, tuple[int, ...]], ...]  # Each rule's clue and tests.

# In nats, as the prior's costs are.
_RULE, _REPEATED_IDEA, _LONE_RULE = 1.0, 3.5, 3.0
_MISFIT, _PER_ROOT_ERROR = 60.0, 10.0
_CLOSE_SECOND, _MOST_SECONDS = 7.0, 5
_MOST_VOTERS, _MOST_FRAMES = 40, 12


class Ground:
    """What a list is searched on: the demonstrations in a frame, after any `earlier` passes."""

    def __init__(
        self,
        framing: Framing,
        table: Packed,
        cost: float,
        outputs: Sequence[Grid],
        earlier: tuple[Pass, ...] = (),
    ) -> None:
        self.framing, self.table, self.cost, self.earlier = framing, table, cost, earlier
        self.lists, self._fired = 0, {}
        self.targets = np.concatenate([grid.ravel() for grid in outputs])
        self.starts = np.cumsum([0, *(grid.size for grid in outputs[:-1])])

    def colours(self, rules: Numbered) -> np.ndarray:
        clues = self.table.clues
        colours = clues[OWN_COLOUR]
        for rule in reversed(rules):
            # By arithmetic, since `np.where` branches at each cell.
            colours = colours + self._fires(*rule) * (clues[rule[0]] - colours)
        return colours

    def _fires(self, clue: int, tests: tuple[int, ...]) -> np.ndarray:
        if (clue, tests) not in self._fired:
            fires = self.table.clues[clue] >= 0
            for negated, condition in (divmod(test, len(self.table.bits)) for test in tests):
                fires &= self.table.holds(condition) != bool(negated)
            self._fired[clue, tests] = fires.view(np.int8)
        return self._fired[clue, tests]

    def arrays(self, least: int = 0) -> tuple[Cells, np.ndarray]:
        """All cells with their targets, padded to at `least` so many."""
        size = max(least, padded_size(len(self.targets)))
        return self.table.cells(size), to_targets([self.targets], size)

    def sample(self, count: int) -> tuple[Cells, np.ndarray]:
        """At most `count` cells with their targets, in one shape. Up to half are changed ones."""
        order = np.random.default_rng(0).permutation(len(self.targets))
        changed = order[~self.right(())[order]][: count // 2]
        chosen = np.concatenate([changed, order[~np.isin(order, changed)]])[:count]
        return to_cells(self.table.at(chosen), count), to_targets([self.targets[chosen]], count)

    def framing_after(self, rules: Numbered) -> Framing:
        parts = np.split(self.colours(rules), self.starts[1:])
        scenes = zip(self.framing.scenes, parts, strict=True)
        return self.framing._replace(
            scenes=[after_pass(s, part.reshape(s.shape)) for s, part in scenes]
        )

    def right(self, rules: Numbered) -> np.ndarray:
        return self.colours(rules) == self.targets

    def errors(self, rules: Numbered) -> int:
        return len(self.targets) - int(np.count_nonzero(self.right(rules)))

    def pruned(self, rules: Numbered) -> Numbered:
        """Without the rules and tests that mend nothing, as a search leaves many."""
        errors = self.errors(rules)
        for place in reversed(range(len(rules))):
            if self.errors(fewer := rules[:place] + rules[place + 1 :]) <= errors:
                rules = fewer
        for place, (clue, tests) in enumerate(rules):
            for test in tests:
                rule = clue, tuple(other for other in rules[place][1] if other != test)
                if self.errors(fewer := (*rules[:place], rule, *rules[place + 1 :])) <= errors:
                    rules = fewer
        return rules

    def lone_rules(self, rules: Numbered) -> int:
        """How many rules only one of several demonstrations needs."""
        needed = (~self.right(rules[:i] + rules[i + 1 :]) for i in range(len(rules)))
        users = (np.logical_or.reduceat(cells, self.starts).sum() for cells in needed)
        return sum(int(count == 1) for count in users) if len(self.starts) > 1 else 0


@dataclass(frozen=True)
class Candidate:
    """A list on a ground, with the latent that it was read from."""

    ground: Ground
    rules: Numbered
    errors: int = field(compare=False)
    cost: float = field(compare=False)
    z: Any = field(compare=False)

    @property
    def loss(self) -> float:
        return self.cost + (
            _MISFIT + _PER_ROOT_ERROR * math.sqrt(self.errors) if self.errors else 0
        )


class Judge:
    """Reads lists from a model's latents, and prices them by its prior."""

    def __init__(self, model: Any) -> None:
        self.decoder, self.words = model.decoder, vocabulary_of(model.decoder.senses)
        self.clue_costs, self.test_costs = _tables(model.encoder.prior)
        self.conditions = len(self.words.conditions.names)

    def read(self, ground: Ground, z: np.ndarray) -> Candidate:
        clues, tests = (each.argmax(-1).tolist() for each in self.decoder.logits(z, np))
        rules = tuple(_rule(*each) for each in zip(clues, tests, strict=True) if each[0] != NOTHING)
        return self.candidate(ground, ground.pruned(rules), z)

    def candidate(self, ground: Ground, rules: Numbered, z: Any) -> Candidate:
        errors = ground.errors(rules)
        cost = (
            ground.cost
            + self.cost(rules)
            + (0 if errors else _LONE_RULE * ground.lone_rules(rules))
        )
        return Candidate(ground, rules, errors, float(cost), z)

    def cost(self, rules: Numbered) -> float:
        """An idea that the list has used already, as in another direction, comes cheap."""
        choices = []
        for clue, tests in rules:
            choices.append((self.words.clues.ideas[clue], self.clue_costs[clue]))
            for test in tests:
                negated, condition = divmod(test, self.conditions)
                cost = self.test_costs[clue, test]
                choices.append(((negated, self.words.conditions.ideas[condition]), cost))
        total, seen = _RULE * len(rules), set()
        for idea, cost in choices:
            total += min(cost, _REPEATED_IDEA) if idea in seen else cost
            seen.add(idea)
        return float(total)

    def variants(self, candidate: Candidate) -> Iterator[Candidate]:
        """Lists that fit as well, and may differ on a query: with a runner-up, or a guard."""
        ground, rules = candidate.ground, candidate.rules
        for other in dict.fromkeys([*self._runners_up(candidate), *self._guarded(rules)]):
            if other != rules and not ground.errors(other):
                yield self.candidate(ground, other, candidate.z)

    def ballots(self, candidates: Sequence[Candidate], varied: int) -> list[Ballot]:
        """The best of these, and of the variants of the first `varied` that fit, as programs.

        The very best stands in each of the frames that the demonstrations cannot tell apart.
        """
        by_loss, ballots = attrgetter("loss"), []
        fitting = sorted((each for each in candidates if not each.errors), key=by_loss)
        variants = chain.from_iterable(map(self.variants, fitting[:varied]))
        ranked = sorted(dict.fromkeys([*candidates, *variants]), key=by_loss)
        for place, candidate in enumerate(ranked[:_MOST_VOTERS]):
            passes, frames = self.passes(candidate), candidate.ground.framing.frames
            # Which colour is the blot is worth saying only if a rule speaks of it.
            idle = "" if "blot" in str(passes) else blot().wording
            for frame in frames[: 1 if place else _MOST_FRAMES]:
                program = Program(tuple(step for step in frame if step.wording != idle), passes)
                loss = candidate.loss + cost_of(frame) - cost_of(frames[0])
                ballots.append(Ballot(loss, program, not candidate.errors))
        return ballots

    def passes(self, candidate: Candidate) -> tuple[Pass, ...]:
        return *candidate.ground.earlier, self.named(candidate.rules)

    def latent(self, program: Program) -> np.ndarray | None:
        """It is one list on the grid as it is, and cannot stand for any other program."""
        if program.frame or len(program.passes) != 1:
            return None
        index = self.words.conditions.names.index
        rules = [
            (
                self.words.clues.names.index(rule.clue),
                [*map(index, rule.holds), *(self.conditions + index(name) for name in rule.fails)],
            )
            for rule in program.passes[0]
        ]
        return self.decoder.latent(rules)

    def named(self, rules: Numbered) -> Pass:
        def names(tests: tuple[int, ...], negated: bool) -> tuple[str, ...]:
            wanted = (test for test in tests if (test >= self.conditions) == negated)
            return tuple(self.words.conditions.names[test % self.conditions] for test in wanted)

        clues = self.words.clues.names
        return tuple(
            Rule(clues[clue], names(tests, False), names(tests, True)) for clue, tests in rules
        )

    def _runners_up(self, candidate: Candidate) -> Iterator[Numbered]:
        rules = candidate.rules
        for clues, tests in zip(*self.decoder.logits(candidate.z, np), strict=True):
            picks = [int(clues.argmax()), *tests.argmax(-1).tolist()]
            if (rule := _rule(picks[0], picks[1:])) not in rules:
                continue
            place = rules.index(rule)
            for slot, logits in enumerate([clues, *tests]):
                close = (
                    np.flatnonzero(logits > logits.max() - _CLOSE_SECOND)
                    if picks[slot] != ALWAYS
                    else []
                )
                for second in sorted(close, key=lambda choice: -logits[choice])[
                    1 : 1 + _MOST_SECONDS
                ]:
                    clue, *others = [*picks[:slot], int(second), *picks[slot + 1 :]]
                    yield (*rules[:place], _rule(clue, others), *rules[place + 1 :])

    def _guarded(self, rules: Numbered) -> Iterator[Numbered]:
        """Each rule kept to the ink, or kept off it."""
        is_ink = self.words.own_conditions + OWN_COLOUR
        for guard in (is_ink, is_ink + self.conditions):
            yield tuple(_rule(clue, [*tests, guard][: self.decoder.tests]) for clue, tests in rules)


def _tables(prior: Prior) -> tuple[np.ndarray, np.ndarray]:
    """The cost of each clue, and of each test with each clue."""
    return jax.device_get(compile_program(_costs, (prior,))(prior))


def _costs(prior: Prior) -> tuple:
    costs = prior.costs()
    return costs.clues, costs.tests_with(jnp.arange(len(costs.clues)))


def _rule(clue: int, tests: Sequence[int]) -> tuple[int, tuple[int, ...]]:
    return clue, tuple(sorted(set(tests) - {ALWAYS}))
