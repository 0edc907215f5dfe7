"""The settings of the cellular model."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from jaxtyping import PRNGKeyArray

from lpn import Model
from lpn.domains.grids.models.cellular.decoder import CellularDecoder
from lpn.domains.grids.models.cellular.deliberation import deliberate
from lpn.domains.grids.models.cellular.encoder import CellularEncoder
from lpn.domains.grids.models.cellular.settings import CellularSettings
from lpn.domains.grids.models.cellular.steering import with_direct_steering
from lpn.networks.randomness import numpy_rng


class CellularConfig(CellularSettings, frozen=True, tag="cellular"):
    """Predicts every cell at once, from its neighbours, its lines and the cells of its colour."""

    deliberates_on_latents: ClassVar[bool] = False

    @property
    def default_strategy(self) -> str:  # pyright: ignore[reportIncompatibleVariableOverride]
        """With direct numbers the latent can fit almost any demonstrations, and so overfits."""
        return "smoothed" if self.direct_steering else "auto"

    def build(self, key: PRNGKeyArray) -> tuple[CellularEncoder, CellularDecoder]:
        rng = numpy_rng(key)
        decoder, size = with_direct_steering(
            CellularDecoder(self, rng), self.latent_size, self.direct_steering
        )
        return CellularEncoder(self, size - self.latent_size, rng), decoder

    def deliberation(self, model: Model) -> Callable:
        return partial(deliberate, model.domain)
