"""Training and inference methods on the Pattern task: Table 1 and Figure 2."""

from typing import NamedTuple

from lpn.experiments.lab import Lab
from lpn.experiments.recipes import SAMPLING
from lpn.experiments.report import Findings, Row, Table, cells

_PRESET = "pattern-paper"
_TABLE_1 = {
    "Grad 0": "3.2 (2.7) 3.6 (3.0) 18.8 (14.4) 52.5 (25.0) 67.5 (20.0) 3.2 (2.7)",
    "Grad 1": "8.6 (4.4) 44.6 (10.9) 85.4 (7.6) 98.4 (1.4) 99.5 (0.5) 10.2 (5.3)",
    "Grad 1**": "0.6 (0.1) 13.7 (3.0) 60.2 (7.5) 88.9 (6.0) 94.1 (3.8) 0.7 (0.2)",
    "Grad 5": "0.0 (0.0) 0.4 (0.3) 31.9 (11.2) 88.5 (11.9) 98.1 (2.1) 0.5 (0.4)",
    "Sample 5": "6.1 (4.4) 8.2 (6.5) 27.7 (21.6) 56.3 (27.5) 72.2 (21.2) 6.1 (4.4)",
}


class _Search(NamedTuple):
    strategy: str
    budget: int
    init: str = "encoder"


def methods(lab: Lab) -> Findings:
    searches = {f"Grad {steps}": _Search("gradient", steps) for steps in (0, 1, 5, 20, 100)}
    searches["Sample 250"] = _Search(SAMPLING, 250)
    rows = [
        Row(method, _measure(lab, method, searches), cells(paper))
        for method, paper in lab.choose_methods(_TABLE_1).items()
    ]
    return Findings([Table("Training (rows) and inference (columns)", list(searches), rows)])


def starts(lab: Lab) -> Findings:
    searches = {
        "Encoder, Grad 0": _Search("gradient", 0, "encoder"),
        "Prior, Grad 100": _Search("gradient", 100, "prior"),
        "Encoder, Grad 100": _Search("gradient", 100, "encoder"),
    }
    rows = [
        Row(method, _measure(lab, method, searches), [cells(paper)[0], "-", cells(paper)[4]])
        for method, paper in lab.choose_methods(_TABLE_1).items()
    ]
    note = "The paper's figure prints no values, so its rows here are from Table 1."
    return Findings([Table("Training (rows) and start (columns)", list(searches), rows)], [note])


def _measure(lab: Lab, method: str, searches: dict[str, _Search]) -> list[list[float]]:
    sets, models = lab.test_sets(_PRESET), lab.models(_PRESET, method)
    return [lab.by_seed(models, sets, s.strategy, s.budget, s.init) for s in searches.values()]
