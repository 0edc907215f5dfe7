"""The learned prior over rules."""

import json
from collections.abc import Sequence
from pathlib import Path

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from lpn.rules.induction import Costs
from lpn.rules.layers import COLOUR_NAMES
from lpn.rules.vocabulary import ALWAYS, NOTHING, FeatureNames, Vocabulary, vocabulary_of

# Before training, rules about the cell's own colour and about named colours are the likeliest.
_PLAIN_SENSE, _PLAIN_COLOURS = 1.5, 3.5
_ABOUT_A_CLUE, _NEGATION, _DISCOUNT = -0.75, -0.5, 3.0
# re-ARC redraws colours in every pair, so training makes a colour's name dearer than features that
# fit by chance. Features that name colours therefore keep fixed shares of the probability.
_COLOUR_WORDS = dict.fromkeys(COLOUR_NAMES, 1.0) | {"the commonest ink": 0.5, "the rarest ink": 0.5}
_COLOUR_CLUES, _OWN_COLOUR_TESTS, _OTHER_COLOUR_TESTS = 0.4, 0.25, 0.25
_VERSION_1 = Path(__file__).with_name("ideas_of_version_1.json")

Arrays = dict[str, np.ndarray]


class Preferences(eqx.Module):
    """A logit for each feature: its idea's, plus its sense's. Those of untrained senses get 0."""

    ideas: Float[Array, " ideas"]
    senses: Float[Array, " senses"]
    trained: tuple[str, ...] = eqx.field(static=True)
    kind: str = eqx.field(static=True)

    def __init__(self, trained: tuple[str, ...], kind: str, level: float = 0.0) -> None:
        self.trained, self.kind = trained, kind
        names = self._row_names()
        self.ideas = jnp.zeros(len(names["ideas"]), jnp.float32)
        self.senses = jnp.full(len(names["senses"]), level, jnp.float32)

    def to_stored(self, arrays: Arrays) -> Arrays:
        """Each vector is stored with a name for each row, since later senses move the rows."""
        names = self._row_names()
        texts = {f"{field}.names": "\n".join(names[field]).encode() for field in arrays}
        return arrays | {key: np.frombuffer(text, np.uint8) for key, text in texts.items()}

    def from_stored(self, arrays: Arrays) -> Arrays:
        """Matches rows by name. One that the file lacks is 0, and one that we lack is dropped."""
        arrays = dict(arrays)
        for field, wanted in self._row_names().items():
            if field not in arrays:
                continue
            if (stored := arrays.pop(f"{field}.names", None)) is None:
                names = self._row_names_of_version_1()[field]
            else:
                names = stored.tobytes().decode(errors="replace").split("\n")
            if arrays[field].shape != (len(names),):
                raise ValueError(
                    f"the {field} of its {self.kind} have {arrays[field].size} weights for "
                    f"{len(names)} names. Open it with the plugins that it was saved with, "
                    "and save it again"
                )
            by_name = dict(zip(names, arrays[field], strict=True))
            arrays[field] = np.array([by_name.get(name, 0) for name in wanted])
        return arrays

    def _row_names(self) -> dict[str, Sequence[str]]:
        names: FeatureNames = getattr(vocabulary_of(self.trained), self.kind)
        return {"ideas": names.idea_names, "senses": names.sense_names[: max(names.senses) + 1]}

    def _row_names_of_version_1(self) -> dict[str, Sequence[str]]:
        """The built-in senses' ideas as they were then, and a user's senses' as they are now."""
        names, former = self._row_names(), json.loads(_VERSION_1.read_bytes())[self.kind]
        ideas = []
        for sense in names["senses"]:
            present = [name for name in names["ideas"] if name.startswith(f"{sense}: ")]
            ideas += [f"{sense}: {name}" for name in former[sense]] if sense in former else present
        return names | {"ideas": ideas}

    def logits(self, names: FeatureNames) -> Float[Array, " names"]:
        pairs = (self.ideas, names.ideas), (self.senses, names.senses)
        ideas, senses = (w.at[np.array(i)].get(mode="fill", fill_value=0) for w, i in pairs)
        return ideas + senses


class Prior(eqx.Module):
    clues: Preferences
    conditions: Preferences
    negations: Preferences
    discount: Float[Array, ""]
    senses: tuple[str, ...] = eqx.field(static=True)

    def __init__(self, trained: tuple[str, ...], senses: tuple[str, ...]) -> None:
        self.senses = senses
        self.clues = Preferences(trained, "clues")
        self.conditions = Preferences(trained, "conditions")
        self.negations = Preferences(trained, "conditions", _NEGATION)
        self.discount = jnp.asarray(_DISCOUNT, jnp.float32)

    def learned(self) -> tuple[Float[Array, " clues"], Float[Array, " signed"]]:
        """The log-probability that the weights give each clue, and each test."""
        vocabulary = vocabulary_of(self.senses)
        about = np.array(vocabulary.about)
        plain = _plainness(vocabulary.clues)
        clues = self.clues.logits(vocabulary.clues) + _shares(vocabulary.clues) + plain
        holds = self.conditions.logits(vocabulary.conditions) + _shares(vocabulary.conditions)
        holds += np.where(about < 0, 0, plain[about] + _ABOUT_A_CLUE).astype(np.float32)
        tests = jnp.concatenate([holds, holds + self.negations.logits(vocabulary.conditions)])
        return jax.nn.log_softmax(clues), jax.nn.log_softmax(tests)

    def costs(self) -> Costs:
        """Each choice's negative log-probability. Choosing no test, or no rule, is free."""
        vocabulary = vocabulary_of(self.senses)
        clues, tests = (
            -jnp.logaddexp(learned + np.log1p(-fixed.sum()), jnp.log(fixed))
            for learned, fixed in zip(self.learned(), _colour_shares(vocabulary), strict=True)
        )
        about = jnp.asarray(np.tile(vocabulary.about, 2))
        return Costs(clues.at[NOTHING].set(0), tests.at[ALWAYS].set(0), about, self.discount)


def _colour_shares(vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """The fixed probability of each clue, and of each test. A negation has half its test's."""

    def spread(share: float, weights: list) -> np.ndarray:
        return share * np.array(weights, np.float32) / max(sum(weights), 1)

    names = vocabulary.conditions.names
    own = [_COLOUR_WORDS.get(name.removeprefix("the cell's colour is "), 0) for name in names]
    other = [
        clue < 0 and not set(COLOUR_NAMES).isdisjoint(name.split())
        for name, clue in zip(names, vocabulary.about, strict=True)
    ]
    tests = spread(_OWN_COLOUR_TESTS, own) + spread(_OTHER_COLOUR_TESTS, other)
    clues = spread(_COLOUR_CLUES, [_COLOUR_WORDS.get(name, 0) for name in vocabulary.clues.names])
    return clues, np.concatenate([2 * tests, tests]) / 3


def _plainness(clues: FeatureNames) -> np.ndarray:
    """The fixed logit of each clue, to which the learned one is added."""
    named = np.isin(clues.names, COLOUR_NAMES)
    basic = np.array(clues.senses) == 0
    return (_PLAIN_COLOURS * named + _PLAIN_SENSE * basic).astype(np.float32)


def _shares(names: FeatureNames) -> np.ndarray:
    """The variants of an idea share its probability evenly."""
    ideas = np.array(names.ideas)
    return -np.log(np.bincount(ideas)[ideas]).astype(np.float32)
