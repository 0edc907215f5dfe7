"""What a loss is, and the paper's: each output is reconstructed from the other pairs' latent."""

from collections.abc import Callable, Mapping

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray, PyTree

from lpn.core.model import Model
from lpn.search import Budget, Decoder, Layout, Spec, Strategy, refine
from lpn.search.pairs import ConditionedSpec

Metrics = dict[str, Array]
ProgramVectors = Float[Array, "programs latent"]

# The vectors are stored small and scaled up: each is seldom updated, so it needs longer steps.
_VECTOR_SCALE = 5.0


class TrainingStep(eqx.Module):
    """What a loss is told of the step, and of the phase that it is in. Training makes it.

    Attributes:
        number: of the step, from 0. Any optax schedule can be called with it.
        program: the task's number in `Batch.programs`, or -1.
        vectors: a learned vector for each program, if the run has a `hint` or a `naming_weight`.
        strategy: of the phase's inner loop.
        budget: its evaluations; 0 if there is no inner loop.
        through_search: as in the Phase.
        hint: as in the Phase.
        samples: as in the Phase.
        best_of: as in the Phase.
    """

    number: Int[Array, ""]
    program: Int[Array, ""]
    vectors: ProgramVectors | None
    strategy: Strategy
    budget: int
    through_search: bool
    hint: float
    samples: int
    best_of: int

    def refine(self, decoder: Decoder, z0: PyTree, spec: Spec, key: PRNGKeyArray) -> PyTree:
        """The phase's inner loop: `lpn.refine` of `z0` for the `decoder` on `spec`, with `key`."""
        if not self.budget:
            return z0
        budget = Budget(self.budget, key)
        return refine(self.strategy, decoder, z0, spec, budget, through_search=self.through_search)

    def refine_each(
        self, decoder: Decoder, latents: PyTree, task: Spec, key: PRNGKeyArray
    ) -> PyTree:
        """`refine` for the `decoder` of each pair's row of `latents`, on the `task`'s other pairs.

        The `key` is split among them.
        """
        if not self.budget:
            return latents
        keys = jax.random.split(key, len(task.mask))
        search = jax.vmap(lambda *each: self.refine(decoder, *each))
        return search(latents, _of_the_others(ConditionedSpec(decoder, task), task), keys)


Loss = Callable[
    [Model, Spec, TrainingStep, PRNGKeyArray], tuple[Mapping[str, Array], Mapping[str, Array]]
]


def paper_loss(
    model: Model, task: Spec, step: TrainingStep, key: PRNGKeyArray
) -> tuple[Metrics, Metrics]:
    """The terms of the paper's equation 6, and the decoder's metrics, with a row for each pair.

    The terms are `reconstruction` and `kl`, and `naming` if the run learns its programs' vectors.

    Args:
        model: that is being trained.
        task: its pairs, with the encoder's posterior for each.
        step: gives the inner loop.
        key: for the draws and the search.
    """
    sample_key, hint_key, search_key = jax.random.split(key, 3)
    draws = task.draws(sample_key)
    latents, terms = leave_one_out(task, draws), {"kl": task.kl_to_prior()}
    if step.vectors is not None:
        layout = Layout.of(jax.tree.map(lambda leaf: leaf[0], draws))
        vectors, named = _VECTOR_SCALE * step.vectors, step.program >= 0
        flat_draws = jnp.asarray(layout.flatten(draws))
        terms["naming"] = named * _naming_loss(flat_draws, vectors, step.program)
        hinted = named & jax.random.bernoulli(hint_key, step.hint, (len(task.mask), 1))
        flat_latents = jnp.where(hinted, vectors[step.program], layout.flatten(latents))
        latents = layout.unflatten(flat_latents)
    latents = step.refine_each(model.decoder, latents, task, search_key)
    reconstruct = jax.vmap(model.decoder.log_prob_and_metrics)
    log_probs, metrics = reconstruct(task.inputs, task.outputs, latents)
    return terms | {"reconstruction": -log_probs}, metrics


def leave_one_out(task: Spec, draws: PyTree) -> PyTree:
    """A latent for each pair, which the posterior pools from the other pairs' draws.

    Args:
        task: the pairs, with their posterior.
        draws: with a row for each pair, as from `task.draws(key)`.
    """
    return jax.vmap(Spec.pool)(*_of_the_others((task, draws), task))


def initial_vectors(programs: int, latent_size: int, key: PRNGKeyArray) -> ProgramVectors:
    return jax.random.normal(key, (programs, latent_size)) * (0.5 / _VECTOR_SCALE)


def _of_the_others(by_pair: PyTree, task: Spec) -> PyTree:
    """For each pair, the other pairs' rows. Gathered and not masked, so that none can leak."""
    pairs = np.arange(len(task.mask))
    others = np.array([np.delete(pairs, left_out) for left_out in pairs])
    return jax.tree.map(lambda leaf: leaf[others], by_pair)


def _naming_loss(
    draws: Float[Array, "pairs latent"], vectors: ProgramVectors, program: Int[Array, ""]
) -> Float[Array, " pairs"]:
    """The cross-entropy of naming the program by its nearest vector."""
    closeness = (draws @ vectors.T - (vectors**2).sum(-1) / 2) / draws.shape[-1] ** 0.5
    return -jax.nn.log_softmax(closeness)[:, program]
