"""Searches readings of tasks, and decodes their queries."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, islice

import jax
import numpy as np
from jaxtyping import PyTree

from lpn._support.devices import replicate
from lpn._support.fingerprints import fingerprint
from lpn.core.model import Model
from lpn.core.reading import Reading
from lpn.core.rounds import Outcome, Outputs
from lpn.search import Budget, Result, Strategy, WeightSearch, Wrapper
from lpn.search.result import with_fields
from lpn.search.strategy import parts_of
from lpn.solving.chunks import Chunk, Chunker, elements_of, shapes_of
from lpn.solving.compiled import (
    Decoding,
    Searching,
    SearchInput,
    search_chunk,
    start_chunk,
)
from lpn.solving.decoding import decode_queries
from lpn.solving.pieces import search_in_pieces

_CHUNKS_PAUSED = 16  # Their progress waits in memory.
_CHUNKS_UNSEARCHED = 4  # With one latent a task, it takes several to fill a chunk of decoding.
_MOST_WEIGHTS = 50_000_000


class Runner:
    """With `compiled_for`, a larger budget, it shares that one's program where it can."""

    def __init__(
        self, model: Model, strategy: Strategy, budget: Budget, init: str, compiled_for: int = 0
    ) -> None:
        self.domain, self.evaluations = model.domain, budget.evaluations
        # Each task then has its own copy of the weights.
        copies = isinstance(strategy, WeightSearch)
        most = 1 + _MOST_WEIGHTS // (1 + model.parameter_count) if copies else None
        self.chunker = Chunker(model, most=most)
        search = Searching(model.encoder, model.decoder, strategy, budget.evaluations, init)
        if 0 < budget.evaluations <= compiled_for and strategy.pausable and strategy.anytime:
            search = search._replace(evaluations=compiled_for, limit=np.array(budget.evaluations))
        self.search = replicate(search, self.chunker.mesh)
        self.in_pieces = bool(budget.evaluations) and strategy.pausable and _may_stop(strategy)
        self.decoding = Decoding(self.domain, self.search.decoder)
        self.key_data = np.asarray(jax.random.key_data(budget.key))
        self.seconds_left: float | None = None

    @property
    def compile_seconds(self) -> float:
        return self.chunker.compile_seconds

    def starts(self, readings: Sequence[Reading]) -> Iterator[tuple[int, PyTree]]:
        """Each reading's place and the latent that its search would start from, unscored."""
        rows = [self.search_input(reading, None) for reading in readings]
        # No strategy or budget, so that all share one compiled program.
        shared = self.search.encoder, self.search.init
        plan = self.chunker.plan(rows, list(map(_size, rows)))
        # Whoever asks for starts asks for many, so a longer compile pays.
        begun = (self.chunker.begin(start_chunk, shared, rows, c, vectorised=True) for c in plan)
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
            together = 1 if self.evaluations else _CHUNKS_UNSEARCHED
            for first in range(0, len(chunks), together):
                some = chunks[first : first + together]
                begun = [self.chunker.begin(search_chunk, self.search, rows, c) for c in some]
                found = [each for results in begun for each in results()]
                yield [place for chunk in some for place in chunk.places], found
            return
        for first in range(0, len(chunks), _CHUNKS_PAUSED):
            paused = chunks[first : first + _CHUNKS_PAUSED]
            found = search_in_pieces(self.chunker, self.search, rows, paused)
            yield from (each for each in found if each[0])

    def search_input(self, reading: Reading, start: PyTree) -> SearchInput:
        pairs = reading.inputs, reading.outputs, reading.mask
        content = (*pairs, reading.queries) if reading.content is None else reading.content
        content_hash = np.uint32(int(fingerprint(*jax.tree.map(_narrowed, content))[:8], 16))
        return SearchInput(*pairs, self.key_data, content_hash, start)

    def _outcomes(self, readings: list[Reading], searched: list) -> list[Outcome]:
        queries = []
        for reading, (z0, result) in zip(readings, searched, strict=True):
            latents = result.candidates
            if self.evaluations:  # With no budget, the only candidate is z0 itself.
                latents = jax.tree.map(lambda found, z0: np.append(found, [z0], 0), latents, z0)
            queries += [(x, latents) for x in reading.queries]
        decoded = iter(decode_queries(self.chunker, self.decoding, queries))
        return [
            Outcome(
                self._within_budget(result),
                reading.mask,
                map(
                    partial(self._outputs, reading, result),
                    list(islice(decoded, len(reading.queries))),
                ),
                z0,
            )
            for reading, (z0, result) in zip(readings, searched, strict=True)
        ]

    def _within_budget(self, result: Result) -> Result:
        if self.search.limit is None:
            return result
        rows = self.evaluations + 1
        diagnostics = {name: each[:rows] for name, each in result.diagnostics.items()}
        return with_fields(result, trace=result.trace[:rows], diagnostics=diagnostics)

    def _outputs(self, reading: Reading, result: Result, decoded: list) -> Outputs:
        chosen = decoded[0 if result.weights is None else result.weights.argmax()]
        values = [*map(self.domain.from_arrays, decoded), *self.domain.alternatives(chosen)]
        ranked = list(map(reading.restore, values))
        return Outputs(before=ranked[len(decoded) - 1], ranked=ranked, decoded=chosen)


def _narrowed(leaf: object) -> object:
    """A float32 that has been through a file is a float64, and must keep its key."""
    if isinstance(leaf, np.ndarray) and leaf.dtype == np.float64:
        return leaf.astype(np.float32)
    return leaf


def _may_stop(strategy: Strategy) -> bool:
    stops = isinstance(strategy, Wrapper) and strategy.stops
    return stops or any(map(_may_stop, parts_of(strategy)))


def _size(row: SearchInput) -> tuple[int, int]:
    return len(row.mask), elements_of(row.inputs) // len(row.mask)
