"""The settings of the one-pass model."""

from jaxtyping import PRNGKeyArray

from lpn.domains.grids.models.one_pass.networks import OnePassDecoder, OverlayEncoder
from lpn.domains.grids.models.one_pass.settings import OnePassSettings
from lpn.networks.randomness import numpy_rng


class OnePassConfig(OnePassSettings, frozen=True, tag="one-pass"):
    """Predicts every cell at once, from tokens of `patch` x `patch` cells."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decoder.layers < 2:
            raise ValueError("the decoder needs at least 2 layers")

    def build(self, key: PRNGKeyArray) -> tuple[OverlayEncoder, OnePassDecoder]:
        rng = numpy_rng(key)
        return OverlayEncoder(self, rng), OnePassDecoder(self, rng)
