"""The vote among programs for a query's two attempts."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lpn.core.tasks import Pair, Task
from lpn.domains.grids.values import COLOURS, Grid
from lpn.rules.program import Program, Runs
from lpn.rules.scene import Scene

_TEMPERATURE, _BROKEN_HABIT = 2.0, 5.0  # In nats.


class Ballot(NamedTuple):
    loss: float
    program: Program
    fits: bool


class Choice(NamedTuple):
    output: Grid
    program: Program
    fits: bool


class Habits:
    """What every demonstration has in common, which a query's output is likely to have too."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        scenes = [(Scene.of(x), y) for x, y in pairs]
        self.palettes = {_palette(x.grid) for x, _ in scenes}
        self.backgrounds = {x.background for x, _ in scenes}
        self.painted_over = {
            colour for x, y in pairs if x.shape == y.shape for colour in _palette(x[x != y])
        }
        first, *others = (_colour_traits(x.grid, y) | _traits(x, y) for x, y in scenes)
        self.shared = {
            name: value
            for name, value in first.items()
            if all(o.get(name) == value for o in others)
        }

    def broken(self, scene: Scene, output: Grid) -> int:
        palette, colours = _palette(scene.grid), _colour_traits(scene.grid, output)
        # In a crowded grid the guess at the background is less sure than the demonstrations' own.
        doubtful = self.backgrounds <= palette or scene.background in self.painted_over
        if len(self.backgrounds) == 1 and doubtful:
            scene = replace(scene, background=min(self.backgrounds))
        # Outputs may share their colours only because the inputs do, and then this query need not.
        excused = colours if len(self.palettes) == 1 and palette not in self.palettes else ()
        traits = colours | _traits(scene, output)
        return sum(traits.get(name) != self.shared[name] for name in self.shared.keys() - excused)


def choose(
    senses: tuple[str, ...], task: Task, elections: Sequence[Sequence[Ballot]]
) -> list[list[list[Choice]]]:
    """For each list of ballots and each query, the first two outputs. Without any, the query."""
    habits, queries = Habits(task.demonstrations), [Runs(senses, each) for each in task.queries]

    def winners(ballots: Sequence[Ballot], runs: Runs) -> list[Choice]:
        unchanged = Choice(runs.scene.grid.astype(np.uint8), Program(), False)
        return _vote(ballots, runs, habits)[:2] or [unchanged]

    return [[winners(ballots, runs) for runs in queries] for ballots in elections]


def _vote(ballots: Sequence[Ballot], runs: Runs, habits: Habits) -> list[Choice]:
    """The distinct outputs, the likeliest first, each with the likeliest program that gives it.

    However long a program that fits the demonstrations, it goes before one that does not.
    """
    voters = defaultdict(list)
    for loss, program, fits in ballots:
        if (output := runs.output(program)) is not None:
            voters[output.shape, output.tobytes()].append((loss, Choice(output, program, fits)))
    ranked = []
    for group in voters.values():
        _, choice = min(group, key=lambda voter: (not voter[1].fits, voter[0]))
        least = min(loss for loss, _ in group)
        support = _TEMPERATURE * math.log(
            sum(math.exp((least - loss) / _TEMPERATURE) for loss, _ in group)
        )
        loss = least - support + _BROKEN_HABIT * habits.broken(runs.scene, choice.output)
        ranked.append(((not choice.fits, loss), choice))
    return [choice for _, choice in sorted(ranked, key=lambda each: each[0])]


def _palette(cells: np.ndarray) -> frozenset[int]:
    return frozenset(np.flatnonzero(np.bincount(cells.ravel())).tolist())


def _colour_traits(grid: np.ndarray, output: Grid) -> dict[str, Any]:
    before, after = _palette(grid), _palette(output)
    return {
        "colours": after,
        "colours gained": after - before,
        "colours lost": before - after,
        "number of colours": len(after),
        "change in that number": len(after) - len(before),
    }


def _traits(scene: Scene, output: Grid) -> dict[str, Any]:
    counts = np.bincount(output.ravel(), minlength=COLOURS)
    traits: dict[str, Any] = {"is of one colour": len(_palette(output)) == 1}
    # That an output lacks one of these says little, so only their presence counts.
    facts = {
        "upright symmetry": np.array_equal(output, output[::-1]),
        "level symmetry": np.array_equal(output, output[:, ::-1]),
    }
    if output.shape == scene.shape:
        changed = output != scene.grid
        traits["colours painted over"] = _palette(scene.grid[changed])
        facts |= {
            "changes something": changed.any(),
            "keeps the ink": not changed[scene.is_ink].any(),
            "keeps the background": not changed[~scene.is_ink].any(),
            "keeps each colour's count": (counts == scene.counts).all(),
            "keeps the amount of ink": counts[scene.background] == scene.counts[scene.background],
        }
    return traits | {name: True for name, holds in facts.items() if holds}
