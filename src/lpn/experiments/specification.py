"""Other numbers of demonstrations than in training: Figures 3 and 8, and Tables 7 to 9."""

from lpn.experiments.lab import Lab
from lpn.experiments.recipes import IN_CONTEXT
from lpn.experiments.report import Findings, Row, Table, cells

_PRESET, _SIZES = "pattern-ood", (1, 3, 7, 11, 15, 19)
_ROWS = {
    "LPN, Grad 0": ("Grad 1", 0),
    "LPN, Grad 100": ("Grad 1", 100),
    IN_CONTEXT: (IN_CONTEXT, 0),
    "TTT, Grad 100": (IN_CONTEXT, 100),
}
# The demonstrations in training, and the density in the test.
_CASES = {
    "Figure 3": (3, 1.0),
    "Figure 8": (3, 0.5),
    "Table 7": (1, 0.5),
    "Table 8": (7, 0.5),
    "Table 9": (11, 0.5),
}
_TABLES_7_TO_9 = {
    1: (
        "38.9 44.1 47.5 44.7 48.8 45.9",
        "89.8 92.1 94.1 94.1 95.3 96.3",
        "2.1 0.0 0.0 0.0 0.0 0.0",
        "7.8 19.9 50.9 72.4 81.8 90.4",
    ),
    7: (
        "14.6 27.7 32.8 33.4 33.2 35.1",
        "87.7 89.3 92.7 91.0 92.6 93.6",
        "0.0 0.0 78.3 0.0 0.0 0.0",
        "11.3 34.7 77.9 90.6 94.7 93.2",
    ),
    11: (
        "11.1 26.6 40.8 43.2 50.0 48.8",
        "91.4 97.1 97.5 96.9 98.0 97.9",
        "0.0 0.0 0.1 94.1 0.1 0.0",
        "0.1 16.2 56.1 78.3 93.7 92.2",
    ),
}
_NOTE = "Columns count a test task's demonstrations. The paper trains at density 0.5."


def sizes(lab: Lab) -> Findings:
    if lab.given_model:
        # The tables differ from the figures only in how their models are trained.
        figures = {name: case for name, case in _CASES.items() if name.startswith("Figure")}
        return Findings([_table(lab, *case) for case in lab.choose(figures).values()], [_NOTE])
    cases = lab.choose(_CASES).values()
    baseline = lab.models(_PRESET, IN_CONTEXT)[0]
    ttt = lab.tuned_ttt(baseline, 1e-5, lambda: lab.fresh_tasks(_PRESET, seed=1, density=1.0))
    notes = [_NOTE, f"The LPN is trained with Grad 1, and TTT is {ttt}."]
    return Findings([_table(lab, *case, ttt) for case in cases], notes)


def _table(lab: Lab, trained_on: int, density: float, ttt: str | None = None) -> Table:
    """Without a `ttt`, it has only the LPN's rows."""
    paper = _TABLES_7_TO_9.get(trained_on, [""] * len(_ROWS))
    measure = "top2" if trained_on in _TABLES_7_TO_9 else "top1"
    sets = [lab.test_sets(_PRESET, density=density, demonstrations=size) for size in _SIZES]
    rows = []
    for (label, (method, steps)), printed in zip(_ROWS.items(), paper, strict=True):
        strategy = ttt if method == IN_CONTEXT else "gradient"
        if strategy:
            models = lab.models(_PRESET, method, **{"data.pairs": trained_on + 1})
            ours = [lab.by_seed(models, s, strategy, steps, measure=measure) for s in sets]
            rows.append(Row(label, ours, cells(printed)))
    opening = "Tested" if lab.given_model else f"Trained on {trained_on}, tested"
    title = f"{opening} at density {density}"
    return Table(title, list(map(str, _SIZES)), rows, f"top-{measure[-1]}, % of tasks")
