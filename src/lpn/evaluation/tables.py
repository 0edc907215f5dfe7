"""Tables of results, for a terminal, a Markdown report, a notebook and pandas."""

import html
import io
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from lpn._support.errors import InputError
from lpn._support.text import printable

if TYPE_CHECKING:
    from pandas import DataFrame

_MARKUP = re.compile(r"[\\`*\[\]<>|&#!~$]|(?<![a-z])_|_(?![a-z])")


class TextTable:
    """The first `labels` columns hold names, and the rest figures. No cell is read as markup."""

    def __init__(self, *titles: str, labels: int = 1) -> None:
        self.titles, self.labels = titles, labels
        self.rows: list[Sequence[str]] = []
        self.styles: list[str] = []

    def add_row(self, *cells: str, style: str = "") -> None:
        """The `style` is one of Rich's, and shows only in a terminal."""
        self.rows.append(cells)
        self.styles.append(style)

    def __rich__(self) -> Table:
        table = Table(box=None, padding=(0, 1, 0, 0))
        for title in self.titles[: self.labels]:
            table.add_column(Text(title), overflow="fold")
        for title in self.titles[self.labels :]:
            table.add_column(Text(title), justify="right", no_wrap=True)
        for cells, style in zip(self.rows, self.styles, strict=True):
            table.add_row(*(Text(printable(cell)) for cell in cells), style=style)
        return table

    def __str__(self) -> str:
        text = io.StringIO()
        Console(file=text, width=120, color_system=None, force_jupyter=False).print(self)
        return text.getvalue().rstrip()

    def to_markdown(self) -> str:
        lines = self.titles, ["---"] * len(self.titles), *self.rows
        return "\n".join(f"| {' | '.join(map(markdown_text, cells))} |" for cells in lines)

    def to_html(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            # Notebooks typeset whatever lies between dollar signs, except inside <code>.
            texts = (f"<code>{html.escape(printable(cell))}</code>" for cell in cells)
            return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

        body = "".join(line("td", cells) for cells in self.rows)
        return f"<table><thead>{line('th', self.titles)}</thead><tbody>{body}</tbody></table>"


class ShownAsTable:
    """A result that prints as its table, at a prompt and in a notebook."""

    def _table(self) -> TextTable:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self._table())

    def _repr_html_(self) -> str:
        return self._table().to_html()


def data_frame(rows: Sequence[Mapping[str, object]]) -> "DataFrame":
    try:
        from pandas import DataFrame
    except ImportError:
        raise InputError("a data frame needs pandas: pip install pandas") from None
    return DataFrame(rows)


def interval_text(value: float, low: float, high: float, sign: str = "") -> str:
    """Three fractions in percent: "62.5 (61, 65)"."""
    return f"{100 * value:{sign}.1f} ({100 * low:{sign}.0f}, {100 * high:{sign}.0f})"


def markdown_text(text: str) -> str:
    """A user's text, which neither Markdown nor HTML will act on."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", printable(text))
