"""Writes random programs of the `rules` model, run on the grids of other tasks, to train on.

    python examples/rule_programs.py arc-programs/rearc arc-programs/arc-gen arc-programs/tgi

A program runs on a task's inputs, on its outputs, or after the task's own program. Its rules are
drawn from the model's prior. One is kept only if nearly every pair shows what each part of it does.
"""

import argparse
import contextlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

import numpy as np
from arc_programs import LONGEST_SIDE, write

import lpn
from lpn.core.tasks import solved_pairs
from lpn.rules.encoder import RuleEncoder
from lpn.rules.frames import canvases, crops, growth, stacks, summaries
from lpn.rules.frames.step import Step, UnfitError
from lpn.rules.scene import Scene
from lpn.rules.vocabulary import vocabulary_of

FEWEST_PAIRS, PAIRS = 4, 6
PLAIN_PROGRAMS, FRAMED_PROGRAMS = 10, 3  # For each draw of grids. Perceiving them is the main cost.
RULE_COUNTS, TEST_COUNTS = (0.65, 0.28, 0.07), (0.25, 0.6, 0.15)  # Chances of 1 to 3, and 0 to 2.
CANDIDATES, ATTEMPTS = 48, 4
TEMPERATURE = 1.25  # Above 1, rare features are drawn more often than the prior expects them.
MOST_CHANGED = 0.4  # Of the cells. A rule that changes more has mostly wiped the picture out.


class Prior:
    """The bundled model's chances of each clue, and of each condition and then its negation."""

    def __init__(self) -> None:
        prior = cast(RuleEncoder, lpn.load("rules").encoder).prior
        self.vocabulary, costs = vocabulary_of(prior.senses), prior.costs()
        self.clues, self.tests = (
            np.cumsum(np.exp(-np.asarray(each, float) / TEMPERATURE))
            for each in (costs.clues, costs.tests)
        )


