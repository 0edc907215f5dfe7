"""Scores the text model on PROSE's Transformation.Text, and shows what each of its parts earns.

    python examples/text_benchmarks.py FOLDER [development|reserved] [VARIANT ...]

Tasks whose names end in an even digit are for development. Only totals are printed.
"""

import dataclasses
import json
import sys
import time
from pathlib import Path

import msgspec
import numpy as np
from scipy.stats import bootstrap

import lpn

SYNTACTIC = {"Substring", "Concatenation", "Casing", "Multicolumn"}


@dataclasses.dataclass
class Variant:
    strategy: str = "auto"
    budget: int | None = None
    init: str = "encoder"
    examples: int = 3
    searches: int | None = None


VARIANTS = {
    "default": Variant(),
    "no-search": Variant(budget=0),
    "one-search": Variant(searches=1),
    "from-prior": Variant(init="prior"),
    "prior-alone": Variant(init="prior", budget=0),
    "cmaes": Variant("cmaes"),
    "gradient": Variant("gradient"),
    "two-examples": Variant(examples=2),
    "one-example": Variant(examples=1),
}


def run(variant: Variant, tasks: list[lpn.Task], model: lpn.Model) -> tuple[np.ndarray, np.ndarray]:
    """Whether each task is solved, and whether any of its answers is flagged as unsure."""
    if variant.searches:
        config = msgspec.structs.replace(model.architecture, searches=variant.searches)
        model = dataclasses.replace(model, card=msgspec.structs.replace(model.card, config=config))
    shown = [
        dataclasses.replace(t, demonstrations=t.demonstrations[: variant.examples]) for t in tasks
    ]
    budget = model.budget(variant.strategy) if variant.budget is None else variant.budget
    found = lpn.evaluate(model, shown, model.strategy(variant.strategy), budget, init=variant.init)
    solved, answers = [row.top1 == 1 for row in found.rows], found.answers
    unsure = [bool(a.error) or any(first.note for first, _ in a.explanations) for a in answers]
    return np.array(solved), np.array(unsure)


def is_syntactic(folder: Path) -> bool:
    return SYNTACTIC.issuperset(json.loads((folder / "meta.json").read_bytes())["Features"])


def main(folder: str, split: str = "development", *names: str) -> None:
    model, digits = lpn.load("text"), {"development": "02468", "reserved": "13579"}[split]
    tasks = [task for task in lpn.read_tasks(Path(folder), domain="text") if task.id[-1] in digits]
    syntactic = np.array([is_syntactic(Path(folder, task.id)) for task in tasks])
    print(f"{syntactic.sum()} syntactic tasks, and {(~syntactic).sum()} others")
    first = None
    for name in names or VARIANTS:
        began = time.perf_counter()
        solved, unsure = run(VARIANTS[name], tasks, model)
        seconds, first = time.perf_counter() - began, solved if first is None else first
        line = (
            f"{name}: {seconds / len(tasks):.2f} s a task, unsure of {unsure[~solved].sum()} of "
            f"{(~solved).sum()} wrong and {unsure[solved].sum()} of {solved.sum()} right; "
        )
        if (gain := 100.0 * solved - 100.0 * first).any():
            low, high = bootstrap([gain], np.mean, method="percentile", rng=0).confidence_interval
            line += f"{gain.mean():+.1f} points ({low:+.1f} to {high:+.1f}); "
        groups = {"syntactic": solved[syntactic], "others": solved[~syntactic], "all": solved}
        shares = [f"{key} {100 * each.mean():.1f}" for key, each in groups.items() if len(each)]
        print(f"{line}% solved: {', '.join(shares)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
