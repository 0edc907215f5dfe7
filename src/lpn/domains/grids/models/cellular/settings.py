"""What the networks need of CellularConfig, which builds them."""

from typing import Annotated, ClassVar

import msgspec

from lpn.domains.grids.models.base import Canvas
from lpn.domains.grids.models.config import GridArchitecture
from lpn.domains.grids.models.objects import Objects, find_objects
from lpn.extend import Count, Natural, Settings, Weight
from lpn.networks.config import Precision


class StackConfig(Settings, frozen=True):
    """`layers` layers of two blocks each. A cell has `width` numbers, and `hidden` in a block.

    It sends `channels` numbers to its neighbours, and three times as many to distant cells.
    With `attention_every`, one layer in so many has a third block, of attention among all cells.
    """

    layers: Count
    width: Count
    hidden: Count
    channels: Annotated[int, msgspec.Meta(ge=4, multiple_of=4)] = 16
    attention_every: Natural = 0


class CellularSettings(GridArchitecture, frozen=True):
    """With `direct_steering`, the latent grows by a number for each scale and shift of FiLM, which
    is multiplied by that much and added to it. The encoder leaves those near 0, for search to set.

    With `objects`, a cell is told of its connected components, and hears from their other cells.
    """

    free_settings: ClassVar[frozenset[str]] = frozenset(
        {"precision", "fused_attention", "direct_steering"}
    )

    encoder: StackConfig
    decoder: StackConfig
    clues: bool = True
    objects: bool = False
    direct_steering: Weight = 0.0
    precision: Precision = "auto"
    fused_attention: bool = False

    @property
    def least_arrays(self) -> int:
        return self.encoder.layers + self.decoder.layers

    def objects_in(self, x: Canvas) -> Objects | None:
        return find_objects(x) if self.objects else None
