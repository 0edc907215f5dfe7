"""The loss of one task: each output is reconstructed from the other pairs' latent.

A task with a reward has no outputs, and its loss is minus that reward.
"""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from lpn.core.adaptation import encoded
from lpn.core.in_context import leave_one_out
from lpn.core.model import Model
from lpn.core.policy import Policy
from lpn.search import Budget, Decoder, Latent, Score, Spec, Strategy, refine
from lpn.training.policy_gradient import expected_best

Metrics = dict[str, Float[Array, ""]]
ProgramVectors = Float[Array, "programs latent"]

# The vectors are stored small and scaled up: each is seldom updated, so it needs longer steps.
_VECTOR_SCALE = 5.0
# What a step and a row of the log call their own numbers, on some of which training acts.
_TAKEN_NAMES = frozenset(
    ("loss", "reconstruction", "kl", "naming", "gradient_norm", "stop_requests", "step", "seconds")
)


class Loss(eqx.Module):
    """Equation 6, with two optional aids that use a learned vector for each training program."""

    strategy: Strategy | None = None
    budget: int = eqx.field(static=True, default=0)
    through_search: bool = eqx.field(static=True, default=False)
    kl_weight: float = 1e-4
    naming_weight: float = 0.0
    hint: float = 0.0
    knee: float = 0.0
    samples: int = eqx.field(static=True, default=16)
    best_of: int = eqx.field(static=True, default=1)

    def __call__(
        self,
        model: Model,
        vectors: ProgramVectors | None,
        pairs: Spec,
        program: Int[Array, ""],
        key: PRNGKeyArray,
    ) -> Metrics:
        if isinstance(model.decoder, Policy):
            return self._of_reward(model, model.decoder, pairs, key)
        if model.in_context:
            latents, penalty, metrics = leave_one_out(model.encoder, pairs), 0.0, {}
        else:
            latents, penalty, metrics = self._infer(model, vectors, pairs, program, key)
        each = jax.vmap(lambda *pair: _reconstruct(model.decoder, *pair))
        by_pair = each(pairs.inputs, pairs.outputs, latents)
        metrics |= jax.tree.map(lambda values: _mean(values, pairs), by_pair)
        return {"loss": penalty + self._with_knee(metrics["reconstruction"]), **metrics}

    def _with_knee(self, loss: Score) -> Score:
        """Linear well below the knee, and logarithmic above. A density's loss can be negative."""
        if not self.knee:
            return loss
        return jnp.minimum(loss, 0) + self.knee * jnp.log1p(jnp.maximum(loss, 0) / self.knee)

    def _of_reward(self, model: Model, policy: Policy, task: Spec, key: PRNGKeyArray) -> Metrics:
        latent_key, search_key, output_key = jax.random.split(key, 3)
        spec = encoded(model.encoder, task)
        posterior = spec.require_posterior("training")
        latents = jax.vmap(posterior.sample)(jax.random.split(latent_key, self.samples))[:, 0]
        if self.strategy is not None and self.budget:
            found = self._refine(policy, latents[0], spec, search_key)
            latents = jnp.broadcast_to(found, latents.shape)
        x = jax.tree.map(lambda leaf: leaf[0], task.inputs)
        objective, rewards = expected_best(policy, x, latents, self.best_of, output_key)
        kl = posterior.kl_to_prior()[0]
        metrics = {"kl": kl, "reward": rewards.mean(), "best_reward": rewards.max()}
        return {"loss": self.kl_weight * kl - objective, **metrics}

    def _infer(
        self,
        model: Model,
        vectors: ProgramVectors | None,
        pairs: Spec,
        program: Int[Array, ""],
        key: PRNGKeyArray,
    ) -> tuple[Float[Array, "pairs latent"], Score, Metrics]:
        """Each pair's latent from the others, and the loss's terms other than reconstruction."""
        sample_key, hint_key, search_key = jax.random.split(key, 3)
        posterior = jax.vmap(model.encoder)(pairs.inputs, pairs.outputs)
        samples, count = posterior.sample(sample_key), len(pairs.mask)
        others = np.array([np.delete(np.arange(count), left_out) for left_out in range(count)])
        latents = samples[others].mean(1, where=pairs.mask[others][..., None])
        metrics = {"kl": _mean(posterior.kl_to_prior(), pairs)}
        penalty = self.kl_weight * metrics["kl"]

        if vectors is not None:
            vectors, named = _VECTOR_SCALE * vectors, program >= 0
            metrics["naming"] = named * _mean(_naming_loss(samples, vectors, program), pairs)
            penalty += self.naming_weight * metrics["naming"]
            hinted = named & jax.random.bernoulli(hint_key, self.hint, (count, 1))
            latents = jnp.where(hinted, vectors[program], latents)

        if self.strategy is not None and self.budget:
            # Gathered rather than masked, so that the search cannot see the pair left out.
            whole = Spec(pairs.inputs, pairs.outputs, pairs.mask, posterior)
            specs = jax.tree.map(lambda leaf: leaf[others], whole)
            keys = jax.random.split(search_key, count)
            latents = jax.vmap(lambda *each: self._refine(model.decoder, *each))(
                latents, specs, keys
            )
        return latents, penalty, metrics

    def _refine(self, decoder: Decoder, z0: Latent, spec: Spec, key: PRNGKeyArray) -> Latent:
        assert self.strategy is not None
        budget = Budget(self.budget, key)
        return refine(self.strategy, decoder, z0, spec, budget, through_search=self.through_search)


def initial_vectors(programs: int, latent_size: int, key: PRNGKeyArray) -> ProgramVectors:
    return jax.random.normal(key, (programs, latent_size)) * (0.5 / _VECTOR_SCALE)


def _mean(values: Array, pairs: Spec) -> Score:
    return values.reshape(len(pairs.mask), -1).mean(where=pairs.mask[:, None])


def _reconstruct(decoder: Decoder, x: object, y: object, z: Latent) -> Metrics:
    log_prob, metrics = decoder.log_prob_and_metrics(x, y, z)
    logged = {_free_name(name, metrics): value for name, value in metrics.items()}
    return {"reconstruction": -log_prob, **logged}


def _free_name(name: str, metrics: Metrics) -> str:
    """A decoder's metric is only logged, so it must not take the place of one of training's."""
    if name in _TAKEN_NAMES:
        while name in metrics:
            name = f"decoder_{name}"
    return name


def _naming_loss(
    samples: Float[Array, "pairs latent"], vectors: ProgramVectors, program: Int[Array, ""]
) -> Float[Array, " pairs"]:
    """The cross-entropy of naming the program by its nearest vector."""
    closeness = (samples @ vectors.T - (vectors**2).sum(-1) / 2) / samples.shape[-1] ** 0.5
    return -jax.nn.log_softmax(closeness)[:, program]
