"""Any strategy, on the latent and the decoder's weights together."""

import equinox as eqx
from jaxtyping import PyTree

import lpn


class Weights(lpn.WeightSearch):
    """Runs a strategy on the latent together with a change to the decoder's weights.

    Use it where no latent explains the demonstrations. Each task starts from the model's own
    weights. See Hu et al. (2021), "LoRA: Low-Rank Adaptation of Large Language Models".

    Attributes:
        strategy: what to run.
        names: which weights, by their paths in the decoder, as in "blocks.*" or "*.up|*.down".
        rank: of the change to each matrix, or None for any change at all.
        scale: how far a weight moves for a step of 1.
    """

    strategy: lpn.Strategy
    names: str = eqx.field(static=True, default="*")
    rank: int | None = eqx.field(static=True, default=4)
    scale: lpn.Hyperparameter = lpn.hyperparameter(0.01)

    def __check_init__(self) -> None:
        lpn.require(self.rank is None or self.rank >= 1, "rank must be 1 or more")

    def pose(
        self, encoder: lpn.Encoder, decoder: lpn.Decoder, z0: PyTree, spec: lpn.Spec
    ) -> lpn.Posed:
        adapted = lpn.Adapted(decoder, self.names, self.rank, self.scale)
        return lpn.Posed(self.strategy, adapted, *adapted.extend(z0, spec))
