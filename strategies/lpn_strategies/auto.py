"""The default strategy. docs/strategies.md has the study that chose its recipe."""

import optax
from jaxtyping import ArrayLike

import lpn
from lpn_strategies.gradient import ascend


class Auto(lpn.Strategy):
    """The recipe that did best in our study."""

    learning_rate: ArrayLike = lpn.hyperparameter(0.3)

    def run(self, objective: lpn.Objective, state: lpn.State, budget: lpn.Budget) -> lpn.State:
        return ascend(optax.adam(self.learning_rate), objective, state, budget.evaluations)
