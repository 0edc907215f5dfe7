"""The few array shapes that tasks are padded to. None depends on the other tasks."""

import jax

from lpn.domains.grids.canvas import smallest_fit

# More sizes would waste less on padding, and more on compiling.
# Each is (side, pairs), and a task takes the first that holds it.
_FINE = ((10, 3), (14, 5), (20, 3), (14, 10), (22, 5), (30, 3), (30, 5), (22, 10), (30, 10))
_COARSE = ((14, 5), (30, 5), (22, 10), (30, 10))
# Where search skips the pairs that are padding, only the side needs sizes of its own.
_SIDES_ALONE = ((11, 10), (16, 10), (20, 10), (25, 10), (30, 10))
_SHORT_SEARCH = 20
_DECODING_SIDES = (14, 30)


def bucket_of(
    side: int, pairs: int, budget: int, max_side: int, *, skips_pairs: bool = False
) -> tuple[int, int]:
    """On a CPU, a short search over many sizes of grid is mostly compiling, so it has fewer."""
    is_short = budget <= _SHORT_SEARCH and max_side > _COARSE[0][0]
    if skips_pairs:
        buckets = _SIDES_ALONE
    elif is_short and jax.default_backend() == "cpu":
        buckets = _COARSE
    else:
        buckets = _FINE
    for bucket_side, bucket_pairs in buckets:
        if bucket_side >= side and bucket_pairs >= pairs:
            return bucket_side, bucket_pairs
    next_power_of_two = 1 << (pairs - 1).bit_length()
    return decoding_side(side), next_power_of_two


def decoding_side(needed: int) -> int:
    return smallest_fit(needed, _DECODING_SIDES) or needed
