"""An objective over the coordinates of an affine subspace, which keeps the whole space's record."""

from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, Bool, Float, Int

from lpn.search.distributions import Moments, Posterior, standard_normal
from lpn.search.incumbents import Observer, Scored
from lpn.search.layout import Layout
from lpn.search.objective import Objective
from lpn.search.problem import Flag, Latent, PairScores, Score
from lpn.search.state import State

Point = Float[Array, " directions"]


class Embedding(eqx.Module):
    """Direction i adds `weights[i]` to the dimensions `indices[i]` of the origin.

    As a dense matrix, it could cost more than the decoder does.
    """

    origin: Latent
    indices: Int[Array, "directions width"]
    weights: Float[Array, "directions width"]

    def lift(self, point: Point) -> Latent:
        return self.origin.at[self.indices].add(point[:, None] * self.weights)

    def project(self, moments: Moments) -> Posterior:
        """A Gaussian with the nearest point's moments, if no two directions share a dimension."""
        mean, variance = moments
        lengths = (self.weights**2).sum(-1, keepdims=True)
        duals = self.weights / jnp.where(lengths > 0, lengths, 1)
        mean = ((mean - self.origin)[:, self.indices] * duals).sum(-1)
        variance = (variance[:, self.indices] * duals**2).sum(-1)
        return Posterior(mean, jnp.log(jnp.where(lengths[:, 0] > 0, variance, 1)))


class Lifting(Observer):
    """Records each evaluation of a subspace in the State of the space around it too.

    So the trace, the fallbacks and every wrapper on the outside see whole latents.
    """

    outer: Objective
    embedding: Embedding

    def lift(self, point: Point) -> Latent:
        """Within the outer bounds, which are no box in the subspace."""
        z = self.embedding.lift(point)
        return self.outer.clipped(z).astype(z.dtype)

    def update(self, observed: State, scored: Scored) -> State:
        latents = jax.vmap(self.lift)(scored.latents)
        return self.outer._record(observed, latents, scored.pair_scores, scored.spent)[0]

    def has_stopped(self, observed: State) -> Flag | bool:
        return self.outer._has_stopped(observed)


class Embedded(Objective):
    """An objective as a function of a point of a subspace. Its first observer is its `lifting`."""

    lifting: Lifting = eqx.field(kw_only=True)

    def note(self, state: State, **values: ArrayLike) -> State:
        outer, *others = state.observed
        known = {name: each for name, each in values.items() if name in outer.diagnostics}
        outer = replace(self.lifting.outer, live=self.live).note(outer, **known)
        return replace(super().note(state, **values), observed=(outer, *others))

    def _pair_scores(self, z: Point) -> PairScores:
        return self.lifting.outer._pair_scores(self.lifting.lift(z))

    def _pair_scores_and_grad(
        self, z: Point, counted: Bool[Array, " pairs"]
    ) -> tuple[PairScores, Point]:
        lifted, lower = jax.vjp(self.lifting.lift, z)
        scores, grad = self.lifting.outer._pair_scores_and_grad(lifted, counted)
        return scores, lower(grad)[0]

    def _residuals(self, z: Point) -> Float[Array, " residuals"]:
        outer = replace(self.lifting.outer, counted=self.counted)._residuals(self.lifting.lift(z))
        return jnp.concatenate([outer, *self._penalty_residuals(z)]).astype(z.dtype)

    def _value(self, z: Point, pair_scores: PairScores) -> Score:
        outer_penalty = self.lifting.outer._value(self.lifting.lift(z), jnp.zeros_like(pair_scores))
        return super()._value(z, pair_scores) + outer_penalty


def embedded(objective: Objective, embedding: Embedding) -> Embedded:
    spec, lifting = objective.spec, Lifting(objective, embedding)
    if spec.posterior is not None:
        spec = replace(spec, posterior=embedding.project(spec.moments()))
    point = embedding.weights[:, 0]
    return Embedded(
        objective.decoder,
        spec,
        standard_normal(point),
        Layout.of(point),
        objective.context,
        objective.counted,
        observers=(lifting,),
        live=objective.live,
        lifting=lifting,
    )
