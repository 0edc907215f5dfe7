"""A rule program, which can be printed, read back and run."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lpn import InputError, Pair
from lpn.domains.grids.domain import Grids
from lpn.domains.grids.values import Grid, why_no_grid
from lpn.extend import unknown_name
from lpn.rules.domain import require_small
from lpn.rules.frames.step import Frame, UnfitError, framed, parse_step
from lpn.rules.scene import Scene
from lpn.rules.senses import SENSES
from lpn.rules.vocabulary import LazyFeatures, vocabulary_of

_KEEP, _UNCHANGED = "otherwise keep it", "keep every cell"
_RULE = re.compile(r"(?:everywhere|where (?P<holds>.+?))(?:, unless (?P<fails>.+?))?: (?P<clue>.+)")


class Rule(NamedTuple):
    """Where all conditions in `holds` do and none in `fails` does, a cell takes the `clue`."""

    clue: str
    holds: tuple[str, ...] = ()
    fails: tuple[str, ...] = ()

    def __str__(self) -> str:
        where = f"where {' and '.join(self.holds)}" if self.holds else "everywhere"
        unless = f", unless {' or '.join(self.fails)}" if self.fails else ""
        return f"{where}{unless}: {self.clue}"


Pass = tuple[Rule, ...]


@dataclass(frozen=True)
class Program:
    """What the `rules` model found. `str` gives it in words, a line for each step or rule.

    Attributes:
        frame: the steps that lay the input out in the shape of the output.
        passes: decision lists. In each, the first rule that has a colour for a cell gives it that
            colour, and the next list looks at the result.
    """

    frame: Frame = ()
    passes: tuple[Pass, ...] = ()

    def __str__(self) -> str:
        lines = list(map(str, self.frame))
        for rules in filter(None, self.passes):
            lines += [*map(str, rules), _KEEP]
        return "\n".join(lines or [_UNCHANGED])

    @classmethod
    def parse(cls, text: str) -> "Program":
        """The program whose `str` is this `text`. A line that means nothing is an InputError."""
        frame, passes = [], [[]]
        for number, line in enumerate(map(str.strip, text.splitlines()), 1):
            try:
                if line == _KEEP:
                    passes.append([])
                elif match := _RULE.fullmatch(line):
                    passes[-1].append(_rule(match))
                elif passes == [[]] and (step := parse_step(line)):
                    frame.append(step)
                elif line not in ("", _UNCHANGED):
                    raise InputError("neither a rule nor a step before the rules")
            except InputError as error:
                raise InputError(f"line {number}, '{line}': {error}") from None
        return cls(tuple(frame), tuple(tuple(rules) for rules in passes if rules))

    def run(self, grid: ArrayLike) -> Grid:
        """Its output for an input `grid`. Raises InputError if the frame does not apply to it."""
        if isinstance(grid, list):
            grid = Grids().from_json(grid)
        if fault := why_no_grid(grid):
            raise InputError(fault)
        require_small([grid := np.asarray(grid)])
        if (output := Interpreter(tuple(SENSES), grid).output(self)) is None:
            raise InputError(f"this grid cannot be framed so: {', '.join(map(str, self.frame))}")
        return output


def _rule(match: re.Match) -> Rule:
    vocabulary = vocabulary_of(tuple(SENSES))
    holds = tuple(match["holds"].split(" and ")) if match["holds"] else ()
    fails = tuple(match["fails"].split(" or ")) if match["fails"] else ()
    for name in (*holds, *fails):
        if name not in vocabulary.conditions.names:
            raise unknown_name("condition", name, vocabulary.conditions.names)
    if match["clue"] not in vocabulary.clues.names:
        raise unknown_name("clue", match["clue"], vocabulary.clues.names)
    return Rule(match["clue"], holds, fails)


class Interpreter:
    """Runs programs on one input. Those that begin alike share their features."""

    def __init__(self, senses: tuple[str, ...], grid: np.ndarray) -> None:
        self.vocabulary, self.scene = vocabulary_of(senses), Scene.of(grid)
        self._features: dict[tuple[Frame, tuple[Pass, ...]], LazyFeatures] = {}

    def output(self, program: Program) -> Grid | None:
        try:
            features = self._features_after(program.frame, program.passes[:-1])
        except UnfitError:
            return None
        colours = _apply(program.passes[-1] if program.passes else (), features)
        return features.scene.visible(colours).astype(np.uint8)

    def _features_after(self, frame: Frame, passes: tuple[Pass, ...]) -> LazyFeatures:
        if (frame, passes) not in self._features:
            if passes:
                before = self._features_after(frame, passes[:-1])
                scene = after_pass(before.scene, _apply(passes[-1], before))
            else:
                scene = framed(frame, self.scene)
            self._features[frame, passes] = LazyFeatures(self.vocabulary, scene)
        return self._features[frame, passes]


def misses(
    senses: tuple[str, ...], programs: set[Program], pairs: dict[int, Pair]
) -> dict[Program, set[int]]:
    """For each program, the indices of the pairs that it gets wrong."""
    missed = {program: set() for program in programs}
    for index, (x, y) in pairs.items():
        interpreter = Interpreter(senses, x)
        for program in programs:
            if (output := interpreter.output(program)) is None or not np.array_equal(output, y):
                missed[program].add(index)
    return missed


def after_pass(scene: Scene, colours: np.ndarray) -> Scene:
    return replace(scene, grid=colours.astype(np.int8), earlier=scene.grid)


def _apply(rules: Pass, features: LazyFeatures) -> np.ndarray:
    colours = features.scene.grid
    for rule in reversed(rules):
        fires = (clue := features.clue(rule.clue)) >= 0
        for name in rule.holds:
            fires = fires & features.condition(name)
        for name in rule.fails:
            fires = fires & ~features.condition(name)
        colours = np.where(fires, clue, colours)
    return colours
