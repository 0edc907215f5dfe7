"""A latent is any pytree of floats, and strategies see it as one vector."""

import contextlib
import itertools
import math
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PyTree

from lpn._support.errors import InputError, wrong_type

Vectors = Float[Array | np.ndarray, "*_some _size"]


@jax.tree_util.register_static
@dataclass(frozen=True)
class Layout:
    """Where each array of a latent lies in its vector. It works on JAX's arrays and NumPy's.

    Attributes:
        structure: the latent's tree, as from `jax.tree.structure`.
        shapes: of its arrays, in that order.
    """

    structure: Any
    shapes: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, latent: PyTree) -> "Layout":
        """The layout of one `latent`, whose leaves may be arrays or `jax.ShapeDtypeStruct`s."""
        leaves, structure = jax.tree.flatten(latent)
        return cls(structure, tuple(map(np.shape, leaves)))

    @property
    def size(self) -> int:
        """The vector's length."""
        return sum(map(math.prod, self.shapes))

    @property
    def is_vector(self) -> bool:
        """Whether the latent is a vector as it stands."""
        return jax.tree_util.treedef_is_leaf(self.structure) and len(self.shapes[0]) == 1

    def flatten(self, latents: PyTree) -> Vectors:
        """One vector for each of the `latents`, whose arrays may all have leading axes."""
        leaves, structure = jax.tree.flatten(latents)
        if structure != self.structure:
            raise InputError(f"expected a latent like {self}, not {Layout.of(latents)}")
        some = np.shape(leaves[0])[: np.ndim(leaves[0]) - len(self.shapes[0])]
        if list(map(np.shape, leaves)) != [some + shape for shape in self.shapes]:
            raise InputError(f"expected a latent like {self}, not {Layout.of(latents)}")
        xp = jnp if any(isinstance(leaf, jax.Array) for leaf in leaves) else np
        rows = [xp.asarray(leaf).reshape(*some, -1) for leaf in leaves]
        return rows[0] if len(rows) == 1 else xp.concatenate(rows, -1)

    def unflatten(self, vectors: Vectors) -> PyTree:
        """The latent that each of the `vectors` stands for. Their leading axes are kept."""
        if self.is_vector:
            return vectors
        xp = jnp if isinstance(vectors, jax.Array) else np
        ends = list(itertools.accumulate(map(math.prod, self.shapes)))
        # A split's gradient is one concatenation. That of slices adds up a whole vector for each.
        parts = xp.split(vectors, ends[:-1], -1)
        leaves = [
            part.reshape(vectors.shape[:-1] + shape)
            for part, shape in zip(parts, self.shapes, strict=True)
        ]
        return jax.tree.unflatten(self.structure, leaves)

    def __str__(self) -> str:
        return str(jax.tree.unflatten(self.structure, self.shapes))


def as_arrays(argument: str, given: object, dtype: type | None = None) -> PyTree:
    """A latent as a user wrote it, in NumPy. A list of plain numbers is one array."""

    def is_numbers(part: Any) -> bool:
        return np.isscalar(part) or (type(part) in (list, tuple) and all(map(is_numbers, part)))

    with contextlib.suppress(TypeError, ValueError):
        parts, structure = jax.tree.flatten(given, is_leaf=is_numbers)
        arrays = [np.array(without_tensors(part), dtype) for part in parts]
        if sum(map(np.size, arrays)) and all(each.dtype.kind in "biuf" for each in arrays):
            return jax.tree.unflatten(structure, arrays)
    raise wrong_type(argument, "an array of numbers, or a pytree of them", given)


def without_tensors(given: Any) -> Any:
    """NumPy cannot read a PyTorch tensor that is on a GPU, or requires a gradient."""
    return given.tolist() if hasattr(given, "detach") else given
