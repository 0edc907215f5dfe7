"""What the encoders and grid decoders have in common."""

import abc
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, Integer

from lpn import Decoder, Latent, Score
from lpn.domains.grids.canvas import OUTSIDE

Canvas = Integer[Array, "side side"]
Shape = Int[Array, "2"]
CellLogits = Float[Array, "side side colours"]


class Prediction(eqx.Module):
    """A decoder's logits beside their targets. Target cells of OUTSIDE do not count."""

    shape_logits: Float[Array, "2 max_side"]
    cell_logits: Float[Array, "cells colours"]
    shape: Shape
    cells: Integer[Array, " cells"]

    def log_prob(self, cell_exponent: float) -> Score:
        """log p(shape), plus the cells' sum over `their count ** cell_exponent`."""
        count = (self.cells != OUTSIDE).sum()
        cells = _log_likelihood(self.cell_logits, self.cells)
        return _log_likelihood(self.shape_logits, self.shape - 1) + cells / count**cell_exponent

    def residuals(self, cell_exponent: float) -> Float[Array, " residuals"]:
        """Deviance residuals: the root of twice each term that `log_prob` loses."""
        weight = (self.cells != OUTSIDE).sum() ** -float(cell_exponent)
        shape = _chosen_log_probs(self.shape_logits, self.shape - 1).sum(-1)
        cells = _chosen_log_probs(self.cell_logits, self.cells).sum(-1)
        # The root has no derivative at 0, which is a certain cell.
        return jnp.sqrt(1e-12 - 2 * jnp.concatenate([shape, weight * cells]))

    def exact(self) -> Bool[Array, ""]:
        cells = (self.cell_logits.argmax(-1) == self.cells) | (self.cells == OUTSIDE)
        return cells.all() & (self.shape_logits.argmax(-1) + 1 == self.shape).all()


class GridDecoder(Decoder):
    """A decoder of ARC grids, which can also generate them."""

    max_side: eqx.AbstractVar[int]
    cell_exponent: eqx.AbstractVar[float]

    @property
    def canvas_multiple(self) -> int:
        """What the side of a canvas must be a multiple of."""
        return 1

    @abc.abstractmethod
    def predict(self, context: Any, z: Latent) -> Prediction:
        """The logits for the output that `condition` was given."""

    @abc.abstractmethod
    def generate(self, x: Canvas, z: Latent) -> tuple[CellLogits, Shape]:
        """Decodes greedily: the output is the logits' argmax, cut to the shape.

        If that shape exceeds x's canvas, call again with x on a larger one.
        """

    def conditioned_log_prob(self, context: Any, z: Latent) -> Score:
        return self.predict(context, z).log_prob(self.cell_exponent)

    def log_prob(self, x: Canvas, y: Canvas, z: Latent) -> Score:
        return self.conditioned_log_prob(self.condition(x, y), z)

    def log_prob_and_metrics(self, x: Canvas, y: Canvas, z: Latent) -> tuple[Score, dict]:
        prediction = self.predict(self.condition(x, y), z)
        exact = prediction.exact().astype(jnp.float32)
        return prediction.log_prob(self.cell_exponent), {"exact": exact}

    def residuals(self, x: Canvas, y: Canvas, z: Latent) -> Float[Array, " residuals"]:
        return self.predict(self.condition(x, y), z).residuals(self.cell_exponent)

    def explains(self, x: Canvas, y: Canvas, log_prob: Score) -> Bool[Array, ""]:
        """Within 0.02 of 0, which is certainty."""
        return log_prob >= -0.02


def shape_of(canvas: Canvas) -> Shape:
    return jnp.stack([(canvas[:, 0] != OUTSIDE).sum(), (canvas[0] != OUTSIDE).sum()])


def within(shape: Shape, side: int) -> Bool[Array, "side side"]:
    return (jnp.arange(side)[:, None] < shape[0]) & (jnp.arange(side) < shape[1])


def _log_likelihood(logits: Float[Array, "n classes"], targets: Integer[Array, " n"]) -> Score:
    return _chosen_log_probs(logits, targets).sum()


def _chosen_log_probs(
    logits: Float[Array, "n classes"], targets: Integer[Array, " n"]
) -> Float[Array, "n classes"]:
    chosen = targets[:, None] == jnp.arange(logits.shape[-1])
    return jnp.where(chosen, jax.nn.log_softmax(logits.astype(jnp.float32)), 0)
