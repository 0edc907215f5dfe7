"""How the latent enters the decoder: as the scales and shifts of FiLM."""

import equinox as eqx
import jax
from jaxtyping import Array, Float, PyTree

from lpn import Latent
from lpn.networks.layers import linear, zeros


class Steering(eqx.Module):
    """A linear map of the latent's first numbers, which all steerings share.

    With a `reach`, each output also has a number of the latent to itself, from `own_start` on.
    """

    weight: Float[Array, "shared outputs"]
    own_start: int = eqx.field(static=True, default=0)
    reach: float = eqx.field(static=True, default=0.0)

    @staticmethod
    def at_zero(shared: int, outputs: int) -> "Steering":
        return Steering(zeros((shared, outputs)))

    def __call__(self, z: Latent) -> Float[Array, " _outputs"]:
        shared, outputs = self.weight.shape
        steered = linear(z[:shared], self.weight) * (2 / shared**0.5)
        if not self.reach:
            return steered
        return steered + self.reach * z[self.own_start : self.own_start + outputs]


def with_direct_steering(parts: PyTree, shared: int, reach: float) -> tuple[PyTree, int]:
    """The `parts`, with numbers of the latent for each steering; and the latent's whole size."""
    leaves, structure = jax.tree.flatten(parts, is_leaf=lambda part: isinstance(part, Steering))
    size = shared
    for place, part in enumerate(leaves):
        if reach and isinstance(part, Steering):
            leaves[place] = Steering(part.weight, size, reach)
            size += part.weight.shape[1]
    return jax.tree.unflatten(structure, leaves), size
