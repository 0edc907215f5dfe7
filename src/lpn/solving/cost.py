"""What solving costs in floating-point operations. It is counted from shapes, and runs nothing."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import PyTree

from lpn.core.encoder import encoded, latent_shapes
from lpn.core.model import Model
from lpn.core.reading import Reading
from lpn.core.tasks import Answer, Task
from lpn.search import Counts, Spec, Strategy, WeightSearch
from lpn.search.cost import UnitFlops, unit_flops
from lpn.search.distributions import repeated
from lpn.solving.chunks import shapes_of
from lpn.solving.rounds import first_reading


class SearchCost:
    """Counts the products of a search for a task's real pairs, as padded for a long search.

    The first encoding, decoding the answer and a strategy's own arithmetic are left out.
    """

    def __init__(self, model: Model, strategy: Strategy | None = None) -> None:
        self.model, self.domain, self.strategy = model, model.domain, strategy
        self._counted: dict[tuple, UnitFlops] = {}

    def __call__(self, task: Task, answer: Answer) -> int:
        if answer.error:
            return 0
        return self.of_reading(first_reading(task, self.domain), answer)

    def of_reading(self, reading: Reading, answer: Answer) -> int:
        x, y = jax.tree.map(lambda leaf: np.asarray(leaf[0]), (reading.inputs, reading.outputs))
        return self.of_pairs(x, y, int(reading.mask.sum()), answer.counts)

    def of_pairs(self, x: PyTree, y: PyTree, pairs: int, counts: Counts) -> int:
        """For a task of as many `pairs`, whose arrays are like `x` and `y`."""
        # A posed search need not cost the same for each pair.
        counted, repeats = (pairs, 1) if isinstance(self.strategy, WeightSearch) else (1, pairs)
        used = map(bool, (counts.gradients, counts.hessian_products, counts.jacobian_products))
        if (key := (shapes_of((x, y)), counted, *used)) not in self._counted:
            self._counted[key] = self._unit_flops(x, y, counted, counts)
        return repeats * self._counted[key].total(counts)

    def _unit_flops(self, x: PyTree, y: PyTree, pairs: int, counts: Counts) -> UnitFlops:
        encoder, decoder = self.model.encoder, self.model.decoder
        z = latent_shapes(encoder, x, y, pairs)
        if not isinstance(self.strategy, WeightSearch):
            return unit_flops(decoder, x, y, z, counts)
        shapes = z, eqx.filter_eval_shape(encoded, encoder, Spec(*repeated((x, y), pairs)))
        z, spec = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes)
        if self.strategy.joins_views:
            z, spec = repeated((z, spec), 1)
        _, decoder, z, spec = self.strategy.pose(encoder, decoder, z, spec)
        x, y = jax.tree.map(lambda leaf: leaf[0], (spec.inputs, spec.outputs))
        return UnitFlops(*(len(spec.mask) * each for each in unit_flops(decoder, x, y, z, counts)))
