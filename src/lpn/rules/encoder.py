"""The encoder, which induces a decision list and gives it as a latent."""

import functools
from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, UInt32

from lpn import Encoder, Posterior
from lpn.rules.cells import Cells
from lpn.rules.decoder import ALWAYS_BIAS, SURE, Targets, rule_layout
from lpn.rules.induction import (
    ERROR_COST,
    Costs,
    Coverage,
    Penalties,
    Refined,
    greedy_list,
    refine_list,
)
from lpn.rules.prior import Prior
from lpn.rules.vocabulary import ALWAYS, NOTHING

_UNUSED = 12.0  # An unused rule's logit for NOTHING, low enough for a search to change it.
_LOG_VARIANCE, _LOG_VARIANCE_RULED_OUT = -7.0, -9.0
_NOISE, _COST_PENALTIES, _BROKEN_PENALTIES = 2.5, (0.025, 0.05, 0.01, 0.035), (2, 1, 30)


class RuleEncoder(Encoder):
    prior: Prior
    rules: int = eqx.field(static=True)
    tests: int = eqx.field(static=True)

    def __call__(self, x: Cells, y: Targets) -> Posterior:
        """The logit of each clue and test is its log-prior, less the cost of its wrong cells."""
        costs = self.prior.costs()
        found = _proposer(self.rules, self.tests)(x, y, jax.lax.stop_gradient(costs))
        unused = (found.rules.clues == NOTHING)[:, None]
        clues = _logits(ERROR_COST * found.clue_errors + costs.clues)
        clues = jnp.where(unused, _UNUSED * (jnp.arange(clues.shape[1]) == NOTHING), clues)
        test_costs = costs.tests_with(found.rules.clues)[:, None]
        holds, fails = jnp.split(_logits(ERROR_COST * found.test_errors + test_costs), 2, -1)
        # A condition and its negation share one number of the latent, whose sign tells them apart.
        tests = jnp.where(holds >= fails, holds, -fails)
        tests = tests.at[..., ALWAYS].set(holds[..., ALWAYS] - ALWAYS_BIAS)
        tests = jnp.where(unused[..., None], 0, tests)
        mean = jnp.ravel(rule_layout(self.prior.senses, self.tests).flatten((clues, tests)))
        log_variance = jnp.where(mean == 0, _LOG_VARIANCE_RULED_OUT, _LOG_VARIANCE)
        return Posterior(mean, log_variance.astype(mean.dtype))


@functools.cache
def _proposer(rules: int, tests: int) -> Callable[[Cells, Targets, Costs], Refined]:
    """Traced once for a shape, and run a pair at a time: batching its loops gains nothing."""

    @jax.jit
    def propose(x: Cells, y: Targets, costs: Costs) -> Refined:
        coverage = Coverage.of(x, y)
        found = greedy_list(coverage, *_perturbed(costs, jnp.asarray(x.variation)), rules, tests)
        return refine_list(coverage, costs, found)

    return jax.custom_batching.sequential_vmap(propose)


def _logits(costs: Array) -> Array:
    """SURE for the cheapest choice, and less for the others, down to 0."""
    # As a matrix, since on a CPU XLA takes ten times as long over three axes.
    least = costs.reshape(-1, costs.shape[-1]).min(-1).reshape(*costs.shape[:-1], 1)
    return jax.nn.relu(SURE - costs + jax.lax.stop_gradient(least))


def _perturbed(costs: Costs, variation: UInt32[Array, ""]) -> tuple[Costs, Penalties]:
    """Perturbs the costs and varies the penalty weights, so that each proposal differs."""
    keys = jax.random.split(jax.random.key(variation), 3)
    noise = _NOISE * (variation > 0)
    clues = costs.clues + noise * jax.random.exponential(keys[0], costs.clues.shape, jnp.float32)
    tests = costs.tests + noise * jax.random.exponential(keys[1], costs.tests.shape, jnp.float32)
    cost = jnp.array(_COST_PENALTIES, jnp.float32)[variation % len(_COST_PENALTIES)]
    broken = jnp.array(_BROKEN_PENALTIES, jnp.float32)[variation % len(_BROKEN_PENALTIES)]
    return costs._replace(clues=clues, tests=tests.at[ALWAYS].set(0)), Penalties(cost, broken)
