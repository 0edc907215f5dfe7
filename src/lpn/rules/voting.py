"""The vote among candidate programs for a query's two attempts."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lpn import Pair, Task
from lpn.domains.grids.values import COLOURS, Grid
from lpn.rules.program import Interpreter, Program
from lpn.rules.scene import Scene

_TEMPERATURE, _BROKEN_INVARIANT_COST = 2.0, 5.0


class Candidate(NamedTuple):
    """A program, whether it `fits` the demonstrations, and its loss: the lower, the likelier."""

    program: Program
    fits: bool
    loss: float


class Attempt(NamedTuple):
    """An output for a query, and the candidate that gives it."""

    output: Grid
    program: Program
    fits: bool
    loss: float


class Invariants:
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
        """How many of them this output breaks."""
        palette, colours = _palette(scene.grid), _colour_traits(scene.grid, output)
        # The query's background is a guess. Where it is doubtful, take the demonstrations'.
        doubtful = self.backgrounds <= palette or scene.background in self.painted_over
        if len(self.backgrounds) == 1 and doubtful:
            scene = replace(scene, background=min(self.backgrounds))
        # Outputs may share their colours only because the inputs do, and then this query need not.
        excused = colours if len(self.palettes) == 1 and palette not in self.palettes else ()
        traits = colours | _traits(scene, output)
        return sum(traits.get(name) != self.shared[name] for name in self.shared.keys() - excused)


def vote(
    senses: tuple[str, ...], task: Task, pools: Sequence[Sequence[Candidate]]
) -> list[list[list[Attempt]]]:
    """For each pool of candidates and each query, the one or two best attempts."""
    invariants = Invariants(task.demonstrations)
    queries = [Interpreter(senses, grid) for grid in task.queries]
    return [[_ranked(pool, query, invariants)[:2] for query in queries] for pool in pools]


def _ranked(
    candidates: Sequence[Candidate], query: Interpreter, invariants: Invariants
) -> list[Attempt]:
    """The distinct outputs, the likeliest first. If no candidate applies, the query unchanged."""
    by_output, attempts = defaultdict(list), []
    for candidate in candidates:
        if (output := query.output(candidate.program)) is not None:
            by_output[output.shape, output.tobytes()].append(Attempt(output, *candidate))
    for agreeing in by_output.values():
        best, least = min(agreeing, key=_rank), min(each.loss for each in agreeing)
        # A soft minimum of their losses, so that an output gains by each program that gives it.
        support = sum(math.exp((least - each.loss) / _TEMPERATURE) for each in agreeing)
        penalty = _BROKEN_INVARIANT_COST * invariants.broken(query.scene, best.output)
        attempts.append(best._replace(loss=least - _TEMPERATURE * math.log(support) + penalty))
    unchanged = Attempt(query.scene.grid.astype(np.uint8), Program(), False, math.inf)
    return sorted(attempts, key=_rank) or [unchanged]


def _rank(attempt: Attempt) -> tuple[bool, float]:
    """However long a program that fits the demonstrations, it goes before one that does not."""
    return not attempt.fits, attempt.loss


def _palette(cells: np.ndarray) -> frozenset[int]:
    return frozenset(np.flatnonzero(np.bincount(cells.ravel())).tolist())


def _colour_traits(grid: np.ndarray, output: Grid) -> dict[str, Hashable]:
    before, after = _palette(grid), _palette(output)
    return {
        "colours": after,
        "colours gained": after - before,
        "colours lost": before - after,
        "number of colours": len(after),
        "change in that number": len(after) - len(before),
    }


def _traits(scene: Scene, output: Grid) -> dict[str, Hashable]:
    counts = np.bincount(output.ravel(), minlength=COLOURS)
    traits: dict[str, Hashable] = {"is of one colour": len(_palette(output)) == 1}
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
