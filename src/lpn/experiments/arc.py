"""ARC-AGI-1: Table 4, and appendices B.8, B.9 and B.11."""

import numpy as np

from lpn.data.arc_sets import arc_tasks
from lpn.data.rearc import rearc_tasks
from lpn.evaluate import score_answers
from lpn.experiments.flops import largest_task_flops
from lpn.experiments.lab import Lab
from lpn.experiments.recipes import IN_CONTEXT
from lpn.experiments.report import Findings, Row, Table, cells
from lpn.model import Model
from lpn.solving.buckets import max_side, why_unsolvable
from lpn.tasks import Task

_PRESET, _UNIT = "arc-paper", "top-2, % of tasks"
# The paper's 2e11 to 2e15 FLOPs, as multiples of what its LPN costs without search.
_LEVELS, _REDUCED_LEVELS = (1, 10, 100, 1000, 10_000), (1, 10, 100)
_TABLE_4 = {
    "training": {"LPN": "68.75 75.95 80.00 76.25 78.50", "TTT": "45.75 51.75 58.50 58.75 57.00"},
    "evaluation": {"LPN": "7.75 10.25 15.25 15.50 15.50", "TTT": "5.85 7.35 13.50 16.00 15.25"},
}
_TABLE_10 = {
    "Grad 0, then 1": "7.75 10.25 15.25 15.50 15.50",
    "Grad 0": "8.25 10.25 13.60 15.10 15.10",
}
_BUDGETS, _REDUCED_BUDGETS = (10, 50, 100, 200, 400), (10, 50)
_TABLE_11 = {
    "Encoder sampling": ("encoder-sampling", "encoder", "9.12 10.75 10.13 10.50 10.62"),
    "Prior + gradient": ("gradient", "prior", "1.38 2.75 5.37 6.88 10.75"),
    "Encoder + local": ("mutation", "encoder", "8.38 9.50 10.37 10.75 10.75"),
    "Prior + local": ("mutation", "prior", "0.25 0.25 0.25 0.75 0.25"),
    "Encoder + gradient": ("gradient", "encoder", "9.10 13.25 15.00 15.50 15.50"),
}


class _Bench:
    """One set of tasks and one scale of FLOPs, both set by the LPN, for every method."""

    def __init__(self, lab: Lab, split: str = "evaluation") -> None:
        self.lab, model = lab, lab.model(_PRESET, "", 0)
        every = arc_tasks(1, "training" if split == "training" else "evaluation")
        fitting = [task for task in every if not why_unsolvable(task, model)]
        count = min(len(fitting), lab.count(len(fitting)))
        self.tasks: list[Task] = [fitting[i * len(fitting) // count] for i in range(count)]
        self.title = f"{count} of the {len(every)} {split} tasks"
        self.base = largest_task_flops(model).total(0)
        self.levels = _REDUCED_LEVELS if lab.reduced else _LEVELS

    def steps(self, model: Model, level: int) -> int:
        flops = largest_task_flops(model)
        return max(0, (level * self.base - flops.total(0)) // (flops.score + flops.gradient))

    def method(self, label: str) -> tuple[list[Model], str]:
        """A model for each seed, and the strategy."""
        lab, method = self.lab, {"TTT": IN_CONTEXT, "Grad 0": "Grad 0"}.get(label, "")
        models = [lab.model(_PRESET, method, seed) for seed in lab.seeds]
        if method != IN_CONTEXT:
            return models, "gradient"
        side = max_side(models[0])
        return models, lab.tuning(
            models[0], 1e-4, lambda: rearc_tasks(lab.count(64), programs="held-out", max_side=side)
        )

    def against_flops(self, paper: dict[str, str]) -> tuple[Table, list[str]]:
        rows, notes = [], [f"1x is {self.base:.2g} FLOPs here, and 2e+11 in the paper."]
        for label, printed in paper.items():
            models, strategy = self.method(label)
            budgets = [self.steps(models[0], level) for level in self.levels]
            rows.append(Row(label, self.top2(models, strategy, budgets), cells(printed)))
            notes.append(f"{label}: {strategy} with {', '.join(map(str, budgets))} steps.")
        return Table(self.title, [f"{level:,}x" for level in _LEVELS], rows, _UNIT), notes

    def top2(
        self, models: list[Model], strategy: str, budgets: list[int], init: str = "encoder"
    ) -> list[list[float]]:
        return [
            [
                self.lab.accuracy(model, self.tasks, strategy, budget, seed, init, measure="top2")
                for seed, model in enumerate(models)
            ]
            for budget in budgets
        ]


def against_flops(lab: Lab) -> Findings:
    chosen = {split: lab.choose(paper) for split, paper in _TABLE_4.items()}
    results = [_Bench(lab, split).against_flops(paper) for split, paper in chosen.items()]
    return Findings([table for table, _ in results], results[0][1])


def fine_tuning(lab: Lab) -> Findings:
    table, notes = _Bench(lab).against_flops(_TABLE_10)
    return Findings([table], notes)


def overlap(lab: Lab) -> Findings:
    bench, solved = _Bench(lab), {}
    level = min(1000, bench.levels[-1])
    methods = {label: bench.method(label) for label in ("LPN", "TTT")}
    for label, (models, strategy) in methods.items():
        runs = (
            lab.solve(model, bench.tasks, strategy, bench.steps(model, level), seed)
            for seed, model in enumerate(models)
        )
        solved[label] = np.array(
            [[r.top2 for r in score_answers(bench.tasks, a).rows] for a in runs]
        )
    lpn, ttt = solved.values()
    both = np.minimum(lpn, ttt)
    parts = {
        "LPN only": lpn - both,
        "TTT only": ttt - both,
        "Both": both,
        "Either": lpn + ttt - both,
    }
    ours = [(100 * part.mean(1)).tolist() for part in parts.values()]
    notes = [
        f"At {level * bench.base:.2g} FLOPs; the paper's are at 2e+14.",
        "The paper prints only 22; the rest follow from it and Table 4.",
    ]
    for label, part in list(parts.items())[:2]:
        ids = [task.id for task, share in zip(bench.tasks, part[0], strict=True) if share]
        notes.append(f"{label}, with seed 0: {', '.join(ids) or 'none'}.")
    row = Row("Solved", ours, cells("6.0 6.5 9.5 22"))
    return Findings([Table(bench.title, list(parts), [row], _UNIT)], notes)


def searches(lab: Lab) -> Findings:
    chosen, bench = lab.choose(_TABLE_11), _Bench(lab)
    models, budgets = bench.method("LPN")[0], list(_REDUCED_BUDGETS if lab.reduced else _BUDGETS)
    rows = [
        Row(label, bench.top2(models, strategy, budgets, init), cells(printed))
        for label, (strategy, init, printed) in chosen.items()
    ]
    return Findings([Table(bench.title, list(map(str, _BUDGETS)), rows, _UNIT)])
