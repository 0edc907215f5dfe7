"""Test-time training, the paper's baseline (appendix H.2)."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, PyTree

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Latent, Score
from lpn_strategies.gradient import AbstractAscent, Climber


class TestTimeTraining(lpn.WeightSearch):
    """Adam on all the weights of the encoder and the decoder, with no search of the latent.

    Each demonstration is predicted from the others, in its score too, so it needs two or more. The
    last step answers, however it scores, unless that is not finite. See Macfarlane and Bonnet,
    "Searching Latent Program Spaces".

    Attributes:
        learning_rate: Adam's.
    """

    takes_a_start: ClassVar[bool] = False

    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(1e-4)

    def pose(
        self, encoder: lpn.Encoder, decoder: lpn.Decoder, z0: PyTree, spec: lpn.Spec
    ) -> lpn.Posed:
        pairs = lpn.Spec(spec.inputs, spec.outputs, spec.mask)
        adapted = lpn.Adapted(_FromTheOthers((encoder, decoder), pairs), "networks.*")
        # The pairs share one pass of the encoder, so the whole task is scored as one.
        start, task = adapted.extend(None, lpn.Spec(jnp.zeros(1)))
        return lpn.Posed(_LastOfAdam(self.learning_rate), adapted, start, task)


class _FromTheOthers(lpn.Decoder):
    """Scores one task, and has no latent but what the encoder makes of its pairs."""

    networks: tuple[lpn.Encoder, lpn.Decoder]
    pairs: lpn.Spec

    def log_prob(self, x: PyTree, y: None, z: None) -> Score:
        pairs, count = self.pairs, len(self.pairs.mask)
        latents = self._pooled(pairs.mask & ~jnp.eye(count, dtype=bool))
        return self._each(self.networks[1].log_prob, latents).sum(where=pairs.mask)

    @property
    def has_gradient(self) -> bool:
        return self.networks[1].has_gradient

    def applied(self, z: None) -> tuple[lpn.Decoder, PyTree]:
        latents = self._pooled(self.pairs.mask[None])
        return self.networks[1], jax.tree.map(lambda leaf: leaf[0], latents)

    def _pooled(self, masks: Bool[Array, "latents pairs"]) -> PyTree:
        spec = replace(self.pairs, posterior=self._each(self.networks[0]))
        means = spec.moments().mean
        return jax.vmap(lambda mask: replace(spec, mask=mask).pool(means))(masks)

    def _each(self, function: Callable[..., PyTree], *more: PyTree) -> PyTree:
        pairs, decoder = self.pairs, self.networks[1]
        return lpn.over_pairs(decoder, function, pairs.mask, pairs.inputs, pairs.outputs, *more)


class _LastOfAdam(AbstractAscent):
    learning_rate: lpn.Hyperparameter

    def _transformation(self, steps: int) -> optax.GradientTransformationExtraArgs:
        return optax.with_extra_args_support(optax.adam(self.learning_rate))

    def finish(self, objective: Objective, state: State, memory: Climber, budget: Budget) -> State:
        return propose_last(objective, state, memory.z, memory.score)


def propose_last(objective: Objective, state: State, z: Latent, score: Score) -> State:
    """Answers with `z` in place of the best latent, unless its score is not finite."""
    return objective.propose(state, z[None], jnp.isfinite(score).astype(z.dtype)[None])
