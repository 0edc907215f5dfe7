"""A Run: the rows of one strategy, budget and seed. Comparisons and the suite are groups of Runs.

Rows are held by column, since the suite's own results have some 400,000 of them.
"""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

import msgspec
import numpy as np
from jaxtyping import Float

from lpn._support.settings import Natural

Column = list[int | float | None]

MEASURE_TITLES = {"top1": "Top-1 %", "gap": "Gap %", "cost": "Cost"}


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """One strategy at one budget and seed, with a row for each task.

    Attributes:
        strategy: its label.
        options: those of a sweep, as text.
        budget: the most evaluations for a task.
        seed: of the starts and the searches.
        columns: by name, each number of the tasks' TaskRecords and of their `counts`, and the
            `flops` of each search. None stands for a number that a task does not have.
        seconds: for one task, without compiling.
        trace: the best score after 0, 1, 2, ... evaluations, as a mean over tasks.
        not_run: the reasons, by task id.
        wrapper: the one that the model put around the strategy, if any.
        measure: for tasks with a reward, "gap" if all have a solution, or else "cost".
    """

    strategy: str
    options: str = ""
    budget: Natural
    seed: int
    columns: dict[str, Column]
    seconds: float
    trace: list[float] = []
    not_run: dict[str, str] = {}
    wrapper: str | None = None
    measure: str | None = None

    def mean(self, name: str) -> float | None:
        """That of the column of this `name`, over the tasks that have a number in it."""
        return float(np.mean(known)) if (known := self._known(name)) else None

    @property
    def top1(self) -> list[float]:
        """For each task, the share of queries whose first attempt is right."""
        return self._known("top1")

    @property
    def top2(self) -> list[float]:
        """The share for which either attempt is."""
        return self._known("top2")

    @property
    def top1_before_search(self) -> list[float]:
        """`top1` of the starting latents."""
        return [share or 0.0 for share in self.columns["top1_before_search"]]

    @property
    def values(self) -> list[float]:
        """The `measure`, for each task that was run."""
        return self._known(self.measure) if self.measure else []

    @property
    def values_before_search(self) -> list[float]:
        """Likewise, of the starting latents."""
        return self._known(f"{self.measure}_before_search") if self.measure else []

    @property
    def score(self) -> float:
        """The mean score of the latents found."""
        return self.mean("score") or 0.0

    @property
    def evaluations(self) -> float:
        """How many a task spent, on average."""
        return self.mean("evaluations") or 0.0

    @property
    def gradients(self) -> float:
        """How many a task took, likewise."""
        return self.mean("gradients") or 0.0

    @property
    def flops(self) -> float:
        """Of the decoder's matrix products in a task's search, likewise."""
        return self.mean("flops") or 0.0

    @property
    def mean_error(self) -> float | None:
        """The domain's error of first attempts, if it has one."""
        return self.mean("mean_error")

    def _known(self, name: str) -> list[float]:
        return [float(value) for value in self.columns.get(name, ()) if value is not None]


def stacked_column(runs: Sequence[Run], name: str) -> Float[np.ndarray, "_runs _tasks"]:
    """With NaN for what a task does not have."""
    return np.array([run.columns[name] for run in runs], float)


class ComparisonRow(TypedDict):
    """The Runs of one strategy, options and budget, averaged over seeds."""

    strategy: str
    options: str
    budget: int
    best: bool
    top1: float
    top1_low: float
    top1_high: float
    difference: float
    difference_low: float
    difference_high: float
    top2: float
    top1_before_search: float
    score: float
    evaluations: float
    gradients: float
    flops: float
    seconds: float
    seeds: int
    mean_error: NotRequired[float | None]
    wrapper: NotRequired[str | None]
    measure: NotRequired[str]
    value: NotRequired[float]
    value_low: NotRequired[float]
    value_high: NotRequired[float]
    value_before_search: NotRequired[float]
