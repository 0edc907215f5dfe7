"""What solving costs in floating-point operations. It is counted from shapes, and runs nothing."""

import jax
import numpy as np
from jaxtyping import PyTree

from lpn._support.flops import count_flops
from lpn.core.adaptation import Flops
from lpn.core.model import Model
from lpn.core.reading import Reading
from lpn.core.tasks import Answer, Task
from lpn.search.cost import UnitFlops
from lpn.solving.chunks import shapes_of
from lpn.solving.rounds import first_reading


def pair_flops(model: Model, x: PyTree, y: PyTree, pairs: int) -> Flops:
    """For a task of as many `pairs`, whose arrays are like `x` and `y`."""
    networks, domain = (model.encoder, model.decoder), model.domain
    a_step = Answer("", gradients=1)
    z, unit = model.architecture.adaptation.step_flops(networks, x, y, pairs, a_step)
    generate = count_flops(lambda x, z: domain.decode(model.decoder, x, z), x, z)
    return Flops(pairs * count_flops(model.encoder, x, y), generate, unit.score, unit.gradient)


class SearchCost:
    """Counts the products of a search for a task's real pairs, as padded for a long search.

    The first encoding, decoding the answer and a strategy's own arithmetic are left out.
    """

    def __init__(self, model: Model) -> None:
        self.model, self.domain = model, model.domain
        self._counted: dict[tuple, UnitFlops] = {}

    def __call__(self, task: Task, answer: Answer) -> int:
        if answer.error:
            return 0
        return self.of_reading(first_reading(task, self.domain), answer)

    def of_reading(self, reading: Reading, answer: Answer) -> int:
        x, y = jax.tree.map(lambda leaf: np.asarray(leaf[0]), (reading.inputs, reading.outputs))
        adaptation, pairs = self.model.architecture.adaptation, int(reading.mask.sum())
        counted, repeats = (1, pairs) if adaptation.cost_is_per_pair else (pairs, 1)
        used = map(bool, (answer.gradients, answer.hessian_products, answer.jacobian_products))
        if (key := (shapes_of((x, y)), counted, *used)) not in self._counted:
            networks = self.model.encoder, self.model.decoder
            self._counted[key] = adaptation.step_flops(networks, x, y, counted, answer)[1]
        return repeats * self._counted[key].total(answer)
