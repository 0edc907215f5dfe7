"""Checks a strategy against the whole search contract, on a decoder with a known optimum."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from lpn.search import (
    Budget,
    Decoder,
    Latent,
    Posterior,
    Progress,
    Result,
    Score,
    Search,
    Spec,
    Strategy,
    refine,
)
from lpn.testing.passes import tapped
from lpn.testing.report import expect, run_checks

_SIZE, _BUDGET, _TASKS, _PIECE = 4, 67, 3, 10


class QuadraticDecoder(Decoder):
    """log p(y | x, z) = -|x * z - y|² / 2, and NaN wherever `z[0] > cliff`.

    It has residuals, so least-squares strategies apply too.

    Attributes:
        cliff: where the NaN begins.
        on_call: is told each latent that is decoded.
    """

    cliff: Float[Array, ""] = eqx.field(default=np.inf, converter=jnp.float32)
    on_call: Callable[[Latent], None] | None = eqx.field(static=True, default=None)

    def log_prob(self, x: Latent, y: Latent, z: Latent) -> Score:
        """`x`, `y` and `z` all have shape `(latent,)`."""
        return -0.5 * jnp.sum(self.residuals(x, y, z) ** 2)

    def residuals(self, x: Latent, y: Latent, z: Latent) -> Latent:
        """`x * z - y`."""
        if self.on_call:
            jax.debug.callback(self.on_call, z)
        # The last term is 0 before the cliff. Beyond it, both it and its gradient are NaN.
        return x * z - y + 0 * jnp.sqrt(jnp.minimum(self.cliff - z[0], 1))


class _Watched(QuadraticDecoder):
    on_pass: Callable[[int, int], None] = eqx.field(static=True, kw_only=True)

    def residuals(self, x: Latent, y: Latent, z: Latent) -> Latent:
        return super().residuals(x, y, tapped(z, self.on_pass))


def check_strategy(strategy: Strategy) -> None:
    """Raises an AssertionError that lists each part of the contract that `strategy` breaks.

    Args:
        strategy: an instance, with the options to check. It searches a `QuadraticDecoder`.
    """
    if not isinstance(strategy, Strategy):
        raise AssertionError(f"expected an instance of lpn.Strategy, not {strategy!r}")
    run_checks(_Checks(strategy), f"{type(strategy).__name__} breaks the search contract:")


class _Problem(NamedTuple):
    z0: Latent
    spec: Spec
    key: PRNGKeyArray


class _Checks:
    def __init__(self, strategy: Strategy) -> None:
        self.strategy, self.problem = strategy, _problem(0)
        self.decoded, self.passes = [], Counter()
        self.watched = _Watched(
            on_call=lambda z: self.decoded.append(np.asarray(z)),
            on_pass=lambda order, count: self.passes.update({order: count}),
        )

    def improves_the_score(self) -> None:
        for problem in map(_problem, range(_TASKS)):
            result = self._search(problem)
            expect(result.score > result.initial_score, f"no gain in {_BUDGET} evaluations")

    def reports_true_scores(self) -> None:
        spec, result = self.problem.spec, self._search(self.problem)
        truth = -0.5 * np.sum((spec.inputs * result.z - spec.outputs)[spec.mask] ** 2)
        expect(np.isclose(result.score, truth, 1e-4, 1e-5), f"z scores {truth}, not {result.score}")

    def counts_its_evaluations_truly(self) -> None:
        start = np.asarray(self.problem.z0).tobytes()
        for budget in (1, _BUDGET):
            self.decoded.clear()
            result = self._search(self.problem, budget)
            counted = int(result.evaluations)
            expect(counted <= budget, f"it spent {counted} evaluations of a budget of {budget}")
            recorded = len({z.tobytes() for z in self.decoded} - {start})
            expect(recorded <= counted, f"it decoded {recorded} latents, and counted {counted}")
            expect(len(self.decoded) > counted, f"it counted {counted} latents, and decoded fewer")

    def counts_its_derivatives_truly(self) -> None:
        self.passes.clear()
        result = self._search(self.problem)
        products = result.hessian_products + result.jacobian_products
        counts = (
            ("passes through the decoder", 1 + result.evaluations + result.revisits),
            ("gradients and products", result.gradients + products),
            ("Hessian products", result.hessian_products),
        )
        for order, taken in sorted(self.passes.items(), reverse=True):
            name, counted = counts[order] if order < len(counts) else ("higher derivatives", 0)
            expect(taken <= counted, f"it took {taken} {name}, and counted {counted}")

    def ignores_nan(self) -> None:
        z0 = self.problem.z0
        # The optimum lies beyond the cliff, so that the search runs into it.
        result = self._search(self.problem, cliff=float(z0[0]) + 0.3)
        expect(np.isfinite(result.z).all() and np.isfinite(result.score), "NaN won the search")
        expect(not np.isnan(result.trace).any(), "the trace has a NaN")
        result = self._search(self.problem, cliff=-1e9)
        expect(np.array_equal(result.z, z0), "with every score NaN, it did not return z0")

    def ignores_padding(self) -> None:
        spec = self.problem.spec
        changed = eqx.tree_at(lambda s: s.outputs, spec, spec.outputs.at[-1].add(5.0))
        first, second = map(self._search, (self.problem, self.problem._replace(spec=changed)))
        expect(np.array_equal(first.z, second.z), "a masked pair changed the result")

    def is_the_same_under_vmap_and_beside_other_tasks(self) -> None:
        def batch(*seeds: int) -> Result:
            problems = jax.tree.map(lambda *leaves: jnp.stack(leaves), *map(_problem, seeds))
            return _search_many(self.strategy, problems)

        first, second, alone = batch(0, 1), batch(0, 2), self._search(self.problem)
        expect(np.array_equal(first.z[0], second.z[0]), "another task changed the result")
        same = np.allclose(first.trace[0], alone.trace, rtol=1e-2, atol=1e-3)
        expect(same, "vmap gives another trace than a single search does")

    def is_the_same_in_pieces(self) -> None:
        if not self.strategy.pausable:
            return
        whole, pieces = self._search(self.problem), _search_in_pieces(self.strategy, self.problem)
        same = np.allclose(pieces.trace[: _BUDGET + 1], whole.trace, rtol=1e-2, atol=1e-3)
        same &= pieces.evaluations == whole.evaluations
        why = "it is anytime, but its budget" if self.strategy.anytime else "pausing"
        expect(same, f"{why} changes its path")

    def trains_as_the_inner_loop(self) -> None:
        spec, key = self.problem.spec, self.problem.key

        def loss(z0: Latent, through_search: bool) -> Score:
            budget, decoder = Budget(5, key), QuadraticDecoder()
            z = refine(self.strategy, decoder, z0, spec, budget, through_search=through_search)
            return jnp.sum((z - 7) ** 2)

        for through_search in {False, self.strategy.differentiable}:
            grad = jax.jit(jax.grad(loss), static_argnums=1)(self.problem.z0, through_search)
            expect(
                np.isfinite(grad).all() and grad.any(), f"the gradient that reaches z0 is {grad}"
            )

    def _search(self, problem: _Problem, budget: int = _BUDGET, cliff: float = np.inf) -> Result:
        decoder = replace(self.watched, cliff=cliff)
        result = jax.block_until_ready(_search_one(self.strategy, decoder, problem, budget))
        jax.effects_barrier()
        return result


@eqx.filter_jit
def _search_one(strategy: Strategy, decoder: Decoder, problem: _Problem, budget: int) -> Result:
    return strategy.search(decoder, problem.z0, problem.spec, Budget(budget, problem.key))


@eqx.filter_jit
def _search_many(strategy: Strategy, problems: _Problem) -> Result:
    return jax.vmap(lambda each: _search_one(strategy, QuadraticDecoder(), each, _BUDGET))(problems)


@eqx.filter_jit
def _search_in_pieces(strategy: Strategy, problem: _Problem) -> Result:
    budget, limit = (3 * _BUDGET, jnp.asarray(_BUDGET)) if strategy.anytime else (_BUDGET, None)
    search = Search(strategy, QuadraticDecoder(), problem.spec, Budget(budget, problem.key), limit)

    def piece(progress: Progress, begin: Array) -> tuple[Progress, None]:
        return search.advance(progress, begin, begin + _PIECE), None

    progress, _ = jax.lax.scan(piece, search.start(problem.z0), jnp.arange(0, _BUDGET, _PIECE))
    return search.result(progress)


def _problem(seed: int) -> _Problem:
    """Three noisy demonstrations of one program, and a fourth pair as padding."""
    rng = np.random.default_rng(seed)
    program = rng.normal(0, 0.5, _SIZE)
    x = rng.uniform(0.5, 1.5, (4, _SIZE))
    y, z0 = x * program + rng.normal(0, 0.05, x.shape), program - rng.uniform(1, 2, _SIZE)
    x, y, z0, mean = (jnp.asarray(a, jnp.float32) for a in (x, y, z0, (z0 + y / x) / 2))
    spec = Spec(x, y, jnp.arange(4) < 3, Posterior(mean, jnp.zeros_like(mean)))
    return _Problem(z0, spec, jax.random.key(seed))
