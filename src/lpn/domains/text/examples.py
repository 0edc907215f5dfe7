"""Which cells of a column are examples."""

from collections.abc import Iterable

EMPTY = "<empty>"  # A blank cell is one to fill, so this says that its right value is empty.


def examples_in(cells: Iterable[str]) -> dict[int, str]:
    """The right value of each row whose cell is not blank."""
    return {
        n: "" if cell.strip().lower() == EMPTY else cell
        for n, cell in enumerate(cells)
        if cell.strip()
    }
