"""Every clue and condition that some senses yield, in order, and their values on a scene."""

import functools
import inspect
import re
import traceback
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int8

from lpn import InputError
from lpn.domains.grids.values import COLOURS
from lpn.extend import note_user_code, unknown_name, wrong_type
from lpn.rules.features import Clue, Condition, Features, Sense
from lpn.rules.layers import NONE
from lpn.rules.scene import Scene
from lpn.rules.senses import SENSES

NOTHING, OWN_COLOUR = 0, 1  # The first clues.
ALWAYS = 0  # The first condition.
_GRAMMAR = re.compile(r"^$|[:\n]| (and|or|unless) ")  # What a printed rule is split at.


class Table(NamedTuple):
    """The value of every feature at some cells."""

    clues: Int8[np.ndarray, "clues cells"]
    conditions: Bool[np.ndarray, "conditions cells"]


class FeatureNames(NamedTuple):
    """Names, and for each its idea, which its variants share, and the sense that yields it.

    Ideas and senses are numbers. A checkpoint knows them by `idea_names` and `sense_names`.
    """

    names: tuple[str, ...]
    ideas: tuple[int, ...]
    senses: tuple[int, ...]
    idea_names: tuple[str, ...]
    sense_names: tuple[str, ...]


class _Source(NamedTuple):
    """Where a name's values come from, as three indices."""

    sense: int
    feature: int
    variant: int


class Vocabulary:
    """The senses' conditions come first, and then two for each clue, which are derived from it.

    Attributes:
        own_conditions: how many the senses yield.
        about: for each condition, the clue that it is derived from, or -1.
    """

    def __init__(self, senses: tuple[str, ...]) -> None:
        for name in senses:
            if name not in SENSES:
                raise unknown_name("sense", name, SENSES)
        self.senses = [_basics, *(SENSES[name] for name in senses)]
        scene = Scene.of([[0, 1], [2, 0]])
        found, self.sources = [], {}
        for number, sense in enumerate(self.senses):
            for place, feature in enumerate(_features(sense, scene)):
                if not isinstance(feature, Clue | Condition):
                    raise wrong_type(
                        f"what {sense.__name__} yields", "a Clue or Condition", feature
                    )
                found.append((number, feature))
                for index, variant in enumerate(feature.variants):
                    key = type(feature), feature.name.format(variant)
                    if key in self.sources or _GRAMMAR.search(key[1]):
                        rule = "be new, and have no colon, 'and', 'or' or 'unless'"
                        raise InputError(f"{sense.__name__}: the name '{key[1]}' must {rule}")
                    self.sources[key] = _Source(number, place, index)
        clues = [(number, each) for number, each in found if isinstance(each, Clue)]
        conditions = [(number, each) for number, each in found if isinstance(each, Condition)]
        self.own_conditions = sum(len(each.variants) for _, each in conditions)
        for wording in ("{} is ink", "the cell's colour is {}"):
            conditions += [(n, each._replace(name=wording.format(each.name))) for n, each in clues]
        sense_names = _basics.__name__, *senses
        self.clues, self.conditions = _names(clues, sense_names), _names(conditions, sense_names)
        for name, count in Counter(self.conditions.names).most_common(1):
            if count > 1:
                raise InputError(f"the name '{name}' must be new, but a clue brings it already")
        self.about = [-1] * self.own_conditions + 2 * list(range(len(self.clues.names)))

    def perceive(self, scene: Scene) -> Table:
        count, own = len(self.clues.names), self.own_conditions
        clues = np.empty((count, *scene.shape), np.int8)
        conditions = np.empty((own + 2 * count, *scene.shape), bool)
        filled = {Clue: 0, Condition: 0}
        for sense in self.senses:
            for feature in _features(sense, scene):
                kind = type(feature)
                start = filled[kind]
                filled[kind] = stop = start + len(feature.variants)
                try:
                    (clues if kind is Clue else conditions)[start:stop] = feature.values
                except ValueError as error:
                    raise InputError(f"{sense.__name__}: '{feature.name}': {error}") from None
        if (filled[Clue], filled[Condition]) != (count, own):
            raise InputError("a sense must yield the same clues and conditions for every grid")
        if clues.max() >= COLOURS:
            name = self.clues.names[clues.max((1, 2)).argmax()]
            raise InputError(f"the clue '{name}' has a value that is no colour")
        conditions[own : own + count] = _is_ink(clues, scene)
        conditions[own + count :] = clues == scene.grid
        return Table(*(scene.visible(each).reshape(len(each), -1) for each in (clues, conditions)))


