"""Saving figures, and putting users' text in them."""

import io
import os
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lpn._support.errors import InputError
from lpn._support.files import require_path, write_atomically
from lpn._support.text import printable

PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
INCHES = 1.5  # the side of the panel that shows one input or output
FONT_SIZE = 9


def check_picture_path(path: str | Path) -> None:
    """Raises for a name that no picture can be saved under, before any work is spent."""
    if require_path(path).suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"{path}: a picture's name ends in one of {', '.join(PICTURE_SUFFIXES)}")
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
        raise InputError(f"{path}: is a folder")


def save_figure(figure: Figure, path: str | Path) -> None:
    check_picture_path(path)
    picture = io.BytesIO()
    figure.savefig(picture, format=Path(path).suffix.lower()[1:], dpi=120)
    write_atomically(path, picture.getvalue())


def literal(text: str, limit: int = 100) -> str:
    """A user's text as one short line, which matplotlib will not read as mathematics."""
    line = printable(text)
    return (line if len(line) <= limit else line[: limit - 1] + "…").replace("$", r"\$")


def caption(axes: Axes, title: str, colour: str = "black") -> None:
    """Makes a bare picture of the axes, under a title."""
    # Without a `y`, matplotlib lays out the hidden ticks, to keep the title clear of them.
    axes.set_title(title, fontsize=FONT_SIZE, color=colour, pad=3, y=1)
    axes.set_anchor("N")
    axes.set_axis_off()
