"""What the networks need of CellularConfig, which builds them."""

from lpn._support.settings import Count, Settings
from lpn.domains.grids.models.config import GridArchitecture


class StackConfig(Settings, frozen=True):
    """`layers` layers of two blocks each. A cell has `width` numbers, and `hidden` in a block."""

    layers: Count
    width: Count
    hidden: Count


class CellularSettings(GridArchitecture, frozen=True):
    encoder: StackConfig
    decoder: StackConfig
    clues: bool = True

    @property
    def least_arrays(self) -> int:
        return self.encoder.layers + self.decoder.layers
