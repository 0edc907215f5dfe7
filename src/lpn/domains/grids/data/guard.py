"""Keeps the ARC evaluation sets out of training, by content rather than by name."""

import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lpn import Pair
from lpn.domains.grids.data.arc_sets import arc_tasks, available_versions
from lpn.extend import solved_pairs, value_bytes

# The arckit that re-ARC pins has no ARC-AGI-2. tests/evaluation_digests.py writes this file.
DIGESTS = Path(__file__).with_name("evaluation_digests.npy")


def touches_evaluation(pairs: Iterable[Pair]) -> bool:
    """Whether any of these pairs is in an evaluation task, however turned or recoloured."""
    return not _evaluation_digests().isdisjoint(map(digest, pairs))


def repeats_evaluation(pairs: Iterable[Pair]) -> bool:
    """Whether any of these pairs is in an evaluation task just as it is."""
    return not _exact_contents().isdisjoint(map(value_bytes, pairs))


@functools.cache
def _exact_contents() -> frozenset[bytes]:
    return frozenset(map(value_bytes, evaluation_pairs()))


@functools.cache
def _evaluation_digests() -> frozenset[int]:
    return frozenset(np.load(DIGESTS).tolist())


def evaluation_pairs() -> list[Pair]:
    tasks = [task for version in available_versions() for task in arc_tasks(version, "evaluation")]
    return [pair for task in tasks for pair in solved_pairs(task)]


def digest(pair: Pair) -> int:
    """With colours numbered as they first appear, which no recolouring changes."""
    cells = b"".join(grid.astype("uint8").tobytes() for grid in pair)
    colours = bytes(sorted(set(cells), key=cells.find))
    renumbered = cells.translate(bytes.maketrans(colours, bytes(range(len(colours)))))
    shapes = f"{pair.input.shape}{pair.output.shape}".encode()
    return int.from_bytes(hashlib.blake2b(shapes + renumbered, digest_size=8).digest())
