"""Remedies for overfitting the demonstrations: answer with another iterate than the best."""

import jax.numpy as jnp
import optax

import lpn


class Earliest(lpn.Strategy):
    """Runs a strategy, and answers with the first latent that explains every demonstration.

    A demonstration is explained once its score is within `tolerance` of 0, which is certainty.
    """

    strategy: lpn.Strategy
    tolerance: lpn.Hyperparameter = lpn.hyperparameter(0.1)

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        state = self.strategy.run(objective, state, budget)
        return earliest_that_explains(objective, state, self.tolerance)


class HeldOut(lpn.Strategy):
    """Runs a strategy on all demonstrations but the first, and then chooses by all of them.

    A task with one demonstration holds none out.
    """

    strategy: lpn.Strategy

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        real = objective.spec.mask
        searched = (jnp.arange(len(real)) != real.argmax()) | (real.sum() == 1)
        state = self.strategy.run(objective.restricted(searched), state, budget)
        return objective.select(state, objective.history_scores(state).argmax())


def earliest_that_explains(
    objective: lpn.Objective, state: lpn.State, tolerance: lpn.Hyperparameter
) -> lpn.State:
    explains = (jnp.abs(state.history_pair_scores) <= tolerance).all(-1)
    return optax.tree.where(explains.any(), objective.select(state, explains.argmax()), state)