class LazyFeatures:
    """A scene's clues and conditions by name. A sense runs only as far as a rule asks."""

    def __init__(self, vocabulary: Vocabulary, scene: Scene) -> None:
        self.vocabulary, self.scene = vocabulary, scene
        self._unseen = [_features(sense, scene) for sense in vocabulary.senses]
        self._seen: list[list[Clue | Condition]] = [[] for _ in vocabulary.senses]

    def clue(self, name: str) -> np.ndarray:
        return self._layer(self.vocabulary.sources[Clue, name])

    def condition(self, name: str) -> np.ndarray:
        if source := self.vocabulary.sources.get((Condition, name)):
            return self._layer(source)
        own = self.vocabulary.own_conditions
        index = self.vocabulary.conditions.names.index(name, own)
        compares, clue = divmod(index - own, len(self.vocabulary.clues.names))
        layer = self.clue(self.vocabulary.clues.names[clue])
        return layer == self.scene.grid if compares else _is_ink(layer, self.scene)

    def _layer(self, source: _Source) -> np.ndarray:
        seen = self._seen[source.sense]
        seen += islice(self._unseen[source.sense], max(source.feature + 1 - len(seen), 0))
        feature = seen[source.feature]
        shape = len(feature.variants), *self.scene.shape
        return np.broadcast_to(feature.values, shape)[source.variant]


def _features(sense: Sense, scene: Scene) -> Features:
    try:
        yield from sense(scene)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__, 2)[-1]
        raise InputError(
            f"{frame.filename}, line {frame.lineno}: the sense '{sense.__name__}' fails on a "
            f"{scene.shape[0]}x{scene.shape[1]} grid: {type(error).__name__}: {error}"
        ) from error


def _is_ink(clues: np.ndarray, scene: Scene) -> np.ndarray:
    return (clues >= 0) & (clues != scene.background)


vocabulary_of = functools.cache(Vocabulary)


def register_sense(sense: Sense) -> Sense:
    """Adds a feature extractor to the `rules` model, from the next `lpn.load` on.

    Args:
        sense: a function from a Scene that yields Clues and Conditions: the same ones, in the same
            order, for every grid. Its name must be new, and so must theirs.
    """
    if not inspect.isgeneratorfunction(sense):
        raise wrong_type("sense", "a function that yields", sense)
    if (name := sense.__name__) in SENSES:
        raise InputError(f"a sense named '{name}' is already registered")
    SENSES[name] = sense
    vocabulary_of.cache_clear()
    try:
        vocabulary_of(tuple(SENSES))
    except Exception:
        del SENSES[name]
        raise
    note_user_code(sense)
    return sense


def _basics(scene: Scene) -> Features:
    yield Clue("nothing", NONE)
    yield Clue("its own colour", scene.grid)
    yield Clue("the background", scene.background)
    yield Condition("always", True)


def _names(
    features: Sequence[tuple[int, Clue | Condition]], sense_names: tuple[str, ...]
) -> FeatureNames:
    """Ideas are numbered sense by sense, so that a further sense changes no earlier number."""
    ideas = np.argsort(np.argsort([sense for sense, _ in features], kind="stable")).tolist()
    rows = [
        (feature.name.format(variant), idea, sense)
        for idea, (sense, feature) in zip(ideas, features, strict=True)
        for variant in feature.variants
    ]
    # A wording that a sense uses for two ideas is told apart by a variant.
    uses, idea_names = Counter((sense, feature.name) for sense, feature in features), []
    for sense, feature in sorted(features, key=lambda each: each[0]):
        variant = min(map(feature.name.format, feature.variants), default="")
        name = feature.name if uses[sense, feature.name] == 1 else variant
        idea_names.append(f"{sense_names[sense]}: {name}")
    names, ideas, senses = zip(*rows, strict=True)
    return FeatureNames(names, ideas, senses, tuple(idea_names), sense_names)
