"""Searches readings of tasks, and decodes their queries."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Bool, Float, PyTree

from lpn._support.devices import replicate
from lpn._support.fingerprints import fingerprint
from lpn.core.model import Model
from lpn.core.reading import Reading
from lpn.search import Budget, Result
from lpn.search.strategy import Method
from lpn.solving.chunks import Chunk, Chunker, elements_of, shapes_of
from lpn.solving.compiled import (
    Decoding,
    Searching,
    SearchInput,
    Starting,
    search_chunk,
    start_chunk,
)
from lpn.solving.decoding import decode_queries
from lpn.solving.pieces import search_in_pieces

_CHUNKS_PAUSED = 16  # Their progress waits in memory.


class Outputs(NamedTuple):
    """One query's outputs: from z0, and after search from the likeliest down.

    `decoded` is what the domain's `decode` gave for the best latent, in the reading's own terms.
    """

    before: object
    ranked: list[object]
    decoded: PyTree


class Outcome(NamedTuple):
    """The search of one Request.

    Attributes:
        result: a Result, in NumPy.
        mask: that of the reading.
        outputs: for each query, its output `before` search, and those after it, `ranked`. It
            can be read once. The domain's code runs only then, so its faults are that task's.
        start: the latent that the search began at.
    """

    result: Result
    mask: Bool[np.ndarray, " _pairs"]
    outputs: Iterable[Outputs]
    start: Float[np.ndarray, " _latent"]


class Runner:
    """With `compiled_for`, a larger budget, it shares that one's program where it can."""

    def __init__(
        self, model: Model, method: Method, budget: Budget, init: str, compiled_for: int = 0
    ) -> None:
        self.chunker, self.domain = Chunker(model), model.domain
        self.evaluations = budget.evaluations
        adaptation, networks = model.architecture.adaptation, (model.encoder, model.decoder)
        search = Searching(adaptation, networks, method, budget.evaluations, init)
        if 0 < budget.evaluations <= compiled_for and adaptation.has_limit(method):
            search = search._replace(evaluations=compiled_for, limit=np.array(budget.evaluations))
        self.search = replicate(search, self.chunker.mesh)
        self.in_pieces = bool(budget.evaluations) and adaptation.in_pieces(method)
        self.decoding = Decoding(adaptation, self.domain, self.search.networks[1])
        self.key_data = np.asarray(jax.random.key_data(budget.key))
        self.seconds_left: float | None = None

    @property
    def compile_seconds(self) -> float:
        return self.chunker.compile_seconds

    def starts(self, readings: Sequence[Reading]) -> Iterator[tuple[int, np.ndarray]]:
        """Each reading's place and the latent that its search would start from, unscored."""
        rows = [self.search_input(reading, None) for reading in readings]
        # No strategy or budget, so that all share one compiled program.
        shared = Starting(self.search.adaptation, self.search.networks, self.search.init)
        plan = self.chunker.plan(rows, list(map(_size, rows)))
        heavy = self.chunker.model.architecture.heavy_encoder
        begun = (self.chunker.begin(start_chunk, shared, rows, c, vectorised=heavy) for c in plan)
        # One chunk ahead, so that the devices work while the caller reads the last one's latents.
        ahead = deque(islice(begun, 1))
        for chunk in plan:
            ahead.extend(islice(begun, 1))
            yield from zip(chunk.places, ahead.popleft()(), strict=True)

    def run(self, readings: Sequence[Reading], starts: Sequence) -> Iterator[tuple[int, Outcome]]:
        """Each reading's place and its outcome, as soon as it is done. A start may be None."""
        rows = list(map(self.search_input, readings, starts))
        plan = self.chunker.plan(rows, list(map(_size, rows)))
        work = {p: c.size * max(c.elements, 1) / len(c.places) for c in plan for p in c.places}
        shapes = [list(same) for _, same in groupby(plan, lambda c: shapes_of(rows[c.places[0]]))]
        began, done, total = time.perf_counter() - self.compile_seconds, 0.0, sum(work.values())
        for compiled, chunks in enumerate(shapes, 1):
            for places, searched in self._search(rows, chunks):
                outcomes = self._outcomes([readings[p] for p in places], searched)
                done += sum(work[place] for place in places)
                running = time.perf_counter() - began - self.compile_seconds
                compiling = self.compile_seconds * (len(shapes) / compiled - 1)
                self.seconds_left = running * max(total / done - 1, 0) + compiling
                yield from zip(places, outcomes, strict=True)

    def _search(
        self, rows: list[SearchInput], chunks: list[Chunk]
    ) -> Iterator[tuple[list[int], list]]:
        if not self.in_pieces:
            for chunk in chunks:
                yield chunk.places, self.chunker.call(search_chunk, self.search, rows, chunk)
            return
        for first in range(0, len(chunks), _CHUNKS_PAUSED):
            paused = chunks[first : first + _CHUNKS_PAUSED]
            found = search_in_pieces(self.chunker, self.search, rows, paused)
            yield from (each for each in found if each[0])

    def search_input(self, reading: Reading, start: np.ndarray | None) -> SearchInput:
        pairs = reading.inputs, reading.outputs, reading.mask
        content = (*pairs, reading.queries) if reading.content is None else reading.content
        content_hash = np.uint32(int(fingerprint(*content)[:8], 16))
        return SearchInput(*pairs, self.key_data, content_hash, start)

    def _outcomes(self, readings: list[Reading], searched: list) -> list[Outcome]:
        queries = []
        for reading, (z0, result) in zip(readings, searched, strict=True):
            # With no budget, the only candidate is z0 itself.
            programs = np.vstack([result.candidates, z0]) if self.evaluations else z0[None]
            queries += [(x, programs) for x in reading.queries]
        decoded = iter(decode_queries(self.chunker, self.decoding, queries))
        return [
            Outcome(
                self._within_budget(result),
                reading.mask,
                map(partial(self._outputs, reading), list(islice(decoded, len(reading.queries)))),
                z0,
            )
            for reading, (z0, result) in zip(readings, searched, strict=True)
        ]

    def _within_budget(self, result: Result) -> Result:
        if self.search.limit is None:
            return result
        rows = self.evaluations + 1
        return eqx.tree_at(
            lambda r: [r.trace, *r.diagnostics.values()],
            result,
            replace_fn=lambda each: each[:rows],
        )

    def _outputs(self, reading: Reading, decoded: list) -> Outputs:
        values = [*map(self.domain.from_arrays, decoded), *self.domain.alternatives(decoded[0])]
        ranked = list(map(reading.restore, values))
        return Outputs(before=ranked[len(decoded) - 1], ranked=ranked, decoded=decoded[0])


def _size(row: SearchInput) -> tuple[int, int]:
    return len(row.mask), elements_of(row.inputs) // len(row.mask)
