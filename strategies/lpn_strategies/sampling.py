"""Search without gradients: draw latents, and keep the best (the paper's section 4.2)."""

import abc
import warnings
from typing import NamedTuple

import jax
import jax.numpy as jnp

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent

_MANY_DIMENSIONS = 100


class Gaussian(NamedTuple):
    mean: Latent
    spread: Latent


class AbstractSampling(lpn.Stepwise[Gaussian]):
    """Independent draws from a diagonal Gaussian."""

    @abc.abstractmethod
    def _gaussian(self, spec: lpn.Spec, z: Latent) -> Gaussian: ...

    @property
    def evaluations_per_step(self) -> int:
        return 8  # An accelerator scores them at once.

    @property
    def anytime(self) -> bool:
        return True

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, Gaussian]:
        return state, self._gaussian(objective.spec, state.z)

    def step(
        self, objective: Objective, state: State, memory: Gaussian, budget: Budget, index: Index
    ) -> tuple[State, Gaussian]:
        shape = self.evaluations_per_step, state.z.size
        noise = jax.random.normal(jax.random.fold_in(budget.key, index), shape, state.z.dtype)
        return objective.score(state, memory.mean + memory.spread * noise)[0], memory


class PriorSampling(AbstractSampling):
    """Independent draws from the prior.

    It is the baseline that any search should beat, from Macfarlane and Bonnet, "Searching Latent
    Program Spaces".

    Attributes:
        scale: the draws' standard deviation.
    """

    scale: lpn.Hyperparameter = lpn.hyperparameter(1.0)

    def _gaussian(self, spec: lpn.Spec, z: Latent) -> Gaussian:
        if z.size > _MANY_DIMENSIONS:
            message = f"draws from the prior rarely beat the start in {z.size} dimensions"
            warnings.warn(f"{message}, since each learns nothing from the last", stacklevel=2)
        return Gaussian(jnp.zeros_like(z), jnp.full_like(z, self.scale))


class EncoderSampling(AbstractSampling):
    """Independent draws from the encoder's posterior, each averaged over the pairs.

    It is "Sample N" in Macfarlane and Bonnet, "Searching Latent Program Spaces".

    Attributes:
        noise: above 0, it draws around the start with this standard deviation instead, as the
            paper's code does with 0.5.
    """

    noise: lpn.Hyperparameter = lpn.hyperparameter(0.0, zero_allowed=True)

    def _gaussian(self, spec: lpn.Spec, z: Latent) -> Gaussian:
        posterior = spec.require_posterior("encoder-sampling")
        # The average of one draw for each pair is itself Gaussian.
        mean = spec.average(posterior.mean)
        spread = jnp.sqrt(spec.average(jnp.exp(posterior.log_variance)) / spec.mask.sum())
        fixed = jnp.asarray(self.noise)
        return Gaussian(jnp.where(fixed > 0, z, mean), jnp.where(fixed > 0, fixed, spread))
