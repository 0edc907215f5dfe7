"""Frames that give one cell to each stretch, panel or object of the input."""

from collections.abc import Iterator

import numpy as np

from lpn.rules.frames.step import COUNT, Step, made_from, require, require_size, step
from lpn.rules.layers import commonest, first, only, rarest, tally
from lpn.rules.scene import Scene, Spans, runs

_KEYS, _BUT_ONE = ("by count", "from the north", "from the west"), ", without the commonest"
_ORDERS = tuple(key + rest for key in _KEYS for rest in ("", _BUT_ONE))


def _summary(scene: Scene, rows: Spans, columns: Spans) -> Scene:
    """Each box's commonest ink. Its commonest colour and others of its facts are pieces."""
    require(rows and columns)
    labels = np.zeros(scene.shape, int)
    for number, box in enumerate(((r, c) for r in rows for c in columns), 1):
        labels[box] = number
    counts = tally(labels, scene.grid, len(rows) * len(columns) + 1)[1:]
    counts = counts.reshape(len(rows), len(columns), -1)
    usual = commonest(counts)
    counts[..., scene.background] = 0
    main, amount = commonest(counts), counts.sum(-1)
    facts = [usual, rarest(counts), only(amount == amount.max(), main), only(amount > 1, main)]
    pieces = tuple(first(each, scene.background).astype(np.int8) for each in facts)
    return made_from(scene, first(main, scene.background), pieces=pieces)


def _even(length: int, count: int) -> Spans:
    require(0 < count <= length and length % count == 0)
    return [slice(start, start + length // count) for start in range(0, length, length // count)]


@step("give each panel one cell")
def panels(scene: Scene) -> Scene:
    require(len(scene.panels) > 1)
    return _summary(scene, scene.lattice.rows, scene.lattice.columns)


@step("shrink it to {} by {}", COUNT, COUNT)
def shrink_to(scene: Scene, rows: int, columns: int) -> Scene:
    return _summary(scene, _even(scene.shape[0], rows), _even(scene.shape[1], columns))


@step("give each block of {} by {} one cell", COUNT, COUNT)
def shrink_by(scene: Scene, rows: int, columns: int) -> Scene:
    require(rows > 0 and columns > 0)
    return shrink_to(scene.shape[0] // rows, scene.shape[1] // columns)(scene)


@step("give each band of ink one row or column")
def bands(scene: Scene) -> Scene:
    return _summary(scene, runs(scene.is_ink.any(1)), runs(scene.is_ink.any(0)))


@step("merge equal neighbouring rows and columns")
def merge_repeats(scene: Scene) -> Scene:
    grid = scene.grid[np.append(True, np.diff(scene.grid, axis=0).any(1))]
    return made_from(scene, grid[:, np.append(True, np.diff(grid, axis=1).any(0))])


@step("drop the rows and columns without {}", ("ink", "minor ink"))
def drop_blank(scene: Scene, what: str) -> Scene:
    mask = scene.is_ink if what == "ink" else scene.is_ink & (scene.grid != scene.ranked(0))
    return made_from(scene, scene.grid[mask.any(1)][:, mask.any(0)])


@step("drop the lines")
def drop_lines(scene: Scene) -> Scene:
    rows, columns, _ = scene.lattice
    return made_from(scene, scene.grid[np.r_[*rows]][:, np.r_[*columns]])


@step("keep one period of its pattern")
def one_period(scene: Scene) -> Scene:
    grid = scene.grid
    for _ in range(2):
        period = next(
            p for p in range(1, len(grid) + 1) if (grid[p:] == grid[: len(grid) - p]).all()
        )
        grid = grid[:period].T
    return made_from(scene, grid)


@step("list its inks {} in a {}", _ORDERS, ("row", "column"))
def list_inks(scene: Scene, order: str, line: str) -> Scene:
    groups = scene.colour_groups
    keys = -groups.size, groups.top + groups.bottom, groups.left + groups.right
    inks = groups.main[np.argsort(keys[_KEYS.index(order.removesuffix(_BUT_ONE))], kind="stable")]
    if order.endswith(_BUT_ONE):
        inks = inks[inks != scene.ranked(0)]
    return made_from(scene, inks[:, None] if line == "column" else inks[None])


@step("draw a bar for each ink, as long as its count")
def histogram(scene: Scene) -> Scene:
    require(scene.inks)
    counts = scene.counts[scene.inks]
    require_size(counts[0], len(counts))
    return made_from(
        scene, np.where(np.arange(counts[0])[:, None] < counts, scene.inks, scene.background)
    )


def candidates(shape: tuple[int, int], wanted: tuple[int, ...]) -> Iterator[Step]:
    yield from (panels(cost=2), merge_repeats(cost=3), drop_lines(cost=3), bands(cost=4))
    yield from (shrink_to(*wanted, cost=3), one_period(cost=4), histogram(cost=4))
    yield shrink_by(shape[0] // wanted[0], shape[1] // wanted[1], cost=3)
    yield from (drop_blank(what, cost=4) for what in ("ink", "minor ink"))
    for order in _ORDERS:
        yield from (list_inks(order, line, cost=5) for line in ("row", "column"))
