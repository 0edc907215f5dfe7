"""The decoder's first block, as far as it goes without the latent.

There the grids' tokens meet the latent only as one more key. So a search computes their attention
to each other once, and not at every step: three fifths of all the attention, with two blocks.
"""

from typing import NamedTuple

import jax.numpy as jnp

from lpn.domains.grids.models.autoregressive.sequences import Sequence, causal_mask, join
from lpn.networks.attention import Heads, PartlyAttended, attend, attend_partly, uses_kernel
from lpn.networks.blocks import Block, Tokens

# Below this, attention is a small share of the work, and not worth a change in the rounding.
_FEWEST_CELLS = 36


class FirstBlockCache(NamedTuple):
    """The input's keys and values, and what the grids' tokens have attended to so far."""

    keys: Heads
    values: Heads
    grids: PartlyAttended

    def finish(self, block: Block, program: Sequence, whole: Sequence) -> Tokens:
        """The block's results for `whole`, which is `program`, the output and the input."""
        queries, keys, values = block.project(program.tokens, program.positions, None)
        every = jnp.concatenate([keys, self.keys], 1), jnp.concatenate([values, self.values], 1)
        seen = jnp.concatenate([program.present, whole.present[-self.keys.shape[1] :]])
        own = attend(queries, *every, seen[None], fused=False)
        grids = self.grids.completed(keys, values, program.present[None])
        return block.finish(whole.tokens, jnp.concatenate([own, grids], 1), None)


def can_cache(blocks: tuple[Block, ...], cells: int) -> bool:
    """Not if the latent modulates the block, nor under a setting that is there to save memory."""
    first = blocks[0]
    saves_memory = first.rematerialise or uses_kernel(first.fused)
    return (
        cells >= _FEWEST_CELLS and len(blocks) > 1 and first.modulator is None and not saves_memory
    )


def cache_first_block(block: Block, output: Sequence, given: Sequence) -> FirstBlockCache:
    tokens, positions, present = join(output, given)
    queries, keys, values = block.project(tokens, positions, None)
    start = len(output.tokens)
    of_input = keys[:, start:], values[:, start:]
    parts = (
        attend_partly(queries[:, :start], keys, values, causal_mask(present, range(start), start)),
        attend_partly(queries[:, start:], *of_input, given.present[None]),
    )
    grids = PartlyAttended(*(jnp.concatenate(field, 1) for field in zip(*parts, strict=True)))
    return FirstBlockCache(*of_input, grids)
