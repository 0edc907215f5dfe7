"""Searches that may end early, a piece at a time, so that no finished task waits for the others."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Array, PyTree

from lpn._support.devices import replicate
from lpn._support.keys import with_keys, without_keys
from lpn.search import Budget, Result, Spec
from lpn.search.pieces import Search
from lpn.solving.chunks import Chunk, Chunker
from lpn.solving.compiled import Searching, SearchInput, for_each_task, prepare

_FIRST_PIECE = 32


class _Paused(NamedTuple):
    z0: PyTree
    spec: Spec
    key: Array | np.ndarray
    progress: Any


def search_in_pieces(
    chunker: Chunker, shared: Searching, rows: Sequence[SearchInput], chunks: Sequence[Chunk]
) -> Iterator[tuple[list[int], list]]:
    """Places, with their z0 and Result, as they finish. The chunks are all of one shape.

    Each piece is as long as those before it together, and then the tasks that go on are regrouped.
    """
    waiting = {}
    for chunk in chunks:
        waiting |= zip(chunk.places, chunker.call(_start, shared, rows, chunk), strict=True)
    begin, end = 0, _FIRST_PIECE
    while waiting:
        piece = shared, *replicate((np.array(begin), np.array(end)), chunker.mesh)
        places, size = list(waiting), chunks[0].size
        for first in range(0, len(places), size):
            chunk, done = chunks[0]._replace(places=places[first : first + size]), {}
            advanced = chunker.call(_advance, piece, waiting, chunk)
            for place, (paused, result) in zip(chunk.places, advanced, strict=True):
                waiting[place] = paused
                if paused.progress.finished:
                    done[place] = waiting.pop(place).z0, result
            yield list(done), list(done.values())
        begin, end = end, min(2 * end, max(end, shared.evaluations))


def _start(shared: Searching, tasks: SearchInput, mesh: Mesh) -> _Paused:
    def one(shared: Searching, task: SearchInput) -> _Paused:
        z0, search = prepare(shared, task)
        return _paused(z0, search, search.start(z0))

    return for_each_task(one, mesh, shared, tasks)


def _advance(piece: tuple, tasks: _Paused, mesh: Mesh) -> tuple[_Paused, Result]:
    def one(piece: tuple, task: _Paused) -> tuple:
        shared, begin, end = piece
        z0, spec, key, progress = with_keys(task)
        budget = Budget(shared.evaluations, key)
        search = Search(shared.strategy, shared.decoder, spec, budget, shared.limit)
        progress = search.advance(progress, begin, end)
        return _paused(z0, search, progress), search.result(progress)

    return for_each_task(one, mesh, piece, tasks)


def _paused(z0: PyTree, search: Search, progress: Any) -> _Paused:
    return without_keys(_Paused(z0, search.spec, search.budget.key, progress))
