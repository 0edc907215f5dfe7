"""The paper's local search (appendix B.11)."""

import jax

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index
from lpn_strategies.units import for_each_dimension


class Mutation(lpn.Stepwise[None]):
    """Adds Gaussian noise to the best latent so far, and keeps what scores better.

    It is the simplest search without gradients, from Macfarlane and Bonnet, "Searching Latent
    Program Spaces".

    Attributes:
        scale: the noise's standard deviation, or one for each dimension.
    """

    scale: lpn.Hyperparameter = lpn.hyperparameter(0.2, length=True)

    @property
    def anytime(self) -> bool:
        return True

    def step(
        self, objective: Objective, state: State, memory: None, budget: Budget, index: Index
    ) -> tuple[State, None]:
        key, z = jax.random.fold_in(budget.key, index), state.z
        scale = for_each_dimension("scale", self.scale, z)
        mutant = z + scale * jax.random.normal(key, z.shape, z.dtype)
        return objective.score(state, mutant)[0], None
