"""Frames, and the choice of those that are worth trying on a task."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lpn import Pair
from lpn.domains.grids.values import COLOURS, Grid
from lpn.rules.frames import canvases, crops, growth, stacks, summaries
from lpn.rules.frames.step import Frame, UnfitError, framed
from lpn.rules.layers import COLOUR_NAMES, Layer, first, tally, turns
from lpn.rules.scene import Scene

_MOST_LEADS = 3  # If no frame fits all pairs, the shapes of this many suggest frames to try.


class Framing(NamedTuple):
    """Frames that make the same `scenes` of the demonstrations, the cheapest first."""

    frames: list[Frame]
    scenes: list[Scene]


def cost_of(frame: Frame) -> float:
    return float(sum(each.cost for each in frame))


def best_framings(pairs: Sequence[Pair]) -> tuple[list[int], list[Framing]]:
    """The indices of the most pairs that one frame fits, at least one, and their framings."""
    if framings := find_framings(pairs):
        return list(range(len(pairs))), framings
    inputs, outputs = [Scene.of(x) for x, _ in pairs], [y for _, y in pairs]

    def fits(frame: Frame, index: int) -> bool:
        return bool(_fitting(frame, [inputs[index]], [outputs[index]]))

    groups = (
        ([lead, *(p for p in range(len(pairs)) if p != lead and fits(frame, p))], cost_of(frame))
        for lead in range(min(len(pairs), _MOST_LEADS))
        for frame in [(), *_resizing_frames(inputs[lead], outputs[lead].shape)]
        if fits(frame, lead)
    )
    indices, _ = min(groups, key=lambda group: (-len(group[0]), group[1]))
    return indices, find_framings([pairs[index] for index in indices])


def find_framings(pairs: Sequence[Pair]) -> list[Framing]:
    """Those that give each demonstration its output's shape, the most promising first."""
    inputs = [Scene.of(x) for x, _ in pairs]
    outputs = [y for _, y in pairs]
    if all(x.shape == y.shape for x, y in zip(inputs, outputs, strict=True)):
        return _distinct(_same_size_frames(inputs, outputs), inputs, outputs)
    found = _distinct(_resizing_frames(inputs[0], outputs[0].shape), inputs, outputs)
    found.sort(key=lambda each: 0.01 * cost_of(each.frames[0]) - _agreement(each.scenes, outputs))
    cuts = [each for each in found if each.frames[0][-1].wording == crops.cut_out().wording]
    blots = [
        each
        for each in cuts
        if all(np.ptp(scene.grid) == 0 < scene.grid.size - 1 for scene in each.scenes)
    ]

    # A cut of one colour is likely to be an occluder, whose contents the whole grid must tell.
    def windows(cuts: list[Framing]) -> list[Framing]:
        frames = [
            (crops.window(*cut.frames[0][-1].arguments, cost=cost_of(cut.frames[0]) + 1),)
            for cut in cuts[:1]
        ]
        return _distinct(iter(frames), inputs, outputs)

    return windows(blots) + found[:2] + windows([] if blots else cuts) + found[2:]


def _same_size_frames(inputs: list[Scene], outputs: list[Grid]) -> Iterator[Frame]:
    changed = np.concatenate([x.grid[x.grid != y] for x, y in zip(inputs, outputs, strict=True)])
    gone = len(changed) and np.ptp(changed) == 0 and not any(changed[0] in y for y in outputs)
    hidden = (canvases.blot(COLOUR_NAMES[changed[0]]),) if gone else ()
    yield hidden
    yield (*hidden, canvases.background("the commonest colour", cost=2))
    if all(x.counts[0] for x in inputs):
        yield (*hidden, canvases.background("black", cost=2))
    shared = np.min([x.counts / x.grid.size for x in inputs], 0)
    if shared.max() > 0.2:
        yield (*hidden, canvases.background(COLOUR_NAMES[shared.argmax()], cost=3))


def _resizing_frames(scene: Scene, wanted: tuple[int, ...]) -> Iterator[Frame]:
    for module in (growth, stacks, summaries, canvases):
        yield from ((each,) for each in module.candidates(scene.shape, wanted))
    yield from ((each,) for each in crops.candidates())
    for name in ("black", "the commonest colour"):
        prefix = canvases.background(name, cost=2)
        yield from ((prefix, each) for each in summaries.candidates(scene.shape, wanted))
        yield from ((prefix, each) for each in growth.candidates(scene.shape, wanted))
        yield prefix, crops.cut_out("the ink", cost=1)
    for name in (
        "the ink",
        "the object with the most ink",
        "the commonest ink",
        "the rarest ink",
        "the minor ink",
    ):
        cut = crops.cut_out(name, cost=crops.BOXES[name][1])
        try:
            shape = cut(scene).shape
        except UnfitError:
            continue
        for module in (growth, stacks, summaries):
            yield from ((cut, each) for each in module.candidates(shape, wanted))


def _distinct(frames: Iterator[Frame], inputs: list[Scene], outputs: list[Grid]) -> list[Framing]:
    found: dict[tuple, Framing] = {}
    for frame in sorted(frames, key=cost_of):
        if scenes := _fitting(frame, inputs, outputs):
            key = tuple((s.grid.tobytes(), s.background, s.tile, len(s.pieces)) for s in scenes)
            found.setdefault(key, Framing([], scenes)).frames.append(frame)
    return list(found.values())


def _fitting(frame: Frame, inputs: list[Scene], outputs: list[Grid]) -> list[Scene] | None:
    scenes = []
    for scene, output in zip(inputs, outputs, strict=True):
        try:
            scenes.append(scene := framed(frame, scene))
        except UnfitError:
            return None
        if scene.visible(scene.grid).shape != output.shape:
            return None
    return scenes


def _agreement(scenes: Sequence[Scene], outputs: Sequence[Grid]) -> float:
    """How well the best of a few plain layers predicts the outputs, as it is or recoloured."""
    shares = []
    for scene, output in zip(scenes, outputs, strict=True):
        inks = [np.where(p == scene.background, -1, p) for p in scene.pieces]
        overlay = [first(*inks, scene.background)] if inks else []
        layers = [scene.grid, *turns(scene.grid), *scene.pieces[:4], *overlay]
        shares.append(max(_share(each, output) for each in layers if each.shape == output.shape))
    # Senses turn each tile in its own way, which these layers do not show.
    return float(np.mean(shares)) + 0.25 * bool(scenes[0].tile)


def _share(layer: Layer, output: Grid) -> float:
    joint = tally(layer.astype(int), output, COLOURS)
    return float(joint.trace() + joint.max(1).sum()) / 2 / output.size
