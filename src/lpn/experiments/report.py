"""An experiment's results beside the paper's, and how they were measured."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, pstdev
from typing import Literal, NamedTuple

import msgspec

from lpn._support.files import write_atomically
from lpn.evaluation.tables import TextTable, markdown_text


class Row(msgspec.Struct, frozen=True):
    """`ours` has a value for each seed in each column. `paper` is as printed there."""

    label: str
    ours: Sequence[Sequence[float | int]]
    paper: Sequence[str] = ()


class Table(msgspec.Struct, frozen=True):
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    unit: str = "% of tasks"

    def as_text(self) -> TextTable:
        """Each of our rows is above the paper's."""

        def padded(cells: Sequence[str]) -> list[str]:
            return [*cells, *["-"] * (len(self.columns) - len(cells))]

        table = TextTable("", *self.columns)
        for row in self.rows:
            table.add_row(row.label, *padded([_spread(values) for values in row.ours]))
            if row.paper:
                table.add_row("  paper", *padded(row.paper), style="dim")
        return table


class Judgement(msgspec.Struct, frozen=True):
    """`gap` is in points, and above 0 if the claim holds. Its `interval` is at 95%."""

    claim: str
    gap: float
    interval: tuple[float, float]
    verdict: Literal["confirmed", "refuted", "inconclusive"]

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.claim}: {self.verdict}, {self.gap:+.1f} points ({low:+.1f} to {high:+.1f})."


class Findings(NamedTuple):
    """What an experiment returns. Without `draw`, its tables are plotted."""

    tables: Sequence[Table]
    notes: Sequence[str] = ()
    draw: Callable[[Path], object] | None = None


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """What an experiment measured.

    Attributes:
        caveats: how this run differs from the paper's experiment.
        tables: each has a `title`, a `unit`, `columns` and `rows`. A row has a `label`, `ours`
            (a list of each seed's value in each column) and `paper`.
        models: the size, training and hardware of each model that was used.
        folder: where report.md, report.json and plot.png are.
        verdicts: on the paper's claims, where three or more seeds measured them.
    """

    version: int = 1
    name: str
    title: str
    caveats: Sequence[str]
    tables: Sequence[Table]
    notes: Sequence[str]
    seeds: Sequence[int]
    scale: float
    reduced: bool
    hardware: str
    models: dict[str, str]
    folder: str
    verdicts: Sequence[Judgement] = ()

    @property
    def method(self) -> str:
        """A sentence on the seeds and the hardware."""
        if len(self.seeds) == 1:
            return f"One seed, on {self.hardware}."
        return f"Means of {len(self.seeds)} seeds (standard deviation), on {self.hardware}."


def save_report(report: Report) -> None:
    parts = [f"# {report.title}", *(f"**{markdown_text(caveat)}**" for caveat in report.caveats)]
    for table in report.tables:
        parts += [f"## {table.title} ({table.unit})", table.as_text().to_markdown()]
    models = "\n".join(markdown_text(f"- {name}: {how}") for name, how in report.models.items())
    sentences = [*map(str, report.verdicts), *report.notes]
    parts += [report.method, *map(markdown_text, sentences), "![](plot.png)", models]
    write_atomically(Path(report.folder, "report.md"), "\n\n".join(parts).strip() + "\n")
    write_atomically(Path(report.folder, "report.json"), msgspec.json.encode(report))


def cells(text: str) -> list[str]:
    """A row of one of the paper's tables: "3.2 (2.7) 3.6 (3.0)"."""
    return re.findall(r"[^\s(]+(?: \(\S+\))?", text)


def _spread(values: Sequence[float | int]) -> str:
    if not values:
        return "-"
    mean = fmean(values)
    text = f"{mean:.2e}" if mean > 1e5 else f"{mean:.1f}"
    return f"{text} ({pstdev(values):.1f})" if len(values) > 1 else text
