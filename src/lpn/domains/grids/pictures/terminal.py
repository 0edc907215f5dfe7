"""A grid in a terminal."""

from itertools import zip_longest

from rich.console import Console
from rich.style import Style
from rich.text import Text

from lpn.domains.grids.pictures.html import PALETTE
from lpn.domains.grids.values import Grid

# Pure black would vanish on a dark terminal.
FULL_COLOURS = ("#262626", *PALETTE[1:])
# The nearest of 16 colours would be the same for some of ARC's ten.
BASIC_COLOURS = tuple(f"color({number})" for number in (0, 4, 9, 2, 11, 7, 5, 3, 14, 1))


def grid_lines(grid: Grid, console: Console) -> list[Text]:
    rows = grid.tolist()
    if console.color_system is None or console.no_color or console.options.ascii_only:
        # Black is a dot, so that figures stand out from the background.
        return [Text("".join(str(colour or ".") for colour in row)) for row in rows]
    colours = FULL_COLOURS if console.color_system in ("256", "truecolor") else BASIC_COLOURS
    # A half block shows two rows in one line, which makes the cells about square.
    return [
        Text.assemble(
            *(
                ("▀", Style(color=colours[top], bgcolor=None if low is None else colours[low]))
                for top, low in zip_longest(upper, lower)
            )
        )
        for upper, lower in zip_longest(rows[::2], rows[1::2], fillvalue=[])
    ]
