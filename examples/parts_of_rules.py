"""What each part of the `rules` model earns: python parts_of_rules.py TASKS [ROW ...]"""

import sys

import numpy as np
from msgspec.structs import replace
from scipy.stats import bootstrap

import lpn

ONE_LIST = {"lists": 1, "passes": 1}
# Each row's title, the row that it is compared with, its weights, settings, start and budget.
ROWS = {
    1: ("a random latent", None, "trained", ONE_LIST, "prior", 0),
    2: ("search from a random latent", 1, "trained", ONE_LIST, "prior", 64),
    3: ("one list from the untrained encoder", None, "untrained", ONE_LIST, "encoder", 0),
    4: ("one list from the trained encoder", 3, "trained", ONE_LIST, "encoder", 0),
    5: ("that list, and search", 4, "trained", ONE_LIST, "encoder", 64),
    6: ("six lists that vote", 4, "trained", {"passes": 1}, "encoder", 0),
    7: ("those, and a second pass: the default", 6, "trained", {}, "encoder", 0),
    8: ("those, and search", 7, "trained", {}, "encoder", 64),
    9: ("as row 7, untrained", 7, "untrained", {}, "encoder", 0),
}


def with_settings(model: lpn.Model, settings: dict[str, int]) -> lpn.Model:
    card = replace(model.card, config=replace(model.architecture, **settings))
    return lpn.Model(model.encoder, model.decoder, card)


def paired_interval(differences: np.ndarray) -> str:
    if not differences.any():
        return "no task differs"
    found = bootstrap((differences,), np.mean, method="percentile", rng=0).confidence_interval
    return f"{differences.mean():+.1f} ({found.low:+.1f}, {found.high:+.1f})"


def main(source: str, *rows: str) -> None:
    tasks, trained = lpn.read_tasks(source), lpn.load("rules")
    models = {"trained": trained, "untrained": lpn.build_model(trained.architecture)}
    solved = {}
    for row in list(map(int, rows)) or ROWS:
        title, other, weights, settings, init, budget = ROWS[row]
        model = with_settings(models[weights], settings)
        found = lpn.evaluate(model, tasks, trained.strategy("auto"), budget, init=init)
        solved[row] = top1, top2 = 100 * np.array([(r.top1, r.top2) for r in found.rows]).T
        if other in solved:
            gains = " and ".join(map(paired_interval, solved[row] - np.array(solved[other])))
            title += f", against {other} in top-1 and top-2: {gains}"
        print(f"{row}. {title}; top-1 {top1.mean():.1f}, top-2 {top2.mean():.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
