"""The ways to cut one output into constants and pieces, as a small graph in arrays.

Its nodes are places in the output, and a path from the first to the last is one way.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Float, Int, UInt8

from lpn.domains.text.choices import PIECE_OPTIONS
from lpn.domains.text.constants import Constant
from lpn.domains.text.pieces import Piece, find_pieces, occurrences, token_edges
from lpn.domains.text.symbols import WORD

NODES, MOST_PIECES, MOST_USES = 32, 64, 32
TRAITS = 8
_DETOUR = 6.0  # Edges are dropped if each path through them costs this much more than the best.


class Edges(NamedTuple):
    """Edges of one sort. At padding, both nodes are -1.

    Attributes:
        nodes: where each starts and ends. Node 0 is the output's start.
        traits: its cost, and then other facts from which the encoder learns a better one.
    """

    nodes: Int[Array | np.ndarray, "*batch edges 2"]
    traits: Float[Array | np.ndarray, "*batch edges traits"]


class Lattice(NamedTuple):
    """An output, as the networks take it.

    Attributes:
        last: the node at its end.
        pieces: the edges that are written from the row.
        options: those of each `Piece`, as packed bits.
        gaps: its pointers, starts and stops, likewise.
        uses: the edges that are constants.
        constants: which one each is.
    """

    last: Int[Array | np.ndarray, "*batch"]
    pieces: Edges
    options: UInt8[Array | np.ndarray, "*batch pieces option_bytes"]
    gaps: UInt8[Array | np.ndarray, "*batch pieces 3 gap_bytes"]
    uses: Edges
    constants: Int[Array | np.ndarray, "*batch uses"]


class Use(NamedTuple):
    """A constant, by its `number`, as a way to write `output[start:end]`."""

    start: int
    end: int
    cost: float
    number: int


@lru_cache(64)  # A later round of searches has the same examples again.
def build_lattice(
    row: str, output: str, constants: tuple[Constant, ...], examples: int, size: int
) -> Lattice:
    """For a row of `size` gaps, and `constants` that were found in as many `examples`."""
    edges = token_edges(output)
    pieces, uses = likeliest_edges(row, output, constants, examples)
    places = {0, len(output)}
    for each in (*pieces, *uses):
        places |= {each.start, each.end}
    nodes = {place: node for node, place in enumerate(sorted(places))}
    row_edges = sum(1 << edge for edge in token_edges(row))

    def arrays(some: Sequence[Piece | Use], facts: list[tuple], most: int) -> Edges:
        ends, traits = np.full((most, 2), -1, np.int32), np.zeros((most, TRAITS), np.float32)
        if some:
            ends[: len(some)] = [(nodes[each.start], nodes[each.end]) for each in some]
            traits[: len(some)] = [
                (
                    each.cost,
                    math.log(each.end - each.start),
                    each.start in edges,
                    each.end in edges,
                    *more,
                )
                for each, more in zip(some, facts, strict=True)
            ]
        return Edges(ends, traits)

    piece_facts = [
        (
            not each.starts & ~row_edges,
            not each.stops & ~row_edges,
            math.log(each.starts.bit_count()),
            not WORD.search(output, each.start, each.end),
        )
        for each in pieces
    ]
    used = [constants[each.number] for each in uses]
    use_facts = [
        (each.share * (examples > 1), each.maximal, each.text in row, not WORD.search(each.text))
        for each in used
    ]
    gaps = [bits for each in pieces for bits in (each.pointers, each.starts, each.stops)]
    return Lattice(
        np.array(nodes[len(output)], np.int32),
        arrays(pieces, piece_facts, MOST_PIECES),
        _packed([each.options for each in pieces], PIECE_OPTIONS, MOST_PIECES),
        _packed(gaps, size, 3 * MOST_PIECES).reshape(MOST_PIECES, 3, -1),
        arrays(uses, use_facts, MOST_USES),
        np.array([each.number for each in uses] + [0] * (MOST_USES - len(uses)), np.int32),
    )


def likeliest_edges(
    row: str, output: str, constants: Sequence[Constant], examples: int
) -> tuple[list[Piece], list[Use]]:
    """Those on the cheapest paths, as many as a lattice holds."""
    edges = [
        *find_pieces(row, output, [each.text for each in constants]),
        *find_uses(output, constants, examples),
    ]
    before, after = cheapest_costs(edges, len(output))
    totals = [before[edge.start] + edge.cost + after[edge.end] for edge in edges]
    pieces, uses, places = [], [], {0, len(output)}
    for index in sorted(range(len(edges)), key=totals.__getitem__):
        edge = edges[index]
        if not totals[index] < after[0] + _DETOUR:
            break
        kept, most = (pieces, MOST_PIECES) if isinstance(edge, Piece) else (uses, MOST_USES)
        if len(kept) < most and len(places | {edge.start, edge.end}) <= NODES:
            kept.append(edge)
            places |= {edge.start, edge.end}
    return pieces, uses


def cheapest_costs(edges: Sequence[Piece | Use], length: int) -> tuple[list[float], list[float]]:
    """For each place in an output of that `length`: the cost of getting there, and of going on."""
    ordered = sorted(edges, key=lambda edge: edge.start)
    before, after = [math.inf] * (length + 1), [math.inf] * (length + 1)
    before[0] = after[-1] = 0.0
    for edge in ordered:
        before[edge.end] = min(before[edge.end], before[edge.start] + edge.cost)
    for edge in reversed(ordered):
        after[edge.start] = min(after[edge.start], after[edge.end] + edge.cost)
    return before, after


def find_uses(output: str, constants: Sequence[Constant], examples: int) -> list[Use]:
    """Every place in the `output` at which one of the `constants` could be written."""
    uses, edges = [], token_edges(output)
    for number, constant in enumerate(constants[1:], 1):
        cost = 0.3 + 1.5 * (constant.share < 1)
        if words := len(WORD.findall(constant.text)):
            cost += 1.0 if examples > 1 else 0.5 + 1.5 * words
        for start in occurrences(constant.text, output):
            end = start + len(constant.text)
            uses.append(Use(start, end, cost + 0.6 * len({start, end} - edges), number))
    return uses


def _packed(sets: Sequence[int], bits: int, rows: int) -> UInt8[np.ndarray, "rows width"]:
    width = math.ceil(bits / 8)
    data = b"".join(each.to_bytes(width, "little") for each in sets).ljust(rows * width, b"\0")
    return np.frombuffer(data, np.uint8).reshape(rows, width)
