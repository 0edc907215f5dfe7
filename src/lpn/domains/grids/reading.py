"""From a JSON value to a grid, or to a message that names the row and the cell."""

from itertools import chain

import numpy as np

from lpn import InputError, Pair, ValueReader
from lpn.domains.grids.values import COLOURS, Grid
from lpn.extend import describe_json

# A float key such as 3.0 finds the entry of the int 3.
_COLOUR_OF: dict[object, int] = {
    spelling: colour
    for colour in range(COLOURS)
    for spelling in (colour, f"{colour}", f"{colour}.0")
}
_MENDED_COLOUR_OF = _COLOUR_OF | {None: 0}
_PAIR_LIST_SIDE = 30  # generators overshoot ARC's largest grid now and then


class GridReader(ValueReader):
    """In a task, it reads a null cell as 0."""

    noun = "grid"
    json_types = (list,)

    def is_blank(self, plain: object) -> bool:
        return plain in (None, [], [[]])

    def why_skipped(self, pair: Pair) -> str | None:
        if max(pair.input.shape + pair.output.shape) > _PAIR_LIST_SIDE:
            return f"larger than {_PAIR_LIST_SIDE}x{_PAIR_LIST_SIDE}"
        return None

    def read(self, plain: object, place: str, *, mend: bool = False) -> Grid:
        colour_of = _MENDED_COLOUR_OF if mend else _COLOUR_OF
        if not isinstance(plain, list) or set(map(type, plain)) != {list}:
            raise _fault(plain, place, colour_of)
        cells = list(chain.from_iterable(plain))
        kinds = set(map(type, cells))
        if not cells or bool in kinds or len(set(map(len, plain))) > 1:
            raise _fault(plain, place, colour_of)
        try:
            colours = bytes(map(colour_of.__getitem__, cells))
        except (KeyError, TypeError):
            raise _fault(plain, place, colour_of) from None
        if type(None) in kinds:
            self.mended["null cells read as 0"] += cells.count(None)
        return np.frombuffer(colours, np.uint8).reshape(len(plain), -1).copy()


def _fault(value: object, place: str, colour_of: dict[object, int]) -> InputError:
    """Goes row by row, which is too slow for grids that have nothing wrong with them."""
    if not isinstance(value, list):
        return InputError(f"{place}: expected a grid (a list of rows), found {_found(value)}")
    for row_number, row in enumerate(value, 1):
        at = f"{place}, row {row_number}"
        if not isinstance(row, list):
            return InputError(f"{at}: expected a list of cells, found {_found(row)}")
        if len(row) != len(value[0]):
            return InputError(f"{at}: ragged: {len(row)} cells, but row 1 has {len(value[0])}")
        if set(map(type, row)) == {int} and set(row) <= _COLOUR_OF.keys():
            continue
        for column, cell in enumerate(row, 1):
            if isinstance(cell, bool | list | dict) or cell not in colour_of:
                cause = f"expected a colour from 0 to 9, found {describe_json(cell)}"
                return InputError(f"{at}, column {column}: {cause}")
    return InputError(f"{place}: the grid is empty")


def _found(value: object) -> str:
    if isinstance(value, str):
        return f"{describe_json(value)}. For strings, give --model text, or else --domain text"
    return describe_json(value)
