"""The `text` kind of model."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, ClassVar

import jax
import msgspec
from jaxtyping import PRNGKeyArray

import lpn
from lpn.domains.text.decoder import TextDecoder
from lpn.domains.text.deliberation import deliberate
from lpn.domains.text.encoder import TextEncoder

Size = Annotated[int, msgspec.Meta(ge=1)]


class TextConfig(lpn.Architecture, frozen=True, tag="text-slots"):
    """An LPN whose latent is a row of slots, each of which writes a part of the output.

    Attributes:
        slots: how many.
        slot_size: the numbers of the latent that each has.
        width: of the vector for each gap between characters.
        hidden: the width of the layers that write and read a slot.
        searches: how many are run on a task, each with the whole budget.
    """

    domain: ClassVar[str | None] = "text"
    free_settings: ClassVar[frozenset[str]] = frozenset({"searches"})
    readable: ClassVar[bool] = True

    slots: Size = 8
    slot_size: Size = 32
    width: Size = 64
    hidden: Size = 192
    searches: Size = 8

    def build(self, key: PRNGKeyArray) -> tuple[TextEncoder, TextDecoder]:
        first, second = jax.random.split(key)
        sizes = self.slot_size, self.width, self.hidden
        return TextEncoder(self.slots, *sizes, first), TextDecoder(*sizes, second)

    def deliberation(self, model: lpn.Model) -> Callable:
        assert isinstance(model.decoder, TextDecoder)
        return partial(deliberate, model.decoder, self.searches)
