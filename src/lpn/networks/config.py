"""The settings of a stack of blocks."""

from typing import Annotated, Literal, Protocol, runtime_checkable

import msgspec

from lpn._support.settings import Count, Natural, Settings

Precision = Literal["auto", "float32", "bfloat16"]  # "auto" is bfloat16, except on a CPU.


class TransformerConfig(Settings, frozen=True):
    """A stack of pre-norm attention blocks. The defaults are the paper's."""

    layers: Natural
    heads: Count
    head_size: Count
    mlp_factor: Annotated[float, msgspec.Meta(gt=0, le=1024)] = 4.0
    gated: bool = False
    rope: bool = False
    convolution: bool = False

    def __post_init__(self) -> None:
        if self.rope and self.head_size % 4:
            raise ValueError("rope needs a head_size that is a multiple of 4")

    @property
    def width(self) -> int:
        return self.heads * self.head_size


@runtime_checkable
class SharedSettings(Protocol):
    """What all the blocks of one model have in common."""

    @property
    def latent_size(self) -> int: ...
    @property
    def latent_tokens(self) -> int: ...
    @property
    def fused_attention(self) -> bool: ...
    @property
    def rematerialise(self) -> bool: ...
