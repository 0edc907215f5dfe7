"""The encoder, which proposes a rule list by counting."""

import functools
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array

from lpn.core.encoder import Encoder
from lpn.rules.cells import Cells
from lpn.rules.counting import ERROR_COST, Costs, Temper, evidence_of, greedy_list, polish
from lpn.rules.decoder import ALWAYS_BIAS, SURE, Targets
from lpn.rules.prior import Prior
from lpn.rules.vocabulary import ALWAYS, NOTHING
from lpn.search import Posterior

_IDLE = 12.0  # An idle rule's logit for NOTHING, low enough for a search to wake it.
_LOG_VARIANCE_OPEN, _LOG_VARIANCE_RULED_OUT = -7.0, -9.0
_SPREAD, _THRIFTS, _CAUTIONS = 2.5, (0.025, 0.05, 0.01, 0.035), (2, 1, 30)


class RuleEncoder(Encoder):
    prior: Prior
    rules: int = eqx.field(static=True)
    tests: int = eqx.field(static=True)

    def __call__(self, x: Cells, y: Targets) -> Posterior:
        """Each choice's logit is its prior, less what it would cost in wrong cells."""
        costs = self.prior.costs()
        propose = _proposer(self.rules, self.tests)
        found, clue_errors, test_errors = propose(x, y, jax.lax.stop_gradient(costs))
        idle = (found.clues == NOTHING)[:, None]
        clues = _logits(ERROR_COST * clue_errors + costs.clues)
        clues = jnp.where(idle, _IDLE * (jnp.arange(clues.shape[1]) == NOTHING), clues)
        holds, fails = jnp.split(
            _logits(ERROR_COST * test_errors + costs.tests_with(found.clues)[:, None]), 2, -1
        )
        tests = (
            jnp.where(holds >= fails, holds, -fails)
            .at[..., ALWAYS]
            .set(holds[..., ALWAYS] - ALWAYS_BIAS)
        )
        tests = jnp.where(idle, 0, tests.reshape(self.rules, -1))
        mean = jnp.concatenate([clues, tests], 1).ravel()
        return Posterior(
            mean,
            jnp.where(mean == 0, _LOG_VARIANCE_RULED_OUT, _LOG_VARIANCE_OPEN).astype(mean.dtype),
        )


@functools.cache
def _proposer(rules: int, tests: int) -> Callable:
    """Traced once for a shape, and run a pair at a time: batching its loops gains nothing."""

    @jax.jit
    def propose(x: Cells, y: Targets, costs: Costs) -> tuple:
        evidence = evidence_of(x.clues, x.conditions, y)
        found = greedy_list(evidence, *_leanings(costs, x.variation), rules, tests)
        return polish(evidence, costs, found)

    return jax.custom_batching.sequential_vmap(propose)


def _logits(costs: Array) -> Array:
    return jax.nn.relu(SURE - costs + jax.lax.stop_gradient(costs.min(-1, keepdims=True)))


def _leanings(costs: Costs, variation: Any) -> tuple[Costs, Temper]:
    """Each variation finds other choices dear, and weighs cost and broken cells otherwise."""
    keys = jax.random.split(jax.random.key(variation), 3)
    spread = _SPREAD * (variation > 0)
    clues = costs.clues + spread * jax.random.exponential(keys[0], costs.clues.shape, jnp.float32)
    tests = costs.tests + spread * jax.random.exponential(keys[1], costs.tests.shape, jnp.float32)
    thrift = jnp.array(_THRIFTS, jnp.float32)[variation % len(_THRIFTS)]
    caution = jnp.array(_CAUTIONS, jnp.float32)[variation % len(_CAUTIONS)]
    return costs._replace(clues=clues, tests=tests.at[ALWAYS].set(0)), Temper(thrift, caution)
