"""What a search's counts come to in floating-point operations. It runs nothing."""

from collections.abc import Callable
from typing import NamedTuple

import jax
from jaxtyping import PyTree

from lpn._support.flops import count_flops
from lpn.search.problem import Decoder, Spec
from lpn.search.result import Result
from lpn.search.state import Counts


class UnitFlops(NamedTuple):
    """The cost of one of each thing that a Result counts, on one pair."""

    score: int
    gradient: int
    hessian_product: int
    jacobian_product: int

    def total(self, counts: Counts) -> int:
        return (
            (int(counts.evaluations) + int(counts.revisits)) * self.score
            + int(counts.gradients) * self.gradient
            + int(counts.hessian_products) * self.hessian_product
            + int(counts.jacobian_products) * self.jacobian_product
        )


def unit_flops(decoder: Decoder, x: PyTree, y: PyTree, z: PyTree, counts: Counts) -> UnitFlops:
    """From the shapes of one pair and a latent.

    What `counts` has none of is left at 0, since a decoder need not have every derivative.
    """
    context = jax.eval_shape(lambda x, y: decoder.condition(x, y), x, y)
    score = count_flops(decoder.conditioned_log_prob, context, z)
    grad = jax.grad(decoder.conditioned_log_prob, 1)
    return UnitFlops(
        score,
        count_flops(grad, context, z) - score if counts.gradients else 0,
        _product(grad, context, z) if counts.hessian_products else 0,
        _product(lambda pair, z: decoder.residuals(pair[0], pair[1], z), (x, y), z)
        if counts.jacobian_products
        else 0,
    )


def flops_spent(decoder: Decoder, spec: Spec, result: Result) -> int:
    """The floating-point operations of the decoder's matrix products during one search.

    Scoring z0, padding pairs and the strategy's own arithmetic are left out.

    Args:
        decoder: the one that was searched.
        spec: the task's demonstrations.
        result: what `search` returned for that task.
    """
    x, y = jax.tree.map(lambda leaf: leaf[0], (spec.inputs, spec.outputs))
    return int(spec.mask.sum()) * unit_flops(decoder, x, y, result.z, result).total(result)


def _product(function: Callable[[PyTree, PyTree], PyTree], given: PyTree, z: PyTree) -> int:
    """One product with the derivative in z, once the function itself has run."""

    def with_products(count: int, given: PyTree, z: PyTree) -> list[PyTree]:
        _, product = jax.linearize(lambda z: function(given, z), z)
        return [product(z) for _ in range(count)]

    return count_flops(with_products, 1, given, z) - count_flops(with_products, 0, given, z)