def candidates(cumulative: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.searchsorted(cumulative, cumulative[-1] * rng.random(CANDIDATES))


class Cells:
    """The cells of some scenes in one row, with every feature's value at each."""

    def __init__(self, scenes: Sequence[Scene], prior: Prior) -> None:
        tables = map(prior.vocabulary.perceive, scenes)
        self.clues, self.conditions = (np.hstack(each) for each in zip(*tables, strict=True))
        self.scenes, self.prior = scenes, prior
        self.colours = np.concatenate([scene.grid.ravel() for scene in scenes])
        self.starts = np.cumsum([0, *(scene.grid.size for scene in scenes[:-1])])

    def shown(self, marked: np.ndarray) -> np.ndarray:
        """For each row, whether all scenes but one have a marked cell."""
        return np.logical_or.reduceat(marked, self.starts, -1).sum(-1) >= len(self.scenes) - 1

    def run_random_list(self, rng: np.random.Generator) -> list[np.ndarray] | None:
        """The outputs of a decision list, if one is found."""
        colours, undecided = self.colours, np.ones(len(self.colours), bool)
        for _ in range(1 + rng.choice(len(RULE_COUNTS), p=RULE_COUNTS)):
            rules = (self.random_rule(undecided, rng) for _ in range(ATTEMPTS))
            if (rule := next(filter(None, rules), None)) is None:
                return None
            clue, fires = rule
            colours, undecided = np.where(fires, clue, colours), undecided & ~fires
        parts = zip(np.split(colours, self.starts[1:]), self.scenes, strict=True)
        return [part.reshape(scene.shape) for part, scene in parts]

    def random_rule(
        self, undecided: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Its clue's colours, and where it fires."""
        clues = self.clues[candidates(self.prior.clues, rng)]
        changes = undecided & (clues >= 0) & (clues != self.colours)
        if not (useful := self.shown(changes)).any():
            return None
        clue, changed = clues[useful.argmax()], changes[useful.argmax()]
        fires = undecided & (clue >= 0)
        for _ in range(rng.choice(len(TEST_COUNTS), p=TEST_COUNTS)):
            negated, tests = np.divmod(candidates(self.prior.tests, rng), len(self.conditions))
            passing = self.conditions[tests] ^ negated.astype(bool)[:, None]
            if not (useful := self.shown(changed & passing) & self.shown(changed & ~passing)).any():
                return None
            fires, changed = fires & passing[useful.argmax()], changed & passing[useful.argmax()]
        return (clue, fires) if changed.mean() < MOST_CHANGED else None


def random_frames(shape: tuple[int, int], rng: np.random.Generator) -> Iterator[Step]:
    """Each kind of frame is as likely as the others, and within a kind the cheaper come first."""
    for _ in range(CANDIDATES):
        factors = rng.integers(1, 4, 2) if rng.random() < 0.4 else np.repeat(rng.integers(2, 4), 2)
        smaller = tuple(np.maximum(shape // factors, 1).tolist())
        padded = tuple(np.add(shape, 2 * factors[0] - 2).tolist())
        kinds = [
            *(crops.candidates() for _ in range(3)),  # The commonest in ARC.
            growth.candidates(shape, tuple(np.multiply(shape, factors).tolist())),
            stacks.candidates(shape, smaller),
            summaries.candidates(shape, smaller),
            canvases.candidates(shape, padded),
        ]
        if steps := list(kinds[rng.integers(len(kinds))]):
            costs = np.array([step.cost for step in steps])
            yield steps[np.argmin(costs - rng.gumbel(size=len(steps)))]


def framed_at_random(scenes: Sequence[Scene], rng: np.random.Generator) -> list[Scene] | None:
    for step in itertools.islice(random_frames(scenes[0].shape, rng), 2 * ATTEMPTS):
        with contextlib.suppress(UnfitError):
            framed = list(map(step, scenes))
            resized = sum(a.shape != b.shape for a, b in zip(framed, scenes, strict=True))
            fits = all(max(scene.shape) <= LONGEST_SIDE for scene in framed)
            if fits and resized >= len(scenes) - 1 and are_varied([each.grid for each in framed]):
                return framed
    return None


def are_varied(grids: Sequence[np.ndarray]) -> bool:
    distinct = {(grid.shape, grid.tobytes()) for grid in grids}
    return len(distinct) > len(grids) / 2 and sum(np.ptp(grid) > 0 for grid in grids) > 1


def programs_on(
    pairs: Sequence[lpn.Pair], prior: Prior, rng: np.random.Generator
) -> Iterator[list[lpn.Pair]]:
    inputs, outputs = zip(*pairs, strict=True)
    ways = (inputs, inputs), (outputs, outputs), (inputs, outputs)
    given, seen = ways[rng.choice(len(ways), p=(0.55, 0.25, 0.2))]
    scenes = list(map(Scene.of, seen))
    cells = Cells(scenes, prior)
    results = [cells.run_random_list(rng) for _ in range(PLAIN_PROGRAMS)]
    framings = list(filter(None, (framed_at_random(scenes, rng) for _ in range(FRAMED_PROGRAMS))))
    results += [[scene.grid for scene in framed] for framed in framings]
    for framed in framings[:1]:
        cells = Cells(framed, prior)
        results += [cells.run_random_list(rng) for _ in range(FRAMED_PROGRAMS)]
    for grids in filter(are_varied, filter(None, results)):
        yield [lpn.Pair(x, y.astype(np.uint8)) for x, y in zip(given, grids, strict=True)]


def random_programs(
    tasks: Sequence[lpn.Task], draws: int, prior: Prior, rng: np.random.Generator
) -> Iterator[list[lpn.Pair]]:
    long_enough = [pairs for pairs in map(solved_pairs, tasks) if len(pairs) >= FEWEST_PAIRS]
    for _ in range(draws if long_enough else 0):
        pairs = long_enough[rng.integers(len(long_enough))]
        yield from programs_on([pairs[i] for i in rng.permutation(len(pairs))[:PAIRS]], prior, rng)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Writes random programs of the rules model.")
    parser.add_argument("folders", type=Path, nargs="+", help="of files, each of one generator")
    parser.add_argument("--out", type=Path, default=Path("arc-programs/rules"))
    parser.add_argument("--draws", type=int, default=4, help="of grids from each file")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    prior, rng, count = Prior(), np.random.default_rng(options.seed), 0
    for file in (file for folder in options.folders for file in sorted(folder.glob("*.json"))):
        programs = list(random_programs(lpn.read_tasks(file), options.draws, prior, rng))
        write(options.out / f"{file.parent.name}-{file.name}", programs)
        count += len(programs)
    print(f"{count} programs")


if __name__ == "__main__":
    main()
