"""The paper's claims as differences between two cells of a table, judged over seeds."""

from collections.abc import Sequence
from statistics import fmean

from lpn.evaluation.intervals import student_interval
from lpn.experiments.report import Judgement, Table

_FEWEST_SEEDS = 3
Cell = tuple[str, str]  # row, column

_TABLE_1 = "Training (rows) and inference (columns)"
_FIGURE_2 = "Training (rows) and start (columns)"
_FIGURE_3, _FIGURE_8 = (f"Trained on 3, tested at density {density}" for density in (1.0, 0.5))
_LPN, _TTT = ("Grad 1", "Grad 100"), ("TTT", "Grad 100")
_SEARCHED = "LPN, Grad 100"

# By a table's title: each claim, the cell that it says is higher, and the other.
_CLAIMS: dict[str, dict[str, tuple[Cell, Cell]]] = {
    _TABLE_1: {
        "Search raises accuracy": (_LPN, ("Grad 1", "Grad 0")),
        "Gradients outdo sampling": (_LPN, ("Grad 1", "Sample 250")),
        "Training with search raises what search reaches": (_LPN, ("Grad 0", "Grad 100")),
        "Stopping the gradient at the search helps": (_LPN, ("Grad 1**", "Grad 100")),
    },
    _FIGURE_2: {
        "The encoder is a better start than the prior": (
            ("Grad 1", "Encoder, Grad 100"),
            ("Grad 1", "Prior, Grad 100"),
        ),
    },
    "Fresh tasks": {
        "Search helps on strings": (("Grad 1", "Grad 10"), ("Grad 1", "Grad 0")),
        "Training with search helps": (("Grad 1", "Grad 10"), ("Grad 0", "Grad 10")),
        "100 steps of TTT are worse than none": (("TTT", "Grad 0"), _TTT),
        "LPN beats TTT at 100 steps": (_LPN, _TTT),
    },
    "Density 1.0": {
        "Search recovers out of distribution": (_LPN, ("Grad 1", "Grad 0")),
        "It recovers more than TTT does": (_LPN, _TTT),
        "Training with search helps it to": (_LPN, ("Grad 0", "Grad 100")),
    },
    _FIGURE_3: {
        "LPN gains from 19 demonstrations over 3": ((_SEARCHED, "19"), (_SEARCHED, "3")),
        "TTT gains from 19 over 3": (("TTT, Grad 100", "19"), ("TTT, Grad 100", "3")),
    },
    _FIGURE_8: {
        "In-context learning loses from 19 over 3": (("In-context", "3"), ("In-context", "19")),
    },
}


def verdicts(tables: Sequence[Table]) -> list[Judgement]:
    """On each claim whose two cells were measured with enough seeds."""
    found = []
    for table in tables:
        measured = {
            (row.label, column): values
            for row in table.rows
            for column, values in zip(table.columns, row.ours, strict=False)
            if len(values) >= _FEWEST_SEEDS
        }
        found += [
            judge(claim, measured[higher], measured[lower])
            for claim, (higher, lower) in _CLAIMS.get(table.title, {}).items()
            if higher in measured and lower in measured
        ]
    return found


def judge(claim: str, higher: Sequence[float | int], lower: Sequence[float | int]) -> Judgement:
    """Student's interval for paired values: a seed's two cells have the same test tasks."""
    gaps = [float(first - second) for first, second in zip(higher, lower, strict=True)]
    low, high = student_interval(gaps)
    verdict = "confirmed" if low > 0 else "refuted" if high < 0 else "inconclusive"
    return Judgement(claim, fmean(gaps), (low, high), verdict)
