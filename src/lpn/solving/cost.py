"""What a search costs in floating-point operations."""

import jax
import jax.numpy as jnp

from lpn.flops import count_flops
from lpn.model import Model
from lpn.solving.buckets import bucket_of, shown_pairs
from lpn.tasks import Answer, Task


class SearchCost:
    """Counts the decoder's products for a task's real pairs, on their smallest canvas.

    The encoder, decoding the answer and a strategy's own arithmetic are left out.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._by_side: dict[int, tuple[int, int]] = {}

    def __call__(self, task: Task, answer: Answer) -> int:
        if answer.error:
            return 0
        side = bucket_of(task, self.model).side
        if side not in self._by_side:
            self._by_side[side] = self._count(side)
        forward, backward = self._by_side[side]
        passes = answer.evaluations + answer.revisits
        return len(shown_pairs(task)) * (passes * forward + answer.gradients * backward)

    def _count(self, side: int) -> tuple[int, int]:
        decoder, canvas = self.model.decoder, jax.ShapeDtypeStruct((side, side), jnp.uint8)
        z = jax.eval_shape(lambda x: self.model.encoder(x, x).mean, canvas)
        context = jax.eval_shape(lambda x: decoder.condition(x, x), canvas)

        def score(context: object, z: jax.Array) -> jax.Array:
            return decoder.conditioned_log_prob(context, z)

        forward = count_flops(score, context, z)
        return forward, count_flops(jax.grad(score, argnums=1), context, z) - forward
