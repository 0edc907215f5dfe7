"""The only way a strategy reaches the decoder, so that no strategy can miscount."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jax.typing import ArrayLike, DTypeLike
from jaxtyping import Array, Bool, Float, Int, PyTree

from lpn._support.errors import InputError
from lpn.search.derivatives import Derivative, finite_or_zero
from lpn.search.distributions import Distribution, flattened, standard_normal
from lpn.search.incumbents import Incumbent, Observer, Scored
from lpn.search.layout import Layout
from lpn.search.no_gradient import varying_with
from lpn.search.pairs import ConditionedSpec, over_pairs, scores_and_grad, takes_pairs_in_turn
from lpn.search.populations import TakesPopulations, over_population
from lpn.search.problem import Count, Decoder, Flag, Latent, PairScores, Score, Spec, prior_of
from lpn.search.state import (
    Choice,
    Proposals,
    State,
    add_counts,
    choice_of,
    first_state,
    with_fallbacks,
)


class Penalty(NamedTuple):
    centre: Latent
    precision: Latent


class Box(NamedTuple):
    lower: Latent
    upper: Latent


class Objective(eqx.Module):
    """What a strategy maximises: the sum of log p(y | x, z) over the demonstrations.

    Every method that costs something takes the State and returns it with the cost counted. A score
    that is not finite comes back as -inf, and a derivative that is not as zero. A wrapping strategy
    may pass on a changed copy, through `penalised`, `restricted` or `bounded`.

    Attributes:
        spec: the demonstrations, with a posterior over vectors.
        prior: the model's, over vectors; the standard normal if the spec has no posterior.
        layout: how a vector stands for the decoder's latent. The other fields are private.
    """

    decoder: Decoder
    spec: Spec
    prior: Distribution
    layout: Layout
    context: PyTree
    counted: Bool[Array, " pairs"]
    penalties: tuple[Penalty, ...] = ()
    bounds: Box | None = None
    observers: tuple[Observer, ...] = ()
    # A smaller budget than the one compiled for, where the caller gave one.
    limit: Count | None = None
    # During a step of several evaluations: the count at which the budget ends.
    ceiling: Count | None = None
    # False for a task that has stopped, while others of its batch go on: nothing is recorded.
    live: Flag | bool = True

    def score(
        self, state: State, z: Float[Array, "*population latent"]
    ) -> tuple[State, Float[Array, "*population"]]:
        """Scores a `(latent,)` or a `(population, latent)`, at one evaluation a latent."""
        latents = self._confined(state, jnp.atleast_2d(z))
        pair_scores = self._over(self._pair_scores, state, latents)
        state, values = self._record(state, latents, pair_scores, self._spent(state, len(latents)))
        return state, values.reshape(z.shape[:-1])

    def score_and_grad(
        self, state: State, z: Float[Array, "*population latent"]
    ) -> tuple[State, Float[Array, "*population"], Float[Array, "*population latent"]]:
        """`score`, with the gradients, which have the shape of `z` and point uphill."""
        latents = self._confined(state, jnp.atleast_2d(z))
        grads, pair_scores = self._over(self._grad_and_pair_scores, state, latents)
        spent = self._spent(state, len(latents))
        state, values = self._record(state, latents, pair_scores, spent)
        state = add_counts(state, gradients=spent.sum())
        return state, values.reshape(z.shape[:-1]), grads.reshape(z.shape)

    def grad_at_best(self, state: State) -> tuple[State, Latent]:
        """The gradient at `state.z`. That latent is not new, so this costs no evaluation."""
        grad, _ = self._grad_and_pair_scores(state.z)
        return add_counts(state, revisits=self.live, gradients=self.live), grad

    def hessian(self, state: State, z: Latent | None = None) -> tuple[State, Latent, Derivative]:
        """The score's gradient and its Hessian, at the cost of `grad_at_best`.

        `z` must be a latent that has been scored, and is by default `state.z`.
        """
        z = state.z if z is None else self._confined(state, z)
        grad, product = jax.linearize(lambda z: self._grad_and_pair_scores(z)[0], z)
        hessian = Derivative(product, product, "hessian_products", self.live)
        return add_counts(state, revisits=self.live, gradients=self.live), grad, hessian

    def residuals(
        self, state: State, z: Latent | None = None
    ) -> tuple[State, Float[Array, " residuals"], Derivative]:
        """One vector r with `score = constant - r @ r / 2`, and its Jacobian. It costs a revisit.

        `z` must be a latent that has been scored, and is by default `state.z`. The decoder must
        have `residuals`.
        """
        z = state.z if z is None else self._confined(state, z)
        state = add_counts(state, revisits=self.live)
        residuals, product = jax.linearize(self._residuals, z)
        transposed = jax.linear_transpose(product, z)
        movable = True
        if self.bounds is not None:
            state = add_counts(state, jacobian_products=self.live)
            movable = self._movable(z, -transposed(residuals)[0])
        jacobian = Derivative(
            lambda move: product(movable * move),
            lambda errors: movable * transposed(errors)[0],
            "jacobian_products",
            self.live,
        )
        return state, finite_or_zero(residuals), jacobian

    def best_score(self, state: State) -> Score:
        """The score of `state.z`, from the record."""
        return self.recorded_score(state.z, state.pair_scores)

    def recorded_score(self, z: Latent, pair_scores: PairScores) -> Score:
        """The score of a latent `z` whose `pair_scores` are known. It costs nothing."""
        value = self._value(z, pair_scores)
        if self.bounds is None:
            return value
        return jnp.where((z == jnp.clip(z, *self.bounds)).all(), value, -jnp.inf)

    def history_scores(self, state: State) -> Float[Array, " rows"]:
        """The score of every row of the history, `(budget + 1,)`, from the record."""
        return jax.vmap(self.recorded_score)(_history(state), state.history_pair_scores)

    def explains(self, pair_scores: PairScores) -> Flag:
        """Whether the decoder says that these `pair_scores` explain every demonstration."""
        each = jax.vmap(self.decoder.explains)(self.spec.inputs, self.spec.outputs, pair_scores)
        return ((each | ~self.spec.mask) & jnp.isfinite(pair_scores)).all()

    def offers(self, method: str) -> bool:
        """Whether the decoder has this optional `method`: "explains" or "residuals"."""
        return self.decoder.offers(method)

    @property
    def has_gradient(self) -> bool:
        """Whether the score has one. If not, asking for it raises."""
        return self.decoder.has_gradient

    def room(self, state: State) -> Count | None:
        """The remaining budget, in a `Stepwise` step of several evaluations; else None."""
        return None if self.ceiling is None else self.ceiling - state.evaluations

    def select(self, state: State, row: Int[Array, ""]) -> State:
        """Makes this `row` of the history the best so far, whatever its score."""
        choice = Choice(_history(state)[row], state.history_pair_scores[row], chosen=True)
        return self._adopt(state, choice)

    def note(self, state: State, **values: ArrayLike) -> State:
        """Records numbers by name, at the current evaluation, for `Result.diagnostics`."""
        for name in values:
            if name not in state.diagnostics:
                raise InputError(f"to note '{name}', list it in the strategy's diagnostic_names")
        row = jnp.where(self.live, state.evaluations, len(state.history_pair_scores))
        noted = {
            name: state.diagnostics[name]
            .at[row]
            .set(jnp.asarray(value, state.z.dtype), mode="drop")
            for name, value in values.items()
        }
        return replace(state, diagnostics=state.diagnostics | noted)

    def propose(
        self, state: State, latents: Float[Array, "some latent"], weights: Float[Array, " some"]
    ) -> State:
        """Hands back `latents` to vote with, by `weights` of 0 or more. Call it after any loop."""
        return replace(state, proposals=Proposals(self._confined(state, latents), weights))

    def penalised(self, centre: Latent, precision: Latent) -> "Objective":
        """This objective minus `sum(precision * (z - centre) ** 2) / 2`, both `(latent,)`."""
        return replace(self, penalties=(*self.penalties, Penalty(centre, precision)))

    def restricted(self, pairs: Bool[Array, " pairs"]) -> "Objective":
        """This objective on the demonstrations of a `(pairs,)` mask. All are still recorded."""
        return replace(self, counted=self.counted & pairs)

    def bounded(self, lower: Latent, upper: Latent) -> "Objective":
        """This objective in the box from `lower` to `upper`, both `(latent,)`.

        A latent is moved to the nearest point of the box before it is scored, and a derivative
        loses the components that point out of the box.
        """
        if self.bounds is not None:
            lower, upper = jnp.clip(lower, *self.bounds), jnp.clip(upper, *self.bounds)
        return replace(self, bounds=Box(lower, upper))

    def clipped(self, latents: Float[Array, "*some latent"]) -> Float[Array, "*some latent"]:
        """The `latents` as they would be scored: within the bounds, if there are any."""
        return latents if self.bounds is None else jnp.clip(latents, *self.bounds)

    def with_bound_penalty(
        self,
        latents: Float[Array, "some latent"],
        scores: Float[Array, " some"],
        units: Latent | float = 1.0,
    ) -> Float[Array, " some"]:
        """The `scores` of a population of `latents`, lowered for those beyond the bounds, if any.

        The score is flat out there, so a distribution that strays would not find its way back.
        Distances are in these `units`, such as a step size for each dimension.
        """
        if self.bounds is None:
            return scores
        excess = (((latents - self.clipped(latents)) / units) ** 2).sum(1)
        spread = jnp.nanstd(jnp.where(jnp.isfinite(scores), scores, jnp.nan))
        variance = (latents / units).var(0).sum()
        penalty = jnp.where(spread > 0, spread, 1) * (excess / variance)
        return scores - jnp.where((excess > 0) & (variance > 0), penalty, 0).astype(scores.dtype)

    def _has_stopped(self, state: State) -> Flag | bool:
        """A plain False says that it never will, so the loop can be simpler."""
        stopped = False
        for observer, observed in zip(self.observers, state.observed, strict=True):
            stopped |= observer.has_stopped(observed)
        return stopped

    def _only_if(self, live: Flag) -> "Objective":
        return replace(self, live=self.live & live)

    def _confined(self, state: State, z: Array) -> Array:
        return self.clipped(z).astype(state.z.dtype)

    def _movable(self, z: Latent, uphill: Latent) -> Bool[Array, " latent"]:
        """The dimensions in which a step uphill stays within the bounds."""
        assert self.bounds is not None
        return jnp.where(uphill > 0, z < self.bounds.upper, z > self.bounds.lower)

    def _over(self, function: Callable[[Latent], PyTree], state: State, latents: Array) -> PyTree:
        if not isinstance(self.decoder, TakesPopulations):
            return over_population(function, latents, self.room(state))
        spent = self._spent(state, len(latents))
        return jax.vmap(function)(jnp.where(spent[:, None], latents, jnp.nan))

    def _pair_scores(self, z: Latent) -> PairScores:
        """Uncounted: log p(y | x, z) of each pair, 0 at padding."""
        return self._masked(self._over_pairs(lambda pair: self._score(pair, z), self.context), z)

    def _score(self, context: PyTree, z: Latent) -> Array:
        return self.decoder.conditioned_log_prob(context, self.layout.unflatten(z))

    def _pair_scores_and_grad(
        self, z: Latent, counted: Bool[Array, " pairs"]
    ) -> tuple[PairScores, Latent]:
        """`_pair_scores`, and the gradient of the sum of those that are `counted`."""
        if takes_pairs_in_turn(self.decoder):
            scores, grad = scores_and_grad(self._score, self.context, z, self.spec.mask, counted)
            return self._masked(scores, z), grad
        scores, pullback = jax.vjp(lambda z: varying_with(z, self._pair_scores(z)), z)
        return scores, pullback(counted.astype(scores.dtype))[0]

    def _over_pairs(self, function: Callable[..., PyTree], *pairs: PyTree) -> PyTree:
        return over_pairs(self.decoder, function, self.spec.mask, *pairs)

    def _masked(self, scores: Array, z: Latent) -> PairScores:
        if shape := scores.shape[1:]:
            raise InputError(f"log_prob has shape {shape}, and search needs one number: sum it")
        # With nothing but padding, a score of 0 would pass for a perfect fit.
        padding = jnp.where(self.spec.mask.any(), 0, -jnp.inf)
        return jnp.where(self.spec.mask, scores.astype(z.dtype), padding)

    def _residuals(self, z: Latent) -> Float[Array, " residuals"]:
        pairs, latent = (self.spec.inputs, self.spec.outputs), self.layout.unflatten(z)
        each = self._over_pairs(lambda x, y: self.decoder.residuals(x, y, latent), *pairs)
        each = jnp.where(self.counted[:, None], each.reshape(len(each), -1), 0)
        return jnp.concatenate([each.ravel(), *self._penalty_residuals(z)]).astype(z.dtype)

    def _penalty_residuals(self, z: Latent) -> list[Latent]:
        return [jnp.sqrt(precision) * (z - centre) for centre, precision in self.penalties]

    def _value(self, z: Latent, pair_scores: PairScores) -> Score:
        value = jnp.where(self.counted | ~self.spec.mask, pair_scores, 0).sum()
        for centre, precision in self.penalties:
            value -= 0.5 * jnp.sum(precision * (z - centre) ** 2).astype(value.dtype)
        return jnp.where(jnp.isfinite(value), value, -jnp.inf)

    def _grad_and_pair_scores(self, z: Latent) -> tuple[Latent, PairScores]:
        if not self.has_gradient:
            advice = "use one that does not, such as cmaes"
            raise InputError(f"this strategy needs a gradient, and the score has none: {advice}")

        pair_scores, grad = self._pair_scores_and_grad(z, self.counted)
        value, of_penalties = jax.value_and_grad(self._value)(z, pair_scores)
        grad = jnp.where(jnp.isfinite(value), of_penalties + grad, 0)
        if self.bounds is not None:
            grad *= self._movable(z, grad)
        return finite_or_zero(grad), pair_scores

    def _adopt(self, state: State, choice: Choice) -> State:
        return replace(state, **optax.tree.where(self.live, choice, choice_of(state))._asdict())

    def _spent(self, state: State, count: int) -> Bool[Array, " new"]:
        """Which of the next `count` latents are evaluations."""
        spent, remaining = jnp.full(count, self.live), self.room(state)
        return spent if remaining is None else spent & (jnp.arange(count) < remaining)

    def _record(
        self,
        state: State,
        latents: Float[Array, "new latent"],
        pair_scores: Float[Array, "new pairs"],
        spent: Bool[Array, " new"],
    ) -> tuple[State, Float[Array, " new"]]:
        finite = jnp.isfinite(pair_scores).all(-1) & jnp.isfinite(latents).all(-1)
        pair_scores = jnp.where((finite & spent)[:, None], pair_scores, -jnp.inf)
        values = jax.vmap(self.recorded_score)(latents, pair_scores)
        past_the_end, history = len(state.history_pair_scores), state.history
        rows = jnp.where(spent, state.evaluations + 1 + jnp.arange(len(latents)), past_the_end)
        scored = Scored(latents, pair_scores, rows, spent, in_budget=rows < past_the_end)
        before = Incumbent(state.z, state.pair_scores, self.best_score(state))
        best = before.updated(scored, values)
        state = replace(
            state,
            z=best.z,
            pair_scores=best.pair_scores,
            chosen=state.chosen & (best.rank == before.rank),
            history=None if history is None else history.at[rows].set(latents, mode="drop"),
            history_pair_scores=state.history_pair_scores.at[rows].set(pair_scores, mode="drop"),
            fallbacks=tuple(each.updated(scored) for each in state.fallbacks),
            observed=tuple(
                observer.update(observed, scored)
                for observer, observed in zip(self.observers, state.observed, strict=True)
            ),
        )
        state = add_counts(state, evaluations=spent.sum(), non_finite=(spent & ~finite).sum())
        return state, values


def objective_of(decoder: Decoder, spec: Spec, layout: Layout, dtype: DTypeLike) -> Objective:
    if not isinstance(spec, ConditionedSpec):
        spec = ConditionedSpec(decoder, spec)
    # Without the context, since a strategy may give the spec to another decoder.
    context, spec = spec.context, Spec(spec.inputs, spec.outputs, spec.mask, spec.posterior)
    if spec.posterior is None:
        prior = standard_normal(jnp.zeros(layout.size, dtype))
    else:
        prior = flattened(prior_of(spec.posterior), layout)
        spec = replace(spec, posterior=flattened(spec.posterior, layout))
    return Objective(decoder, spec, prior, layout, context, spec.mask)


def begin(
    decoder: Decoder, z0: PyTree, spec: Spec, evaluations: int, *, history: bool = True
) -> tuple[Objective, State]:
    """The objective of one task, and the state once z0 is scored. Here a latent is flattened."""
    layout = Layout.of(z0)
    z0 = jnp.asarray(layout.flatten(z0))
    given = jax.tree.leaves((z0, decoder, spec.inputs, spec.outputs))
    floats = [leaf.dtype for leaf in given if eqx.is_inexact_array(leaf)]
    wide = any(dtype == jnp.float64 for dtype in floats)
    z0 = z0.astype(jnp.result_type(float) if wide else jnp.float32)
    objective = objective_of(decoder, spec, layout, z0.dtype)
    state = first_state(z0, layout, objective._pair_scores(z0), evaluations, history)
    return objective, with_fallbacks(state, evaluations)


def _history(state: State) -> Float[Array, "rows latent"]:
    if state.history is None:
        raise InputError("a Stepwise strategy has no history, unless its needs_history says True")
    return state.history
