"""The decoder's first block, as far as it goes without the latent.

There the grids' tokens meet the latent only as one more key. So a search computes their attention
to each other once, and not at every step: three fifths of all the attention, with two blocks.
"""

from typing import NamedTuple

import jax.numpy as jnp

from lpn.domains.grids.models.autoregressive.sequences import Sequence, output_mask
from lpn.networks.attention import Heads, PartlyAttended, attend, attend_partly, uses_kernel
from lpn.networks.blocks import Block, Tokens

# Below this, attention is a small share of the work, and not worth a change in the rounding.
_FEWEST_CELLS = 36


class FirstBlockCache(NamedTuple):
    """The input's keys and values, and what each grid's tokens have attended to so far."""

    keys: Heads
    values: Heads
    input: PartlyAttended
    output: PartlyAttended

    def finish(
        self, block: Block, program: Sequence, prefix: Sequence, output: Tokens
    ) -> tuple[Sequence, Tokens]:
        """The block's results for `prefix`, which is `program` and the input, and for `output`."""
        queries, keys, values = block.project(program.tokens, program.positions, None)
        every = jnp.concatenate([keys, self.keys], 1), jnp.concatenate([values, self.values], 1)
        own = attend(queries, *every, prefix.present[None], fused=False)
        latent = keys, values, program.present[None]
        attended = jnp.concatenate([own, self.input.completed(*latent)], 1)
        prefix = prefix._replace(tokens=block.finish(prefix.tokens, attended, None))
        return prefix, block.finish(output, self.output.completed(*latent), None)


def can_cache(blocks: tuple[Block, ...], cells: int) -> bool:
    """Not if the latent modulates the block, nor under a setting that is there to save memory."""
    first = blocks[0]
    saves_memory = first.rematerialise or uses_kernel(first.fused)
    return (
        cells >= _FEWEST_CELLS and len(blocks) > 1 and first.modulator is None and not saves_memory
    )


def cache_first_block(block: Block, given: Sequence, output: Sequence) -> FirstBlockCache:
    queries, keys, values = block.project(given.tokens, given.positions, None)
    later_queries, later_keys, later_values = block.project(output.tokens, output.positions, None)
    every = jnp.concatenate([keys, later_keys], 1), jnp.concatenate([values, later_values], 1)
    return FirstBlockCache(
        keys,
        values,
        attend_partly(queries, keys, values, given.present[None]),
        attend_partly(later_queries, *every, output_mask(given.present, len(output.tokens))),
    )
