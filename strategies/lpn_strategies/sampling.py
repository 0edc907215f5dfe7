"""Search without gradients: draw latents, and keep the best (the paper's section 4.2)."""

import abc
import warnings

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, Population

_MANY_DIMENSIONS = 100


class AbstractSampling(lpn.Stepwise[Latent]):
    """Independent draws. Its memory is the latent that it started from."""

    @abc.abstractmethod
    def _draws(self, objective: Objective, start: Latent, key: PRNGKeyArray) -> Population: ...

    @property
    def evaluations_per_step(self) -> int:
        return 8  # An accelerator scores them at once.

    @property
    def anytime(self) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Latent]:
        return state, state.z

    def step(
        self, objective: Objective, state: State, memory: Latent, budget: Budget, index: Index
    ) -> tuple[State, Latent]:
        draws = self._draws(objective, memory, jax.random.fold_in(budget.key, index))
        return objective.score(state, draws)[0], memory


class PriorSampling(AbstractSampling):
    """Independent draws from the prior.

    It is the baseline that any search should beat, from Macfarlane and Bonnet, "Searching Latent
    Program Spaces".

    Attributes:
        scale: by how much it widens the prior.
    """

    scale: lpn.Hyperparameter = lpn.hyperparameter(1.0)

    def _draws(self, objective: Objective, start: Latent, key: PRNGKeyArray) -> Population:
        if start.size > _MANY_DIMENSIONS:
            message = f"draws from the prior rarely beat the start in {start.size} dimensions"
            warnings.warn(f"{message}, since each learns nothing from the last", stacklevel=2)
        mean = objective.prior.moments().mean
        return mean + self.scale * (objective.prior.draws(key, self.evaluations_per_step) - mean)


class EncoderSampling(AbstractSampling):
    """Independent draws from the encoder's posterior, each pooled over the pairs.

    It is "Sample N" in Macfarlane and Bonnet, "Searching Latent Program Spaces".

    Attributes:
        noise: above 0, it draws around the start with this standard deviation instead, as the
            paper's code does with 0.5.
    """

    noise: lpn.Hyperparameter = lpn.hyperparameter(0.0, zero_allowed=True)

    def _draws(self, objective: Objective, start: Latent, key: PRNGKeyArray) -> Population:
        spec, count = objective.spec, self.evaluations_per_step
        pooled = spec.require_posterior("encoder-sampling").pooled(spec.mask)
        around = start + self.noise * jax.random.normal(key, (count, start.size), start.dtype)
        return jnp.where(self.noise > 0, around, pooled.draws(key, count))
