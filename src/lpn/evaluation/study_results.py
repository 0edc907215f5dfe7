"""The table of a study: ways to train, against searches at test time."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, TypedDict

from lpn.evaluation.intervals import student_interval
from lpn.evaluation.runs import MEASURE_TITLES
from lpn.evaluation.tables import ShownAsTable, TextTable, data_frame

if TYPE_CHECKING:
    from pandas import DataFrame


class StudyRow(TypedDict):
    equal: str
    training: str
    steps: int
    training_flops: float
    training_cpu_seconds: float
    search: str
    measure: str
    mean: float
    low: float
    high: float
    difference: float
    difference_low: float
    difference_high: float
    by_seed: list[float]


@dataclass(frozen=True, repr=False)
class Study(ShownAsTable):
    """What `lpn.study` measured.

    Attributes:
        rows: one for each way to train and each search, at `equal` "steps" and at equal "FLOPs".
            It has the `mean` over seeds, from `low` to `high` at 95%, and the `difference` from the
            first way to train, paired by seed.
    """

    rows: tuple[StudyRow, ...]

    def to_frame(self) -> "DataFrame":
        """The rows as a pandas DataFrame. It needs pandas, which lpn does not install."""
        return data_frame(self.rows)

    def _table(self) -> TextTable:
        searches = list(dict.fromkeys(row["search"] for row in self.rows))
        measure = self.rows[0]["measure"]
        table = TextTable(MEASURE_TITLES[measure], "Steps", "GFLOP", "CPU s", *searches)
        form = ".1f" if measure == "top1" else ".3g"
        section = None
        for start in range(0, len(self.rows), len(searches)):
            cells = self.rows[start : start + len(searches)]
            first = cells[0]
            if first["equal"] != section:
                section = first["equal"]
                table.add_row(f"Equal {section}", style="bold")
            table.add_row(
                f"  {first['training']}",
                f"{first['steps']:,}",
                f"{first['training_flops'] / 1e9:,.0f}",
                f"{first['training_cpu_seconds']:,.0f}",
                *(f"{c['mean']:{form}} ± {c['high'] - c['mean']:{form}}" for c in cells),
            )
        return table


def statistics(values: Sequence[float], baseline: Sequence[float]) -> dict[str, object]:
    differences = [value - other for value, other in zip(values, baseline, strict=True)]
    (low, high), (least, most) = student_interval(values), student_interval(differences)
    return {
        "mean": fmean(values),
        "low": low,
        "high": high,
        "difference": fmean(differences),
        "difference_low": least,
        "difference_high": most,
        "by_seed": list(values),
    }
