"""The `rules` kind of model."""

from typing import ClassVar

from jaxtyping import PRNGKeyArray

from lpn import Architecture, Model
from lpn.extend import Count
from lpn.rules.decoder import RuleDecoder
from lpn.rules.deliberation import Deliberation
from lpn.rules.encoder import RuleEncoder
from lpn.rules.prior import Prior
from lpn.rules.senses import BUILT_IN_NAMES, SENSES


class RulesConfig(Architecture, frozen=True, tag="rules"):
    """An LPN whose latent is a decision list over the features of each cell.

    Attributes:
        rules: how many a list may have.
        tests: how many conditions a rule may have.
        senses: those that have weights. Any that a user registers are used too, untrained.
        lists: how many the encoder proposes for a task, unless the first ones solve it.
        frames: how many frames it may try.
        passes: how many lists a program may run, each on the result of the last.
    """

    domain: ClassVar[str | None] = "perceived-grids"
    free_settings: ClassVar[frozenset[str]] = frozenset(
        {"rules", "tests", "lists", "frames", "passes"}
    )
    readable: ClassVar[bool] = True
    default_strategy: ClassVar[str | None] = None

    rules: Count = 10
    tests: Count = 3
    senses: tuple[str, ...] = BUILT_IN_NAMES
    lists: Count = 6
    frames: Count = 4
    passes: Count = 2

    def build(self, key: PRNGKeyArray) -> tuple[RuleEncoder, RuleDecoder]:
        added = [name for name in SENSES if name not in (*self.senses, *BUILT_IN_NAMES)]
        senses = (*self.senses, *added)
        encoder = RuleEncoder(Prior(self.senses, senses), self.rules, self.tests)
        return encoder, RuleDecoder(senses, self.rules, self.tests)

    def most_inputs(self, elements: int) -> int:
        """Under `vmap`, every task would take as many steps as the slowest."""
        return 1

    def deliberation(self, model: Model) -> Deliberation:
        return Deliberation(model, self.lists, self.frames, self.passes)
