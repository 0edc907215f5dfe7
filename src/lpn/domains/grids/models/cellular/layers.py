"""A layer mixes each cell with its neighbours, then with distant cells. The latent modulates it."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from numpy.random import Generator

from lpn import Latent
from lpn.domains.grids.models.cellular import mixing
from lpn.domains.grids.models.cellular.attention import Attention
from lpn.domains.grids.models.cellular.mixing import Cells, Layout
from lpn.domains.grids.models.cellular.settings import CellularSettings, StackConfig
from lpn.domains.grids.models.cellular.steering import Steering
from lpn.domains.grids.models.clues import neighbours
from lpn.domains.grids.models.objects import KINDS
from lpn.networks.layers import linear, matrix, rms_normalise, zeros

# Along each route, a cell sends this many quarters of the config's `channels`.
_NEAR, _STRAIGHT, _COLOUR, _DIAGONAL, _WHOLE = 4, 4, 4, 1, 3
_OBJECTS = 2 * KINDS


class Layer(eqx.Module):
    """Residual blocks. Without a `latent_size`, as in an encoder, nothing steers them."""

    near: "_Block"
    far: "_Block"
    attention: Attention | None

    def __call__(self, cells: Cells, layout: Layout, z: Latent | None) -> Cells:
        cells = self.near(cells, layout, z)
        if self.attention is not None:
            cells = self.attention(cells, layout, z)
        return self.far(cells, layout, z)


def stack_of_layers(
    model: CellularSettings, config: StackConfig, latent_size: int | None, rng: Generator
) -> tuple[Layer, ...]:
    def layer(number: int) -> Layer:
        near = _Block(config, latent_size, rng, far=False, objects=False)
        far = _Block(config, latent_size, rng, far=True, objects=model.objects)
        if not config.attention_every or number % config.attention_every:
            return Layer(near, far, None)
        return Layer(near, far, Attention(config.width, latent_size, model.fused_attention, rng))

    return tuple(map(layer, range(1, config.layers + 1)))


def run(layers: tuple[Layer, ...], cells: Cells, layout: Layout, z: Latent | None = None) -> Cells:
    for layer in layers:
        cells = layer(cells, layout, z)
    return cells


class _Block(eqx.Module):
    """A perceptron of a cell and of the messages that reach it, in the cells' own type."""

    messages: Float[Array, "width sent"]
    up: Float[Array, "width_and_heard hidden"]
    down: Float[Array, "hidden width"]
    bias: Float[Array, " hidden"]
    from_whole: Float[Array, "pooled hidden"] | None
    steering: Steering | None

    def __init__(
        self,
        config: StackConfig,
        latent_size: int | None,
        rng: Generator,
        *,
        far: bool,
        objects: bool,
    ) -> None:
        width, hidden, quarter = config.width, config.hidden, config.channels // 4
        sent = _STRAIGHT + _COLOUR + _DIAGONAL + _WHOLE if far else _NEAR
        heard = 4 * _STRAIGHT + 4 * _DIAGONAL + _COLOUR if far else 8 * _NEAR
        if objects:
            sent, heard = sent + _OBJECTS, heard + _OBJECTS
        self.messages = matrix(rng, width, sent * quarter)
        self.up = matrix(rng, width + heard * quarter, hidden)
        self.down = matrix(rng, hidden, width, 0.5)
        self.bias = zeros((hidden,))
        self.from_whole = matrix(rng, 2 * _WHOLE * quarter, hidden, 0.5) if far else None
        self.steering = Steering.at_zero(latent_size, width + 2 * hidden) if latent_size else None

    def __call__(self, cells: Cells, layout: Layout, z: Latent | None) -> Cells:
        if self.steering is None or z is None:
            return self._steered(cells, layout, None)
        # Without their steerings all layers' blocks are alike, and JAX traces only the first.
        weights = eqx.tree_at(lambda block: block.steering, self, None)
        return weights._steered(cells, layout, self.steering(z))

    @jax.jit
    def _steered(self, cells: Cells, layout: Layout, film: Float[Array, " _film"] | None) -> Cells:
        own, bias, gain = rms_normalise(cells), self.bias, 1.0
        if film is not None:
            hidden = len(bias)
            shift, more_gain, scale = jnp.split(film, [hidden, 2 * hidden])
            own, bias, gain = own * (1 + scale), bias + shift, 1 + more_gain
        own = own.astype(cells.dtype)
        sent = jnp.where(layout.present, linear(own, self.messages), 0)
        if self.from_whole is None:
            heard = [neighbours(sent, 0).reshape(*sent.shape[:2], -1)]
        else:
            heard, whole = _from_afar(sent, layout)
            bias += linear(whole, self.from_whole)
        # Units in float32 would add an eighth to the bytes that a GPU's training step moves.
        bias, gain = jnp.asarray(bias, cells.dtype), jnp.asarray(gain, cells.dtype)
        units = jax.nn.relu(linear(jnp.concatenate([own, *heard], -1), self.up) + bias)
        return cells + linear(units * gain, self.down)


def _from_afar(sent: Cells, layout: Layout) -> tuple[list[Cells], Float[Array, " _pooled"]]:
    """What each cell hears, and what they all hear alike."""
    to_objects = 0 if layout.objects is None else _OBJECTS
    ends = np.cumsum([_STRAIGHT, _COLOUR, _DIAGONAL, _WHOLE, to_objects])
    straight, by_colour, diagonal, whole, by_object = jnp.split(
        sent, ends[:-1] * sent.shape[-1] // ends[-1], -1
    )
    sums = mixing.straight_sums(jax.nn.relu(straight)) + mixing.diagonal_sums(jax.nn.relu(diagonal))
    # In bfloat16, the squash's gradient would cancel to noise on long lines.
    lines = jnp.concatenate(sums, -1, dtype=jnp.float32)
    # Squashed below 1, so that long lines give values like those of the short ones in training.
    squashed = (lines / (1 + lines)).astype(sent.dtype)
    heard = [squashed, mixing.of_own_group(by_colour, layout.colours)]
    if layout.objects is not None:
        heard += mixing.of_own_objects(by_object, layout.objects)
    return heard, mixing.of_whole_grid(whole, layout)
