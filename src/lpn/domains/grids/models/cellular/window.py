"""A soft crop: the box around the cells that a network marks, with a gradient for each mark."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from lpn.domains.grids.models.cellular.mixing import Cells
from lpn.networks.layers import contract

NEVER = -1e4  # A logit of no chance. With -inf, gradients would be NaN.


class Window(NamedTuple):
    """For the rows and the columns: the log-probability of each size, and where lines come from."""

    log_sizes: Float[Array, "2 side"]
    sources: Float[Array, "2 side side"]

    def crop(self, cells: Cells) -> Cells:
        """The cells, moved so that the box's corner is at the top left."""
        return contract("ia,jb,abc->ijc", self.sources[0], self.sources[1], cells)


def window_around(marks: Float[Array, "side side"]) -> Window:
    """`marks` are logits. The odds that a line is marked are the sum of its cells' odds."""
    lines = jnp.stack([jax.nn.logsumexp(marks, 1), jax.nn.logsumexp(marks, 0)])
    return Window(*jax.vmap(_span)(lines))


def _span(lines: Float[Array, " side"]) -> tuple[Float[Array, " side"], Float[Array, "side side"]]:
    """From the first marked line to the last, given that there is one."""
    side = len(lines)
    marked, unmarked = jax.nn.log_sigmoid(lines), jax.nn.log_sigmoid(-lines)
    before = np.tri(side, k=-1, dtype=np.float32)
    is_first = marked + contract("ik,k->i", before, unmarked)
    none_after = contract("ki,k->i", before, unmarked)
    start, offset = np.indices((side, side))
    fits, end = start + offset < side, np.minimum(start + offset, side - 1)
    spans = is_first[:, None] + jnp.where(offset > 0, marked[end], 0) + none_after[end]
    log_sizes = jax.nn.log_softmax(jax.nn.logsumexp(jnp.where(fits, spans, NEVER), 0))
    reads = ((start + offset)[..., None] == np.arange(side)).astype(np.float32)
    return log_sizes, contract("s,sol->ol", jax.nn.softmax(is_first), reads)
