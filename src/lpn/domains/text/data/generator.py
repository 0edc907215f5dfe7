"""Random text tasks, and training batches of them."""

import random
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, ClassVar

import msgspec
import numpy as np

import lpn
from lpn.domains.text.context import batch_of
from lpn.domains.text.data.columns import Columns
from lpn.domains.text.data.programs import draw_program
from lpn.domains.text.symbols import CELL_END, Cells

# The gaps that a batch's rows are padded to, how often, and how many things such rows have.
_SIZES, _SHARES = (32, 64, 128), (0.5, 0.33, 0.17)
_THINGS = {32: (1, 1, 1, 1, 2), 64: (1, 1, 2, 2, 3), 128: (2, 3, 4, 5)}
_READ_SHARE = {32: 0.5, 64: 0.12, 128: 0.08}  # Of programs that read a number or a date.
_WINDOW = 300  # Batches that are kept, to be used again.


class TextPrograms(lpn.Generator, frozen=True):
    """Pairs of random programs, on random columns of names, addresses, dates and the like.

    Attributes:
        echoes: how many times training uses each batch, which is slow to prepare.
    """

    domain: ClassVar[str | None] = "text"

    echoes: Annotated[int, msgspec.Meta(ge=1)] = 1

    def source(self, domain: lpn.Domain, seed: int, steps: int) -> lpn.Source:
        return _Echoed(super().source(domain, seed, steps), self.echoes)

    def draw(
        self, domain: lpn.Domain, rng: np.random.Generator, pairs: int
    ) -> Sequence[tuple[Cells, str]]:
        drawn = draw_pairs(random.Random(rng.bytes(8)), pairs, int(rng.choice(_SIZES, p=_SHARES)))
        return [(row.split(CELL_END) if CELL_END in row else row, output) for row, output in drawn]

    def draw_batch(self, domain: lpn.Domain, rng: np.random.Generator, tasks: int) -> lpn.Batch:
        """Its rows are of about one length, and some tasks have as few as 2 pairs."""
        r, size = random.Random(rng.bytes(8)), int(rng.choice(_SIZES, p=_SHARES))
        counts = [
            r.choice([self.pairs] * 4 + [r.randint(2, max(2, self.pairs - 1))])
            for _ in range(tasks)
        ]
        return batch_of([draw_pairs(r, count, size) for count in counts], self.pairs, size)


class _Echoed(lpn.Source):
    """Data echoing: goes through each window of batches several times."""

    def __init__(self, fresh: lpn.Source, echoes: int) -> None:
        self.fresh, self.echoes = fresh, echoes
        self.recent = lru_cache(_WINDOW if echoes > 1 else 0)(fresh.batch)

    def batch(self, step: int) -> lpn.Batch:
        return self.recent(step // (_WINDOW * self.echoes) * _WINDOW + step % _WINDOW)

    def validation(self) -> dict[str, lpn.Batch]:
        return self.fresh.validation()


def draw_pairs(r: random.Random, count: int, size: int) -> list[tuple[str, str]]:
    """As many (row, output) as `count`, whose rows are shorter than `size`."""
    kind = ""
    if r.random() < _READ_SHARE[size]:
        kind = r.choice(["number", "number", "date", "date", "date"])
    while True:
        columns = Columns(r, 1 if kind and size == _SIZES[0] else r.choice(_THINGS[size]), kind)
        drawn = [columns.row() for _ in range(count + 1 + count // 4)]
        rows = [row for row in drawn if sum(map(len, row)) < size]
        if len(rows) < count:
            continue
        try:
            program = draw_program(r, columns, kind)
            pairs = [("".join(row), program(row)) for row in rows[:count]]
        except (LookupError, ValueError):  # The program does not suit these columns.
            continue
        outputs, unchanged = {output for _, output in pairs}, all(x == y for x, y in pairs)
        if CELL_END in "".join(outputs) or max(map(len, outputs)) > size:
            continue
        if (len(outputs) > 1 and not unchanged) or r.random() < 0.05:
            return pairs
