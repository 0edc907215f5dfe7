"""The decoder, which runs a decision list whose clues and tests are softmax mixtures."""

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Integer

from lpn import Decoder, Latent, Layout, Score
from lpn.rules.cells import Cells
from lpn.rules.induction import passing
from lpn.rules.vocabulary import ALWAYS, NOTHING, OWN_COLOUR, vocabulary_of

Targets = Integer[Array, " cells"]
HostOrDevice = TypeVar("HostOrDevice", np.ndarray, Array)

SURE = 20.0  # The logit of a choice that the encoder makes; those it rules out have 0.
ALWAYS_BIAS = 7.0  # So that a rule drawn from the prior has few tests.
_WARM_LOGIT, _WARM_NOISE = 12.0, 0.3
_FLOOR = 1e-4  # The least probability of a cell's colour.


class IndexedRule(NamedTuple):
    """A rule as indices into the vocabulary. The negations' come after all the conditions'."""

    clue: int
    tests: tuple[int, ...] = ()

    @classmethod
    def of(cls, clue: int, tests: Iterable[int]) -> "IndexedRule":
        """In the form in which equal rules compare equal."""
        return cls(clue, tuple(sorted(set(tests) - {ALWAYS})))


DecisionList = tuple[IndexedRule, ...]


def rule_layout(senses: tuple[str, ...], tests: int) -> Layout:
    """One rule's logits: those of the clues, and then those of each test's conditions.

    A latent is the vectors of its rules, one after another.
    """
    vocabulary = vocabulary_of(senses)
    clues, conditions = len(vocabulary.clues.names), len(vocabulary.conditions.names)
    return Layout.of((np.empty(clues), np.empty((tests, conditions))))


class _Context(NamedTuple):
    conditions: Float[Array, "cells conditions"]
    known: Float[Array, "cells clues"]
    right: Float[Array, "cells clues"]
    real: Bool[Array, " cells"]


