"""From cells to the logits of the output's shape, and of its colours."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int
from numpy.random import Generator

from lpn import Latent
from lpn.domains.grids.models.base import CellLogits
from lpn.domains.grids.models.cellular.mixing import Cells, Layout, means_over, of_whole_grid
from lpn.domains.grids.models.cellular.settings import CellularSettings
from lpn.domains.grids.models.cellular.steering import Steering
from lpn.domains.grids.models.cellular.window import NEVER, window_around
from lpn.domains.grids.models.clues import Clues, logits_with_clues
from lpn.domains.grids.values import COLOURS
from lpn.networks.attention import attend, raster_positions, rotate
from lpn.networks.layers import linear, matrix, rms_normalise, zeros

CROPPED = 32  # The channels of a cropped cell: its colour, and then what the network adds.
_SUMMARY = 128
_ROLE_KEY, _CELL_KEY = 16, 32
_WORST_NLL = 20.0


class ShapeHead(eqx.Module):
    """A size is a constant, a clue, or the size of the box around some cells."""

    scale: Steering
    from_cells: Float[Array, "pooled summary"]
    from_shape: Float[Array, "two_sides summary"]
    from_latent: Float[Array, "latent summary"]
    to_sizes: Float[Array, "summary outputs"]
    shift: Steering
    to_window: Float[Array, "width window"]

    def __init__(self, config: CellularSettings, guesses: int, rng: Generator) -> None:
        width, latent = config.decoder.width, config.latent_size
        outputs = 2 * (config.max_side + guesses)
        self.scale, self.shift = Steering.at_zero(latent, width), Steering.at_zero(latent, outputs)
        self.from_cells = matrix(rng, 2 * width, _SUMMARY)
        self.from_shape = zeros((2 * config.max_side, _SUMMARY))
        self.from_latent = matrix(rng, latent, _SUMMARY)
        self.to_sizes = zeros((_SUMMARY, outputs))
        self.to_window = matrix(rng, width, 1 + CROPPED - COLOURS)

    def __call__(
        self,
        cells: Cells,
        layout: Layout,
        input_shape: Float[Array, " two_sides"],
        guesses: Int[Array, "2 guesses"],
        z: Latent,
    ) -> tuple[Float[Array, "2 max_side"], Cells]:
        """The logits of the rows and columns, and the input as the box crops it."""
        cells, max_side = rms_normalise(cells) * (1 + self.scale(z)), len(input_shape) // 2
        summary = linear(of_whole_grid(cells, layout), self.from_cells)
        shared = z[: len(self.from_latent)]
        summary += linear(input_shape, self.from_shape) + linear(shared, self.from_latent)
        outputs = (linear(jax.nn.silu(summary), self.to_sizes) + self.shift(z)).reshape(2, -1)
        # Kept above 0, or training on small grids would drive the large sizes' logits so low
        # that no clue could choose them.
        outputs = outputs.at[:, :max_side].set(jax.nn.softplus(outputs[:, :max_side]))

        marks, carried = jnp.split(linear(cells, self.to_window), [1], -1)
        window = window_around(jnp.where(layout.present, 2 * marks, NEVER)[..., 0])
        # The window scores each size up to the canvas's side, which may be over or under max_side.
        nll = jnp.minimum(-window.log_sizes[:, :max_side], _WORST_NLL)
        nll = jnp.pad(nll, ((0, 0), (0, max_side - nll.shape[1])), constant_values=_WORST_NLL)
        # The logarithm weakens a confident box, so that the clues can overrule it.
        logits = logits_with_clues(outputs, guesses - 1) - 2 * jnp.log1p(nll)
        carried = jnp.concatenate([layout.colours, jnp.where(layout.present, carried, 0)], -1)
        return logits, window.crop(carried)


class ColourHead(eqx.Module):
    """A colour is a constant, or is copied: from a clue, the crop, a role, or any one cell.

    A role is what the cells of one colour have in common, such as being the frame. All but the
    constants and the table of recolourings work alike for any choice of colours.
    """

    scale: Steering
    to_choices: Float[Array, "width choices"]
    shift: Steering
    to_roles: Float[Array, "width role_key"]
    to_attention: Float[Array, "width attention"]
    attention_shift: Steering
    recolouring: Steering

    def __init__(self, config: CellularSettings, clues: int, rng: Generator) -> None:
        width, latent = config.decoder.width, config.latent_size
        choices, attention = _ROLE_KEY + 1 + COLOURS + clues, 2 * _CELL_KEY + 1
        self.scale, self.shift = Steering.at_zero(latent, width), Steering.at_zero(latent, choices)
        self.to_choices = zeros((width, choices))
        self.to_roles = matrix(rng, width, _ROLE_KEY, 0.5)
        self.to_attention = matrix(rng, width, attention)
        self.attention_shift = Steering.at_zero(latent, attention)
        self.recolouring = Steering.at_zero(latent, COLOURS**2)

    def __call__(
        self, cells: Cells, layout: Layout, clues: Clues, cropped: Cells, z: Latent
    ) -> CellLogits:
        cells = rms_normalise(cells) * (1 + self.scale(z))
        choices = linear(cells, self.to_choices) + self.shift(z)
        wanted_role, trust_in_crop, plain = jnp.split(choices, [_ROLE_KEY, _ROLE_KEY + 1], -1)
        roles = linear(means_over(layout.colours, cells), self.to_roles)
        return (
            logits_with_clues(plain, clues)
            + (1 + trust_in_crop) * cropped[..., :COLOURS]
            + linear(wanted_role, roles.T)
            + self._copy_by_attention(cells, layout, z)
            + linear(layout.colours, self.recolouring(z).reshape(COLOURS, COLOURS))
        )

    def _copy_by_attention(self, cells: Cells, layout: Layout, z: Latent) -> CellLogits:
        side, colours = len(cells), layout.colours.reshape(-1, COLOURS)
        projected = linear(cells, self.to_attention).reshape(side * side, -1)
        queries, keys, trust = jnp.split(
            projected + self.attention_shift(z), [_CELL_KEY, 2 * _CELL_KEY], -1
        )
        # With a constant in every key, a query can name an offset whatever lies there.
        queries, keys = (rotate(each[None], raster_positions(side)) for each in (queries, keys + 1))
        (copied,) = attend(queries, keys, colours[None], colours.any(-1)[None], fused=False)
        return (2 * (1 + trust) * copied).reshape(side, side, COLOURS)
