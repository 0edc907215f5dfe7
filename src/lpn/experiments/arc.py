"""ARC-AGI-1: Table 4, and appendices B.8, B.9 and B.11."""

import itertools
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import numpy as np

from lpn._support.errors import InputError
from lpn.core.tasks import Answer, Task
from lpn.domains.grids.canvas import longest_side
from lpn.domains.grids.data.arc_sets import arc_tasks
from lpn.domains.grids.data.rearc import rearc_tasks
from lpn.domains.grids.domain import grids_of
from lpn.experiments.flops import task_flops
from lpn.experiments.lab import Lab
from lpn.experiments.recipes import IN_CONTEXT, PRESET
from lpn.experiments.report import Findings, Row, Table, cells

Split = Literal["training", "evaluation"]

_PRESET, _UNIT = "arc-paper", "top-2, % of tasks"
# The paper's 2e11 to 2e15 FLOPs, as multiples of what its LPN costs without search.
_LEVELS, _REDUCED_LEVELS = (1, 10, 100, 1000, 10_000), (1, 10, 100)
_TABLE_4: dict[Split, dict[str, str]] = {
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


class _EqualFlops:
    """Some methods on one scale of FLOPs, and on the tasks that all of them can run."""

    def __init__(self, lab: Lab, labels: Collection[str]) -> None:
        given = {"LPN": lab.given_model, "TTT": lab.given_in_context}
        for label in labels:
            if any(given.values()) and label in given and not given[label]:
                raise InputError(f"the {label} row needs a model too: give both, or choose rows")
        methods = {"TTT": IN_CONTEXT, "Grad 0": "Grad 0"}
        self.lab = lab
        self.levels = _REDUCED_LEVELS if lab.reduced else _LEVELS
        self.models = {label: lab.models(_PRESET, methods.get(label, PRESET)) for label in labels}
        first_seed = [models[0] for models in self.models.values()]
        self.side = min(grids_of(model).max_side for model in first_seed)
        if self.side == sys.maxsize:
            raise InputError("FLOPs are counted on a model's largest grid, and this one has none")
        # Of an LPN, unless only TTT runs; without search the two cost about the same.
        self.base = task_flops(first_seed[0], self.side).total(0)

    def steps(self, label: str, level: int) -> int:
        """As many as fit in `level` times the FLOPs of no search."""
        flops = task_flops(self.models[label][0], self.side)
        return max(0, (level * self.base - flops.total(0)) // (flops.score + flops.gradient))

    def strategy(self, label: str) -> str:
        def held_out() -> list[Task]:
            return rearc_tasks(self.lab.count(64), programs="held-out", max_side=self.side)

        if label == "TTT":
            return self.lab.tuned_ttt(self.models[label][0], 1e-4, held_out)
        return "gradient"

    def against_flops(self, papers: dict[Split, dict[str, str]]) -> Findings:
        notes = [f"1x is {self.base:.2g} FLOPs here, and 2e+11 in the paper."]
        sets = [(paper, _tasks(self.lab, split, self.side)) for split, paper in papers.items()]
        rows: dict[str, list[Row]] = {}
        for label, models in self.models.items():
            strategy = self.strategy(label)
            budgets = [self.steps(label, level) for level in self.levels]
            notes.append(f"{label}: {strategy} with {', '.join(map(str, budgets))} steps.")
            for paper, (tasks, title) in sets:
                ours = [
                    self.lab.by_seed(models, [tasks], strategy, n, measure="top2") for n in budgets
                ]
                rows.setdefault(title, []).append(Row(label, ours, cells(paper[label])))
        columns = [f"{level:,}x" for level in _LEVELS]
        return Findings([Table(title, columns, each, _UNIT) for title, each in rows.items()], notes)


def against_flops(lab: Lab) -> Findings:
    return _EqualFlops(lab, lab.choose(_TABLE_4["training"])).against_flops(_TABLE_4)


def fine_tuning(lab: Lab) -> Findings:
    return _EqualFlops(lab, _TABLE_10).against_flops({"evaluation": _TABLE_10})


def overlap(lab: Lab) -> Findings:
    methods = _EqualFlops(lab, ("LPN", "TTT"))
    tasks, title = _tasks(lab, "evaluation", methods.side)
    level = min(1000, methods.levels[-1])

    def solved(label: str) -> np.ndarray:
        """By seed and query."""
        search = tasks, methods.strategy(label), methods.steps(label, level)
        runs = (lab.evaluate(m, *search, seed) for seed, m in enumerate(methods.models[label]))
        return np.array([list(_right_queries(tasks, run.answers)) for run in runs])

    lpn, ttt = solved("LPN"), solved("TTT")
    parts = {"LPN only": lpn & ~ttt, "TTT only": ttt & ~lpn, "Both": lpn & ttt, "Either": lpn | ttt}
    owners = [task for task in tasks for _ in task.queries]
    shares = np.array([100 / len(tasks) / len(task.queries) for task in owners])
    notes = [
        f"At {level * methods.base:.2g} FLOPs; the paper's are at 2e+14.",
        "The paper prints only 22; the rest follow from it and Table 4.",
    ]
    for label in ("LPN only", "TTT only"):
        ids = dict.fromkeys(task.id for task in itertools.compress(owners, parts[label][0]))
        notes.append(f"{label}, with seed 0: {', '.join(ids) or 'none'}.")
    row = Row(
        "Solved", [(part @ shares).tolist() for part in parts.values()], cells("6.0 6.5 9.5 22")
    )
    return Findings([Table(title, list(parts), [row], _UNIT)], notes)


def searches(lab: Lab) -> Findings:
    chosen = lab.choose(_TABLE_11)
    models = lab.models(_PRESET)
    tasks, title = _tasks(lab, "evaluation", grids_of(models[0]).max_side)
    budgets = _REDUCED_BUDGETS if lab.reduced else _BUDGETS
    rows = []
    for label, (strategy, init, printed) in chosen.items():
        ours = [lab.by_seed(models, [tasks], strategy, n, init, "top2") for n in budgets]
        rows.append(Row(label, ours, cells(printed)))
    note = "Encoder sampling draws from the posterior, as B.11 says."
    return Findings([Table(title, list(map(str, _BUDGETS)), rows, _UNIT)], [note])


def _tasks(lab: Lab, split: Split, side: int) -> tuple[list[Task], str]:
    """Those that fit `side`, evenly spaced at a smaller scale, and a title that says how many."""
    every = arc_tasks(1, split)
    fitting = [
        task
        for task in every
        if longest_side([*itertools.chain(*task.demonstrations), *task.queries]) <= side
    ]
    if not fitting:
        raise InputError(f"none of the {split} tasks fits the model, which takes {side}x{side}")
    count = min(len(fitting), lab.count(len(fitting)))
    chosen = [fitting[index * len(fitting) // count] for index in range(count)]
    return chosen, f"{count} of the {len(every)} {split} tasks"


def _right_queries(tasks: list[Task], answers: Sequence[Answer]) -> Iterator[bool]:
    for task, answer in zip(tasks, answers, strict=True):
        for attempts, solution in zip(answer.attempts, task.solutions or (), strict=True):
            yield any(np.array_equal(attempt, solution) for attempt in attempts)