class RuleDecoder(Decoder):
    """A latent holds, for each rule, logits over the clues and over each test's conditions.

    A condition's logit counts for it if positive, and for its negation if negative.
    """

    senses: tuple[str, ...] = eqx.field(static=True)
    rules: int = eqx.field(static=True)
    tests: int = eqx.field(static=True)

    def logits(self, z: HostOrDevice) -> tuple[HostOrDevice, HostOrDevice]:
        """`(rules, clues)` and `(rules, tests, 2 * conditions)`, in NumPy if `z` is."""
        xp, layout = z.__array_namespace__(), rule_layout(self.senses, self.tests)
        clues, tests = layout.unflatten(z.reshape(self.rules, layout.size))
        bias = ALWAYS_BIAS * (xp.arange(tests.shape[-1]) == ALWAYS).astype(z.dtype)
        return clues, xp.concatenate([tests + bias, -tests - bias], -1)

    def latent(self, rules: DecisionList) -> np.ndarray:
        """One that is sure of these rules, and has no others."""
        layout = rule_layout(self.senses, self.tests)
        clues, tests = layout.unflatten(np.zeros((self.rules, layout.size), np.float32))
        for row, rule in enumerate((IndexedRule(NOTHING),) * (self.rules - len(rules)) + rules):
            clues[row, rule.clue] = SURE
            for slot, test in enumerate(rule.tests + (ALWAYS,) * (self.tests - len(rule.tests))):
                negated, condition = divmod(test, tests.shape[-1])
                tests[row, slot, condition] = -SURE if negated else SURE
        return np.ravel(layout.flatten((clues, tests)))

    def warm_start(self, rules: DecisionList) -> np.ndarray:
        """A latent that favours these rules at the top, and leaves the rest to a search."""
        sure = self.latent(rules).reshape(self.rules, -1)
        z = _WARM_NOISE * np.random.default_rng(0).standard_normal(sure.shape, np.float32)
        z[: len(rules)] += _WARM_LOGIT / SURE * sure[self.rules - len(rules) :]
        return z.ravel()

    def condition(self, x: Cells, y: Targets) -> _Context:
        bits = (x.conditions[:, None] >> jnp.arange(32, dtype=jnp.uint32)[:, None]) & 1
        flags = bits.reshape(len(y), -1), (x.clues >= 0).T, (x.clues == y).T
        return _Context._make([*(each.astype(jnp.float32) for each in flags), y >= 0])

    def conditioned_log_prob(self, context: _Context, z: Latent) -> Score:
        """The logarithm keeps a task that no list explains from dominating training."""
        return -jnp.log1p(self._cell_losses(context, z).sum())

    def log_prob(self, x: Cells, y: Targets, z: Latent) -> Score:
        return self.conditioned_log_prob(self.condition(x, y), z)

    def log_prob_and_metrics(self, x: Cells, y: Targets, z: Latent) -> tuple[Score, dict]:
        exact = ((self.generate(x, z) == y) | (y < 0)).all()
        return self.log_prob(x, y, z), {"exact": exact.astype(jnp.float32)}

    def residuals(self, x: Cells, y: Targets, z: Latent) -> Float[Array, " cells"]:
        losses = self._cell_losses(self.condition(x, y), z) + 1e-12
        return jnp.sqrt(2 * losses * jnp.log1p(losses.sum()) / losses.sum())

    def explains(self, x: Cells, y: Targets, log_prob: Score) -> Bool[Array, ""]:
        """Above this, each cell is more likely right than wrong."""
        return log_prob > -0.4

    def generate(self, x: Cells, z: Latent) -> Integer[Array, " cells"]:
        """Each cell's colour under the likeliest list."""
        clues, tests = (each.argmax(-1) for each in self.logits(z))
        words = passing(jnp.asarray(x.conditions), tests)
        passes = (words[..., None] >> jnp.arange(32, dtype=jnp.uint32)) & 1
        shown = jnp.where(passes.reshape(self.rules, -1) > 0, jnp.asarray(x.clues)[clues], -1)
        shown = jnp.concatenate([shown, x.clues[OWN_COLOUR][None]])
        return jnp.take_along_axis(shown, (shown >= 0).argmax(0)[None], 0)[0]

    def _cell_losses(self, context: _Context, z: Latent) -> Float[Array, " cells"]:
        """Each cell's negative log-likelihood, as if each cell drew its own list from `z`."""
        clues, tests = map(jax.nn.softmax, self.logits(z))
        holds, fails = jnp.split(tests.reshape(self.rules * self.tests, -1), 2, -1)
        passes = _mixed(context.conditions, holds - fails) + fails.sum(-1, keepdims=True)
        passes = math.prod(jnp.unstack(passes.reshape(self.rules, self.tests, -1), axis=1))
        fires, succeeds = (passes * _mixed(each, clues) for each in (context.known, context.right))

        def add_above(right_below: Array, rule: tuple[Array, Array]) -> tuple[Array, None]:
            succeeds, fires = rule
            return succeeds + (1 - fires) * right_below, None

        unchanged = context.right[:, OWN_COLOUR]
        right, _ = jax.lax.scan(add_above, unchanged, (succeeds, fires), reverse=True)
        return jnp.where(context.real, -jnp.log(right.clip(0, 1) * (1 - _FLOOR) + _FLOOR), 0)


def sure_score(errors: int) -> float:
    """The score of a latent that is sure of a list, which gets so many cells wrong."""
    return 0.0 - math.log1p(-errors * math.log(_FLOOR))


def _mixed(
    table: Float[Array, "cells choices"], weights: Float[Array, "slots choices"]
) -> Float[Array, "slots cells"]:
    """The barriers keep XLA from transposing the table, which costs more than the product."""
    barrier = jax.lax.optimization_barrier
    # By default a TPU or GPU keeps 8 or 11 bits of a weight, an error far above _FLOOR.
    return barrier(jnp.matmul(table, barrier(weights.T), precision="highest")).T
