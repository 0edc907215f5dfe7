"""What the networks need of CellularConfig, which builds them."""

from typing import Annotated, ClassVar

import msgspec

from lpn.domains.grids.models.config import GridArchitecture
from lpn.extend import Count, Settings, Weight
from lpn.networks.config import Precision


class StackConfig(Settings, frozen=True):
    """`layers` layers of two blocks each. A cell has `width` numbers, and `hidden` in a block.

    It sends `channels` numbers to its neighbours, and three times as many to distant cells.
    """

    layers: Count
    width: Count
    hidden: Count
    channels: Annotated[int, msgspec.Meta(ge=4, multiple_of=4)] = 16


class CellularSettings(GridArchitecture, frozen=True):
    """With `direct_steering`, the latent grows by a number for each scale and shift of FiLM, which
    is multiplied by that much and added to it. The encoder leaves those near 0, for search to set.
    """

    free_settings: ClassVar[frozenset[str]] = frozenset({"precision", "direct_steering"})

    encoder: StackConfig
    decoder: StackConfig
    clues: bool = True
    direct_steering: Weight = 0.0
    precision: Precision = "auto"

    @property
    def least_arrays(self) -> int:
        return self.encoder.layers + self.decoder.layers
