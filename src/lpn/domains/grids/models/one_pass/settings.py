"""What the networks need of OnePassConfig, which builds them."""

from typing import Annotated

import msgspec

from lpn.domains.grids.models.config import AttentionModelConfig
from lpn.extend import Count


class OnePassSettings(AttentionModelConfig, frozen=True):
    patch: Count = 2
    clues: bool = True
    loops: Annotated[int, msgspec.Meta(ge=1, le=256)] = 1  # Each is traced, and has no weights.
