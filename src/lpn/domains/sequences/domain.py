"""The domain of short rows of digits."""

from collections.abc import Sequence

import msgspec
import numpy as np
from jaxtyping import Integer, UInt8

from lpn import Domain

END = 10  # What fills an array after a row's last digit.
SYMBOLS = END + 1

Digits = np.ndarray | Sequence[int]


class DigitRows(Domain, frozen=True):
    """An input and an output are each a list of digits, of any length up to a limit.

    Attributes:
        longest: the most digits in a row.
        base: every digit is below this.
    """

    longest: int = 64
    base: int = 10

    def for_decoder(self, decoder: object) -> "DigitRows":
        limits = {name: getattr(decoder, name, getattr(self, name)) for name in ("longest", "base")}
        return msgspec.structs.replace(self, **limits)

    def check(self, value: object) -> None:
        row = np.asarray(value, dtype=object)
        if row.ndim != 1 or not all(map(_is_digit, row)):
            raise ValueError("expected a list of whole numbers from 0 to 9")

    def to_arrays(self, value: Digits) -> UInt8[np.ndarray, " longest"]:
        if len(value) > self.longest:
            raise ValueError(f"a row has {len(value)} digits, and this model takes {self.longest}")
        if max(value, default=0) >= self.base:
            raise ValueError(f"a row has a {max(value)}, and this model stops at {self.base - 1}")
        return np.array([*value, *[END] * (self.longest - len(value))], np.uint8)

    def from_arrays(self, decoded: Digits) -> Integer[np.ndarray, " length"]:
        symbols = np.asarray(decoded, int)
        return symbols[np.cumsum(symbols == END) == 0]

    def to_text(self, value: Digits) -> str:
        return " ".join(map(str, value))


def _is_digit(value: object) -> bool:
    return (
        isinstance(value, int | np.integer)
        and not isinstance(value, bool)
        and 0 <= int(value) < END
    )
