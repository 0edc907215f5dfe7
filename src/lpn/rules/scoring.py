"""From latents to decision lists with a loss, and from those to candidate programs."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from lpn import compile_program
from lpn.rules.decoder import DecisionList, IndexedRule, RuleDecoder
from lpn.rules.frames import cost_of
from lpn.rules.frames.canvases import blot
from lpn.rules.prior import Prior
from lpn.rules.program import Pass, Program, Rule
from lpn.rules.subproblem import Subproblem
from lpn.rules.vocabulary import ALWAYS, NOTHING, OWN_COLOUR, vocabulary_of
from lpn.rules.voting import Candidate

_RULE_COST, _REPEATED_IDEA_COST, _SINGLE_USE_COST = 1.0, 3.5, 3.0
_MISFIT_COST, _COST_PER_ROOT_ERROR = 60.0, 10.0
_RUNNER_UP_MARGIN, _MOST_RUNNERS_UP = 7.0, 5
_MOST_LISTS_IN_A_VOTE, _MOST_FRAMES = 40, 12


@dataclass(frozen=True)
class Hypothesis:
    """A list for a subproblem, with its wrong cells, its cost and the latent that it came from."""

    subproblem: Subproblem
    rules: DecisionList
    errors: int = field(compare=False)
    cost: float = field(compare=False)
    z: np.ndarray = field(compare=False)

    @property
    def loss(self) -> float:
        misfit = _MISFIT_COST + _COST_PER_ROOT_ERROR * math.sqrt(self.errors)
        return self.cost + misfit if self.errors else self.cost


def by_loss(hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
    """The distinct ones, the best first."""
    return sorted(dict.fromkeys(hypotheses), key=lambda each: each.loss)


class Scorer:
    """Reads lists from a decoder's latents, and gives each its cost under the prior."""

    def __init__(self, prior: Prior, decoder: RuleDecoder) -> None:
        self.decoder, self.vocabulary = decoder, vocabulary_of(decoder.senses)
        self.clues, self.conditions = self.vocabulary.clues, self.vocabulary.conditions
        self.first_negation = len(self.conditions.names)
        tables = compile_program(_cost_tables, (prior,))(prior)
        self.clue_costs, self.test_costs = jax.device_get(tables)

    def read(self, subproblem: Subproblem, z: np.ndarray) -> Hypothesis:
        """The likeliest list of the latent `z`, pruned."""
        clues, tests = (each.argmax(-1).tolist() for each in self.decoder.logits(z))
        rules = tuple(rule for rule in map(IndexedRule.of, clues, tests) if rule.clue != NOTHING)
        return self._hypothesis(subproblem, subproblem.pruned(rules), z)

    def cost(self, rules: DecisionList) -> float:
        """An idea that the list has used already, as in another direction, costs little."""
        choices = []
        for clue, tests in rules:
            choices.append((self.clues.ideas[clue], self.clue_costs[clue]))
            for test in tests:
                negated, condition = divmod(test, self.first_negation)
                idea = negated, self.conditions.ideas[condition]
                choices.append((idea, self.test_costs[clue, test]))
        total, seen = _RULE_COST * len(rules), set()
        for idea, cost in choices:
            total += min(cost, _REPEATED_IDEA_COST) if idea in seen else cost
            seen.add(idea)
        return float(total)

    def candidates(self, hypotheses: Sequence[Hypothesis], varied: int) -> list[Candidate]:
        """The best of these, and of the alternatives to the `varied` best that fit, as programs.

        The very best is a candidate in each frame that the demonstrations cannot tell apart.
        """
        fitting = by_loss(each for each in hypotheses if not each.errors)
        ranked = by_loss(chain(hypotheses, *map(self._alternatives, fitting[:varied])))
        candidates = []
        for rank, hypothesis in enumerate(ranked[:_MOST_LISTS_IN_A_VOTE]):
            passes = *hypothesis.subproblem.earlier, self.named(hypothesis.rules)
            frames = hypothesis.subproblem.framing.frames
            # The step that names the blot is needless unless a rule speaks of the blot.
            needless = "" if "blot" in str(passes) else blot().wording
            for frame in frames[: 1 if rank else _MOST_FRAMES]:
                program = Program(tuple(step for step in frame if step.wording != needless), passes)
                loss = hypothesis.loss + cost_of(frame) - cost_of(frames[0])
                candidates.append(Candidate(program, not hypothesis.errors, loss))
        return candidates

    def latent(self, program: Program) -> np.ndarray | None:
        """A latent holds one list and no frame, so other programs have none."""
        if program.frame or len(program.passes) != 1:
            return None
        return self.decoder.latent(tuple(map(self._indexed, program.passes[0])))

    def named(self, rules: DecisionList) -> Pass:
        return tuple(map(self._named, rules))

    def _named(self, rule: IndexedRule) -> Rule:
        names, first = self.conditions.names, self.first_negation
        holds = tuple(names[test] for test in rule.tests if test < first)
        fails = tuple(names[test - first] for test in rule.tests if test >= first)
        return Rule(self.clues.names[rule.clue], holds, fails)

    def _indexed(self, rule: Rule) -> IndexedRule:
        index = self.conditions.names.index
        fails = (self.first_negation + index(name) for name in rule.fails)
        return IndexedRule(self.clues.names.index(rule.clue), (*map(index, rule.holds), *fails))

    def _hypothesis(self, subproblem: Subproblem, rules: DecisionList, z: np.ndarray) -> Hypothesis:
        errors, cost = subproblem.errors(rules), subproblem.cost + self.cost(rules)
        if not errors:
            cost += _SINGLE_USE_COST * subproblem.single_use_rules(rules)
        return Hypothesis(subproblem, rules, errors, cost, z)

    def _alternatives(self, hypothesis: Hypothesis) -> Iterator[Hypothesis]:
        """Similar lists that fit the demonstrations too, and may differ on a query."""
        subproblem, rules = hypothesis.subproblem, hypothesis.rules
        for other in dict.fromkeys([*self._runners_up(hypothesis), *self._guarded(rules)]):
            if other != rules and not subproblem.errors(other):
                yield self._hypothesis(subproblem, other, hypothesis.z)

    def _runners_up(self, hypothesis: Hypothesis) -> Iterator[DecisionList]:
        """The list with one clue or test swapped for another whose logit is nearly as high."""
        rules = hypothesis.rules
        for clues, tests in zip(*self.decoder.logits(hypothesis.z), strict=True):
            picks = [int(clues.argmax()), *tests.argmax(-1).tolist()]
            if (rule := IndexedRule.of(picks[0], picks[1:])) not in rules:
                continue
            index = rules.index(rule)
            for slot, logits in enumerate([clues, *tests]):
                for other in _nearly_best(logits) if picks[slot] != ALWAYS else ():
                    clue, *chosen = [*picks[:slot], other, *picks[slot + 1 :]]
                    yield (*rules[:index], IndexedRule.of(clue, chosen), *rules[index + 1 :])

    def _guarded(self, rules: DecisionList) -> Iterator[DecisionList]:
        """The list with every rule limited to the ink, and to the background."""
        is_ink, most = self.vocabulary.own_conditions + OWN_COLOUR, self.decoder.tests
        for guard in (is_ink, is_ink + self.first_negation):
            yield tuple(IndexedRule.of(clue, [*tests, guard][:most]) for clue, tests in rules)


def _nearly_best(logits: np.ndarray) -> list[int]:
    close = np.flatnonzero(logits > logits.max() - _RUNNER_UP_MARGIN).tolist()
    return sorted(close, key=lambda choice: -logits[choice])[1 : 1 + _MOST_RUNNERS_UP]


def _cost_tables(prior: Prior) -> tuple[Float[Array, " clues"], Float[Array, "clues signed"]]:
    """The cost of each clue, and of each test with each clue."""
    costs = prior.costs()
    return costs.clues, costs.tests_with(jnp.arange(len(costs.clues)))
