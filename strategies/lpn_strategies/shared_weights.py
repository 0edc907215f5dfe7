"""A latent for each view of a task, and one change of weights for them all."""

from typing import ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import PyTree

import lpn
from lpn import Budget, Objective, State
from lpn_strategies.annotations import Index, Latent, Score
from lpn_strategies.smoothed import LATENT_ADAM, direction, noisy_copy
from lpn_strategies.ttt import propose_last

_WEIGHT_ADAM = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b1=0.8, b2=0.95))


class SharedWeights(lpn.WeightSearch):
    """Searches each view's latent, together with a change of weights that all the views share.

    The views take turns. Each takes a step of annealed Adam on its latent and on the weights, which
    so learn what holds in every view, as in Akyürek et al. (2025), "The Surprising Effectiveness of
    Test-Time Training for Few-Shot Learning". The last step answers. Where a model asks for its
    views in rounds, each round has a change of its own. The views of a round count alike in a vote,
    and report the best score that any of them reached.

    Attributes:
        learning_rate: of the latents.
        weight_rate: of the weights.
        noise: what `smoothed` adds to a latent before it is scored.
        to_prior: the strength of each latent's pull towards the prior's mean.
        names: which weights, by their paths in the decoder, as in "blocks.*" or "*.up|*.down".
    """

    takes_a_start: ClassVar[bool] = False
    joins_views: ClassVar[bool] = True

    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.1)
    weight_rate: lpn.Hyperparameter = lpn.hyperparameter(1e-3)
    noise: lpn.Hyperparameter = lpn.hyperparameter(0.0, zero_allowed=True)
    to_prior: lpn.Hyperparameter = lpn.hyperparameter(0.2, zero_allowed=True)
    names: str = eqx.field(static=True, default="*")

    def pose(
        self, encoder: lpn.Encoder, decoder: lpn.Decoder, z0: PyTree, spec: lpn.Spec
    ) -> lpn.Posed:
        x, y = jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), (spec.inputs, spec.outputs))
        adapted, posterior = lpn.Adapted(decoder, self.names), spec.require_posterior("this search")
        (latents, change), pairs = adapted.extend(z0, lpn.Spec(x, y, spec.mask[0]))
        centre = jax.tree.map(lambda leaf: leaf[0, 0], posterior).prior.moments().mean
        start = _Turn(jnp.zeros(()), latents, change)
        strategy = _TakingTurns(self, centre)
        return lpn.Posed(strategy, _InOneView(adapted), start, pairs)


class _Turn(NamedTuple):
    """The latent of the whole search. It says which `view` to score."""

    view: Score
    latents: PyTree
    change: PyTree


class _InOneView(lpn.Decoder):
    """Its pairs have a first axis of views."""

    adapted: lpn.Adapted

    def log_prob(self, x: PyTree, y: PyTree, z: _Turn) -> Score:
        x, y, latent = _of_view((x, y, z.latents), z.view.astype(int))
        return self.adapted.log_prob(x, y, (latent, z.change))

    def applied(self, z: _Turn) -> tuple[lpn.Decoder, PyTree]:
        return self.adapted.applied((z.latents, z.change))

    @property
    def has_gradient(self) -> bool:
        return self.adapted.has_gradient

    @property
    def has_costly_pairs(self) -> bool:
        return self.adapted.has_costly_pairs


class _Memory(NamedTuple):
    z: Latent
    score: Score
    latent_moments: optax.OptState
    weight_moments: optax.OptState


class _TakingTurns(lpn.Stepwise[_Memory]):
    options: SharedWeights
    centre: PyTree

    def start(self, objective: Objective, state: State, budget: Budget) -> tuple[State, _Memory]:
        turn = objective.layout.unflatten(state.z)
        moments = jax.vmap(LATENT_ADAM.init)(turn.latents), _WEIGHT_ADAM.init(turn.change)
        return state, _Memory(state.z, objective.best_score(state), *moments)

    def step(
        self, objective: Objective, state: State, memory: _Memory, budget: Budget, index: Index
    ) -> tuple[State, _Memory]:
        options, layout = self.options, objective.layout
        turn = layout.unflatten(memory.z)
        views, annealing = len(jax.tree.leaves(turn.latents)[0]), 1 - index / budget.evaluations
        view = index % views
        noisy = noisy_copy(turn.latents, options.noise, budget, index)
        scored = _Turn(view.astype(turn.view.dtype), noisy, turn.change)
        state, score, grad = objective.score_and_grad(state, jnp.asarray(layout.flatten(scored)))
        grad = layout.unflatten(grad)
        latent, slope, own = _of_view((turn.latents, grad.latents, memory.latent_moments), view)
        away = optax.tree.sub(latent, self.centre)
        move, own = direction(slope, own, away, options.to_prior * annealing)
        latent = optax.tree.add_scale(latent, options.learning_rate * annealing, move)
        latents, latent_moments = jax.tree.map(
            lambda every, one: every.at[view].set(one),
            (turn.latents, memory.latent_moments),
            (latent, own),
        )
        uphill, weight_moments = _WEIGHT_ADAM.update(grad.change, memory.weight_moments)
        change = optax.tree.add_scale(turn.change, options.weight_rate * annealing, uphill)
        z = jnp.asarray(layout.flatten(_Turn(turn.view, latents, change)))
        return state, _Memory(z, score, latent_moments, weight_moments)

    def finish(self, objective: Objective, state: State, memory: _Memory, budget: Budget) -> State:
        return propose_last(objective, state, memory.z, memory.score)


def _of_view(by_view: PyTree, view: Index) -> PyTree:
    return jax.tree.map(lambda leaf: leaf[view], by_view)
