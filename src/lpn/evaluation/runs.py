"""What a comparison measures, and the rows that sum it up."""

from typing import NotRequired, TypedDict

import msgspec

MEASURE_TITLES = {"gap": "Gap %", "cost": "Cost"}


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """One strategy at one budget and seed. Accuracies are by task; the rest are means over tasks.

    Attributes:
        strategy: its label.
        options: those of a sweep, as text.
        budget: the most evaluations for a task.
        seed: of the starts and the searches.
        top1: the share of queries whose first attempt is right.
        top2: the share for which either attempt is.
        top1_before_search: `top1` of the starting latents.
        trace: the best score after 0, 1, 2, ... evaluations.
        score: that of the latent found.
        evaluations: how many were spent.
        gradients: how many were taken.
        flops: of the decoder's matrix products in the search.
        seconds: without compiling.
        not_run: the reasons, by task id.
        mean_error: the domain's error of first attempts, if it has one.
        wrapper: the one that the model put around the strategy, if any.
        measure: for tasks with a reward, "gap" if all have a solution, or else "cost".
        values: that measure, for each task that was run.
        values_before_search: likewise, of the starting latents.
    """

    strategy: str
    options: str
    budget: int
    seed: int
    top1: list[float]
    top2: list[float]
    top1_before_search: list[float]
    trace: list[float]
    score: float
    evaluations: float
    gradients: float
    flops: float
    seconds: float
    not_run: dict[str, str]
    mean_error: float | None = None
    wrapper: str | None = None
    measure: str | None = None
    values: list[float] = []
    values_before_search: list[float] = []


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


def interval_of(row: ComparisonRow, name: str) -> tuple[float, float, float]:
    """A figure of the row, and the ends of its interval."""
    return row[name], row[f"{name}_low"], row[f"{name}_high"]
