"""Feeds rows of arrays through a compiled program, in chunks whose size bounds the memory."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import PyTree

from lpn._support.compiling import compile_program
from lpn._support.devices import backend, gather, pad_tasks, shard, task_mesh
from lpn.core.model import Model
from lpn.core.reading import stacked


class Chunk(NamedTuple):
    """The `places` of rows with one shape, which are padded to `size` rows of `elements` each."""

    places: list[int]
    size: int
    elements: int


def elements_of(tree: PyTree) -> int:
    return sum(np.size(leaf) for leaf in jax.tree.leaves(tree))


def shapes_of(tree: PyTree) -> tuple:
    leaves, structure = jax.tree.flatten(tree)
    return structure, *((np.shape(leaf), np.result_type(leaf)) for leaf in leaves)


def per_device(inputs: int, elements: int, model: Model) -> int:
    """How many rows a device takes at once, of as many `inputs` with as many `elements` each."""
    room, most = (2400, 8) if backend() == "cpu" else (40_000, 64)
    kind, elements = model.architecture, max(elements, 1)
    if (bound := kind.most_inputs(elements)) is not None:
        most = min(most, bound // inputs)
    return max(1, min(most, room // (inputs * elements)))


def unstacked(tree: PyTree, count: int) -> list:
    return [jax.tree.map(lambda leaf, row=row: leaf[row], tree) for row in range(count)]


class Chunker:
    def __init__(self, model: Model, *, serial: bool = False, most: int | None = None) -> None:
        self.most = most  # Rows on a device.
        self.model, self.mesh, self.serial = model, task_mesh(), serial
        self.compiled: dict[tuple, Callable] = {}
        self.compile_seconds, self.few = 0.0, False

    def expect(self, rows: int) -> None:
        """With a device for each row there is no padding.

        Other calls all use one size of chunk, since its size changes the rounding, which a search
        can magnify into another answer.
        """
        self.few = rows <= self.mesh.size

    def plan(self, rows: Sequence[PyTree], sizes: Sequence[tuple[int, int]]) -> list[Chunk]:
        """The smallest rows first. A row's size is its count of inputs, and their elements each."""
        groups = defaultdict(list)
        for place, row in enumerate(rows):
            groups[shapes_of(row)].append(place)
        chunks = []
        for places in sorted(groups.values(), key=lambda places: math.prod(sizes[places[0]])):
            inputs, elements = sizes[places[0]]
            count = 1 if self.few else per_device(inputs, elements, self.model)
            size, each = self.mesh.size * min(count, self.most or count), inputs * elements
            chunks += [Chunk(places[i : i + size], size, each) for i in range(0, len(places), size)]
        return chunks

    def call(
        self,
        program: Callable,
        shared: PyTree,
        rows: Sequence[PyTree] | Mapping[int, PyTree],
        chunk: Chunk,
    ) -> list:
        """The result of `program(shared, rows, mesh)` for each of the chunk's rows."""
        return self.begin(program, shared, rows, chunk)()

    def begin(
        self,
        program: Callable,
        shared: PyTree,
        rows: Sequence[PyTree] | Mapping[int, PyTree],
        chunk: Chunk,
        *,
        vectorised: bool = False,
    ) -> Callable[[], list]:
        """What to call for the results of `call`, on which the devices work meanwhile."""
        padded = stacked([rows[place] for place in pad_tasks(np.array(chunk.places), chunk.size)])
        key, placed = (program, shapes_of(padded)), shard(padded, self.mesh)
        if key not in self.compiled:
            began = time.perf_counter()
            self.compiled[key] = compile_program(
                program, (shared, placed, self.mesh), serial=self.serial, vectorised=vectorised
            )
            self.compile_seconds += time.perf_counter() - began
        results = self.compiled[key](shared, placed, self.mesh)
        return lambda: unstacked(gather(results), len(chunk.places))
