"""LPN against its baselines, on strings (Table 2) and out of distribution (Tables 3 and 6)."""

from lpn.experiments.lab import Lab
from lpn.experiments.recipes import BASELINES, IN_CONTEXT
from lpn.experiments.report import Findings, Row, Table, cells

_STEPS = (0, 10, 100)
_TABLE_2 = {
    IN_CONTEXT: "77.7 (1.2)",
    "TTT": "78.1 (1.1) 72.8 (0.8) 11.8 (1.9)",
    "Grad 0": "75.6 (1.7) 83.3 (0.8) 81.3 (0.5)",
    "Grad 1": "71.3 (0.4) 86.1 (1.5) 81.8 (1.8)",
    "Grad 1**": "67.9 (1.3) 85.0 (0.4) 81.0 (1.3)",
}
_TABLE_6 = {
    0.5: {
        IN_CONTEXT: "15.3 (0.6)",
        "TTT": "15.3 (0.6) 17.0 (1.7) 0.78 (0.69)",
        "Grad 0": "30.2 (15.7) 72.8 (29.5) 82.2 (21.3)",
        "Grad 1": "26.6 (7.4) 98.0 (0.6) 99.2 (0.6)",
        "Grad 2": "14.4 (3.5) 97.2 (1.6) 98.9 (1.2)",
        "Grad 3": "1.0 (0.7) 85.7 (6.3) 98.3 (1.9)",
        "Grad 1**": "10.6 (6.4) 93.8 (5.1) 97.4 (1.9)",
    },
    0.75: {
        IN_CONTEXT: "2.1 (0.9)",
        "TTT": "2.1 (0.9) 2.1 (1.1) 0.00 (0.00)",
        "Grad 0": "7.6 (5.6) 51.3 (35.7) 62.8 (38.3)",
        "Grad 1": "7.4 (4.4) 93.1 (4.3) 97.7 (2.2)",
        "Grad 2": "3.0 (2.6) 86.1 (6.0) 95.9 (2.1)",
        "Grad 3": "0.0 (0.0) 55.0 (7.8) 93.9 (3.8)",
        "Grad 1**": "1.3 (1.0) 81.7 (13.3) 91.5 (5.5)",
    },
    1.0: {
        IN_CONTEXT: "0.0 (0.0)",
        "TTT": "0.0 (0.0) 1.8 (0.7) 0.3 (0.1)",
        "Grad 0": "0.3 (0.5) 18.8 (14.5) 41.1 (29.6)",
        "Grad 1": "0.0 (0.0) 59.9 (11.6) 88.0 (5.3)",
        "Grad 2": "0.0 (0.0) 38.5 (13.0) 81.8 (10.9)",
        "Grad 3": "0.0 (0.0) 11.3 (9.3) 72.0 (14.0)",
        "Grad 1**": "0.0 (0.0) 40.9 (19.8) 71.1 (14.3)",
    },
}


def strings(lab: Lab) -> Findings:
    paper = lab.choose(_TABLE_2)
    ttt, notes = _ttt(lab, paper, "string", 1e-4)
    return Findings([_table(lab, "Fresh tasks", "string", paper, ttt)], notes)


def out_of_distribution(lab: Lab) -> Findings:
    chosen = {density: lab.choose_methods(paper) for density, paper in _TABLE_6.items()}
    ttt, notes = _ttt(lab, chosen[1.0], "pattern-ood", 1e-5, density=1.0)
    tables = [
        _table(lab, f"Density {density}", "pattern-ood", paper, ttt, density=density)
        for density, paper in chosen.items()
    ]
    return Findings(tables, ["The paper trains at density 0.5. Density 1.0 is Table 3.", *notes])


def _ttt(
    lab: Lab, rows: dict[str, str], preset: str, papers_rate: float, **options: float
) -> tuple[str, list[str]]:
    """The strategy of the TTT row, and a note that names it."""
    if "TTT" not in rows:
        return "ttt", []
    model = lab.models(preset, IN_CONTEXT)[0]
    ttt = lab.tuned_ttt(model, papers_rate, lambda: lab.fresh_tasks(preset, seed=1, **options))
    return ttt, [f"TTT is {ttt}."]


def _table(
    lab: Lab, title: str, preset: str, paper: dict[str, str], ttt: str, **options: float
) -> Table:
    sets = lab.test_sets(preset, **options)
    rows = []
    for label, printed in paper.items():
        in_context = label in BASELINES
        models = lab.models(preset, IN_CONTEXT if in_context else label)
        ours = [
            lab.by_seed(models, sets, ttt if in_context else "gradient", steps)
            for steps in (_STEPS[:1] if label == IN_CONTEXT else _STEPS)
        ]
        rows.append(Row(label, ours, cells(printed)))
    return Table(title, [f"Grad {steps}" for steps in _STEPS], rows)
